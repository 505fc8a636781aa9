"""check_answers beside people, and beside attempts to game it, on rows outside its training."""

import warnings
from collections.abc import Callable

import numpy as np

import bertscore
from benchmarks.accuracy.calibration import calibration_error, platt_scaling
from training import rated
from training.cases import answer_cases
from training.saved_encodings import SavingChecker


def natural_questions() -> rated.Rows:
    rows = answer_cases.natural_questions(arguments.data, arguments.half)
    return rated.sample(rows, 1200) if arguments.half == "fit" else rows


def own_cases() -> rated.Rows:
    cases = rated.read(rated.CASES, "answer_cases")
    return [c | {"human": int(c["is_right"])} for c in cases if c["split"] == arguments.half]


SETS: dict[str, Callable[[], rated.Rows]] = {
    "people": natural_questions,
    "variety": lambda: rated.read(arguments.data, "answer_variety")[
        arguments.half == "report" :: 2
    ],
    "cases": own_cases,
    "gaming": lambda: answer_cases.attempts_to_game(arguments.data),
}

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=list(SETS), default=list(SETS))
parser.add_argument("--half", choices=["fit", "report"], default="report")
parser.add_argument("--dtype", default="bfloat16")
parser.add_argument("--lang", help="mul measures the multilingual head")
parser.add_argument("--mistakes", action="store_true", help="print each")
arguments = parser.parse_args()
warnings.simplefilter("ignore", bertscore.BERTScoreWarning)
checker = SavingChecker(arguments.saved, dtype=arguments.dtype, lang=arguments.lang)
results = []
for name in arguments.only:
    rows = SETS[name]()
    columns = ([row[key] for row in rows] for key in ("candidate", "references", "question"))
    verdicts = checker.answers(*columns)
    probability, human = verdicts.probability.double().numpy(), rated.column(rows, "human")
    reasons = verdicts.columns()["reason"]
    is_settled = np.array([not reason.startswith("The model") for reason in reasons])
    is_wrong = verdicts.passed.numpy() != human
    print(
        f"{name}: {(~is_wrong).sum()} of {len(rows)} are right ({1 - is_wrong.mean():.1%}).",
        f"The parsers settle {is_settled.sum()}, with {is_wrong[is_settled].sum()} mistakes.",
        flush=True,
    )
    if human.any():
        auc, error = rated.roc_auc(rows, probability), calibration_error(probability, human)
        print(f"  AUC {auc:.3f}, calibration error {error:.3f}")
        results.append((probability, human))
    for row in np.flatnonzero(is_wrong) if arguments.mistakes else ():
        print(f"  {probability[row]:.2f} {rows[row]['question']!r}: {reasons[row]}")
if arguments.half == "fit":
    print(platt_scaling(results))
