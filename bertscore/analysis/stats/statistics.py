"""Seeded bootstrap intervals and paired tests, on each segment's sufficient statistics."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from bertscore.analysis.stats.segments import Indices
from bertscore.errors import InputError, brief
from bertscore.options.validation import whole_number

Floats = NDArray[np.float64]
Pair = tuple[int, int]  # two indices into the systems: the old one, and the new one

_BATCH_CELLS, _FEWEST_IN_A_BATCH = 2**17, 32  # resampled values, and resamples, held at once
TRIALS = 9_999
_TAIL_FACTOR = 3.18  # times the normal distribution's tail
_MOST_TO_ENUMERATE = 13  # differing units, whose arrangements are fewer than the trials


class Estimate(NamedTuple):
    """A mean and its confidence interval. The bounds are NaN for a single value."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.4f} [{self.low:.4f}, {self.high:.4f}]"


def mean_of(sums: Floats) -> Floats:
    """The score of a plain mean, whose statistics are a segment's value and a 1."""
    return sums[..., 0] / sums[..., 1]


@dataclass(frozen=True)
class Statistics:
    """One metric's sufficient statistics. Their sums over any rows give those rows' score."""

    by_segment: Floats  # (segments, systems, statistics)
    score: Callable[[Floats], Floats] = mean_of  # from sums (..., statistics) to scores (...)

    @classmethod
    def of_means(cls, values: Sequence[Floats]) -> "Statistics":
        """From each system's value for each segment."""
        table = np.stack(list(values), 1)
        return cls(np.stack([table, np.ones_like(table)], -1))


class Sample:
    """The part of a test set behind one figure, summed up by unit: by document, or by segment.

    Its score is the mean of the scores of its `groups` of rows. Most samples have one group.
    """

    def __init__(self, statistics: Statistics, groups: Sequence[Indices], units: Indices) -> None:
        self._score = statistics.score
        known = np.unique(units[np.concatenate(groups)])
        self.size = len(known)
        self.units: list[Indices] = []  # of each group, numbered within this sample
        self.sums: list[Floats] = []  # of each group: (its units, systems, statistics)
        for rows in groups:
            own, owners = np.unique(units[rows], return_inverse=True)
            sums = np.zeros((len(own), *statistics.by_segment.shape[1:]))
            np.add.at(sums, owners, statistics.by_segment[rows])
            self.units.append(known.searchsorted(own))
            self.sums.append(sums)

    @property
    def strata(self) -> list[Indices]:
        """The sets of units that are resampled apart: the groups, unless they share a unit."""
        return self.units if sum(map(len, self.units)) == self.size else [np.arange(self.size)]

    def scores(self, counts: Floats) -> Floats:
        """(resamples, systems), given how often each resample drew each unit."""
        with np.errstate(invalid="ignore", divide="ignore"):  # A resample may miss a group.
            by_group = [
                self._score(np.tensordot(self._of_group(counts, units), sums, 1))
                for units, sums in zip(self.units, self.sums, strict=True)
            ]
        return np.asarray(np.mean(by_group, 0))

    def swapped_deltas(self, swaps: Floats, pairs: Sequence[Pair]) -> Floats:
        """(trials, pairs): new minus old, after the two have traded the units marked in `swaps`."""
        olds, news = map(list, zip(*pairs, strict=True))
        by_group = []
        for units, sums in zip(self.units, self.sums, strict=True):
            swapped = np.tensordot(self._of_group(swaps, units), sums, 1)
            total = sums.sum(0)
            gain = swapped[:, olds] - swapped[:, news]
            by_group.append(self._score(total[news] + gain) - self._score(total[olds] - gain))
        return np.asarray(np.mean(by_group, 0))

    def differing_units(self, pair: Pair) -> Indices:
        by_group = zip(self.units, self.sums, strict=True)
        found = [units[(sums[:, pair[0]] != sums[:, pair[1]]).any(1)] for units, sums in by_group]
        return np.unique(np.concatenate(found))

    def _of_group(self, by_unit: Floats, units: Indices) -> Floats:
        return by_unit if len(units) == self.size else by_unit[:, units]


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

    def draws(self, strata: Sequence[Indices], generator: np.random.Generator) -> Iterator[Floats]:
        """Batches (resamples, units) of how often each unit is drawn from its stratum."""
        count = sum(map(len, strata))
        for size in _batches(self.resamples, count):
            parts = [own[generator.integers(0, len(own), (size, len(own)))] for own in strata]
            drawn = np.concatenate(parts, 1) + count * np.arange(size)[:, None]
            yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(size, -1).astype(float)

    def tail(self, units: int, strata: int = 1) -> float:
        """The share of the resamples that lies beyond each end of an interval.

        Plain percentiles are too narrow for a small sample, so these widen as Student's t does.
        """
        freedom = units - strata
        reach = math.sqrt(units / freedom) * stats.t.ppf((1 + self.confidence) / 2, freedom)
        return float(stats.norm.sf(reach))

    def estimates(
        self, sample: Sample, pairs: Sequence[Pair] = ()
    ) -> tuple[list[Estimate], list[Estimate]]:
        """Each system's score, and each pair's difference, all from the same resamples."""

        def with_deltas(scores: Floats) -> Floats:
            return np.column_stack(
                [scores, *(scores[:, new] - scores[:, old] for old, new in pairs)]
            )

        values = with_deltas(sample.scores(np.ones((1, sample.size))))[0]
        lows = highs = np.full_like(values, math.nan)
        if sample.size > len(sample.strata):
            draws = self.draws(sample.strata, self.generator())
            resampled = with_deltas(np.concatenate(list(map(sample.scores, draws))))
            tail = self.tail(sample.size, len(sample.strata))
            lows, highs = np.nanquantile(resampled, [tail, 1 - tail], axis=0)
        found = list(map(Estimate, values.tolist(), lows.tolist(), highs.tolist()))
        systems = len(found) - len(pairs)
        return found[:systems], found[systems:]

    def p_values(
        self, sample: Sample, pairs: Sequence[Pair], floor: float = 1 / (TRIALS + 1)
    ) -> Floats:
        """A two-sided paired randomization test of each pair. Equal systems give exactly 1.

        The trials cannot tell p-values under 1e-4 apart. Where a lower `floor` is needed, a bound
        on the tail of a sum with random signs takes over (Bentkus and Dzindzalieva 2015).
        """
        if not pairs:
            return np.zeros(0)
        ones = np.ones((1, sample.size))
        observed = np.abs(sample.swapped_deltas(0 * ones, pairs)[0])
        least = observed - 1e-11 * np.abs(sample.scores(ones)).max()  # which allows for rounding
        generator = self.generator()
        as_large = np.ones(len(pairs))  # The observed arrangement counts too.
        squares = np.zeros(len(pairs))
        for size in _batches(TRIALS, sample.size):
            bits = generator.integers(0, 256, (size, sample.size // 8 + 1), dtype=np.uint8)
            swaps = np.unpackbits(bits, axis=1, count=sample.size).astype(float)
            swapped = np.abs(sample.swapped_deltas(swaps, pairs))
            as_large += (swapped >= least).sum(0)
            squares += np.square(swapped).sum(0)
        p_values = as_large / (TRIALS + 1)
        if floor < 1 / (TRIALS + 1):
            z = observed / np.maximum(np.sqrt(squares / TRIALS), 1e-300)
            p_values = np.minimum(p_values, np.maximum(_TAIL_FACTOR * 2 * stats.norm.sf(z), floor))
        for index, pair in enumerate(pairs):
            if len(units := sample.differing_units(pair)) <= _MOST_TO_ENUMERATE:
                deltas = [sample.swapped_deltas(s, [pair]) for s in _every_swap(units, sample.size)]
                p_values[index] = np.mean(np.abs(np.concatenate(deltas)) >= least[index])
        return p_values


def p_floor(tests: int) -> float:
    """The lowest p-value, which can still reach 0.005 after Holm's correction for so many tests."""
    return 1 / max(TRIALS + 1, 200 * tests)


def _every_swap(units: Indices, size: int) -> Iterator[Floats]:
    done = 0
    for count in _batches(2 ** len(units), size):
        swaps = np.zeros((count, size))
        swaps[:, units] = np.arange(done, done + count)[:, None] >> np.arange(len(units)) & 1
        done += count
        yield swaps


def _batches(total: int, count: int) -> Iterator[int]:
    size = max(_FEWEST_IN_A_BATCH, _BATCH_CELLS // count)
    return (min(size, total - start) for start in range(0, total, size))


def holm(p_values: Sequence[float] | Floats) -> Floats:
    """Holm's step-down correction, which bounds the chance of any false finding."""
    values = np.array(p_values, dtype=np.float64)
    order = values.argsort()
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(values, 1.0)
