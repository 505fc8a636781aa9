"""check_support beside people's ratings, on rows that no head was trained on."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import bertscore
from benchmarks.accuracy.calibration import calibration_error, platt_scaling
from training import rated
from training.cases import support_data
from training.saved_encodings import SavingChecker


def retrieval(kind: str, rows_to_choose_on: int) -> rated.Rows:
    rows = support_data.retrieval(arguments.data, arguments.half)
    rows = [row for row in rows if kind in row["set"].lower()]
    return rated.sample(rows, rows_to_choose_on) if arguments.half == "fit" else rows


def unseen(kind: str) -> rated.Rows:
    """No choice was made on any row of these sets."""
    return [row for row in rated.read(arguments.data, "support_unseen") if row["set"] == kind]


def contrasts() -> rated.Rows:
    """A faithful paraphrase, and a near copy with another negation, number, name or role."""
    return [
        {"candidate": case[side], "source": case["reference"], "human": int(side == "paraphrase")}
        for case in rated.read(rated.CASES, "contrasts_other_languages")
        if case["kind"] in ("negation", "number", "name", "role")
        for side in ("paraphrase", "near_copy")
    ]


SETS: dict[str, Callable[[], rated.Rows]] = {
    "lfqa": lambda: support_data.elsewhere(arguments.data, "en", arguments.half),
    **{name: partial(unseen, name) for name in ("faithbench", "memerag-en", "tofueval")},
    "twins": lambda: support_data.twins(arguments.data, arguments.half),
    "questions": lambda: retrieval("qa", 120),
    "summaries": lambda: retrieval("summ", 90),
    "records": lambda: rated.sample(retrieval("data2txt", 60), 60),
    "german": lambda: support_data.elsewhere(arguments.data, "de", arguments.half),
    "hindi": lambda: support_data.elsewhere(arguments.data, "hi", arguments.half),
    "contrasts": contrasts,
}


def report(name: str, rows: rated.Rows, probability: Any) -> None:
    """The bootstrap resamples sources, since the answers to one source err together."""
    human = rated.column(rows, "human")

    def measures(chosen: Any) -> list[float]:
        is_faithful, passed = human[chosen] == 1, probability[chosen] >= 0.5
        auc = rated.roc_auc([{"human": label} for label in human[chosen]], probability[chosen])
        return [auc, passed[is_faithful].mean(), 1 - passed[~is_faithful].mean()]

    sources = np.array([str(row["source"]) for row in rows], object)
    members = [np.flatnonzero(sources == source) for source in np.unique(sources)]
    draws = np.random.default_rng(0).integers(0, len(members), (500, len(members)))
    resampled = [measures(np.concatenate([members[index] for index in draw])) for draw in draws]
    low, high = np.nanquantile(resampled, [0.025, 0.975], 0)
    titles = "AUC", "faithful pass", "unfaithful fail"
    cells = zip(titles, measures(slice(None)), low, high, strict=True)
    print(
        f"{name}, {len(rows)} rows:",
        *("{} {:.3f} ({:.2f} to {:.2f});".format(*cell) for cell in cells),
        f"calibration error {calibration_error(probability, human):.3f}",
        flush=True,
    )


parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=list(SETS), default=list(SETS))
parser.add_argument("--half", choices=["fit", "report"], default="report")
parser.add_argument("--dtype", default="bfloat16")
arguments = parser.parse_args()
warnings.simplefilter("ignore", bertscore.BERTScoreWarning)
results = []
for name in arguments.only:
    rows = SETS[name]()
    lang = None if name in ("german", "hindi", "contrasts") else "en"
    checker = SavingChecker(arguments.saved, dtype=arguments.dtype, lang=lang)
    texts, sources, questions = support_data.arguments(rows)
    probability = checker.support(texts, sources, questions=questions).probability.double().numpy()
    report(name, rows, probability)
    results.append((probability, rated.column(rows, "human")))
print(f"Pooled calibration error {calibration_error(*np.hstack(results)):.3f}")
if arguments.half == "fit":
    print(platt_scaling(results))
