"""The packed families load without transformers' models, and give what those give."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from samples import CANDS, LONG, REFS, TINY, assert_same, classifier, quiet

import bertscore
from bertscore import BERTScorer, BERTScoreWarning, MaskedLMScorer
from bertscore.model import devices
from bertscore.model.encoder import Encoder
from bertscore.model.fast.linear import FloatLinear
from bertscore.model.loading import direct
from bertscore.storage import derived

PACKED = "bert distilbert electra roberta xlm-roberta deberta deberta-v2 deberta-v3".split()


def both_ways(monkeypatch, run):
    ours = run()
    bertscore.clear_cache()
    monkeypatch.setattr(direct, "load", lambda *arguments: None)
    return ours, run()


@quiet
@pytest.mark.parametrize("family", PACKED)
def test_scores_and_the_signature_are_those_of_the_stock_path(family, monkeypatch):
    ours, stock = both_ways(monkeypatch, lambda: BERTScorer(TINY / family, 2))
    assert ours.metric.embedder.encoder.is_packed
    assert ours.signature == stock.signature
    assert_same(
        ours.score([*CANDS, LONG], [*REFS, LONG[9:]]),
        stock.score([*CANDS, LONG], [*REFS, LONG[9:]]),
        2e-6,
    )


@pytest.mark.parametrize("family", PACKED)
def test_a_classifier_is_that_of_the_stock_path(family, monkeypatch, tmp_path):
    folder = classifier(tmp_path / "model", family)
    ours, stock = both_ways(
        monkeypatch, lambda: bertscore.check_support(CANDS, REFS, model_type=folder)
    )
    assert ours.signature == stock.signature
    assert_same(ours.probability, stock.probability)


@pytest.mark.parametrize("family", PACKED[:5])
def test_a_masked_lm_is_that_of_the_stock_path(family, monkeypatch, tmp_path):
    folder = shutil.copytree(TINY / family, tmp_path / "model")
    config = transformers.AutoConfig.from_pretrained(folder, initializer_range=0.3)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    ours, stock = both_ways(monkeypatch, lambda: MaskedLMScorer(folder))
    assert ours._model.encoder.is_packed
    assert ours.signature == stock.signature
    assert_same(ours.pll(CANDS), stock.pll(CANDS), 1e-3)


def rewritten(folder, change):
    tensors = change(load_file(folder / "model.safetensors"))
    save_file(
        {name: tensor.clone() for name, tensor in tensors.items()},
        folder / "model.safetensors",
        {"format": "pt"},
    )


def test_old_names_a_prefix_and_half_precision_load_directly(folder):
    rewritten(folder, lambda tensors: {name: w.half().float() for name, w in tensors.items()})
    expected = BERTScorer(folder, 2).score(CANDS, REFS)

    def old(name):
        return "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    rewritten(folder, lambda tensors: {old(name): w.half() for name, w in tensors.items()})
    scorer = BERTScorer(folder, 2)
    assert scorer.metric.embedder.encoder.is_packed
    assert_same(scorer.score(CANDS, REFS), expected)


def test_anything_unexpected_goes_to_the_stock_path(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"hidden_act": "relu"}))
    assert not BERTScorer(folder, 2).metric.embedder.encoder.is_packed
    (folder / "config.json").write_text(json.dumps(config))
    rewritten(folder, lambda tensors: tensors | {"encoder.layer.0.gate.weight": torch.ones(2)})
    assert not BERTScorer(folder, 2).metric.embedder.encoder.is_packed


def test_a_score_and_a_check_import_only_what_they_use(tmp_path):
    judge = str(classifier(tmp_path / "model"))
    program = (
        "import sys, bertscore\n"
        f"bertscore.score('a', 'b', {str(TINY / 'roberta')!r}, 2, return_hash=True)\n"
        "assert 'marko' not in sys.modules\n"
        f"bertscore.check_answers('rain', 'sun', model_type={judge!r})\n"
        "print(*sys.modules)"
    )
    env = os.environ | {"HF_ASSETS_CACHE": str(tmp_path / "assets")}
    first, later = (
        set(subprocess.check_output([sys.executable, "-c", program], env=env, text=True).split())
        for _ in range(2)
    )
    assert "transformers.modeling_utils" not in first
    assert not later & {"transformers", "pandas", "scipy", "matplotlib", "sympy", "pint"}


def test_what_was_derived_may_be_damaged_or_unwritable(tmp_path, monkeypatch):
    monkeypatch.setattr(derived.constants, "HF_ASSETS_CACHE", str(tmp_path))
    expected = BERTScorer(TINY / "bert", 2).signature
    for file in (kept := list(tmp_path.glob("bertscore/*"))):
        file.write_bytes(file.read_bytes()[:-9])
    assert BERTScorer(TINY / "bert", 2).signature == expected
    monkeypatch.setattr(derived.constants, "HF_ASSETS_CACHE", str(kept[0]))
    assert BERTScorer(TINY / "bert", 2).signature == expected


@pytest.mark.parametrize("family", ["roberta", "t5"])
def test_a_run_whose_rows_are_all_in_the_store_builds_no_network(family, tmp_path, monkeypatch):
    expected = BERTScorer(TINY / family, 2, store=tmp_path / "s.db").score(CANDS, REFS)
    monkeypatch.setattr(Encoder, "_build", pytest.fail)
    assert_same(BERTScorer(TINY / family, 2, store=tmp_path / "s.db").score(CANDS, REFS), expected)


def test_large_weights_give_the_same_product_before_and_after_their_layout():
    weights, bias, x = list(torch.randn(2, 600, 512)), torch.randn(1200), torch.randn(2500, 512)
    stored = FloatLinear(tuple(weights), bias)
    for product in (stored, stored.prepack()):
        torch.testing.assert_close(product(x), x @ torch.cat(weights).T + bias, atol=1e-3, rtol=0)


def test_float32_stays_float32_when_onednn_is_told_to_round():
    program = (
        "import torch\nfrom bertscore.model.fast.linear import FloatLinear\n"
        "weight, x = torch.randn(2, 512, 512)\n"
        "product = FloatLinear((weight,), torch.zeros(512)).prepack()(x)\n"
        "assert (product - x.double() @ weight.double().T).abs().max() < 1e-3"
    )
    env = os.environ | {"ONEDNN_DEFAULT_FPMATH_MODE": "BF16"}
    subprocess.run([sys.executable, "-c", program], env=env, check=True)


def test_an_automatic_device_that_cannot_allocate_gives_way_to_the_cpu(monkeypatch):
    def no_memory(*size, device):
        raise RuntimeError("MPS backend out of memory")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch, "zeros", no_memory)
    with pytest.warns(BERTScoreWarning, match="'mps' cannot be used.*CPU"):
        assert devices.find_device(None).type == "cpu"
