"""The cut-off that best tells yes from no, and how well it does on rows that did not choose it."""

from typing import NamedTuple

import numpy as np

from bertscore.analysis.stats.statistics import Floats

_FOLDS = 5


class Threshold(NamedTuple):
    """A score of `value` or more means yes. The three rates are cross-validated."""

    value: float
    accuracy: float
    false_positive_rate: float  # the share of the no rows that pass
    false_negative_rate: float  # the share of the yes rows that fail


def find_threshold(scores: Floats, labels: Floats, seed: int) -> Threshold:
    """Each fold has its share of both labels, and is judged by the cut-off of the others."""
    order = np.lexsort([np.random.default_rng(seed).random(len(labels)), labels])
    scores = scores[order]
    yes = labels[order] == 1
    folds = np.arange(len(order)) % _FOLDS
    cuts = np.array(
        [_best_cut(scores[folds != f], labels[order][folds != f]) for f in range(_FOLDS)]
    )
    wrong = (scores >= cuts[folds]) != yes
    return Threshold(
        value=_best_cut(scores, labels[order]),
        accuracy=float(1 - wrong.mean()),
        false_positive_rate=float(wrong[~yes].mean()),
        false_negative_rate=float(wrong[yes].mean()),
    )


def _best_cut(scores: Floats, labels: Floats) -> float:
    """Halfway between the two scores where a cut makes the fewest errors."""
    distinct, places = np.unique(scores, return_inverse=True)
    gain = np.bincount(places, 1 - 2 * labels).cumsum()  # from failing all rows up to each score
    cuts = [distinct[0], *(distinct[:-1] + distinct[1:]) / 2, np.nextafter(distinct[-1], np.inf)]
    return float(cuts[int(np.argmax([0, *gain]))])
