"""Pearson's r, Spearman's rho, Kendall's tau-b and the AUC, for many resamples at once.

A resample is a row of counts: how often it drew each segment. So nothing is sorted twice.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bertscore.analysis.stats.statistics import Floats

_MOST_FOR_ALL_PAIRS = 200


class Coefficients:
    def __init__(self, x: Floats, y: Floats, is_yes_or_no: bool) -> None:
        self._x, self._y = _Ranking(x), _Ranking(y)
        self._positive = y if is_yes_or_no else None
        x, y = ((values - values.mean()) / values.std() for values in (x, y))
        self._moments = np.stack([x, y, x * x, y * y, x * y], 1) / len(x)
        a, b = self._x.dense, self._y.dense
        if len(x) <= _MOST_FOR_ALL_PAIRS:
            a, b = (np.sign(dense[:, None] - dense).astype(np.float32) for dense in (a, b))
            self._pairs = np.stack([a * b, a * a, b * b])
        else:
            self._pairs = np.stack([_concordance(a, b), self._x.untied, self._y.untied]) * 1.0

    def __call__(self, counts: Floats) -> Floats:
        """(coefficients, resamples). They are NaN where a resample is constant."""
        x, y, xx, yy, xy = (counts @ self._moments).T
        a, b = self._x.centred(counts), self._y.centred(counts)
        weighted = counts * a
        spreads = _dot(weighted, a) * _dot(counts * b, b)
        if self._pairs.ndim == 3:
            few = counts.astype(np.float32)
            concordant, first, second = (_dot(few @ pairs, few) * 1.0 for pairs in self._pairs)
        else:  # exact for the sample itself, and right to first order for a resample
            concordant, first, second = self._pairs @ (2 * counts - 1).T
        with np.errstate(all="ignore"):
            coefficients = [
                (xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y)),
                _dot(weighted, b) / np.sqrt(spreads),
                concordant / np.sqrt(first.astype(float) * second),
            ]
            if self._positive is not None:
                yes = counts @ self._positive
                coefficients.append(
                    0.5 + weighted @ self._positive / (2 * yes * (counts.shape[1] - yes))
                )
        return np.where(spreads > 0, np.clip(coefficients, -1, 1), np.nan)


class _Ranking:
    def __init__(self, values: Floats) -> None:
        _, self.dense, sizes = np.unique(values, return_inverse=True, return_counts=True)
        self.untied = len(values) - sizes[self.dense]
        self._order = values.argsort()
        self._ends = sizes.cumsum() - 1

    def centred(self, counts: Floats) -> Floats:
        """For each segment, how many drawn ones are lower, less how many are higher."""
        up_to = counts.take(self._order, 1).cumsum(1)
        if len(self._ends) < len(self._order):
            up_to = up_to.take(self._ends, 1)
        ranks: Floats = up_to - counts.shape[1]
        ranks[:, 1:] += up_to[:, :-1]
        return np.take(ranks, self.dense, 1)


def _dot(a: NDArray[Any], b: NDArray[Any]) -> Any:
    return np.einsum("ij,ij->i", a, b)


def _concordance(x: NDArray[np.intp], y: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each segment, how many others both rankings order alike, less how many they do not.

    Each pair is counted at the highest bit in which its two ranks in `y` differ.
    """
    count = len(x)
    balance = np.zeros_like(x)
    for bit in range(int(y.max()).bit_length()):
        keys = np.sort((y >> bit) * count + x)
        other = (y >> bit ^ 1) * count
        first, tied, higher, end = keys.searchsorted(
            [other, other + x, other + x + 1, other + count]
        )
        balance += ((tied - first) - (end - higher)) * np.where(y >> bit & 1, 1, -1)
    return balance
