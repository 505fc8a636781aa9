"""Fit preset="robust" for the other languages, on the `fit` rows and half of WMT16 en-ru only.

The floor is the similarity of unrelated sentences. The other constants are those that leave the
most to spare on the closest of the four GOALS, where each counts in its own unit. The contrast
cases are half of the English ones, so those of the other languages stay unseen.
"""

from itertools import product
from typing import Any

import numpy as np

import bertscore
from bertscore.metric.robust import MULTILINGUAL, Recipe
from training import rated
from training.robust_features import POWERS, Features

LAYERS = [8, 9, 10, 11]
CLEARLY = 3  # times the near copy's score
# The least and the mean gain on translations, the mean gain on STS-B, the share of contrasts that
# are won clearly. Plain wins would not tell the recipes apart, since nearly all have 97 in 100.
GOALS, UNITS = np.array([-0.01, 0.03, 0.14, 0.70]), np.array([0.015, 0.01, 0.015, 0.005])

parser = rated.training_parser(__doc__)
parser.add_argument("--systems", type=int, default=4, help="of WMT24, for each segment")
parser.add_argument("--contrasts", type=int, default=100, help="the most cases to fit on")
arguments = parser.parse_args()
sets = rated.other_languages(arguments.data, "fit", arguments.systems)
is_stsb = np.array([name.startswith("stsb") for name in sets])
typical = [row["reference"] for rows in sets.values() for row in rated.sample(rows, 100)]
features = Features("mul", LAYERS, typical, arguments.saved)
parts = {name: features.of(rows) for name, rows in sets.items()}
ratings = {name: (rated.column(rows, "human"), rated.weights(rows)) for name, rows in sets.items()}
cases = rated.read(rated.CASES, "contrasts")[::2][: arguments.contrasts]
paraphrases, near_copies = map(features.of, rated.contrast(cases))
strangers = [
    {"candidate": one["candidate"], "reference": other["reference"]}
    for rows in sets.values()
    for one, other in zip(*np.split(np.array(rated.sample(rows, 80)), 2), strict=True)
]
unrelated = features.of(strangers, with_margins=False)


def agreement(name: str, scores: Any) -> float:
    human, weights = ratings[name]
    return rated.pearson(human, scores, weights)


def default_figure(name: str) -> float:
    scorer = bertscore.BERTScorer(lang=sets[name][0]["lang"])
    return agreement(name, rated.saved_f1(arguments.saved, scorer, sets[name]))


def figures(recipe: Recipe) -> Any:
    gains = [agreement(name, parts[name].f1(recipe)) for name in sets] - defaults
    wins = np.mean(paraphrases.f1(recipe) > CLEARLY * near_copies.f1(recipe))
    return np.array([gains[~is_stsb].min(), gains[~is_stsb].mean(), gains[is_stsb].mean(), wins])


def with_floor(layer: int, power: float) -> Recipe:
    raw = MULTILINGUAL._replace(layer=layer, power=power, floor=0, length_power=0)
    return raw._replace(floor=round(float(unrelated.f1(raw).mean()) * 20) / 20)


defaults = np.array(list(map(default_figure, sets)))
recipes = [
    start._replace(
        length_power=length, doubt_cost=doubt, contradicted=bend, contradiction_cost=cost
    )
    for start in (with_floor(*choice) for choice in product(LAYERS, POWERS))
    for length, doubt, bend, cost in product(
        [0, 0.2, 0.3, 0.4], [0, 0.01, 0.02], [-4, -3, -2, -1], [0.1, 0.15, 0.2, 0.3]
    )
]
best = max(recipes, key=lambda recipe: ((figures(recipe) - GOALS) / UNITS).min())
print("All:", figures(best).round(3))
print("Without length:", figures(best._replace(length_power=0)).round(3))
print("Without entailment:", figures(best._replace(doubt_cost=0, contradiction_cost=0)).round(3))
features.write_moments(best, arguments.output)
