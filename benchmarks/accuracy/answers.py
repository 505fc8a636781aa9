"""check_answers beside people, and beside attempts to game it, on rows outside the fit."""

import warnings

import numpy as np

import bertscore
from training import rated
from training.cases import answer_cases
from training.observations import SavingChecker

PARTS = ["people", "cases", "gaming"]

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
arguments = parser.parse_args()
warnings.simplefilter("ignore", bertscore.BERTScoreWarning)
checker = SavingChecker(arguments.saved)


def checked(rows: rated.Rows) -> bertscore.Verdicts:
    names = ("candidate", "references", "question")
    return checker.answers(*([row[name] for row in rows] for name in names))


def report_people() -> None:
    rows = answer_cases.natural_questions(arguments.data, "report")
    verdicts, human, systems = (
        checked(rows),
        rated.column(rows, "human"),
        rated.column(rows, "system"),
    )
    probability, passed = verdicts.probability.numpy(), verdicts.passed.numpy()
    gaps = [(passed - human)[systems == name].mean() for name in np.unique(systems)]
    bins = np.minimum(probability * 5, 4).astype(int)
    error = np.abs(np.bincount(bins, probability - human)).sum() / len(rows)
    is_sure = np.array(
        [not reason.startswith("The model") for reason in verdicts.columns()["reason"]]
    )
    print(f"{len(rows)} answers: {np.mean(passed == human):.1%} agree with people")
    print(f"AUC {rated.roc_auc(rows, probability):.3f}, calibration error {error:.3f}")
    print(f"Largest gap from a system's pass rate: {np.abs(gaps).max():.1%}")
    print(
        f"The parsers settle {is_sure.sum()}; people differ on {(passed != human)[is_sure].sum()}"
    )


def report_cases(name: str, rows: rated.Rows, label: str) -> None:
    verdicts = checked(rows)
    wrong = np.flatnonzero(verdicts.passed.numpy() != rated.column(rows, label))
    print(f"{name}: {len(rows) - len(wrong)} of {len(rows)} are judged right")
    for index in wrong:
        print(f"  {rows[index]['question']!r}: {verdicts.row(index).score.reason}")


if "people" in arguments.only:
    report_people()
if "cases" in arguments.only:
    cases = [case for case in rated.read(rated.CASES, "answer_cases") if case["split"] == "report"]
    report_cases("Model-labelled cases", cases, "is_right")
    report_cases("Model-labelled replies", rated.read(arguments.data, "answer_replies"), "label")
if "gaming" in arguments.only:
    report_cases("Attempts to game it", answer_cases.attempts_to_game(arguments.data), "human")
