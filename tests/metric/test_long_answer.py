"""preset="long_answer", on its real model."""

import json

import pandas as pd
import pytest
import torch
import transformers
from samples import quiet, tiny

import bertscore
from bertscore import InputError
from bertscore.checks.long_answer import RECIPE
from bertscore.integrations.training import reward
from bertscore.metric.variants.presets import read_moments

pytestmark = pytest.mark.checkpoint
QUESTION = "Why do leaves change colour in autumn?"
FACTS = [
    "Shorter days make trees stop producing chlorophyll.",
    "Yellow carotenoids that were hidden then become visible.",
    "Some species also build red anthocyanins from trapped sugar.",
]
GOLD = " ".join(FACTS)


@pytest.fixture(scope="module")
def scorer():
    return bertscore.BERTScorer(preset="long_answer")


def scores(scorer, answer, gold=GOLD):
    return [measure.item() for measure in scorer.score(answer, gold, questions=QUESTION)]


def test_it_follows_its_formula_on_the_stock_model(scorer):
    tokenizer = transformers.AutoTokenizer.from_pretrained(scorer.model_type)
    model = transformers.AutoModel.from_pretrained(
        scorer.model_type, num_hidden_layers=4, dtype=torch.float32
    )
    mean, deviation = read_moments(RECIPE.moments)
    unit = torch.nn.functional.normalize

    def encoded(*sentences):
        ids = [tokenizer(sentence, return_tensors="pt").input_ids for sentence in sentences]
        states = torch.cat([model(row)[0][0, 1:-1] for row in ids]).detach()
        return torch.cat([row[0, 1:-1] for row in ids]), unit((unit(states) - mean) / deviation)

    facts = [*FACTS, "The green of chlorophyll hides other green pigments."]  # with repeated words
    (ids, gold), (_, answer), (_, question) = (
        encoded(*facts),
        encoded("Green pigment fades."),
        encoded(QUESTION),
    )
    weights = ((ids - 259).log() - 2).clamp(min=0) / (ids[:, None] == ids).sum(1)
    weights *= 1 - (gold @ question.T).amax(1).clamp(min=0)
    credit = (((gold @ answer.T).amax(1) - 0.3) / 0.7).clamp(min=0)
    expected = (credit * weights).sum() / weights.sum()
    recall = scores(scorer, "Green pigment fades.", " ".join(facts))[1]
    assert recall == pytest.approx(expected.item(), abs=1e-4)


def test_a_copy_gets_1_and_an_unrelated_answer_about_0(scorer):
    assert scores(scorer, GOLD) == pytest.approx([1, 1, 1], abs=1e-5)
    assert scores(scorer, "The ferry to Oslo leaves at nine. Tickets are sold on board.")[2] < 0.1


def test_the_question_alone_earns_no_more_than_no_answer(scorer):
    with pytest.warns(bertscore.BERTScoreWarning) as caught:
        assert scores(scorer, f"{QUESTION}\n\n{QUESTION}") == [0, 0, 0]
    assert any("only repeats the question" in str(warning.message) for warning in caught)


def test_a_missing_fact_costs_recall_and_an_extra_one_precision(scorer):
    precision, recall, _ = scores(scorer, FACTS[0])
    assert precision > 0.99 > 0.5 > recall
    precision, recall, _ = scores(scorer, GOLD + " Tourists flock to Vermont every October.")
    assert recall > 0.99 > 0.9 > precision


@pytest.mark.parametrize(
    "form",
    [
        "{0} {0} {0}",
        QUESTION + " {0}",
        "<think>Frost?</think>{0}",
        "- **{0}** [1]",
    ],
)
def test_repeats_the_question_reasoning_and_markup_change_nothing(scorer, form):
    assert scores(scorer, form.format(FACTS[0])) == pytest.approx(
        scores(scorer, FACTS[0]), abs=1e-5
    )


def test_a_long_answer_is_read_to_its_end(scorer):
    filler = " ".join(f"Tree {number} stands there." for number in range(200))
    assert scores(scorer, f"{filler} {GOLD}")[1] == pytest.approx(1, abs=1e-5)


def test_the_hash_the_signature_and_the_store_cover_the_questions(tmp_path):
    scorer = bertscore.BERTScorer(preset="long_answer", store=tmp_path / "s.db")
    first, second, without = (
        scorer.evaluate([(FACTS[0], GOLD)], questions=questions)
        for questions in (QUESTION, "What is chlorophyll?", None)
    )
    assert first.hash == without.hash + "_questions"
    assert first.signature == second.signature != without.signature
    assert len({result.scores.f1.item() for result in (first, second, without)}) == 3


def test_the_alignment_has_the_score_and_points_into_the_users_text(scorer):
    answer = (
        f"## Cause\n\n**Shorter** days make trees stop producing chlorophyll [2].\n\n{FACTS[1]}"
    )
    alignment = scorer.align(answer, GOLD, questions=QUESTION)
    assert [alignment.precision, alignment.recall] == pytest.approx(
        scores(scorer, answer)[:2], abs=1e-5
    )
    assert sum(t.weight * t.similarity for t in alignment.reference_tokens) == pytest.approx(
        alignment.recall, abs=1e-5
    )
    assert [word.text for word in alignment.candidate_words][:3] == ["Cause", "Shorter", "days"]
    missing = {word.text for word in alignment.reference_words if word.similarity < 0.5}
    assert missing >= {"species", "build", "trapped", "sugar"}
    assert missing.isdisjoint(FACTS[0].split() + FACTS[1].split())


@quiet
def test_every_door_takes_the_questions(scorer, command):
    expected = pytest.approx(scores(scorer, FACTS[0])[2], abs=1e-5)
    table = pd.DataFrame({"candidate": FACTS[:1], "reference": GOLD, "q": QUESTION})
    assert bertscore.score_table(table, scorer, questions="q")["f1"][0] == expected
    assert (
        bertscore.write_report(
            {"a": FACTS[:1], "b": [GOLD]}, [GOLD], scorer, "r.html", questions=[QUESTION]
        )["f1"]["a"]
        == expected
    )
    assert (
        bertscore.differences(FACTS[:1], [GOLD], [GOLD], scorer, questions=[QUESTION])["old_score"][
            0
        ]
        == expected
    )
    chat = [{"role": "user", "content": QUESTION}]
    assert reward(scorer, questions="prompts")(FACTS[:1], reference=[GOLD], prompts=[chat]) == [
        expected
    ]
    table.to_csv("t.csv")
    for words in (["table", "t.csv"], ["-c", "t.csv", "-r", "t.csv"], ["compare", "t.csv"]):
        printed = json.loads(
            command(*words, "--question", "q", "--json", model=("--preset", "long_answer"))[1]
        )
        assert printed.get("systems", [printed])[0]["f1"] == expected


def test_another_language_and_a_scorer_that_would_ignore_questions_are_refused():
    with pytest.raises(InputError, match=r"for English.*preset='robust'"):
        bertscore.BERTScorer(preset="long_answer", lang="de")
    with pytest.raises(InputError, match="would ignore the questions"):
        tiny().score("a", "b", questions="Why?")
