"""preset="robust", with the real checkpoint."""

import json
import math

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from samples import CANDS, REFS, ROOT, assert_same, stacked
from torch.nn.functional import normalize

import bertscore
from bertscore.metric import robust
from bertscore.model import entailment

REFERENCE = "The committee approved the new budget."
PARAPHRASE, NEGATED = (
    "The panel signed off on the new spending plan.",
    REFERENCE.replace("approved", "did not approve"),
)


@pytest.fixture(scope="module")
def preset():
    return bertscore.BERTScorer(preset="robust", long_text="window")


def test_the_formula_by_hand():
    recipe = robust.ENGLISH._replace(doubt_cost=0.01, contradicted=-5, contradiction_cost=0.1)
    found = recipe.discount(torch.tensor([0.9, 0.9, 0.9, -0.1]), torch.tensor([8.0, 2, -7, -30]))
    assert_same(found, [0.9, 0.9 * math.exp(-0.05), 0.9 * math.exp(-0.14 - 0.2), 0])


@pytest.mark.parametrize(
    "lengths", [(1, 1), (254, 254), (255, 254), (3, 2000), (2000, 3), (700, 1900)]
)
def test_long_pairs_are_cut_to_fit_and_lose_nothing(lengths):
    texts = [np.arange(length) for length in lengths]
    parts, _ = entailment._pieces(*texts, room=508)
    assert all(len(p) and len(h) and len(p) + len(h) <= 508 for p, h in parts)
    for text, pieces in zip(texts, zip(*parts, strict=True), strict=True):
        assert set(np.concatenate(pieces)) == set(text)


@pytest.mark.large
def test_a_paraphrase_beats_a_negated_copy(preset):
    same, faithful, negated = preset.score([REFERENCE, PARAPHRASE, NEGATED], [REFERENCE] * 3).f1
    assert 1 >= same > 0.97
    assert 0.95 > faithful > negated + 0.1 > 0.1
    assert preset.hash.endswith("_window_robust")


@pytest.mark.large
def test_the_score_is_the_documented_formula_on_the_stock_model(preset):
    """The constants are those of docs/robust.md, and every vector and logit is transformers'."""
    name, pair = "FacebookAI/roberta-large-mnli", [" " + NEGATED, " " + REFERENCE]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    table = pd.read_csv(ROOT / "baselines/robust-moments.csv")
    mean, deviation = (torch.tensor(table[column].tolist()) for column in ("mean", "deviation"))
    vectors, weights = [], []
    for text in pair:
        ids = tokenizer(text, return_tensors="pt").input_ids
        states = model(ids, output_hidden_states=True).hidden_states
        vectors.append(normalize((normalize(states[17][0]) - mean) / deviation))
        weights.append(ids[0, 1:-1].log() / ids[0, 1:-1].log().sum())
    cosines = vectors[0] @ vectors[1].T
    logits = model(**tokenizer(pair[::-1], pair, return_tensors="pt")).logits
    expected = []
    for weight, best, (contradiction, _, entailed) in zip(
        weights, [cosines.amax(1), cosines.amax(0)], logits.tolist(), strict=True
    ):
        similarity = 1 - (weight @ (1 - best[1:-1]) ** 1.5).item() ** (1 / 1.5)
        margin = entailed - contradiction
        assert margin < -3  # so that both terms count
        expected.append(similarity * math.exp(-0.035 * (7 - margin) - 0.16 * (-3 - margin)))
    assert_same(stacked(preset.score(*pair))[:2, 0], expected, 1e-5)


@pytest.mark.large
def test_precision_asks_whether_the_reference_supports_the_candidate(preset):
    precision, recall, _ = preset.score("An animal sleeps.", "A black cat sleeps on the sofa.")
    assert precision > recall + 0.1


@pytest.mark.large
def test_the_signature_covers_the_constants_and_the_data(preset, monkeypatch):
    signatures, moments = {preset.signature}, robust.read_moments(robust.ENGLISH.moments)
    monkeypatch.setattr(robust, "read_moments", lambda name: moments * 2)
    signatures.add(preset.signature)
    monkeypatch.setattr(robust, "ENGLISH", robust.ENGLISH._replace(doubt_cost=0.5))
    assert len({*signatures, preset.signature}) == 3


@pytest.mark.large
def test_every_way_in_gives_a_pair_the_same_score(preset, command):
    grid = stacked(preset.matrix(CANDS[:2], REFS[:2]))
    assert_same(preset.score(CANDS[0], REFS[1]), grid[:, :1, 1])
    assert_same(preset.score(CANDS[:2], [REFS[:2]] * 2), grid.amax(2))
    assert preset.align(CANDS[1], REFS[0]).f1 == pytest.approx(grid[2, 1, 0].item(), abs=1e-5)
    frame = bertscore.compare({"a": CANDS[:2]}, REFS[:2], preset)
    assert frame["f1"].item() == pytest.approx(grid[2].trace().item() / 2, abs=1e-5)
    with open("in.jsonl", "w") as file:
        json.dump({"candidate": CANDS[0], "reference": REFS[0]}, file)
    found = json.loads(command("table", "in.jsonl", "--json", model=("--preset", "robust"))[1])
    assert found["f1"] == pytest.approx(grid[2, 0, 0].item(), abs=1e-5)


@pytest.mark.large
def test_a_text_longer_than_the_model_is_scored(preset):
    long = "It rained all day in the hills. " * 66 + REFERENCE
    assert 0 < preset.score(REFERENCE, long).f1 < 1
