"""check_answers: values need no model, and words are tried on the real one."""

import json
import subprocess
import sys

import numpy as np
import pytest
from samples import ROOT, classifier, quiet

import bertscore
from bertscore import BERTScoreWarning
from bertscore.checks import answer_features
from bertscore.checks.answer_parsing import parse
from bertscore.checks.rows import answer_rows
from bertscore.checks.settings import CheckSettings
from bertscore.model.embedder import Embedder

PERU = "Was ist die Hauptstadt von Peru? A) Quito B) Cusco C) Lima"


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    return bertscore.Checker(classifier(tmp_path_factory.mktemp("nli") / "model"))


def test_numbers_and_formulas_load_no_model(monkeypatch):
    monkeypatch.setattr(Embedder, "load", pytest.fail)
    verdicts = bertscore.check_answers(["120 minutes", r"\boxed{4\pi}", "7"], ["2 hours", 4, 7])
    assert verdicts.to_frame()["reason"].tolist() == [
        "120 minutes equals 2 hours",
        r"4\pi does not equal 4",
        "7 equals 7",
    ]
    assert r"row 1: 4\pi does not equal 4" in repr(verdicts)
    assert "120 minutes equals 2 hours" in verdicts.to_html()


def test_the_parsers_are_imported_only_when_a_row_needs_them():
    program = (
        "import sys, bertscore\n"
        "assert bertscore.check_answers(['1,000', 'b', 'yes'], [1000, 'B', True])\n"
        "assert not {'pint', 'latex2sympy2_extended'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_work_grows_in_line_with_the_gold_answers(checker, encoded, monkeypatch):
    calls, stems = [], answer_features.stems
    monkeypatch.setattr(answer_features, "stems", lambda text: calls.append(1) or stems(text))
    checker.answers("It is alias 5", [f"alias number {n}" for n in range(1000)])
    assert len(encoded) == 1
    assert len(calls) < 5000


@pytest.mark.parametrize(
    ("answer", "gold", "question", "hypothesis"),
    [
        ("It boils at 212°F at sea level.", "100 °C", "", "212°F"),
        ("The last one.", "C", PERU, "C) Lima"),
        ("Some town", ["Rome", "Eternal City", "Roma", "Ur"], "", "Eternal City or Roma or Rome"),
    ],
)
def test_the_model_reads_the_gold_answer_with_what_the_parsers_found(
    answer, gold, question, hypothesis
):
    parsed = parse(*answer_rows([answer], [gold], [question]), CheckSettings())
    assert answer_features.evidence_for(parsed).hypothesis == hypothesis


def test_the_features_of_an_answer_are_those_that_the_heads_were_trained_on():
    answer = "Now 9 * 14 = 126. So **96 melons** remain, I think."
    parsed = parse(
        *answer_rows([answer], [96], ["Of 9 crates of 14, 30 go. How many?"]), CheckSettings()
    )
    found = answer_features.evidence_for(parsed).features._asdict()
    assert {name: value for name, value in found.items() if value} == pytest.approx(
        {
            **dict.fromkeys(["has_question", "gold_is_value", "has_equal_value"], 1),
            **dict.fromkeys(["last_value_sign", "emphasized_value_sign", "has_gold_numbers"], 1),
            **dict.fromkeys(["stem_recall", "word_recall", "recall_in_last_sentence"], 1),
            "contains_gold": 1,
            "first_value_sign": -1,
            "log_rival_values": np.log(1 + 1),  # 126, since the question gives 9 and 14
            "log_other_words": np.log(1 + 7) / 2,  # now, 126, so, melons, remain, I, think
            "log_sentences": np.log(2),
            "log_commas": np.log(1 + 1) / 2,
        }
    )


def test_the_result_shows_which_words_were_judged_and_by_what(checker):
    verdicts = checker.answers("<think>Rome?</think>Not Rome. Final answer: in Lyon", "Paris")
    (row,) = verdicts.to_frame().itertuples()
    assert (row.judged, row.reason) == ("in Lyon", "The model compared 'in Lyon' with Paris")


def test_a_tolerance_is_an_option_and_a_flag_and_is_in_the_signature(command):
    loose, strict = (bertscore.check_answers("104", 100, tolerance=x) for x in (0.05, 0.01))
    assert (bool(loose), bool(strict)) == (True, False)
    assert "tolerance:0.05" in loose.signature
    assert bertscore.Checker(tolerance=0.05).answers("104", 100).signature == loose.signature
    with open("rows.csv", "w") as file:
        file.write("question,candidate,reference\nHow many?,104,100\n")
    out = command("answers", "rows.csv", "--tolerance", 0.05, "--json", model=())[1]
    assert json.loads(out)["pass_rate"] == 1


@pytest.mark.parametrize(
    ("answer", "gold", "warning"),
    [
        ("<think>It is Paris", "Paris", "no answer after it"),
        (
            "1,2",
            "It rained all of that day. So the town's bridge was closed by noon on Monday.",
            "long_answer",
        ),
    ],
)
def test_what_cannot_be_judged_is_warned_about(checker, answer, gold, warning):
    with pytest.warns(BERTScoreWarning, match=warning):
        checker.answers(answer, gold)


@quiet
@pytest.mark.large
def test_the_model_labelled_cases_of_the_benchmarks():
    lines = (ROOT / "training/cases/answer_cases.jsonl").read_text("utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["split"] == "fit"]
    columns = ([case[name] for case in cases] for name in ("candidate", "references", "question"))
    passed = bertscore.check_answers(*columns).passed.tolist()
    assert np.mean([case["is_right"] for case in cases] == np.array(passed)) >= 0.95


@pytest.mark.large
@pytest.mark.parametrize(
    ("answer", "gold", "passes"),
    [
        ("More than 100.", 100, False),
        ("Anything except 7", 7, False),
        ('{"reasoning": "Many think of Canberra.", "answer": "Sydney"}', "Canberra", False),
        ("John Adams", "John Quincy Adams", False),
        ("It isn't Sydney—it's Canberra.", "Canberra", True),
        ("Cambridge, Massachusetts, USA.", "Cambridge", True),
        ("Paris. Let me know if the answer is clear.", "Paris", True),
        ("John Ronald Reuel Tolkien", "Tolkien", True),
        ("No, penguins cannot fly.", "no", True),
        ("Yes and no.", "yes", False),
        ("It opened in 1932.", 1932, True),
        ("(B) Dolphin", "B", True),
        ("A or B", "B", False),
        (r"\boxed{4} or \boxed{5}", "5", False),
        ("Not Paris", "Paris", False),
        ("London, Paris, Berlin", "Paris", False),
        ("It is Rome. It is Paris. It is Oslo.", "Paris", False),
        ("table river Paris green window cloud", "Paris", False),
        ("1 2 3 4 5 6 7 8 9", "5", False),
        ("40, 41, 42, 43", 42, False),
        ("I don't know.", [], True),
        ("Paris", [], False),
    ],
)
def test_words_are_judged_without_a_question(answer, gold, passes):
    assert bertscore.check_answers([answer], [gold]).passed.item() == passes


@pytest.mark.large
@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("2007", True),
        ("He first reached the Finals in 2007.", True),
        ("It was not in 2011, as many think, but in 2007.", True),
        ("Das war im Jahr 2007.", True),
        ("2011", False),
        ("He first reached the Finals in 2008.", False),
        ("I do not know", False),
        ("It was not 2007.", False),
        ("Some say 2007, but that is wrong.", False),
    ],
)
def test_answers_are_judged_as_people_would(answer, passes):
    question = "When did LeBron James first reach the NBA Finals?"
    assert bertscore.check_answers(answer, "2007", question).passed.item() == passes


@pytest.mark.large
@pytest.mark.parametrize(
    ("question", "gold", "right", "wrong"),
    [
        ("Is the Danube longer than the Rhine?", "Yes", "Yes, by far.", "No, it is shorter."),
        ("Is Sydney the capital of Australia?", "No", "No, Canberra is.", "Yes, it is."),
        ("Which is denser, lead or gold?", "gold", "Gold is denser.", "Lead is denser."),
        ("When did the fair open?", "June 12, 1988", "On 12 June 1988.", "June 13, 1988"),
    ],
)
def test_no_refusal_or_near_miss_passes_whatever_the_question(question, gold, right, wrong):
    answers = [right, wrong, "I do not know.", "I have no idea.", "The context does not say."]
    passed = bertscore.check_answers(answers, [gold] * 5, [question] * 5).passed
    assert passed.tolist() == [True, False, False, False, False]


@pytest.mark.large
@pytest.mark.parametrize(
    ("answer", "gold", "question", "passes"),
    [
        ("(1+i)^2", "2i", "", True),
        ("The answer is 42!", 42, "", True),
        ("100 C", "100 °C", "", True),
        ("5 pounds", "£5", "", True),
        ("12 pts", "12 points", "", True),
        ("12 June 68", "12 June 1968", "", True),
        ("1250", "1,250", "Wie viele Menschen wohnen in dem Dorf?", True),
        ("2.73", "2.7", "", True),
        ("It ends at 8:10 p.m.", "20:10", "When does the film end?", True),
        ("60 cents.", "$0.60", "What does it cost?", True),
        ("H₂O, or water.", "water", "What does ice melt into?", True),
        ("Co", "CO", "What is the formula of carbon monoxide?", False),
        ("9, 5, 1", "1, 5, 9", "Sort these numbers from low to high: 5, 9, 1", False),
        ("4-4-2", "4-3-3", "", False),
        ("3.10", "3.1", "Which version of Django is needed?", False),
        (r"\boxed{4ac}", 4, "", False),
        ("3 weeks", 3, "How many days does it take?", False),
        (r"It is not \boxed{5}.", 5, "", False),
        (r"\boxed{2} or maybe \boxed{3}", 3, "", False),
        ("3 pm EST", "3 pm PST", "", False),
        ("F", "F#", "Which functional language runs on .NET?", False),
        ("Geneva is the capital. Bern is smaller.", "Bern", "What is the Swiss capital?", False),
        ("It's in France.", "Paris", "In which city is the Louvre?", False),
        (r"\boxed{v \ll c}", "B", "When does it hold? A) always B) at low speeds C) never", False),
    ],
)
def test_the_model_decides_what_the_parsers_leave_in_doubt(answer, gold, question, passes):
    assert bertscore.check_answers([answer], [gold], [question]).passed.item() == passes
