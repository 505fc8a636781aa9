"""Every feature that runs a model, as a function from a device's name to its results."""

import shutil

import torch
import transformers
from samples import TINY, classifier, decoder
from tiny_heads import use_random_heads

import bertscore
import bertscore.checks.long_answer
from bertscore.metric.variants import light, presets, robust

CANDS = [f"The {'old ' * (n % 7)}train left at {n}. It was late." for n in range(64)]
REFS = [f"Rain fell on {n} cars. The {'new ' * (n % 5)}bridge opened." for n in range(64)]
QUESTIONS = ["Why was the train late?"] * 64


def use_tiny_models(tmp_path, monkeypatch):
    """Put a tiny DeBERTa, with random heads, in place of each default model."""
    folder = classifier(tmp_path / "entailment", "deberta-v3")
    for name in ("ENGLISH", "MULTILINGUAL"):
        monkeypatch.setattr(
            robust, name, getattr(robust, name)._replace(model=str(folder), layer=2)
        )
    recipe = "bertscore.checks.long_answer.RECIPE"
    monkeypatch.setattr(
        recipe, bertscore.checks.long_answer.RECIPE._replace(model=str(folder), layer=2)
    )
    moments = torch.tensor([[0.0], [1.0]])
    monkeypatch.setattr(presets, "read_moments", lambda name: moments)
    tiny_light = light.ENGLISH._replace(model=str(folder), commit=None, layers=(2,), digit_ids=())
    monkeypatch.setattr(light, "ENGLISH", tiny_light)
    decoder(causal := tmp_path / "causal")
    use_random_heads(folder, monkeypatch)
    masked = shutil.copytree(TINY / "roberta", tmp_path / "masked")
    config = transformers.AutoConfig.from_pretrained(masked)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(masked)
    other = classifier(tmp_path / "other")
    return {"learned": folder, "other": other, "masked": masked, "causal": causal}


def _scores(device, *model, questions=None, **options):
    return bertscore.score(CANDS, REFS, *model, device=device, questions=questions, **options).f1


def _scorer(device):
    return bertscore.BERTScorer(TINY / "roberta", 2, device=device)


def _check(name, model):
    def run(device, models):
        checker = bertscore.Checker(models[model], device=device, lang="en")
        return getattr(checker, name)(CANDS, REFS, questions=QUESTIONS).probability

    return run


FEATURES = {
    "score": lambda device, _: _scores(device, TINY / "roberta", 2, idf=True),
    "score with DeBERTa": lambda device, _: _scores(device, TINY / "deberta-v2", 2),
    "matrix": lambda device, _: _scorer(device).matrix(CANDS, REFS).f1,
    "align": lambda device, _: torch.tensor(_scorer(device).align(CANDS[0], REFS).similarity),
    "code": lambda device, _: (
        bertscore.code_score(
            CANDS, REFS, model_type=TINY / "roberta", num_layers=2, device=device
        ).f3
    ),
    "light": lambda device, _: _scores(device, preset="light"),
    "a decoder": lambda device, models: _scores(device, models["causal"], -1),
    "log-likelihood": lambda device, models: bertscore.CausalLMScorer(
        models["causal"], device=device
    ).log_likelihood(CANDS),
    "robust": lambda device, _: _scores(device, preset="robust"),
    "long_answer": lambda device, _: _scores(device, preset="long_answer", questions=QUESTIONS),
    "pll": lambda device, models: bertscore.MaskedLMScorer(models["masked"], device=device).pll(
        CANDS
    ),
    "support": _check("support", "learned"),
    "support with another model": _check("support", "other"),
    "answers": _check("answers", "learned"),
}
