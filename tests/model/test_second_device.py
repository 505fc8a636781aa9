"""On a simulated accelerator, each feature keeps its tensors together, and seldom waits."""

import pytest
import torch
from features import CANDS, FEATURES, REFS, use_tiny_models
from samples import quiet, tiny
from second_device import SecondDevice

import bertscore
from bertscore.model.encoder import Encoder


@pytest.fixture(autouse=True)
def no_remote_model_stays_cached():
    yield
    bertscore.clear_cache()


@quiet
@pytest.mark.parametrize("name", FEATURES)
def test_a_feature_gives_the_cpus_results_and_waits_a_few_times_a_batch(
    name, tmp_path, monkeypatch
):
    models = use_tiny_models(tmp_path, monkeypatch)
    expected = FEATURES[name]("cpu", models)
    device, batches = SecondDevice(), []
    as_batch, build = Encoder._as_batch, Encoder._build

    def built_without_counting(self, factory):
        before = device.waits
        network = build(self, factory)
        device.waits = before
        return network

    monkeypatch.setattr(Encoder, "_build", built_without_counting)
    monkeypatch.setattr(Encoder, "_as_batch", lambda *a: batches.append(1) or as_batch(*a))
    with device:
        found = FEATURES[name]("meta", models)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-5)
    assert len(batches) < 16
    assert 0 < device.waits <= 4 + 2 * len(batches)


def test_the_simulated_device_refuses_to_mix_with_the_cpu():
    with SecondDevice(), pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2, device="meta") + torch.ones(2)


def test_int8_is_refused_on_an_accelerator():
    scorer = tiny(dtype="int8")
    scorer.score(CANDS[0], REFS[0])
    with SecondDevice():
        for make in (lambda: tiny(dtype="int8", device="meta"), lambda: scorer.to("meta")):
            with pytest.raises(bertscore.InputError, match="'int8' is for the CPU"):
                make()
