"""Seeded bootstrap intervals and paired tests."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from bertscore.errors import InputError, brief
from bertscore.options.validation import whole_number

Floats = NDArray[np.float64]

_BATCH_CELLS = 2**17  # resampled values held at once
TRIALS = 9_999


class Estimate(NamedTuple):
    """A mean and its confidence interval. The bounds are NaN for a single value."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Resampling:
    confidence: float = 0.95
    resamples: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.confidence, Real) or not 0 < self.confidence < 1:
            raise InputError(
                f"confidence={brief(self.confidence)} must be between 0 and 1: try 0.95."
            )
        whole_number("resamples", self.resamples, 100)
        whole_number("seed", self.seed, 0)

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def draws(self, count: int, generator: np.random.Generator) -> Iterator[Floats]:
        """Batches (resamples, count) of how often each row is drawn."""
        for size in _batches(self.resamples, count):
            drawn = generator.integers(0, count, (size, count))
            drawn += count * np.arange(size)[:, None]
            yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(size, -1).astype(float)

    def estimates(self, series: Floats) -> list[Estimate]:
        """The mean of each of the `series`, which are (series, rows) and are resampled together."""
        count = series.shape[1]
        means = series.mean(1)
        if count < 2:
            return [Estimate(mean, math.nan, math.nan) for mean in means.tolist()]
        # Plain percentiles are too narrow for a small sample; these widen as Student's t does.
        reach = math.sqrt(count / (count - 1)) * stats.t.ppf((1 + self.confidence) / 2, count - 1)
        centred = (series - means[:, None]).T
        tail = stats.norm.sf(reach)
        moves = np.concatenate([drawn @ centred for drawn in self.draws(count, self.generator())])
        lows, highs = means + np.quantile(moves / count, [tail, 1 - tail], axis=0)
        return list(map(Estimate, means.tolist(), lows.tolist(), highs.tolist()))

    def p_values(self, differences: Floats) -> Floats:
        """A two-sided paired randomization test of each series. Equal systems give exactly 1."""
        count = differences.shape[1]
        generator = self.generator()
        as_large = np.ones(len(differences))  # the observed arrangement counts too
        for size in _batches(TRIALS, count):
            bits = generator.integers(0, 256, (size, count // 8 + 1), dtype=np.uint8)
            as_large += _count_as_large(np.unpackbits(bits, axis=1, count=count), differences)
        shares = as_large / (TRIALS + 1)
        for index, series in enumerate(differences):
            if (few := np.count_nonzero(series)) <= math.log2(TRIALS):  # so try all arrangements
                swaps = np.arange(2**few)[:, None] >> np.arange(few) & 1
                shares[index] = _count_as_large(swaps, series[series != 0][None])[0] / 2**few
        return shares


def _count_as_large(swaps: NDArray[Any], differences: Floats) -> NDArray[np.int64]:
    total = differences.sum(1)
    rounding = 1e-12 * np.abs(differences).sum(1)
    swapped = total - 2 * (swaps.astype(float) @ differences.T)
    counts: NDArray[np.int64] = (np.abs(swapped) >= np.abs(total) - rounding).sum(0)
    return counts


def _batches(total: int, count: int) -> Iterator[int]:
    size = max(1, _BATCH_CELLS // count)
    return (min(size, total - start) for start in range(0, total, size))


def holm(p_values: Sequence[float] | Floats) -> Floats:
    """Holm's step-down correction, which bounds the chance of any false finding."""
    values = np.array(p_values, dtype=np.float64)
    order = values.argsort()
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(values, 1.0)
