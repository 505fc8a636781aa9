"""Number formats, the products behind them, and the attention that accelerators get."""

import os
import pickle
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from samples import CANDS, LONG, REFS, assert_same, quiet, tiny

from bertscore import BERTScorer
from bertscore.model import hf_network
from bertscore.model.fast import attention, dtypes, onednn
from bertscore.model.fast.int8 import Int8Linear
from bertscore.model.fast.linear import FloatLinear

CPU = torch.device("cpu")
TEXTS = [f"{'the old ' * (n % 23)}plan {n}" for n in range(120)]


def spec(family):
    return SimpleNamespace(family=family, width=768)


@pytest.mark.parametrize(
    ("generation", "family", "dtype"),
    [(9, "t5", "bfloat16"), (7, "bert", "float16"), (7, "t5", "float32"), (6, "bert", "float32")],
)
def test_fast_follows_the_gpus_generation(monkeypatch, generation, family, dtype):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (generation, 0))
    assert dtypes.choose_dtype("fast", torch.device("cuda"), spec(family)) == dtype


def test_fast_takes_int8_only_where_it_is_accurate_and_available(monkeypatch):
    def choice(family, has_head=False):
        return dtypes.choose_dtype("fast", CPU, spec(family), has_head)

    monkeypatch.setattr(onednn, "has_int8", lambda: True)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: False)
    assert choice("roberta") != "int8"
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: True)
    assert (choice("roberta"), choice("deberta-v2") != "int8") == ("int8", True)
    assert choice("roberta", has_head=True) != "int8"
    monkeypatch.setattr(onednn, "has_int8", lambda: False)
    monkeypatch.setattr(onednn, "has_bfloat16", lambda: False)
    assert choice("roberta") == "float32"


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("rows", [1, 37, 300])
def test_a_product_equals_the_plain_one_in_its_dtype(dtype, rows):
    torch.manual_seed(0)
    x, weight, bias = (torch.randn(shape).to(dtype) for shape in [(rows, 32), (48, 32), 48])
    expected = (x.double() @ weight.double().T + bias.double()).to(dtype)
    torch.testing.assert_close(FloatLinear((weight,), bias)(x), expected)


def test_int8_is_ready_for_channels_that_were_quiet_in_the_sample():
    """As after a GELU, where most channels fire only for a few words."""
    torch.manual_seed(0)
    weight, bias, x = torch.randn(64, 256), torch.zeros(64), torch.randn(400, 256)
    x[:200, 64:] *= 1e-3
    product = Int8Linear.of(FloatLinear((weight,), bias), x[:200])
    expected = x[200:] @ weight.T
    assert (product(x[200:]) - expected).std() < 0.03 * expected.std()


def test_int8_is_not_thrown_by_a_few_huge_inputs():
    torch.manual_seed(0)
    weight, bias, x = torch.randn(64, 256), torch.randn(64), torch.randn(400, 256)
    x[:, 3] += 200
    x[:, 70] *= 30
    weight[:, 70] /= 30
    product = Int8Linear.of(FloatLinear((weight,), bias), x[:200])
    expected = x[200:] @ weight.T + bias
    assert (product(x[200:]) - expected).std() < 0.03 * expected.std(0).mean()


@pytest.mark.skipif(not onednn.has_int8(), reason="needs oneDNN's int8 operators")
def test_two_threads_may_prepack_one_int8_layer(monkeypatch):
    torch.manual_seed(0)
    x = torch.randn(8, 64)
    linear = Int8Linear.of(FloatLinear((torch.randn(32, 64),), torch.zeros(32)), x)
    expected = linear(x)

    def overtaken_by_another_thread():
        monkeypatch.undo()
        return linear.prepack().weight.is_mkldnn

    monkeypatch.setattr(onednn, "has_int8", overtaken_by_another_thread)
    torch.testing.assert_close(linear.prepack()(x), expected)


def test_the_products_see_few_shapes_and_little_padding():
    sizes = [onednn.padded_rows(rows) for rows in range(1, 4097)]
    assert len(set(sizes)) < 75
    assert all(rows <= size <= max(rows + 31, 1.07 * rows) for rows, size in enumerate(sizes, 1))


@pytest.mark.checkpoint
@pytest.mark.parametrize("instructions", ["ALL", "AVX2"])
def test_int8_keeps_its_bound_alone_or_in_a_batch_also_without_vnni(instructions):
    program = (
        f"import bertscore, torch\ncands, refs = {CANDS}, {REFS}\n"
        "scorer = bertscore.BERTScorer('distilroberta-base', dtype='int8', cache_mb=0)\n"
        "print(*scorer.score(cands, refs).f1.tolist(), scorer.score(cands[1], refs[1]).f1.item())\n"
        "x86 = torch.backends.cpu.get_cpu_capability().startswith('AVX')\n"
        "from bertscore.model.fast.onednn import has_int8\nassert has_int8() == x86"
    )
    env = os.environ | {"ONEDNN_MAX_CPU_ISA": instructions}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *found, alone = map(float, done.stdout.split())
    exact = BERTScorer("distilroberta-base").score(CANDS, REFS).f1
    assert 1e-6 < (torch.tensor(found) - exact).abs().max() < 5e-3
    assert alone == pytest.approx(found[1], abs=1e-6)


def test_int8_without_the_private_operators_gives_the_same_scores(monkeypatch):
    expected = tiny(dtype="int8").score(CANDS, REFS)
    monkeypatch.setattr(torch.ops.onednn, "qlinear_prepack", None, raising=False)
    onednn.has_int8.cache_clear()
    try:
        assert_same(tiny(dtype="int8").score(CANDS, REFS), expected)
        assert not onednn.has_int8()
    finally:
        onednn.has_int8.cache_clear()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
@pytest.mark.parametrize("family", ["roberta", "deberta", "deberta-v2", "t5", "albert"])
def test_the_float32_weights_are_gone_but_the_scorer_pickles_and_moves(family, dtype):
    scorer = tiny(family, dtype=dtype)
    scores, signature = scorer.score(CANDS, REFS), scorer.signature
    network = scorer.metric.embedder.encoder.network
    is_stock = isinstance(network, hf_network.HFNetwork)
    kept = dict(network._model.named_parameters()) if is_stock else network._tensors
    inner = ("intermediate.dense.weight", "wi.weight", "ffn.weight")
    assert kept
    assert not [name for name in kept if name.endswith(inner)]
    for other in (pickle.loads(pickle.dumps(scorer)), scorer.to("cpu")):
        assert_same(other.score(CANDS, REFS), scores, 1e-6)
        assert other.signature == signature
    assert f"dtype:{dtype}" in signature


def test_fast_chooses_again_after_a_move(monkeypatch):
    monkeypatch.setattr(onednn, "has_bfloat16", lambda: True)
    monkeypatch.setattr(onednn, "can_multiply", lambda dtype: False)
    scorer = tiny(dtype="fast")
    monkeypatch.setattr(onednn, "has_bfloat16", lambda: False)
    assert "_bfloat16_" in scorer.hash
    assert_same(scorer.to("cpu").score(CANDS, REFS), tiny().score(CANDS, REFS))


@quiet
@pytest.mark.parametrize("family", ["roberta", "deberta", "deberta-v2", "deberta-v3"])
def test_apples_gpu_gets_one_contiguous_attention_call_of_few_shapes(family, monkeypatch):
    texts = [*TEXTS, LONG], [*TEXTS[::-1], "a"]
    expected, calls = tiny(family, long_text="truncate").score(*texts), []
    real = torch.nn.functional.scaled_dot_product_attention

    def spy(q, k, v, mask, **options):
        calls.append((q.shape[0], q.shape[2], all(part.is_contiguous() for part in (q, k, v))))
        return real(q, k, v, mask, **options)

    monkeypatch.setattr(attention, "pads_attention", lambda device: True)
    monkeypatch.setattr(attention, "is_apple", lambda device: True)
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", spy)
    scorer = tiny(family, batch_size=11, long_text="truncate")
    assert_same(scorer.score(*texts), expected)
    assert len(calls) == 2 * 12  # 122 texts in batches of 11, through two layers
    assert set(calls) <= {(r, n, True) for r in (1, 12) for n in (8, 12, 16, 24, 32, 48, 64, 96)}


@pytest.mark.parametrize("family", ["roberta", "deberta-v2"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_every_part_moves_to_the_device(family, dtype):
    """The meta device refuses to mix with a tensor that stayed on the CPU."""
    embedder = tiny(family, dtype=dtype).metric.embedder
    assert embedder.encoder.network.device == CPU
    moved = embedder.encoder.moved_to(torch.device("meta"), dtype)
    ids = embedder.tokenizer(CANDS, True).ids
    assert {vectors.device.type for _, vectors in moved.vectors(ids, [2], 64)} == {"meta"}


def test_apples_attention_is_always_given_the_same_scale(monkeypatch):
    """On MPS, torch 2.6 to 2.12 keep the first scale for every later call."""
    scales, real = set(), torch.nn.functional.scaled_dot_product_attention

    def spy(*parts, scale):
        scales.add(scale)
        return real(*parts, scale=scale)

    monkeypatch.setattr(attention, "pads_attention", lambda device: True)
    monkeypatch.setattr(attention, "is_apple", lambda device: True)
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", spy)
    for family in ("roberta", "deberta-v3"):
        tiny(family).score(CANDS, REFS)
    assert scales == {1.0}
