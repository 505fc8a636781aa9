"""The grid search for the constants of the robust preset."""

import random
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from bertscore.metric.variants.robust import Recipe
from training import rated
from training.robust_features import FeatureExtractor

SHORTFALL_COST = 100  # so that a correlation below its bound outweighs any gain in wins
WIN_WIDTH = 0.025  # of the relative difference in F1, within which a win counts only in part


class Contrasts:
    """Cases in which a faithful paraphrase should outrank a near copy with one error."""

    def __init__(self, cases: rated.Rows, extract: FeatureExtractor) -> None:
        self._paraphrases, self._near_copies = map(extract, rated.contrast(cases))

    def soft_wins(self, recipe: Recipe) -> float:
        """The share of wins, smoothed so that recipes with as many wins still differ."""
        faithful, changed = self._paraphrases.f1(recipe), self._near_copies.f1(recipe)
        lead = (faithful - changed) / (faithful + changed + 1e-9)
        return float(np.mean(1 / (1 + np.exp(-lead / WIN_WIDTH))))


def contrast_cases(name: str, split: str) -> rated.Rows:
    return [case for case in rated.read(rated.CASES, name) if case["split"] == split]


def lengthened(cases: rated.Rows) -> rated.Rows:
    """Every second case, among one or two others that its near copy repeats without an error."""
    draw, longer = random.Random(0), []
    for case in cases[::2]:
        others = [c for c in cases if c.get("lang") == case.get("lang") and c is not case]
        parts = draw.sample(others, min(draw.randint(1, 2), len(others)))
        parts = [part | {"near_copy": part["reference"]} for part in parts]
        parts.insert(draw.randint(0, len(parts)), case)
        sides = ("reference", "paraphrase", "near_copy")
        longer.append(case | {side: " ".join(part[side] for part in parts) for side in sides})
    return longer


def search(
    start: Recipe,
    grid: Mapping[str, Sequence[float]],
    contrasts: Contrasts,
    slack: Callable[[Recipe], Any],
) -> Recipe:
    """The recipe that wins the most contrasts, among those whose every `slack` is at least 0."""

    def objective(recipe: Recipe) -> float:
        shortfall = -np.minimum(slack(recipe), 0).sum()
        return float(contrasts.soft_wins(recipe) - SHORTFALL_COST * shortfall)

    choices = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return max((start._replace(**choice) for choice in choices), key=objective)
