"""check_answers: values need no model, and words are tried on the real one."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import ROOT, classifier, quiet

import bertscore
from bertscore import BERTScoreWarning
from bertscore.checks import answer_evidence
from bertscore.checks.answers import parse
from bertscore.checks.rows import answer_rows
from bertscore.model.embedder import Embedder
from bertscore.options.settings import Settings

PERU = "Was ist die Hauptstadt von Peru? A) Quito B) Cusco C) Lima"


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    return bertscore.Checker(classifier(tmp_path_factory.mktemp("nli") / "model"))


def by_value(answer, gold, question="", **options):
    """True or False, or None if the model would be asked."""
    settled = parse(*answer_rows([answer], [gold], [question]), Settings(**options)).settled
    return settled and bool(settled.probability)


@pytest.mark.parametrize(
    "row",
    [
        ("No.", False),
        ("false.", "no"),
        ("<think>Canberra or Sydney?</think>\nCanberra", "canberra"),
        ("84 - 4 = 80. Then 80 - 4 = 76. The answer is 76.", "76"),
        ("18", np.float64(18)),
        ("0.333", "1/3"),
        ("25%", 0.25),
        ("The answer is [42]", "42"),
        ("x = 3", "3"),
        ("twenty-one", 21),
        ("1½", "3/2"),
        ("120 minutes", "2 hours"),
        ("1 hour 30 minutes", "90 min"),
        ("29,032 feet", "8,849 m"),
        ("100 degrees Celsius", "212 °F"),
        ("5 m²", "50000 cm^2"),
        (r"3 \times 10^{8} m/s", "299,792,458 m/s"),
        ("2 Stunden", "120 Minuten", "Wie lange dauert die Fahrt nach Berlin?"),
        ("$45k", 45000),
        ("45 000", 45000),
        ("45 dollars", "$45"),
        ("1914-18", "1914–1918"),
        ("12 June 1988", "June 12, 1988"),
        ("1988-06-12", "1988"),
        ("3:30 pm", "15:30"),
        (r"\dfrac{\pi}{2}", r"\frac{\pi}{2}"),
        ("(x+1)^2", "x^2 + 2x + 1"),
        ("2*sqrt(2)", r"\sqrt{8}"),
        ("3.14", r"\pi"),
        ("2**100", str(2**100)),
        ("{3, 2, 1}", "{1, 2, 3}"),
        ("x = 2 or x = 3", "2, 3"),
        ('{"answer": 84, "confidence": 0.9}', 84),
        ("A is too small. The best answer is B.", "B"),
        ("2 ≤ x < 5", "[2, 5)"),
        ("C, A", "A, C"),
        ("Antwort: C", "C", PERU),
        ("Lima", "C", PERU),
        ("Add 7, 8 and 3.\nA: 18", 18),
        ("The answer is 18.\nQ: What is 2 + 3?\nA: The answer is 5.", 18),
    ],
)
def test_equal_values_pass(row):
    assert by_value(*row) is True


@pytest.mark.parametrize(
    "row",
    [
        ("84 - 4 = 80. Then 80 - 4 = 76. The answer is 76.", "80"),
        ("5", "−5"),
        (r"$\boxed{-5}$", "5"),
        ("-$40", "$40"),
        (".5", "5"),
        ("0.3", "1/3"),
        ("3", r"\pi"),
        ("1000001", "1000000"),
        ("102", "10²"),
        ("2**10", "210"),
        ("£50", "$50"),
        ("5k", 5),
        ("84,50 Euro", 84),
        ("5 MW", "5 mW"),
        ("130 minutes", "2 hours"),
        ("5 km per hour", "5 km/s"),
        ("1914 to 1919", "1914–1918"),
        ("June 13, 1988", "June 12, 1988"),
        ("3:2", "2:3"),
        (r"\boxed{4\pi}", 4),
        (r"\boxed{\sqrt{7}}", 7),
        ("2x", 2),
        ("x > 3", "x < 3"),
        ("(5, 2)", "(2, 5)"),
        ("{1, 2, 3, 4}", "{1, 2, 3}"),
        ("{1, 2}", "{1, 2, 3}"),
        ("A, B, C, D", "A, C"),
        ("Cusco", "C", PERU),
        ("Yes!", "no"),
    ],
)
def test_unequal_values_fail(row):
    assert by_value(*row) is False


@pytest.mark.parametrize(
    "row",
    [
        ("More than 100.", 100),
        ("Anything except 7", 7),
        ("I doubt that the answer is 7.", 7),
        ("A common wrong answer is B.", "B"),
        (r"\boxed{4} or \boxed{5}", "5"),
        ("In 1984", 1984),
        ("2 hours", 120),
        ("1988", "June 12, 1988"),
        ("03/04/2020", "March 4, 2020"),
        ("6:4", "3:2"),
        ("17*23", 391, "What is 17*23?"),
        ("H2O", "CO2"),
    ],
)
def test_a_parser_is_not_sure_of_what_it_has_not_accounted_for(row):
    assert by_value(*row) is None


def test_the_language_says_how_a_number_is_written():
    assert by_value("84,50 Euro", 84.5, lang="de")
    assert by_value("3,142", 3.142, lang="de")
    assert [by_value("1.250", 1250, lang=lang) for lang in ("de", "en")] == [True, False]


@pytest.mark.parametrize(
    "answer", ["9^9^9^9", "9**9**9", "2^{2^{2^{2^{2}}}}", "1e999999999", "1000000!"]
)
def test_a_huge_value_fails_at_once_in_any_thread(answer):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(by_value, answer, 9).result() is False


@pytest.mark.parametrize(
    "answer",
    [
        "9" * 100_000,
        r"\boxed{" * 20_000,
        "<answer>" * 20_000,
        "1/0",
        "$" * 50_000,
        "1, " * 30_000,
        "5 m**9**9**9",
    ],
    ids=lambda answer: answer[:10],
)
def test_no_text_is_worked_on_without_end(answer):
    assert not by_value(answer, "7 m")


def test_an_answer_is_never_run_as_code(tmp_path):
    code = f"__import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()"
    for answer in (code, rf"\boxed{{{code}}}", f"1 + {code}", f"5 {code}"):
        assert by_value(answer, "x + 1") is None
    assert not list(tmp_path.iterdir())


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
        "assert not {'pint', 'math_verify', 'latex2sympy2_extended'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_work_grows_in_line_with_the_gold_answers(checker, encoded, monkeypatch):
    calls, stems = [], answer_evidence.stems
    monkeypatch.setattr(answer_evidence, "stems", lambda text: calls.append(1) or stems(text))
    checker.answers("It is alias 5", [f"alias number {n}" for n in range(1000)])
    assert len(encoded) == 1
    assert len(calls) < 5000


@pytest.mark.parametrize(
    ("answer", "gold", "question", "read"),
    [
        ("It boils at 212°F at sea level.", "100 °C", "", ["100 °C", "212°F"]),
        ("The last one.", "C", PERU, ["C) Lima"]),
        (
            "Some city",
            ["Rome", "Eternal City", "Roma", "Urbs"],
            "",
            ["Eternal City", "Rome", "Roma"],
        ),
    ],
)
def test_the_model_reads_the_gold_answer_with_what_the_parsers_found(answer, gold, question, read):
    parsed = parse(*answer_rows([answer], [gold], [question]), Settings())
    found = answer_evidence.evidence_for(parsed.answer, parsed.golds, parsed.asked).golds
    assert (found[0], set(found)) == (read[0], set(read))


def test_the_result_shows_which_words_were_judged_and_by_what(checker):
    verdicts = checker.answers("<think>Rome?</think>Not Rome. Final answer: in Lyon", "Paris")
    (row,) = verdicts.to_frame().itertuples()
    assert row.judged == "in Lyon"
    assert row.reason.startswith("The model is ")
    assert row.reason.endswith(" Paris")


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
        pytest.param(
            "John Adams",
            "John Quincy Adams",
            False,
            marks=pytest.mark.xfail(
                reason="The model takes a dropped middle name for the same person."
            ),
        ),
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
