import pytest
import torch
from samples import CANDS, LONG, REFS, TINY, assert_same, quiet, stacked, tiny

import bertscore
from bertscore.model.loading import checkpoints

pytestmark = pytest.mark.extras


def metric(**options):
    return bertscore.integrations.torchmetrics.BERTScore(
        model_type=TINY / "roberta", num_layers=2, **options
    )


def expected(idf):
    return stacked(bertscore.score(CANDS, REFS, TINY / "roberta", 2, idf=idf))


@pytest.mark.parametrize("idf", [False, True])
def test_updates_add_up_and_texts_are_held_only_for_idf(idf):
    found = metric(idf=idf, per_pair=True)
    found.update(["thrown away"], ["at reset"])
    found.reset()
    found.update(CANDS[:1], REFS[:1])
    found.update(CANDS[1:], REFS[1:])
    assert_same(found.compute().values(), expected(idf))
    assert [any(map(len, state)) for state in (found.texts, found.scores)] == [idf, not idf]


def test_the_model_is_loaded_once_and_follows_the_metric(monkeypatch):
    found, moves = metric(measure="f1"), []
    monkeypatch.setattr(checkpoints, "load", None)
    assert found.clone()(CANDS, REFS).item() == pytest.approx(expected(False)[2].mean().item())
    monkeypatch.setattr(found.scorer, "to", moves.append)
    torch.nn.Sequential(found).to("meta")
    assert moves == [torch.device("meta")]


@quiet
def test_a_collection_keeps_apart_metrics_that_agree_at_first():
    from torchmetrics import MetricCollection

    rules = ["truncate", "window"]
    collection = MetricCollection({r: metric(long_text=r, measure="f1") for r in rules})
    collection.update(CANDS, REFS)
    collection.update([LONG + " rain"], [LONG + " people like cars"])
    for rule, value in collection.compute().items():
        scores = tiny(long_text=rule).score(
            [*CANDS, LONG + " rain"], [*REFS, LONG + " people like cars"]
        )
        assert value.item() == pytest.approx(scores.f1.mean().item(), abs=1e-6)


def test_a_lightning_validation_loop_logs_the_means():
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer, self.all, self.f1 = torch.nn.Linear(1, 1), metric(), metric(measure="f1")

        def validation_step(self, batch, index):
            self.all.update(*batch)
            self.f1(*batch)
            self.log("logged_f1", self.f1, batch_size=len(batch[0]))

        def on_validation_epoch_end(self):
            self.log_dict(self.all.compute())
            self.all.reset()

    model = Model()
    loader = torch.utils.data.DataLoader(list(zip(CANDS, REFS, strict=True)), batch_size=2)
    trainer = lightning.Trainer(accelerator="cpu", logger=False, precision="bf16-mixed")
    (logged,) = trainer.validate(model, loader, verbose=False)
    found = [logged[name] for name in ("precision", "recall", "f1", "logged_f1")]
    assert_same(found, expected(False).mean(1)[[0, 1, 2, 2]])
    assert list(model.state_dict()) == ["layer.weight", "layer.bias"]
    assert len(list(model.parameters())) == 2


def shard(rank, address):
    torch.distributed.init_process_group("gloo", init_method=address, rank=rank, world_size=2)
    for idf in (False, True):
        for cut in (1, 3):  # uneven, and then with nothing for the second process
            found, part = metric(idf=idf, per_pair=True), slice(cut, 3) if rank else slice(cut)
            if CANDS[part]:
                found.update(CANDS[part], REFS[part])
            assert_same(found.compute().values(), expected(idf))
    torch.distributed.destroy_process_group()


def test_two_processes_with_uneven_shards_get_the_whole_result(tmp_path):
    torch.multiprocessing.spawn(shard, args=((tmp_path / "store").as_uri(),), nprocs=2)


def test_it_takes_the_names_of_torchmetrics_and_keeps_the_axis_of_one_pair():
    metric = bertscore.integrations.torchmetrics.BERTScore(
        model_name_or_path=TINY / "roberta", num_layers=2, max_length=50, per_pair=True
    )
    assert metric(CANDS[:1], REFS[:1])["f1"].shape == metric.compute()["f1"].shape == (1,)
    assert "max_length:50" in metric.scorer.signature


def test_an_empty_or_bad_step_keeps_the_earlier_scores():
    steps = metric()
    first = steps(CANDS, REFS)["f1"]
    assert steps([], [])["f1"].isnan()
    with pytest.raises(ValueError, match="not a string"):
        steps([None], ["a"])
    assert steps.compute()["f1"] == first
