"""Seeded bootstrap intervals and paired tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from bertscore.errors import InputError, brief
from bertscore.options.values import whole_number

Floats = NDArray[np.float64]

_BATCH_CELLS = 2**21  # resampled values held at once
_TRIALS = 9_999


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

    def estimate(self, values: Floats) -> Estimate:
        count, mean = len(values), float(values.mean())
        if count < 2:
            return Estimate(mean, math.nan, math.nan)
        # Plain percentiles are too narrow for a small sample; these widen as Student's t does.
        reach = math.sqrt(count / (count - 1)) * stats.t.ppf((1 + self.confidence) / 2, count - 1)
        interval = stats.bootstrap(
            (values,),
            np.mean,
            n_resamples=self.resamples,
            batch=max(1, _BATCH_CELLS // count),
            confidence_level=min(2 * stats.norm.cdf(reach) - 1, 1 - 1e-12),
            method="percentile",
            rng=self.generator(),
        ).confidence_interval
        return Estimate(mean, float(interval.low), float(interval.high))

    def p_value(self, differences: Floats) -> float:
        """Two-sided paired randomization test. Ties count, so equal systems give exactly 1."""
        differences = differences[differences != 0]  # swapping an equal pair changes nothing
        if len(differences) < 2:
            return 1.0

        def size(values: Any, axis: int) -> Any:
            return np.abs(values.sum(axis))

        test = stats.permutation_test(
            (differences,),
            size,
            permutation_type="samples",
            alternative="greater",
            n_resamples=_TRIALS,
            batch=max(1, _BATCH_CELLS // len(differences)),
            rng=self.generator(),
        )
        return float(test.pvalue)


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's step-down correction, which bounds the chance of any false finding."""
    values = np.array(p_values, dtype=np.float64)
    order = values.argsort()
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(values, 1.0)
