"""preset="robust", with the real checkpoints."""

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
from bertscore.metric.variants import presets, robust
from bertscore.model import entailment
from bertscore.options.settings import Settings
from training.robust_features import FeatureExtractor

REFERENCE = "The committee approved the new budget."
PARAPHRASE, NEGATED = (
    "The panel signed off on the new spending plan.",
    REFERENCE.replace("approved", "did not approve"),
)


@pytest.fixture(scope="module")
def preset():
    return bertscore.BERTScorer(preset="robust", long_text="window")


def stock_sides(name, layer, moments, pair):
    """For the candidate and then the reference: its ids, best cosines and log-probabilities."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).float()
    table = pd.read_csv(ROOT / "baselines" / moments)
    mean, deviation = (torch.tensor(table[column].tolist()) for column in ("mean", "deviation"))
    ids, vectors = [tokenizer(text, return_tensors="pt").input_ids[0] for text in pair], []
    for own in ids:
        states = model(own[None], output_hidden_states=True).hidden_states
        vectors.append(normalize((normalize(states[layer][0]) - mean) / deviation))
    cosines = vectors[0] @ vectors[1].T
    log_p = model(**tokenizer(pair[::-1], pair, return_tensors="pt")).logits.log_softmax(1)
    return list(zip(ids, [cosines.amax(1), cosines.amax(0)], log_p.tolist(), strict=True))


def test_the_formula_by_hand():
    recipe = robust.ENGLISH._replace(entailment_weight=0.1, contradiction_weight=0.2, negligible=-6)
    similarity = torch.tensor([0.9, 0.9, 0.9, -0.1])
    entailment, contradiction = torch.tensor([[0.0, -4, -7, 0], [-8, -7, 0, -8]])
    found = recipe.discount(similarity, entailment, contradiction, torch.tensor(25))
    assert_same(found, [0.9, 0.9 * math.exp(-0.4), 0.9 * math.exp(-0.7 - 1.2), 0])


def test_the_power_mean_by_hand():
    cosines, weights = torch.tensor([1, 0.2]), torch.tensor([0.75, 0.25])
    assert robust.ENGLISH._replace(power=2).pool(cosines, weights) == pytest.approx(1 - 0.8 / 2)


def test_the_floor_and_the_length_by_hand():
    recipe = robust.MULTILINGUAL._replace(floor=0.2, length_power=0.5)
    similarity, tokens = torch.tensor([0.1, 1, 0.6, 0.6, 0.6]), torch.tensor([9, 9, 25, 100, 900])
    no_contradiction = torch.tensor(-20.0)
    found = recipe.discount(similarity, torch.tensor(0.0), no_contradiction, tokens)
    assert_same(found, [0, 1, 0.5, 0.25, 0.25])
    neutral = recipe._replace(entailment_weight=0.1).discount(
        torch.ones(2), torch.tensor(-4.0), no_contradiction, tokens[2:4]
    )
    assert_same(neutral, [math.exp(-0.4), math.exp(-0.2)])


@pytest.mark.parametrize(
    ("lang", "model"),
    [(None, "roberta"), ("en-GB", "roberta"), ("English", "roberta"), ("pt_BR", "mDeBERTa")],
)
def test_the_language_picks_the_model(lang, model):
    assert model in robust.Robust.complete(Settings(preset="robust", lang=lang)).name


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
    """The constants are those of docs/methods.md, and every vector and logit is transformers'."""
    name, pair = "FacebookAI/roberta-large-mnli", [" " + NEGATED, " " + REFERENCE]
    sides, expected = stock_sides(name, 17, "robust-moments.csv", pair), []
    length = (max(len(sides[1][0]), 10) / 25) ** 0.4
    for ids, best, (contradiction, _, entailed) in sides:
        weight = ids[1:-1].log() / ids[1:-1].log().sum()
        similarity = 1 - (weight @ (1 - best[1:-1]) ** 1.5).item() ** (1 / 1.5)
        assert contradiction > -7  # so that both terms count
        penalty = -0.09 * entailed + 0.075 * (contradiction + 7)
        expected.append(similarity**length * math.exp(-penalty / length))
    assert_same(stacked(preset.score(*pair))[:2, 0], expected, 1e-5)


@pytest.mark.large
def test_precision_asks_whether_the_reference_supports_the_candidate(preset):
    precision, recall, _ = preset.score("An animal sleeps.", "A black cat sleeps on the sofa.")
    assert precision > recall + 0.1


@pytest.mark.large
@pytest.mark.parametrize(
    ("lang", "short", "long"),
    [
        ("en", "The shop closed in May.", "The shop closed in May after a fire."),
        ("de", "Der Laden schloss im Mai.", "Der Laden schloss im Mai nach einem Brand."),
    ],
)
def test_an_added_fact_lowers_precision_and_an_omitted_one_recall(lang, short, long):
    precision, recall, _ = bertscore.score([long, short], [short, long], preset="robust", lang=lang)
    assert precision[0] < recall[0] - 0.3
    assert recall[1] < precision[1] - 0.3


@pytest.mark.large
def test_training_and_the_benchmarks_see_the_presets_own_scores(preset, tmp_path):
    rows = [{"candidate": text, "reference": REFERENCE} for text in (PARAPHRASE, NEGATED)]
    found = FeatureExtractor("en", "float32", tmp_path)(rows).f1(robust.ENGLISH)
    assert_same(preset.score([PARAPHRASE, NEGATED], [REFERENCE] * 2).f1, found.tolist(), 1e-5)


@pytest.mark.large
@pytest.mark.parametrize("lang", ["en", "mul"])
def test_a_copy_scores_1_however_short(lang):
    texts = ["Paris", "42", "Yes.", "def f(x): return x"]
    assert_same(bertscore.score(texts, texts, preset="robust", lang=lang).f1, [1] * 4, 1e-4)


@pytest.mark.large
def test_the_signature_covers_the_constants_and_the_data(preset, monkeypatch):
    signatures, moments = {preset.signature}, presets.read_moments(robust.ENGLISH.moments)
    monkeypatch.setattr(presets, "read_moments", lambda name: moments * 2)
    signatures.add(preset.signature)
    monkeypatch.setattr(robust, "ENGLISH", robust.ENGLISH._replace(entailment_weight=0.5))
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


@pytest.fixture(scope="module")
def german():
    return bertscore.BERTScorer(preset="robust", lang="de")


@pytest.mark.large
def test_the_multilingual_score_is_the_documented_formula_on_the_stock_model(german):
    name = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    pair = ["Der Rat hat den Plan nicht genehmigt.", "Der Rat hat den neuen Plan genehmigt."]
    sides, expected = stock_sides(name, 8, "robust-moments-multilingual.csv", pair), []
    length = (max(len(sides[1][0]), 10) / 25) ** 0.55
    for ids, best, (entailed, _, contradiction) in sides:
        weight = normalize((ids[1:-1] - 258).clamp(min=2).log(), p=1, dim=0)
        similarity = 1 - (weight @ (1 - best[1:-1]) ** 1.5).item() ** (1 / 1.5)
        assert contradiction > -6  # so that both terms count
        penalty = -0.06 * entailed + 0.12 * (contradiction + 6)
        expected.append(((similarity - 0.15) / 0.85) ** length * math.exp(-penalty / length))
    assert_same(stacked(german.score(*pair))[:2, 0], expected, 1e-5)
    assert german.hash.startswith(f"{name}_L8_")


@pytest.mark.large
def test_the_multilingual_tokens_are_numbered_by_frequency(german):
    """SentencePiece's own log-probabilities say how frequent each token is."""
    stock = transformers.AutoTokenizer.from_pretrained(german.model_type)
    vocabulary = json.loads(stock.backend_tokenizer.to_str())["model"]["vocab"]
    scores = np.array([score for _, score in vocabulary])[:250_000]
    first = np.flatnonzero(scores < 0)[0]
    assert first == robust.MULTILINGUAL.commonest_id + 2  # ranks start at 2, whose log is not 0
    assert (np.diff(scores[first:]) <= 0).all()


@pytest.mark.large
@pytest.mark.parametrize(
    "texts",
    [
        [
            "Der Zug ist pünktlich angekommen.",
            "Die Bahn traf rechtzeitig ein.",
            "Der Zug ist nicht pünktlich angekommen.",
            "Meine Schwester backt gern Apfelkuchen.",
        ],
        ["火车准时到达了。", "列车按时抵达。", "火车没有准时到达。", "我姐姐喜欢烤苹果派。"],
    ],
    ids=["de", "zh"],
)
def test_multilingual_scores_spread_from_0_to_1_and_see_a_negation(texts):
    scores = bertscore.score(texts, texts[:1] * 4, preset="robust", lang="mul")
    same, faithful, negated, unrelated = scores.f1
    assert 1 >= same > 0.95 > faithful > negated + 0.1
    assert 0 <= unrelated < 0.15


@pytest.mark.large
def test_a_multilingual_pair_scores_the_same_in_a_matrix(german):
    texts = ["Es regnet.", "Heute fällt den ganzen Tag über starker Regen in den Bergen."]
    grid = stacked(german.matrix(texts))
    assert_same(german.score(texts, texts[::-1]), grid[:, [0, 1], [1, 0]])
