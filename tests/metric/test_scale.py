"""Reuse, flat memory, threads, and the logic that accelerators rely on."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import CANDS, LONG, REFS, TINY, assert_same, quiet, stacked, tiny

import bertscore
from bertscore.metric import chunks, matching
from bertscore.model import devices
from bertscore.model.encoder import Encoder
from bertscore.model.loading import checkpoints
from bertscore.model.ragged import Ragged
from bertscore.model.vector_cache import VectorCache


def numbered(size):
    return [f"the {number} old cars" for number in range(size)]


@pytest.fixture
def batches(monkeypatch):
    """The lengths in each batch. One of over `batches.fits` texts runs out of memory."""
    real = Encoder._as_batch

    class Batches(list):
        fits = 1000

    def run(self, sequences, *arguments):
        if len(sequences) > seen.fits:
            raise torch.OutOfMemoryError("CUDA out of memory")
        seen.append([len(ids) for ids in sequences])
        return real(self, sequences, *arguments)

    seen = Batches()
    monkeypatch.setattr(Encoder, "_as_batch", run)
    return seen


def test_a_repeated_text_is_encoded_once_without_a_cache(encoded):
    tiny(cache_mb=0).score(CANDS * 20, REFS[:1] * 30 + CANDS * 10)
    assert len(encoded) == 4


@pytest.mark.parametrize(("cache_mb", "texts"), [(256, 6), (0, 12)])
def test_the_cache_keeps_vectors_between_calls(encoded, cache_mb, texts):
    scorer = tiny(cache_mb=cache_mb)
    assert_same(scorer.score(CANDS, REFS), scorer.score(CANDS, REFS))
    assert len(encoded) == texts


def test_the_cache_is_bounded_and_drops_candidates_first():
    cache, vectors = VectorCache(1), torch.arange(2.0**18).view(1, 4, -1)
    second_token = Ragged(np.array([1]), np.array([1]))
    cache.put([b"reference"], vectors, second_token, np.array([True]))
    for number in range(10):
        cache.put([bytes([number])], vectors, second_token, np.array([False]))
    assert [key for key in range(10) if cache.find([bytes([key])])] == [7, 8, 9]
    (block,) = cache.find([b"reference"])
    assert torch.equal(block.read([b"reference"], np.array([1])), vectors[:, 1:2])
    assert block.vectors.untyped_storage().nbytes() == 2**18  # not the whole matrix behind a view
    assert cache.used == 2**20


@given(st.lists(st.lists(st.sampled_from(numbered(9)), min_size=2), min_size=2, max_size=5))
def test_scores_from_a_small_cache_are_those_without_one(scorer, calls):
    cached = tiny(cache_mb=0.1)
    for texts in calls:
        assert_same(cached.score(texts[1:], texts[:-1]), scorer.score(texts[1:], texts[:-1]))
        assert 0 < cached.metric.embedder.cache.used <= 0.1 * 2**20


def test_score_loads_a_model_once_until_the_cache_is_cleared(monkeypatch):
    loads, real = [], checkpoints.load
    monkeypatch.setattr(checkpoints, "load", lambda *a, **k: loads.append(a) or real(*a, **k))
    for expected in (1, 2):
        bertscore.clear_cache()
        bertscore.score(CANDS, REFS, TINY / "bert", 2)
        bertscore.score(CANDS, REFS, TINY / "bert", 2, idf=True, long_text="window")
        assert len(loads) == expected


def test_the_scorers_batch_size_is_the_default(batches):
    tiny(batch_size=4).score(numbered(10), ["a"] * 10)
    assert max(map(len, batches)) == 4


@quiet
def test_a_long_text_does_not_pad_short_ones(batches):
    tiny("mpnet").score([*numbered(9), LONG], ["a b c d e f"] * 10)
    assert set(batches[0]) == {96}


@pytest.mark.parametrize(("batch_size", "sizes"), [(None, [101]), (64, [64, 37])])
def test_the_budget_sizes_the_batches_unless_batch_size_is_given(batches, batch_size, sizes):
    tiny(batch_size=batch_size).score([str(number) for number in range(100)], ["a"] * 100)
    assert list(map(len, batches)) == sizes


def test_running_out_of_memory_halves_the_batch(scorer, batches):
    texts = numbered(40), ["a"] * 40
    expected, batches.fits = scorer.score(*texts), 6
    batches.clear()
    assert_same(tiny().score(*texts), expected)
    assert sum(map(len, batches)) == 41
    batches.fits = 0
    with pytest.raises(MemoryError, match="smaller model"):
        tiny().score(*texts)


def test_stream_reads_an_endless_input_lazily_and_in_order(scorer, monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_PAIRS", 100)
    numbers = count()
    endless = ((f"the {n} old cars", f"cars {n}") for n in numbers)
    found = torch.cat([stacked(scores) for scores in islice(scorer.stream(endless), 3)], 1)
    assert_same(found, scorer.score(numbered(300), [f"cars {n}" for n in range(300)]))
    assert next(numbers) < 3000


def test_compare_encodes_references_once_across_chunks_without_a_cache(encoded, monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_PAIRS", 4)
    systems = {name: [f"{name} {text}" for text in numbered(9)] for name in "abc"}
    bertscore.compare(systems, numbered(9), tiny(cache_mb=0))
    assert len(encoded) == 4 * 9


@quiet
@pytest.mark.parametrize("options", [{}, {"idf": True, "idf_sents": REFS}, {"all_layers": True}])
def test_matrix_equals_the_pairs_and_encodes_each_text_once(options, baseline, encoded):
    scorer = tiny(cache_mb=0, rescale_with_baseline=True, baseline_path=baseline, **options)
    rows, columns = [*CANDS, ""], [*REFS, CANDS[0], "a"]
    found = stacked(scorer.matrix(rows, columns))
    assert len(encoded) == 7
    assert_same(found.flatten(-2), scorer.score([r for r in rows for _ in columns], columns * 4))
    assert_same(scorer.matrix(CANDS), scorer.matrix(CANDS, CANDS))


@pytest.mark.parametrize("family", ["roberta", "roberta-prelayernorm"])
def test_threads_can_share_a_scorer(family):
    scorer = tiny(family, cache_mb=0.1, all_layers=True)
    jobs = [(numbered(12)[start:], numbered(12)[: 12 - start]) for start in range(12)] * 2
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda job: scorer.score(*job), jobs))
    for job, result in zip(jobs, results, strict=True):
        assert_same(result, scorer.score(*job))


def test_a_training_loops_modes_do_not_move_scores(scorer):
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast("cpu", torch.bfloat16):
            found = tiny().score(CANDS, REFS)
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_same(found, scorer.score(CANDS, REFS), 1e-6)
    assert (found.f1 * torch.ones(3, requires_grad=True)).sum().requires_grad


@pytest.mark.parametrize(
    "family", ["roberta", "distilbert", "deberta", "deberta-v3", "t5", "xlnet"]
)
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_reduced_precision_is_close_and_is_named(family, dtype):
    scorer = tiny(family, dtype=dtype)
    change = stacked(scorer.score(CANDS, REFS)) - stacked(tiny(family).score(CANDS, REFS))
    assert 0 < change.abs().max() < 5e-3
    assert f"dtype:{dtype}" in scorer.signature


@pytest.mark.parametrize(("cuda", "mps", "best"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_the_best_device_is_found_with_its_index(monkeypatch, cuda, mps, best):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)

    def zeros(size, device):
        probe = Mock(is_cpu=device == "cpu", device=torch.device(device, 0))
        return Mock(add=lambda value: probe)

    monkeypatch.setattr(torch, "zeros", zeros)
    assert str(devices.find_device(None)) == best + ":0" * (best != "cpu")


def test_a_device_without_kernels_is_noticed_although_it_can_fill_memory(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    no_kernel = Mock(side_effect=RuntimeError("CUDA error: no kernel image is available"))
    monkeypatch.setattr(torch, "zeros", lambda size, device: Mock(add=no_kernel))
    with pytest.warns(bertscore.BERTScoreWarning, match="no kernel image.*CPU is used"):
        assert devices.find_device(None).type == "cpu"


def test_nothing_waits_for_the_device_before_the_end_of_a_chunk(monkeypatch):
    """The meta device holds no values, so any read or any stray CPU tensor raises."""
    scorer, reached = tiny(long_text="window"), []
    meta = torch.device("meta")
    scorer.metric.embedder.encoder = scorer.metric.embedder.encoder.moved_to(meta, "float32")

    def to_host(matched):
        reached.append(matched.device)
        return torch.zeros(matched.shape)

    monkeypatch.setattr(torch.Tensor, "cpu", to_host)
    scorer.score([*CANDS, LONG], [*REFS, "a"])
    scorer.matrix(CANDS, REFS)
    assert reached == [meta, meta]


def test_the_next_block_is_tokenized_while_this_one_is_used():
    second_started = threading.Event()

    def work(item):
        if item == 1:
            second_started.set()
        return item

    results = chunks.map_ahead(work, range(3))
    assert next(results) == 0
    assert second_started.wait(30)
    assert list(results) == [1, 2]


def test_an_alignment_encodes_each_text_once_without_a_cache(encoded):
    tiny(cache_mb=0).align(CANDS[0], REFS)
    assert len(encoded) == 4


def test_the_vectors_of_many_references_are_held_a_part_at_a_time(scorer, monkeypatch):
    references, held, real = numbered(300), [], matching.match_pairs
    expected = scorer.score("old cars", references), scorer.align("old cars", references)
    monkeypatch.setattr(type(scorer.metric), "chunk_tokens", 100)
    monkeypatch.setattr(
        "bertscore.metric.metric.match_pairs", lambda *a: held.append(len(a[1])) or real(*a)
    )
    assert_same(scorer.score("old cars", references), expected[0], 1e-6)
    assert sum(held) == 300 > 5 * max(held)
    assert scorer.align("old cars", references).reference_index == expected[1].reference_index
