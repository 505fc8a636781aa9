"""preset="robust", with the real checkpoint."""

import json
import math

import numpy as np
import pytest
import torch
import transformers
from samples import CANDS, REFS, assert_same, stacked
from torch.nn.functional import normalize

import bertscore
from bertscore.metric import robust
from bertscore.model import entailment
from bertscore.options.settings import ROBUST_LAYER, ROBUST_MODEL

REFERENCE = "The committee approved the new budget."
PARAPHRASE, NEGATED = (
    "The panel signed off on the new spending plan.",
    REFERENCE.replace("approved", "did not approve"),
)


@pytest.fixture(scope="module")
def preset():
    return bertscore.BERTScorer(preset="robust", long_text="window")


def test_the_formula_by_hand():
    margins = torch.tensor([8.0, 2.0, -7.0, -30.0])
    constants = robust.Constants(1, 7, 0.01, -5, 0.1)
    found = robust.revise(torch.tensor([0.9, 0.9, 0.9, -0.1]), margins, constants)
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


@pytest.mark.checkpoint
def test_a_paraphrase_beats_a_negated_copy(preset):
    same, faithful, negated = preset.score([REFERENCE, PARAPHRASE, NEGATED], [REFERENCE] * 3).f1
    assert 1 >= same > 0.97
    assert 0.95 > faithful > negated + 0.1 > 0.1
    assert preset.hash.endswith("_window_robust")


@pytest.mark.checkpoint
def test_margins_are_those_of_the_stock_classifier_in_both_directions(preset):
    pipeline, pair = preset._pipeline(), ["An animal sleeps.", "A black cat sleeps on the sofa."]
    found = entailment.margins(pipeline.embedder, *([t] for t in pipeline.tokenize(pair)), 64)
    tokenizer = transformers.AutoTokenizer.from_pretrained(ROBUST_MODEL)
    spaced = [" " + text for text in pair]
    logits = pipeline.embedder.checkpoint.model(
        **tokenizer(spaced[::-1], spaced, return_tensors="pt")
    ).logits
    assert_same(found[:, 0], logits[:, 2] - logits[:, 0], 1e-3)
    assert found[0] > found[1] + 2


@pytest.mark.checkpoint
def test_the_score_is_the_documented_formula_on_the_stock_model(preset):
    pipeline, pair = preset._pipeline(), [NEGATED, REFERENCE]
    tokenizer = transformers.AutoTokenizer.from_pretrained(ROBUST_MODEL)
    mean, deviation = robust.shipped_moments()
    vectors, weights = [], []
    for text in pair:
        ids = tokenizer(" " + text, return_tensors="pt").input_ids
        states = pipeline.embedder.checkpoint.model(ids, output_hidden_states=True).hidden_states
        vectors.append(normalize((normalize(states[ROBUST_LAYER][0]) - mean) / deviation))
        weights.append(ids[0, 1:-1].log() / ids[0, 1:-1].log().sum())
    cosines, power = vectors[0] @ vectors[1].T, robust.FITTED.power
    similarity = [
        1 - (weight @ (1 - best[1:-1]) ** power) ** (1 / power)
        for weight, best in zip(weights, [cosines.amax(1), cosines.amax(0)], strict=True)
    ]
    margins = entailment.margins(pipeline.embedder, *([t] for t in pipeline.tokenize(pair)), 64)
    expected = robust.revise(torch.stack(similarity), margins[:, 0])
    assert_same(stacked(preset.score(*pair))[:2, 0], expected, 1e-4)


@pytest.mark.checkpoint
def test_the_shipped_moments_are_those_of_the_presets_layer(preset):
    pipeline, layers = preset._pipeline(), [ROBUST_LAYER - 1, ROBUST_LAYER, ROBUST_LAYER + 1]
    texts = [tokens.ids for tokens in pipeline.tokenize([*CANDS, *REFS])]
    found = pipeline.embedder.encoder.unit_vectors(texts, layers, 64)
    means = torch.cat([vectors[:, 1:-1] for _, vectors in found], 1).mean(1)
    assert (means - robust.shipped_moments()[0]).norm(dim=1).argmin() == 1


@pytest.mark.checkpoint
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


@pytest.mark.checkpoint
def test_a_text_longer_than_the_model_is_scored(preset):
    long = "It rained all day in the hills. " * 66 + REFERENCE
    assert 0 < preset.score(REFERENCE, long).f1 < 1
