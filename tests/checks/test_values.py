"""What the parsers settle, and what they leave to the model with a tendency."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bertscore import InputError
from bertscore.checks import final_answer
from bertscore.checks.answer_parsing import parse
from bertscore.checks.rows import answer_rows
from bertscore.checks.settings import CheckSettings
from bertscore.checks.values.outcome import Outcome

PERU = "Was ist die Hauptstadt von Peru? A) Quito B) Cusco C) Lima"
CAPEX = "What was the capital expenditure in FY2018, in USD millions?"
GERMAN = "Wie viele Menschen wohnen in dem Dorf?"
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and SIGALRM")


def outcome(answer, gold, question="", **options):
    """It is certain only if no model would be asked."""
    parsed = parse(*answer_rows([answer], [gold], [question]), CheckSettings(**options))
    if parsed.settled:
        return Outcome.of(parsed.settled.probability == 1)
    return max(parsed.outcomes.values()).weakened()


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
        ("100 degrees Celsius", "212 °F"),
        ("32 °F", "0 °C"),
        ("5 m²", "50000 cm^2"),
        ("2 Stunden", "120 Minuten", "Wie lange dauert die Fahrt nach Berlin?"),
        ("$45k", 45000),
        ("45 000", 45000),
        ("45 dollars", "$45"),
        ("$6.2 billion", 6.2, "What was the revenue, in USD billions?"),
        ("8.3 million", 8.3, "How many million people live there?"),
        ("$1,577 million", "$1577.00", CAPEX),
        ("3 days", 3, "How many days does it take?"),
        ("1914-18", "1914–1918"),
        ("12 June 1988", "June 12, 1988"),
        ("1988-06-12", "1988"),
        ("8:10 p.m.", "20:10"),
        (r"\dfrac{\pi}{2}", r"\frac{\pi}{2}"),
        ("(x+1)^2", "x^2 + 2x + 1"),
        ("2*sqrt(2)", r"\sqrt{8}"),
        ("3.14", r"\pi"),
        ("2**100", str(2**100)),
        ("2^{2023} - 1", "2^{2023}-1"),
        ("1+x^{50}", "x^{50}+1"),
        ("6.02 × 10²³", "6.02e23"),
        (r"4\tfrac13", r"\frac{13}{3}"),
        ("2(3)", 6),
        (r"3\binom{4}{2}", 18),
        (r"\boxed{5!}", 120),
        (r"\ln x+\ln y", r"\ln(xy)"),
        (r"0.1\overline{6}", "1/6"),
        ("2x>4", "x>2"),
        ("2 ≤ x < 5", "[2, 5)"),
        ("y = 2x + 1", "2x - y + 1 = 0"),
        ("{3, 2, 1}", "{1, 2, 3}"),
        ("x = 2 or x = 3", "2, 3"),
        (r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", "[[1,2],[3,4]]"),
        ('{"answer": 84, "confidence": 0.9}', 84),
        ("A is too small. The best answer is B.", "B"),
        ("Antwort: C", "C", PERU),
        ("Lima", "C", PERU),
        ("(1, 2]", "B", "Which interval? A) [1, 2) B) (1, 2]"),
        ("Add 7, 8 and 3.\nA: 18", 18),
        ("The answer is 18.\nQ: What is 2 + 3?\nA: The answer is 5.", 18),
        ("First I get \\boxed{12}, but two are broken.\n\nFinal answer: 10", 10),
        (r"Thus $x = \boxed{3x(x+2)}$.", "3x^2+6x"),
    ],
)
def test_equal_values_pass_for_certain(row):
    assert outcome(*row) == Outcome.EQUAL


@pytest.mark.parametrize(
    "row",
    [
        ("84 - 4 = 80. Then 80 - 4 = 76. The answer is 76.", "80"),
        ("5", "−5"),
        (r"$\boxed{-5}$", "5"),
        ("-$40", "$40"),
        (".5", "5"),
        ("1000003", "1000002"),
        ("102", "10²"),
        ("2**10", "210"),
        (r"3.2 \cdot 10^{-19}", r"1.6 \cdot 10^{-19}"),
        ("10^{-20}", "10^{-30}"),
        (r"\frac{1}{2^{64}}", r"\frac{1}{2^{100}}"),
        ("2^{2023}", "2^{2023}-1"),
        (r"10^{100}+\sqrt2", r"10^{100}+\sqrt3"),
        ("2(3)", 5),
        ("5 MW", "5 mW"),
        ("5 km per hour", "5 km/s"),
        ('{"value": 5, "units": "km"}', "5 m"),
        ("1914 to 1919", "1914–1918"),
        ("June 13, 1988", "June 12, 1988"),
        ("12/06/88", "24/12/88"),
        ("Monday at 3 pm", "Friday at 3 pm"),
        (r"\boxed{4\pi}", 4),
        (r"\boxed{\sqrt{7}}", 7),
        ("x^2 + 6x + 9", "x^2 - 6x + 9"),
        ("x > 3", "x < 3"),
        ("(5, 2)", "(2, 5)"),
        ("{1, 2, 3, 4}", "{1, 2, 3}"),
        ("A, B, C, D", "A, C"),
        ("Cusco", "C", PERU),
        ("£5", "A", "What does it cost? A) $5 B) £5"),
        ("Yes!", "no"),
    ],
)
def test_unequal_values_fail_for_certain(row):
    assert outcome(*row) == Outcome.UNEQUAL


@pytest.mark.parametrize(
    "row",
    [
        ("29,032 feet", "8,849 m"),
        (r"3 \times 10^{8} m/s", "299,792,458 m/s"),
        ("2.73", "2.7"),
        ("8.738", "8.70"),
        ("$8.738 billion", "$8.70", "What is the net value, in USD billions?"),
        ("(1+i)^2", "2i"),
        (r"\log 100", 2),
        ("The answer is 42!", 42),
        ("Answer:\n- 42", 42),
        ("C, A", "A, C"),
        ("100 degrees", "100 °C"),
        ("100 C", "100 °C"),
        ("5 pounds", "£5"),
        ("60 cents.", "$0.60"),
        ("2 decades", "20 years"),
        ("21 days", 3, "How many weeks does it last?"),
        ("1.577 billion", "1577", CAPEX),
        ("12 June 68", "12 June 1968"),
        ("1250", "1,250", GERMAN),
        ("2,500", 2500, "Find α + β"),
    ],
)
def test_a_reading_that_makes_them_equal_is_evidence(row):
    assert outcome(*row) == Outcome.LIKELY_EQUAL


@pytest.mark.parametrize(
    "row",
    [
        ("0.3", "1/3"),
        ("8.74", "8.70"),
        ("3", r"\pi"),
        ("£50", "$50"),
        ("5 kg", "5 m"),
        ("0%", "3 dB"),
        ("5k", 5),
        ("2k", 2024),
        ("84,50 Euro", 84),
        ("3 weeks", 3, "How many days does it take?"),
        (r"\boxed{4ac}", 4),
        ("2r", "R+r"),
        (r"\gamma+1", 1),
        ("|x|", "x"),
        ("Aa", "AA"),
        ("Co", "CO"),
        ("9, 5, 1", "1, 5, 9", "Sort these numbers: 5, 9, 1"),
        ("C, A, B", "A, B, C", "In which order do they come?"),
        ("4-4-2", "4-3-3"),
        ("1920x1080", "1080x1920"),
        ("3 pm EST", "3 pm PST"),
        ("x = 2 or x = -1", 2),
    ],
)
def test_a_difference_without_proof_is_evidence(row):
    assert outcome(*row) == Outcome.LIKELY_UNEQUAL


@pytest.mark.parametrize(
    "row",
    [
        ("More than 100.", 100),
        ("Anything except 7", 7),
        ("I doubt that the answer is 7.", 7),
        ("A common wrong answer is B.", "B"),
        (r"It is not \boxed{5}.", 5),
        ("It is not:\n\\[\\boxed{5}\\]", 5),
        (r"$x \neq \boxed{5}$", 5),
        (r"\boxed{2} or maybe \boxed{3}", 3),
        (r"\boxed{2}. \boxed{3}.", 3),
        (r"\boxed{12}, but two are broken, which leaves ten.", 10),
        ("<answer>5</answer> No, that is wrong.", 5),
        ('```json\n{"answer": 5}\n```\nNo, that is wrong.', 5),
        ("In 1984", 1984),
        ("2 hours", 120),
        ("5 mil", 5),
        ("12 pts", "12 points"),
        ("3.10", "3.1"),
        ("1988", "June 12, 1988"),
        ("03/04/2020", "March 4, 2020"),
        ("6:4", "3:2"),
        ("17*23", 391, "What is 17*23?"),
        ("H2O", "CO2"),
        ("N2O", "NO2"),
        (r"\boxed{N2O}", "NO2"),
        ("H1N5", "H5N1"),
        ("A/H1N5", "A/H5N1"),
        ("AK-47", "AK47"),
        ("B12", "B-12"),
        ("C-3PO", "C-3OP"),
        ("0x1F", 31),
        ("1990", "1990s"),
        ('{"error": 404}', 404),
        ('{"status_code": 200}', 200),
        ("2,3", "3,2", "What are the roots?"),
        (r"\ln|2x| + C", r"\ln|x| + C"),
        (r"\sin(x)^2", r"-\cos(x)^2", "Find an antiderivative."),
        ("2Ke^x", "Ke^x"),
        ("10 K", "10 °C", "By how much does the temperature rise?"),
        ("283.15 K", "10 °C", "By how much does the temperature rise?"),
        ("0.75", "3/4", "Write three quarters as a fraction."),
        ("sí", "oui", "What is the French word for yes?"),
        ("9", "2", "Which is a square? 1) 6 2) 9"),
    ],
)
def test_a_text_with_several_readings_is_left_to_the_model(row):
    assert outcome(*row) not in (Outcome.EQUAL, Outcome.UNEQUAL)


@pytest.mark.parametrize(
    "row",
    [
        ("17*23", 391, "What is 17 × 23?"),
        ("23 * 17", 391, "What is 17 times 23?"),
        ("4/8", "1/2", "Simplify 4/8."),
        ("2/4", "1/2", "Kürze den Bruch 6/12."),
        ("2 hours", "120 minutes", "Convert 2 hours to minutes."),
        ("7200 seconds", "120 minutes", "Convert 2 hours to minutes."),
        ("2 hours", "120 minutes", "How many minutes does the film last?"),
        ("50%", "1/2", "Write 0.5 as a fraction."),
        ("45", "forty-five", "Write 45 in words."),
        ("1 + 2x + x^2", "(x+1)^2", "Factor $x^2+2x+1$."),
        ("2x > 4", "x > 2", "Solve 2x > 4."),
        ("6/8", "3/4", "What is the time signature of a waltz?"),
        ("150/100", "120/80", "What is a normal blood pressure?"),
        ("1.5", "120/80"),
    ],
)
def test_the_model_is_not_told_of_an_equality_where_the_form_may_matter(row):
    assert outcome(*row) == Outcome.UNKNOWN


@pytest.mark.parametrize(
    "row",
    [
        ("391", "391.0", "What is 17 × 23?"),
        ("120 min", "120 minutes", "Convert 2 hours to minutes."),
        ("(x+2)(x+1)", "(x+1)(x+2)", "Factor x^2+3x+2."),
        ("$18", 18, "She had $18, earned $5 and spent $5. How much is left?"),
        (r"\frac{1}{2}", "1/2", "Simplify 4/8."),
        (r"\boxed{2xy}", "2yx"),
        (r"\boxed{-i + 8}", "8 - i", "Compute $(2+i)(3-2i)$."),
    ],
)
def test_the_form_that_was_asked_for_passes_for_certain(row):
    assert outcome(*row) == Outcome.EQUAL


def test_the_language_says_how_a_number_may_be_written():
    assert outcome("84,50 Euro", 84.5, lang="de") == Outcome.EQUAL
    assert outcome("1.250", 1250, lang="de") == Outcome.LIKELY_EQUAL
    assert outcome("1.250", 1250, lang="en") == Outcome.UNEQUAL
    assert outcome("1,500", 1500, lang="es-MX") > 0


@pytest.mark.parametrize(
    ("answer", "gold", "tolerance", "passes"),
    [
        ("104", 100, 0.05, True),
        ("106", 100, 0.05, False),
        ("1.04e-30", "1e-30", 0.05, True),
        ("2.73", "2.7", 0, False),
        ("0.333", "1/3", 1e-6, False),
        ("1.01 km", "1000 m", 0.02, True),
        (r"\sqrt{2}", "7/5", 0.02, True),
        ("(1.01, 2)", "(1, 2)", 0.02, True),
    ],
)
def test_a_tolerance_replaces_the_rules_for_rounding(answer, gold, tolerance, passes):
    assert outcome(answer, gold, tolerance=tolerance) == Outcome.of(passes)


@pytest.mark.parametrize("tolerance", [-0.1, 5, "1%", True, float("nan")])
def test_a_tolerance_must_be_a_share(tolerance):
    with pytest.raises(InputError, match="For one percent, pass 0.01"):  # noqa: RUF043
        CheckSettings(tolerance=tolerance)


def test_a_formula_that_takes_too_long_is_doubt_in_any_thread():
    answers = [r"\sinh(\sinh(\sinh(20)))", "(x+2)^2"]
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(outcome, answers, ["x^2+4x+4"] * 2))
    assert found[0] in (Outcome.UNKNOWN, Outcome.LIKELY_UNEQUAL)
    assert found[1] == Outcome.EQUAL
    assert outcome(r"9^{\lfloor 1/0.000000001 \rfloor}", 3) <= 0


@on_posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_is_forked_beside_a_busy_thread_checks_formulas():
    outcome("(x+3)^2", "x^2")  # so that the child imports nothing
    busy = threading.Thread(target=outcome, args=(r"7^{\lfloor 1/0.000000001 \rfloor}", 3))
    busy.start()
    busy.join(0.3)
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(0 if outcome("(x+5)^2", "x^2+10x+25") == Outcome.EQUAL else 1)
    assert os.waitpid(child, 0)[1] == 0
    busy.join()


@on_posix
def test_a_callers_alarm_is_raised_and_spoils_no_later_verdict():
    class Alarm(Exception):
        pass

    def ring(*_):
        raise Alarm

    outcome("(x+6)^2", "x^2")
    before = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(Alarm):
            outcome(r"5^{\lfloor 1/0.000000001 \rfloor}", 3)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert outcome("(x+7)^2", "x^2+14x+49") == Outcome.EQUAL


@pytest.mark.parametrize(
    "answer",
    [
        "9" * 100_000,
        r"\boxed{" * 20_000,
        "<answer>" * 20_000,
        "Answer: " * 20_000,
        "1/0",
        "$" * 50_000,
        "1, " * 30_000,
        "(" * 300,
        "5 m**9**9**9",
    ],
    ids=lambda answer: answer[:10],
)
def test_no_text_is_worked_on_without_end(answer):
    assert outcome(answer, "7 m") <= 0


def test_the_search_for_tags_reads_each_once():
    assert not final_answer.final_answer("<final_answer>" * 100_000).is_marked


def test_an_answer_is_never_run_as_code(tmp_path):
    code = f"__import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()"
    for answer in (code, rf"\boxed{{{code}}}", f"1 + {code}", f"5 {code}"):
        assert outcome(answer, "x + 1") == Outcome.UNKNOWN
    assert not list(tmp_path.iterdir())
