"""One metric's estimates for one section of a table: a subset, all the segments, or their mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bertscore.analysis.stats import rates
from bertscore.analysis.stats.segments import Indices, Segments
from bertscore.analysis.stats.statistics import (
    Estimate,
    Floats,
    Pair,
    Resampling,
    Sample,
    Statistics,
)


class SectionEstimates(NamedTuple):
    scores: list[Estimate]  # of each system
    deltas: list[Estimate]  # of each pair
    p_values: Floats  # of each pair: two-sided, and not yet corrected


def section_estimates(
    statistics: Statistics,
    groups: Sequence[Indices],
    segments: Segments,
    resampling: Resampling,
    pairs: Sequence[Pair] = (),
    floor: float = 1.0,
    is_yes_or_no: bool = False,
) -> SectionEstimates:
    """The section's score is the mean over its `groups` of rows."""
    exact = _exact(statistics, np.concatenate(groups), resampling, pairs) if is_yes_or_no else None
    if exact and len(groups) == 1 and not segments.has_documents:
        return exact
    sample = Sample(statistics, groups, segments.units)
    scores, deltas = resampling.estimates(sample, pairs)
    if exact:  # Where nearly all rows pass, the resamples hardly vary.
        scores = [_at_least_as_wide(*both, 0) for both in zip(scores, exact.scores, strict=True)]
        deltas = [_at_least_as_wide(*both, -1) for both in zip(deltas, exact.deltas, strict=True)]
    return SectionEstimates(scores, deltas, resampling.p_values(sample, pairs, floor))


def _exact(
    statistics: Statistics, rows: Indices, resampling: Resampling, pairs: Sequence[Pair]
) -> SectionEstimates:
    passed = statistics.by_segment[rows, :, 0].T
    changes = [passed[new] - passed[old] for old, new in pairs]
    return SectionEstimates(
        scores=[rates.rate(own, resampling.confidence) for own in passed],
        deltas=[rates.change_of_rate(change, resampling.confidence) for change in changes],
        p_values=np.array([rates.p_value(change) for change in changes]),
    )


def _at_least_as_wide(own: Estimate, other: Estimate, lowest: float) -> Estimate:
    shift = own.mean - other.mean
    low, high = min(own.low, other.low + shift), max(own.high, other.high + shift)
    return Estimate(own.mean, max(low, lowest), min(high, 1.0))
