"""The coefficients of several metrics with the same ratings, on the same resamples."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import stats

from bertscore.analysis.ratings.agreement import Agreement, Coefficient
from bertscore.analysis.ratings.coefficients import Coefficients
from bertscore.analysis.stats.segments import Indices
from bertscore.analysis.stats.statistics import Floats, Resampling, holm
from bertscore.errors import InputError, warn
from bertscore.progress import Progress

_FEWEST, _FEWEST_FOR_AN_INTERVAL = 3, 5
_MANY_GROUPS = 10  # So many are a sample themselves.
_SMALL_SAMPLE = 30  # Under this, the bootstrap alone is too sure of itself.


def usable_groups(
    scores: Floats, ratings: Floats, groups: Mapping[Any, Indices], unit: str
) -> dict[Any, Indices]:
    """Those in which every metric's correlation is defined. `scores` are (metrics, rows)."""
    kept = {
        name: rows
        for name, rows in groups.items()
        if len(rows) >= _FEWEST and np.ptp(scores[:, rows], 1).all() and np.ptp(ratings[rows]) > 0
    }
    need = f"A correlation needs at least {_FEWEST} {unit}, with scores and ratings that vary"
    if not kept:
        raise InputError(f"{need}. Check the columns, or use fewer groups.")
    if skipped := [name for name in groups if name not in kept]:
        warn(f"{need}, so {len(skipped)} of {len(groups)} groups are left out: {skipped[:5]}.")
    return kept


class CorrelationBootstrap:
    """Each coefficient is computed within each of the `groups` of rows, and then averaged.

    Args:
        scores: (metrics, rows).
        documents: Each row's document, if whole documents are to be resampled.
    """

    def __init__(
        self,
        scores: Floats,
        ratings: Floats,
        groups: Mapping[Any, Indices],
        resampling: Resampling,
        documents: Indices | None = None,
        is_yes_or_no: bool = False,
        verbose: bool = False,
    ) -> None:
        self._groups = groups
        self._resampling = resampling
        self._documents = documents
        self._generator = resampling.generator()
        if documents is not None:  # All groups get the same draws, since they may share a document.
            draws = resampling.draws([np.arange(documents.max() + 1)], self._generator)
            self._by_document = np.concatenate([counts.astype(np.uint8) for counts in draws])
        self._by_group: dict[Any, Floats] = {}  # (metrics, coefficients, the sample and resamples)
        with Progress(verbose, len(groups), "group") as bar, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A resample can be constant. It is then left out.
            for name, rows in groups.items():
                metrics = [Coefficients(own[rows], ratings[rows], is_yes_or_no) for own in scores]
                batches = chain([np.ones((1, len(rows)))], self._draws(rows))
                found = [[metric(counts) for metric in metrics] for counts in batches]
                self._by_group[name] = np.concatenate(found, 2)
                bar.advance(1)
            self._mean = self._mean_of_groups()

    def agreement(self, metric: int) -> Agreement:
        groups = {
            name: self._agreement(values[metric], [self._groups[name]])
            for name, values in self._by_group.items()
            if name is not None
        }
        return replace(self._agreement(self._mean[metric], [*self._groups.values()]), groups=groups)

    def differences(self, first: int, coefficient: int) -> tuple[list[Coefficient], Floats]:
        """Each metric's coefficient minus that of metric number `first`, and its p-value.

        The test sets the difference against its bootstrap standard error, by Student's t.
        """
        deltas = self._mean[:, coefficient] - self._mean[first, coefficient]
        units = self._units(list(self._groups.values()))
        tail = self._resampling.tail(units)
        lows, highs = np.nanquantile(deltas[:, 1:], [tail, 1 - tail], axis=1)
        errors = np.nanstd(deltas[:, 1:], 1) * math.sqrt(units / (units - 1))
        raw = 2 * stats.t.sf(np.abs(deltas[:, 0]) / np.maximum(errors, 1e-9), units - 1)
        p_values = np.insert(holm(np.delete(raw, first)), first, math.nan)
        return list(map(Coefficient, deltas[:, 0], lows, highs)), p_values

    def _draws(self, rows: Indices) -> Iterator[Floats]:
        if self._documents is None:
            yield from self._resampling.draws([np.arange(len(rows))], self._generator)
            return
        step = max(1, 2**20 // len(rows))
        for start in range(0, len(self._by_document), step):
            counts = self._by_document[start : start + step, self._documents[rows]].astype(float)
            yield counts * (len(rows) / counts.sum(1, keepdims=True))

    def _mean_of_groups(self) -> Floats:
        """In a small group, the resamples' coefficients lie below the sample's, on average.

        That bias stays as more groups narrow the interval. So the resamples are centred, and where
        the groups are many, they are themselves drawn: with their documents, or on their own.
        """
        values = np.array(list(self._by_group.values()))  # (groups, metrics, coefficients, samples)
        if len(values) == 1:
            return np.asarray(values[0])
        estimates, resampled = values[..., :1], values[..., 1:]
        resampled -= np.nanmean(resampled, -1, keepdims=True) - estimates
        weights = np.ones((len(values), resampled.shape[-1]))
        if len(values) >= _MANY_GROUPS and self._documents is None:
            draws = self._resampling.draws([np.arange(len(values))], self._generator)
            weights, resampled = np.concatenate(list(draws)).T, estimates
        elif len(values) >= _MANY_GROUPS and self._documents is not None:
            own = [self._documents[rows] for rows in self._groups.values()]
            weights = np.array([self._by_document[:, documents].mean(1) for documents in own])
        weights = weights[:, None, None] * ~np.isnan(resampled)
        means = (np.nan_to_num(resampled) * weights).sum(0) / weights.sum(0)
        return np.concatenate([estimates.mean(0), means], -1)

    def _units(self, groups: list[Indices]) -> int:
        if self._documents is None and len(groups) >= _MANY_GROUPS:
            return len(groups)
        rows = np.concatenate(groups)
        return len(rows if self._documents is None else np.unique(self._documents[rows]))

    def _agreement(self, values: Floats, groups: list[Indices]) -> Agreement:
        """`values` are (coefficients, samples): first the sample itself, then its resamples."""
        confidence = self._resampling.confidence
        count = sum(map(len, groups))
        ends = np.full((2, len(values)), np.nan)
        units = max(self._units([rows]) for rows in groups)
        if (
            self._units(groups) if len(groups) >= _MANY_GROUPS else units
        ) >= _FEWEST_FOR_AN_INTERVAL:
            is_plain = self._documents is None and len(groups) < _MANY_GROUPS
            tail = (1 - confidence) / 2 if is_plain else self._resampling.tail(self._units(groups))
            ends = np.nanquantile(values[:, 1:], [tail, 1 - tail], axis=1)
            if count < _SMALL_SAMPLE:
                _widen_to_fishers(ends, values[:, 0], count, confidence)
        pearson, spearman, kendall, *auc = map(Coefficient, values[:, 0].tolist(), *ends.tolist())
        return Agreement(
            pearson, spearman, kendall, count, auc=auc[0] if auc else None, confidence=confidence
        )


def _widen_to_fishers(ends: Floats, values: Floats, count: int, confidence: float) -> None:
    """With the variances of Fieller, Hartley and Pearson (1957)."""
    ends[:, np.abs(values) > 1 - 1e-9] = np.nan  # Every resample is perfect too.
    variances = np.array([1 / (count - 3), 1.06 / (count - 3), 0.437 / (count - 4)])
    reach = stats.norm.ppf((1 + confidence) / 2) * np.sqrt(variances)
    with np.errstate(divide="ignore"):
        centres = np.arctanh(values[:3])
    ends[0, :3] = np.minimum(ends[0, :3], np.tanh(centres - reach))
    ends[1, :3] = np.maximum(ends[1, :3], np.tanh(centres + reach))
