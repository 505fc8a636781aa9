"""Is a new build worse than the baseline? It may be so on the whole, or in a few broken rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from bertscore.analysis.comparison import Comparison
from bertscore.analysis.results_table import ALL, LEVEL
from bertscore.analysis.stats import rates
from bertscore.analysis.stats.segments import Indices
from bertscore.analysis.stats.statistics import Floats, holm
from bertscore.errors import brief
from bertscore.options.inputs import Row

_FEW_CHANGES = 10  # rows, under which they show nothing of the noise between two runs
_FAR_BEYOND = 1.5  # times the largest change in the other direction
_WORST_SHOWN = 3


def regressions(comparison: Comparison, max_drop: float = 0.0) -> Iterator[str]:
    """A reason for each way in which a system is worse than the baseline.

    A fall in the mean counts if it is over `max_drop`, and significant in a one-sided test with
    Holm's correction over the table. Collapsed outputs count whatever the mean does, and so do
    further rows that claim nothing.
    """
    table = comparison.table
    baseline, measure = table.baseline, table.measure
    tested = table.against_baseline(table.lines)
    drops = [-measure.gain(line.get(measure, "delta")) for line in tested]
    two_sided = [comparison.raw_p_values[line.subset, line.system] for line in tested]
    p_values = holm([p / 2 if drop > 0 else 1.0 for p, drop in zip(two_sided, drops, strict=True)])
    falls: dict[Any, list[str]] = {line.system: [] for line in tested}
    name = measure.name.replace("_", " ") if measure.out_of else "its score"
    for line, drop, p_value in zip(tested, drops, p_values, strict=True):
        if p_value < LEVEL and drop > max_drop:
            where = "" if line.subset in (None, ALL) else f" in {line.subset!r}"
            shown = f"= {p_value:.4f}" if p_value >= 1e-4 else "< 0.0001"
            way = "lower" if measure.lower_is_better else "higher"
            falls[line.system].append(
                f"by {drop:.4f} in {name}{where} ({way} is better; one-sided p {shown})"
            )
    for name, own in falls.items():
        collapsed = _collapsed_outputs(comparison, baseline, name)
        reasons = [f"is worse than {baseline!r} {', and '.join(own)}"] if own else []
        if len(collapsed):
            reasons.append(f"has {len(collapsed)} outputs that collapsed")
        if outcomes := comparison.systems.inputs.outcomes:
            before, after = (int(outcomes[each].no_claim.sum()) for each in (baseline, name))
            if after > before:
                reasons.append(f"claims nothing in {after} rows, against {before}")
                is_new = outcomes[name].no_claim & ~outcomes[baseline].no_claim
                collapsed = np.union1d(collapsed, np.flatnonzero(is_new))
        if reasons:
            worst = _worst_rows(comparison, baseline, name, collapsed)
            yield f"{name!r} {' and '.join(reasons)}. The worst rows are {worst}"


def _collapsed_outputs(comparison: Comparison, old: Any, new: Any) -> Indices:
    """The rows in which `new` collapsed, if they clearly outnumber those in which `old` did."""
    systems = comparison.systems
    rows = systems.inputs.rows
    gain = systems.gain(old, new)
    sign = -1 if systems.lower_is_better else 1
    has_few_changes = np.count_nonzero(gain) < _FEW_CHANGES

    def count(is_low: NDArray[np.bool_], is_canned: NDArray[np.bool_]) -> int:
        """A whole document may be hard for one system, so its low scores count once."""
        documents = len(np.unique(comparison.segments.units[is_low & ~is_canned]))
        return int((is_low | is_canned).sum() if has_few_changes else documents + is_canned.sum())

    found = []
    for working, broken, drop in [(old, new, -gain), (new, old, gain)]:
        scores = sign * systems.scores(working), sign * systems.scores(broken)
        is_outlier = _is_outlier(*scores, drop, comparison)
        is_canned = np.zeros(len(drop), bool)
        if working in rows and broken in rows:
            is_canned = _is_canned(rows[working], rows[broken]) & (drop > 0)
        # Equal systems have outliers too, but about as large ones in either direction.
        is_severe = is_outlier & (drop > _FAR_BEYOND * -drop.min())
        counts = count(is_outlier, is_canned), count(is_severe, is_canned)
        found.append((np.flatnonzero(is_outlier | is_canned), *counts))
    (collapsed, collapses, severe), (_, recoveries, severe_recoveries) = found
    is_clear = severe - 3 * severe_recoveries >= (2 if has_few_changes else 3) or (
        stats.binom.sf(collapses - 1, collapses + recoveries, 0.5) < 0.002
    )
    return collapsed if is_clear else collapsed[:0]


def _is_outlier(
    working: Floats, broken: Floats, drop: Floats, comparison: Comparison
) -> NDArray[np.bool_]:
    """A score that fell to the bottom of its subset, by far more than scores or changes vary."""
    result = np.zeros(len(drop), bool)
    if rates.is_yes_or_no(working) and rates.is_yes_or_no(broken):
        return result
    noise = _spread(drop)  # 0 if most rows are as they were
    for rows in _rows_on_one_scale(comparison):
        spread = _spread(working[rows])
        is_low = broken[rows] < np.median(working[rows]) - 2 * spread
        result[rows] = is_low & (drop[rows] > max(3 * noise, 2 * spread))
    return result


def _rows_on_one_scale(comparison: Comparison) -> list[Indices]:
    languages = np.array([lang or "" for lang in comparison.systems.inputs.languages])
    return [np.flatnonzero(languages == lang) for lang in np.unique(languages)]


def _spread(values: Floats) -> float:
    """An estimate of the standard deviation that a few outliers do not move."""
    return float(stats.median_abs_deviation(values, scale="normal"))


def _is_canned(working: Sequence[Row], broken: Sequence[Row]) -> NDArray[np.bool_]:
    """An output that is blank, or the same for different inputs and never a right one."""
    seen = {text.strip() for row in working for text in (row.candidate, *row.references)}
    inputs_by_text = Counter(text for text, _ in {(r.candidate.strip(), r[1:]) for r in broken})
    texts = [row.candidate.strip() for row in broken]
    return np.array([not text or (inputs_by_text[text] > 1 and text not in seen) for text in texts])


def _worst_rows(comparison: Comparison, old: Any, new: Any, collapsed: Indices) -> str:
    systems = comparison.systems
    change = systems.change(old, new)
    gain = systems.gain(old, new)
    among = collapsed if len(collapsed) else np.flatnonzero(gain < 0)
    rows = systems.inputs.rows.get(new)
    described = []
    for row in among[gain[among].argsort(kind="stable")][:_WORST_SHOWN].tolist():
        text = f", {brief(rows[row].candidate, 40)}" if rows else ""
        described.append(f"{systems.inputs.place(row)} ({change[row]:+.4f}{text})")
    return ", ".join(described)
