"""Fit the constants of check_answers and check_support, on the fit halves only."""

from collections.abc import Callable
from typing import Any

import checks_data
import numpy as np
import rated
from scipy import optimize, special

from bertscore.analysis.threshold import find_threshold
from bertscore.checks.answers import DENIAL, Answers, closest, may_deny
from bertscore.checks.support import Support
from bertscore.options.inputs import Row

parser = rated.parser(__doc__)
parser.add_argument("--questions", type=int, default=400, help="of the 600 in the fit half")
arguments = parser.parse_args()


def fit(probability: Callable[[Any], Any], start: list[float], labels: Any, weights: Any) -> Any:
    def loss(constants: Any) -> float:
        found = probability(constants).clip(1e-3, 1 - 1e-3)  # people disagree even on copies
        return float(-(weights * np.log(np.where(labels == 1, found, 1 - found))).sum())

    return optimize.minimize(loss, start, method="Nelder-Mead").x


def firsts(groups: list[list[Any]]) -> Any:
    return np.cumsum([0, *map(len, groups[:-1])])


answers = Answers()
rows = checks_data.answers(arguments.data, "fit", arguments.questions)
wrong = checks_data.wrong_answers(arguments.data, "fit", 40)
rows += [row for row in wrong if row["system"] != "denial"]
groups = [closest(row["question"], row["candidate"], row["references"]) for row in rows]
matches = [match for group in groups for match in group]
texts = [{"candidate": m.question + m.answer, "reference": m.gold, "match": m} for m in matches]
strengths = rated.saved(
    arguments.saved, "entails", texts, lambda own: answers.entails([r["match"] for r in own], "{}")
)
features = np.array(
    [[1, s, m.recall, m.has_other_number] for s, m in zip(strengths, matches, strict=True)]
)
labels = rated.column(rows, "human")
found = fit(
    lambda c: special.expit(np.maximum.reduceat(features @ c, firsts(groups))),
    [0, 0.4, 3, -1],
    labels,
    1,
)
# The cut between denials, and right answers that merely hold a word such as "not".
right = [
    group[0] for group, label in zip(groups, labels, strict=True) if label and may_deny(group[0])
]
denials = [
    closest(r["question"], r["candidate"], r["references"])[0]
    for r in wrong
    if r["system"] == "denial"
]
denied = np.array(answers.entails(right + denials, DENIAL))
cut = find_threshold(denied, np.repeat([0.0, 1.0], [len(right), len(denials)]), 0)
print("Answers:", found.round(2), cut, flush=True)

rows = checks_data.support(arguments.data, "fit")
rows = [row for i, row in enumerate(rows) if row["set"] != "summedits" or i % 2]
claims = [own for own, _ in Support().claims([Row(r["candidate"], (r["source"],)) for r in rows])]
features = np.array([[1, min(c.strength, 99), c.novelty] for own in claims for c in own])
labels, sets, starts = rated.column(rows, "human"), rated.column(rows, "set"), firsts(claims)
weights = np.array([1 / (sets == name).sum() for name in sets])  # each set has the same say
# A text is supported if all its sentences are, which lets every sentence inform the fit.
found = fit(
    lambda c: np.multiply.reduceat(special.expit(features @ c), starts),
    [0, 0.3, 0],
    labels,
    weights,
)
# The check reports the weakest sentence, so that length alone fails no text. Calibrate that.
weakest = np.minimum.reduceat(features @ found, starts)
shift, scale = fit(lambda c: special.expit(c[0] + c[1] * weakest), [0, 1], labels, weights)
print("Support:", (scale * found + [shift, 0, 0]).round(2))
for name in dict.fromkeys(sets):
    own = [row for row in rows if row["set"] == name]
    print(f"  {name}: AUC {rated.roc_auc(own, weakest[sets == name]):.3f}")
