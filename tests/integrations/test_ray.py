import os
from pathlib import Path

import pytest
from samples import CANDS, REFS, TINY, assert_same, classifier, quiet

import bertscore
from bertscore.integrations import ray as integration

pytestmark = [pytest.mark.extras, quiet]
MODEL = {"model_type": str(TINY / "roberta"), "num_layers": 2}
# The shards differ in their words, so IDF by shard would give other scores.
ROWS = [
    {
        "id": i,
        "candidate": f"{CANDS[i % 3]} {i}" if i else None,
        "reference": f"{REFS[i // 40]} {i % 7}",
    }
    for i in range(120)
]


@pytest.fixture(scope="module")
def dataset():
    import ray

    ray.init(address="local", num_cpus=2, include_dashboard=False)
    yield ray.data.from_items(ROWS, override_num_blocks=12)
    ray.shutdown()


def check(scored, idf):
    frame = scored.to_pandas().sort_values("id")
    texts = [row["candidate"] or "" for row in ROWS], [row["reference"] for row in ROWS]
    assert frame["id"].tolist() == list(range(120))
    assert frame["note"].tolist()[:2] == ["blank text", ""]
    found = [frame[name].tolist() for name in ("precision", "recall", "f1")]
    assert_same(found, bertscore.score(*texts, idf=idf, **MODEL))


def test_two_actors_give_the_scores_of_one_process_with_idf_over_all_rows(dataset):
    check(integration.score_dataset(dataset, actors=2, rows_per_batch=10, idf=True, **MODEL), True)


def test_no_row_is_lost_or_doubled_when_an_actor_dies(dataset, tmp_path, monkeypatch):
    marker = str(tmp_path / "died")

    class Dying(integration.AddResults):
        def __call__(self, batch):
            scored = super().__call__(batch)
            if 60 in batch["id"].to_pylist() and not os.path.exists(marker):
                open(marker, "w").close()
                os.kill(os.getpid(), 9)
            return scored

    real = type(dataset).map_batches
    monkeypatch.setattr(type(dataset), "map_batches", lambda data, _, **k: real(data, Dying, **k))
    check(integration.score_dataset(dataset, actors=2, rows_per_batch=10, **MODEL), False)
    assert Path(marker).exists()


def test_a_mistake_fails_on_the_driver(dataset):
    with pytest.raises(ValueError, match="no column 'gold'"):
        integration.score_dataset(dataset, reference="gold", **MODEL)
    with pytest.raises(ValueError, match="names no language"):
        integration.score_dataset(dataset, lang="englsh")


def test_it_leaves_room_for_another_actor_and_takes_what_score_table_takes(dataset, monkeypatch):
    import ray

    class Nesting:
        def __call__(self, row):
            return {
                "id": row["id"],
                "out": {"text": row["candidate"]},
                "reference": row["reference"],
                "f1": "old",
            }

    monkeypatch.chdir(TINY)
    nested = dataset.map(Nesting, compute=ray.data.ActorPoolStrategy(size=1), num_cpus=1)
    check(
        integration.score_dataset(
            nested, "out.text", overwrite=True, model_type="roberta", num_layers=2
        ),
        False,
    )


@pytest.mark.parametrize("name", ["answers", "support"])
def test_a_check_gives_the_verdicts_of_one_process(dataset, name, tmp_path):
    judge = classifier(tmp_path / "judge")
    frame = (
        integration.score_dataset(dataset, check=name, model_type=judge)
        .to_pandas()
        .sort_values("id")
    )
    texts = [row["candidate"] or "" for row in ROWS], [row["reference"] for row in ROWS]
    expected = getattr(bertscore.Checker(judge), name)(*texts).to_frame()
    assert list(frame)[3:] == list(expected)
    assert frame["probability"].tolist() == pytest.approx(
        expected["probability"].tolist(), abs=1e-5
    )
