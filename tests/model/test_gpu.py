"""A GPU against the CPU. Run with `pytest -m gpu`. It needs no download."""

import pickle
import shutil

import pytest
import torch
import transformers
from features import FEATURES, use_tiny_models
from samples import CANDS, LONG, REFS, TINY, assert_same, classifier, quiet

import bertscore
from bertscore import BERTScorer
from bertscore.model.fast import varlen

DEVICE = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else ""
pytestmark = [pytest.mark.gpu, quiet, pytest.mark.skipif(not DEVICE, reason="needs a GPU")]
FAMILIES = sorted(folder.name for folder in TINY.iterdir())
TEXTS = [*CANDS, LONG, "", *(f"{'the old ' * (n % 23)}plan {n}" for n in range(60))]
OTHERS = [*REFS, LONG[9:], "a", *TEXTS[:4:-1]]
TOLERANCES = {"float32": 2e-5, "float16": 5e-3, "bfloat16": 4e-2, "fast": 4e-2}


@pytest.mark.parametrize("family", FAMILIES)
def test_float32_scores_are_the_cpus_even_with_tf32_allowed(family, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    options = {"all_layers": True, "idf": True, "long_text": "window"}
    on_gpu, on_cpu = (
        bertscore.score(TEXTS, OTHERS, TINY / family, device=d, **options) for d in (DEVICE, "cpu")
    )
    assert on_gpu.f1.device.type == "cpu"
    assert_same(on_gpu, on_cpu, TOLERANCES["float32"])


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(
    "family", ["roberta", "distilbert", "deberta", "deberta-v2", "deberta-v3", "bart"]
)
def test_each_dtype_stays_near_the_cpus_float32(family, dtype):
    scores = BERTScorer(TINY / family, 2, device=DEVICE, dtype=dtype).score(TEXTS, OTHERS)
    assert_same(
        scores, BERTScorer(TINY / family, 2, device="cpu").score(TEXTS, OTHERS), TOLERANCES[dtype]
    )


@pytest.mark.parametrize("name", FEATURES)
def test_each_feature_gives_the_cpus_results_also_with_presets_and_heads(
    name, tmp_path, monkeypatch
):
    models = use_tiny_models(tmp_path, monkeypatch)
    on_gpu, on_cpu = (FEATURES[name](device, models) for device in (DEVICE, "cpu"))
    torch.testing.assert_close(on_gpu, on_cpu, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("lang", ["en", "de"])
@pytest.mark.parametrize("family", ["roberta", "bert", "deberta-v3", "bart", "xlnet"])
def test_verdicts_are_the_cpus(family, lang, tmp_path):
    folder = classifier(tmp_path / "model", family)
    checkers = [bertscore.Checker(folder, device=device, lang=lang) for device in (DEVICE, "cpu")]
    for check in ("answers", "support"):
        on_gpu, on_cpu = (getattr(checker, check)(TEXTS, OTHERS) for checker in checkers)
        assert_same(on_gpu.probability, on_cpu.probability, 1e-4)


@pytest.mark.parametrize("family", ["roberta", "albert"])
def test_pseudo_log_likelihoods_are_the_cpus(family, tmp_path):
    folder = shutil.copytree(TINY / family, tmp_path / "model")
    config = transformers.AutoConfig.from_pretrained(folder)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    assert_same(
        *(bertscore.MaskedLMScorer(folder, device=d).pll(CANDS) for d in (DEVICE, "cpu")), 1e-3
    )


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("family", ["roberta", "t5"])
def test_a_scorer_moves_pickles_aligns_and_fills_a_matrix(family, dtype):
    scorer = BERTScorer(TINY / family, 2, device="cpu", dtype=dtype)
    expected, tolerance = scorer.matrix(CANDS, REFS), TOLERANCES[dtype]
    assert scorer.to(DEVICE).device.startswith(DEVICE)
    assert_same(pickle.loads(pickle.dumps(scorer)).matrix(CANDS, REFS), expected, tolerance)
    assert scorer.align(CANDS[0], REFS[0]).f1 == pytest.approx(
        expected.f1[0, 0].item(), abs=tolerance
    )
    assert_same(scorer.to("cpu").matrix(CANDS, REFS), expected, 1e-6)


@pytest.mark.skipif(DEVICE != "cuda", reason="only CUDA's memory can be capped")
def test_when_memory_runs_out_batches_shrink_and_one_text_too_many_is_named(tmp_path):
    folder = shutil.copytree(TINY / "bert", tmp_path / "model")
    config = transformers.AutoConfig.from_pretrained(folder, intermediate_size=65_536)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    texts = [f"{LONG[n:300]} {n}" for n in range(200)]
    scorer = BERTScorer(folder, 2, device="cuda", cache_mb=0)
    expected = scorer.score(texts, texts[::-1])

    def cap(megabytes):
        torch.cuda.empty_cache()
        room = torch.cuda.memory_reserved() + megabytes * 2**20
        torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])

    failures = torch.cuda.memory_stats()["num_ooms"]
    try:
        cap(200)
        assert_same(scorer.score(texts, texts[::-1]), expected)
        assert torch.cuda.memory_stats()["num_ooms"] > failures
        cap(0)
        with pytest.raises(MemoryError, match="single item"):
            scorer.score(LONG, LONG[9:])
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.skipif(DEVICE != "cuda", reason="only CUDA has the kernel")
def test_unpadded_attention_proves_itself_from_ampere_on():
    pytest.importorskip("torch.nn.attention.varlen")
    is_ampere = torch.cuda.get_device_capability()[0] >= 8
    assert varlen.works(torch.device("cuda", 0), torch.bfloat16, 16, 1024) == is_ampere
