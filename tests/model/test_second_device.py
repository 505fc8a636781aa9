"""On a simulated accelerator, each feature keeps its tensors together, and seldom waits."""

import pytest
import torch
from features import CANDS, FEATURES, REFS, use_tiny_models
from samples import LONG, assert_same, quiet, tiny
from second_device import SecondDevice

import bertscore
from bertscore.metric import chunks
from bertscore.metric.metric import Metric
from bertscore.model.embedder import Embedder
from bertscore.model.encoder import Encoder
from bertscore.model.fast import attention, varlen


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
    as_batch = Encoder._as_batch

    def without_counting(load):
        def call(*arguments, **options):
            before = device.waits
            loaded = load(*arguments, **options)
            device.waits = before
            return loaded

        return call

    monkeypatch.setattr(Encoder, "_build", without_counting(Encoder._build))
    # transformers 4 builds its modules on "meta", which is also the simulated device's name.
    monkeypatch.setattr(Embedder, "load", staticmethod(without_counting(Embedder.load)))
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


def numbered(count, word):
    return [f"the {word} {number:04} cars" for number in range(count)]


@pytest.mark.parametrize("way", ["score", "several references", "from the cache"])
def test_the_number_of_operations_follows_the_batches_and_not_the_texts(way):
    def operations(count, batch_size=None):
        cands, refs = numbered(count, "old"), numbered(count, "new")
        if way == "several references":
            refs = list(zip(refs, refs[::-1], strict=True))
        with SecondDevice() as device:
            scorer = tiny(device="meta", batch_size=batch_size, idf=True, idf_sents=REFS)
            scorer.score(*((cands[::2], refs[::2]) if way == "from the cache" else ("a", "b")))
            before = device.operations
            scorer.score(cands, refs)
        return device.operations - before

    few, many = operations(20), operations(400)
    assert many <= few + 5
    assert operations(400, batch_size=40) > 3 * many


def test_on_an_accelerator_a_chunk_is_read_after_the_next_one_has_started(monkeypatch):
    steps, start = [], Metric.start

    def spy(self, pairs):
        number, wait = steps.count("start"), start(self, pairs)
        steps.append("start")
        return lambda: steps.append(number) or wait()

    texts = numbered(30, "old"), numbered(30, "new")
    expected = tiny().score(*texts)
    monkeypatch.setattr(chunks, "_CHUNK_PAIRS", 10)
    monkeypatch.setattr(Metric, "start", spy)
    with SecondDevice():
        assert_same(tiny(device="meta").score(*texts), expected)
    assert steps == ["start", "start", 0, "start", 1, 2]


def by_text(q, k, v, offsets, key_offsets, longest, longest_keys):
    """What torch's documentation says of `varlen_attn`, whose kernel needs CUDA."""
    lengths = offsets.diff().tolist()
    assert (offsets.dtype, offsets[-1], max(lengths)) == (torch.int32, len(q), longest)
    texts = torch.stack([q, k, v]).float().transpose(1, 2).split(lengths, 2)
    attended = [torch.nn.functional.scaled_dot_product_attention(*text) for text in texts]
    return torch.cat(attended, 1).transpose(0, 1).to(q.dtype)


def across_texts(q, k, v, offsets, *others):
    return by_text(q, k, v, offsets[[0, -1]], None, len(q), None)


@pytest.mark.parametrize("kernel", ["right", "wrong", "torch's own, which refuses a CPU"])
def test_unpadded_attention_is_used_only_if_it_proves_itself(kernel, monkeypatch):
    texts = [*CANDS, LONG], [*REFS, "a"]
    expected, padded = tiny(dtype="bfloat16").score(*texts), []
    monkeypatch.setattr(attention, "pads_attention", lambda device: True)
    real = attention._Padded
    monkeypatch.setattr(attention, "_Padded", lambda *given: padded.append(1) or real(*given))
    monkeypatch.setattr(varlen, "works", varlen.works.__wrapped__)
    if chosen := {"right": by_text, "wrong": across_texts}.get(kernel):
        monkeypatch.setattr(varlen, "kernel", lambda: chosen)
    assert_same(tiny(dtype="bfloat16").score(*texts), expected, 2e-3)
    assert bool(padded) == (kernel != "right")
