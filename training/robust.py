"""Fit preset="robust" for English, on WMT15 and the first halves of PAWS and STS-B only.

Stronger penalties win more contrast cases, and follow people's graded ratings less well. So the
constants are those that win the most cases while each set of ratings keeps its bound.
"""

from typing import Any

import numpy as np

from bertscore.metric.variants.robust import ENGLISH, Recipe
from training import rated
from training.robust_features import FeatureExtractor
from training.robust_search import Contrasts, contrast_cases, lengthened, search

# A fit to the ratings alone reaches .818, .857 and .879.
BOUNDS = {"WMT15": 0.815, "PAWS": 0.850, "STS-B": 0.872}
GRID = {
    "entailment_weight": [0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.11, 0.12],
    "contradiction_weight": [0.05, 0.06, 0.07, 0.075, 0.08, 0.09],
    "negligible": [-7, -6.75, -6.5, -6, -5],
    "length_power": [0, 0.2, 0.25, 0.3, 0.35, 0.4],
}

parser = rated.training_parser(__doc__)
parser.add_argument("--contrasts", type=int, help="the most cases to fit on")
arguments = parser.parse_args()
extract = FeatureExtractor("en", arguments.dtype, arguments.saved)
wmt15 = rated.sample(rated.read(arguments.data, "wmt15_da_to_en"), 1200)
rated.write_moments(
    arguments.output / ENGLISH.moments, extract.moments(rated.sides(wmt15[:600])[1])
)

SETS = {
    "WMT15": (wmt15, rated.mean_pearson),
    "PAWS": (rated.half(arguments.data, "paws_wiki_dev", 0, 600), rated.roc_auc),
    "STS-B": (rated.half(arguments.data, "stsb_dev", 0, 750), rated.spearman),
}
features = {name: extract(rows) for name, (rows, _) in SETS.items()}


def figures(recipe: Recipe) -> Any:
    return np.array([measure(rows, features[n].f1(recipe)) for n, (rows, measure) in SETS.items()])


cases = contrast_cases("contrasts", "fit")[: arguments.contrasts]
contrasts = Contrasts(cases + lengthened(cases), extract)
best = search(ENGLISH, GRID, contrasts, lambda recipe: figures(recipe) - list(BOUNDS.values()))
print(best, dict(zip(SETS, figures(best).round(4).tolist(), strict=True)), sep="\n")
