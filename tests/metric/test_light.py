"""The light preset, on its real model."""

import math

import numpy as np
import pytest
import torch
import transformers
from samples import CANDS, REFS, ROOT, assert_same

import bertscore
from bertscore import BERTScorer, InputError
from bertscore.integrations.training import reward
from bertscore.metric.variants.light import ENGLISH, floors

pytestmark = pytest.mark.checkpoint
SENTENCES = (ROOT / "examples/references.txt").read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def light():
    return BERTScorer(preset="light")


@torch.no_grad()
def test_it_follows_the_manuals_recipe_with_transformers_own_model(light):
    model = transformers.AutoModel.from_pretrained(ENGLISH.model, revision=ENGLISH.commit)
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENGLISH.model, revision=ENGLISH.commit)
    table = np.loadtxt(ROOT / "baselines/light-moments.csv", delimiter=",", skiprows=1)
    mean, deviation = torch.tensor(table.T).float().view(2, 2, 1, -1)

    def side(text):
        ids = tokenizer(text).input_ids
        states = model(torch.tensor([ids]), output_hidden_states=True).hidden_states
        unit = torch.nn.functional.normalize(torch.cat([states[8], states[11]]), dim=-1)
        digits = [token.isdigit() and len(token) == 1 for token in tokenizer.tokenize(text)]
        ranks = [1000 if d else max(i - 1994, 2) for i, d in zip(ids[1:-1], digits, strict=True)]
        weights = torch.tensor([0, *map(math.log, ranks), 0])
        return torch.nn.functional.normalize((unit - mean) / deviation, dim=-1), weights

    pair = "The 3 trains were late, again.", "Four trains arrived late"
    (left, left_weights), (right, right_weights) = map(side, pair)
    cosines = (left @ right.mT).mean(0)
    precision, recall = (
        1 - ((1 - best).pow(1.5) @ weights / weights.sum()) ** (1 / 1.5)
        for best, weights in [(cosines.amax(1), left_weights), (cosines.amax(0), right_weights)]
    )
    raw = torch.stack([precision, recall, 2 * precision * recall / (precision + recall)])
    assert_same(light.score(*pair), (raw[:, None] - floors()["en"]) / (1 - floors()["en"]))


def test_a_copy_gets_one_and_unrelated_sentences_about_zero(light):
    f1 = light.matrix(SENTENCES).f1
    assert_same([f1.diagonal()], [[1] * len(f1)])
    assert abs(f1[~torch.eye(len(f1), dtype=bool)].mean()) < 0.1  # as the manual says
    assert light.score(CANDS[:2], REFS[:2]).f1.min() > 0.3


def test_every_way_to_score_gives_the_same(light):
    f1 = light.score(CANDS, REFS).f1
    assert_same([light.matrix(CANDS, REFS).f1.diagonal()], [f1])
    assert_same([bertscore.score(CANDS, REFS, preset="light").f1], [f1])
    assert_same([reward(light)(CANDS, reference=REFS)], [f1])
    assert light.align(CANDS[1], REFS).f1 == pytest.approx(f1[1].item(), abs=1e-5)
    assert bertscore.select(["Stocks fell", CANDS[0], REFS[0], "It rained all day"], light) in (
        1,
        2,
    )
    assert light.hash.endswith("_clean-safe_window_light")
    assert f"revision:{ENGLISH.commit[:12]}" in light.signature


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lang": "ta"}, "bert-base-multilingual-cased"),
        ({"revision": "main"}, "Leave out revision"),
        ({"rescale_with_baseline": True}, "Leave out rescale_with_baseline"),
    ],
)
def test_it_refuses_what_it_was_not_fitted_for(options, message):
    with pytest.raises(InputError, match=message):
        BERTScorer(preset="light", **options)


@pytest.mark.large
def test_another_language_gets_the_multilingual_model_on_the_same_scale():
    texts = [
        "Der Zug kam heute eine Stunde zu spät an.",
        "Die Bahn hatte heute eine Stunde Verspätung.",
        "Forscher haben im Regenwald eine neue Art entdeckt.",
        "Das Parlament stimmt über den Haushalt ab.",
    ]
    scorer = BERTScorer(preset="light", lang="de")
    copy, paraphrase, *unrelated = scorer.score([texts[0]] * 4, texts).f1.tolist()
    assert copy == pytest.approx(1, abs=1e-4)
    assert paraphrase > 0.3 > 0.1 > abs(np.mean(unrelated))
    assert scorer.hash.endswith("_light-de")
