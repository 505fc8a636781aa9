"""Fit preset="robust" for the other languages, on the `fit` rows and half of WMT16 en-ru only.

The constants are those that win the most contrast cases, while no set of translations follows
people less well than under its default model, and the mean gains keep their bounds.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import bertscore
from bertscore.metric.variants.robust import MULTILINGUAL, Recipe
from training import rated
from training.robust_features import FeatureExtractor, Features
from training.robust_search import Contrasts, contrast_cases, lengthened, search

# The least mean correlations. Each is .005 below that of a fit to the ratings alone.
BOUNDS = {"translations": 0.344, "STS-B": 0.769}
GRID = {
    "entailment_weight": [0.02, 0.04, 0.05, 0.06, 0.07, 0.08],
    "contradiction_weight": [0.1, 0.12, 0.14, 0.16, 0.2],
    "negligible": [-6, -5.5, -5, -4],
    "length_power": [0.4, 0.45, 0.5, 0.55, 0.6],
}


class RatedSet(NamedTuple):
    features: Features
    default_f1: Any  # that of the language's default model
    human: Any
    weights: Any  # A row with the weight 0 is left out.

    def pearson(self, scores: Any) -> float:
        return rated.pearson(self.human, scores, self.weights)


@cache
def default_scorer(is_chinese: bool, dtype: str) -> bertscore.BERTScorer:
    return bertscore.BERTScorer(lang="zh" if is_chinese else "mul", dtype=dtype, cache_mb=0)


def rated_set(rows: rated.Rows, extract: FeatureExtractor, dtype: str, saved: Path) -> RatedSet:
    default_f1 = rated.saved_f1(saved, default_scorer(rows[0]["lang"] == "zh", dtype), rows)
    return RatedSet(extract(rows), default_f1, rated.column(rows, "human"), rated.weights(rows))


def fit_contrasts(extract: FeatureExtractor, most: int | None = None) -> Contrasts:
    own, english = (
        contrast_cases(name, "fit")[:most] for name in ("contrasts_other_languages", "contrasts")
    )
    return Contrasts(own + lengthened(own) + english, extract)


def figures(recipe: Recipe, sets: Mapping[str, RatedSet]) -> tuple[Any, Any]:
    """The means that `BOUNDS` names, and each set of translations' gain over its default model."""
    is_stsb = np.array([name.startswith("stsb") for name in sets])
    ours = np.array([own.pearson(own.features.f1(recipe)) for own in sets.values()])
    defaults = np.array([own.pearson(own.default_f1) for own in sets.values()])
    return np.array([ours[~is_stsb].mean(), ours[is_stsb].mean()]), (ours - defaults)[~is_stsb]


def fit(sets: Mapping[str, RatedSet], contrasts: Contrasts, bounds: Any) -> Recipe:
    def slack(recipe: Recipe) -> Any:
        means, gains = figures(recipe, sets)
        return np.concatenate([means - bounds, gains])

    return search(MULTILINGUAL, GRID, contrasts, slack)


def main() -> None:
    parser = rated.training_parser(__doc__)
    parser.add_argument("--systems", type=int, default=4, help="of WMT24, for each segment")
    parser.add_argument("--contrasts", type=int, help="the most cases of each file to fit on")
    arguments = parser.parse_args()
    rows = rated.other_languages(arguments.data, "fit", arguments.systems)
    extract = FeatureExtractor("mul", arguments.dtype, arguments.saved)
    typical = [row["reference"] for own in rows.values() for row in rated.sample(own, 100)]
    rated.write_moments(arguments.output / MULTILINGUAL.moments, extract.moments(typical))
    sets = {
        name: rated_set(own, extract, arguments.dtype, arguments.saved)
        for name, own in rows.items()
    }
    best = fit(sets, fit_contrasts(extract, arguments.contrasts), list(BOUNDS.values()))
    print(best, *(part.round(3) for part in figures(best, sets)), sep="\n")


if __name__ == "__main__":
    main()
