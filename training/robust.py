"""Fit preset="robust" for English, on WMT15 and the first halves of PAWS and STS-B only.

WMT15 chooses the layer, the power and the cost of doubt: its ratings are the finest. The
contradiction term is then made as strong as it can be while no set falls by more than TOLERANCE:
the sets hold few contradictions between near copies, so they can show what the term costs, but
not what it is worth.
"""

from itertools import product
from typing import Any

import numpy as np

from bertscore.metric.robust import ENGLISH, Recipe
from training import rated
from training.robust_features import POWERS, Features

LAYERS, TOLERANCE = [15, 16, 17, 18, 19, 20], 0.002
CLEAR = -5  # the margin of a typical clear contradiction

arguments = rated.training_parser(__doc__).parse_args()
wmt15 = rated.read(arguments.data, "wmt15_da_to_en")
SETS = {
    "WMT15": (wmt15, rated.mean_pearson),
    "PAWS": (rated.half(arguments.data, "paws_wiki_dev", 0, 600), rated.roc_auc),
    "STS-B": (rated.half(arguments.data, "stsb_dev", 0, 750), rated.spearman),
}
features = Features("en", LAYERS, rated.sides(rated.sample(wmt15, 600))[1], arguments.saved)
PARTS = {name: features.of(rows) for name, (rows, _) in SETS.items()}


def figures(recipe: Recipe) -> Any:
    return np.array([measure(rows, PARTS[n].f1(recipe)) for n, (rows, measure) in SETS.items()])


smooth = [
    ENGLISH._replace(layer=layer, power=power, doubt_cost=cost / 200, contradiction_cost=0)
    for layer, power, cost in product(LAYERS, POWERS, range(2, 17))
]
start = max(smooth, key=lambda recipe: figures(recipe)[0])
bends = [
    start._replace(contradicted=margin, contradiction_cost=cost / 50)
    for margin, cost in product(range(-4, 1), range(1, 16))
]
least = figures(start) - TOLERANCE
allowed = [bend for bend in bends if (figures(bend) >= least).all()]
best = max(allowed, key=lambda bend: bend.contradiction_cost * (bend.contradicted - CLEAR))
for name, recipe in {
    "Similarity": start._replace(doubt_cost=0),
    "Doubt": start,
    "All": best,
}.items():
    print(name, dict(zip(SETS, figures(recipe).round(4).tolist(), strict=True)))
features.write_moments(best, arguments.output)
