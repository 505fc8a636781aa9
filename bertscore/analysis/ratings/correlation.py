"""How well do scores agree with people, and which of several metrics agrees best?"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bertscore.analysis import given
from bertscore.analysis.outcomes import outcomes_of
from bertscore.analysis.ratings.agreement import Agreement
from bertscore.analysis.ratings.bootstrap import CorrelationBootstrap, usable_groups
from bertscore.analysis.ratings.threshold import find_threshold
from bertscore.analysis.stats.segments import Indices, Segments
from bertscore.analysis.stats.statistics import Floats, Resampling
from bertscore.errors import InputError, warn
from bertscore.options import inputs
from bertscore.options.labels import labels as checked_labels
from bertscore.options.labels import pooling_caution
from bertscore.options.numbers import read_numbers
from bertscore.options.validation import choice
from bertscore.tables.cells import Cells, group_members, is_frame

_COEFFICIENTS = ("pearson", "spearman", "kendall", "auc")


def correlate(
    scores: Any,
    human: Any,
    *,
    by: Any = None,
    system: Any = None,
    documents: Any = None,
    coefficient: str = "pearson",
    confidence: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
    verbose: bool = False,
) -> Any:
    """Pearson's r, Spearman's rho and Kendall's tau-b between scores and people's ratings.

    Args:
        scores: A number for each segment, `Scores` (whose F1 counts) or `Verdicts` (whose
            probability counts). A dict from names to any of those compares several metrics.
        human: Each segment's rating. Labels of 0 and 1, or yes and no, also give the AUC and the
            best cut-off. Unrated rows are left out.
        by: Each segment's group, such as its language pair. A coefficient is then computed within
            each group, and averaged.
        system: Each segment's system. It adds the agreement between the systems' mean scores and
            mean ratings.
        documents: Each segment's document. The intervals and tests then resample whole documents.
        coefficient: The one by which several metrics are tested against the first.
        confidence: The level of the intervals. Fewer than five rows or systems get none.
        resamples: The number of bootstrap draws.
        seed: The seed of the draws.
        verbose: Show a progress bar.

    Returns:
        An `Agreement`. For several metrics, a DataFrame with a row for each: the coefficients with
        their intervals, and `delta`, `delta_low`, `delta_high` and `p_value` from a paired
        bootstrap against the first, with Holm's correction.
    """
    resampling = Resampling(confidence, resamples, seed)
    choice("coefficient", coefficient, _COEFFICIENTS)
    has_several = isinstance(scores, Mapping) and any(map(_is_series, scores.values()))
    metrics = dict(scores) if has_several else {"scores": scores}
    if by is None and (languages := getattr(next(iter(metrics.values())), "languages", ())):
        warn(pooling_caution(languages))
    labels = {"human": human, "by": by, "system": system, "documents": documents}
    x, y, groups, systems, units = _rated(metrics, labels)
    is_yes_or_no = set(np.unique(y)) == {0, 1}
    if coefficient == "auc" and not is_yes_or_no:
        raise InputError("coefficient='auc' needs ratings of yes and no, or of 1 and 0.")
    members = {name: np.array(rows) for name, rows in group_members(groups, len(y)).items()}
    usable = usable_groups(x, y, members, "segments")
    by_segment = CorrelationBootstrap(x, y, usable, resampling, units, is_yes_or_no, verbose)
    by_system = None if systems is None else _over_systems(x, y, members, systems, resampling)
    if has_several:
        return _table(list(metrics), by_segment, by_system, _COEFFICIENTS.index(coefficient))
    of_systems = by_system.agreement(0) if by_system else None
    agreement = replace(by_segment.agreement(0), system=of_systems)
    if not is_yes_or_no:
        return agreement
    parts = {
        name: _with_cut_off(own, x[0], y, usable[name], seed)
        for name, own in agreement.groups.items()
    }
    return replace(_with_cut_off(agreement, x[0], y, np.arange(len(y)), seed), groups=parts)


def check_ratings(ratings: Sequence[float], **labels: Any) -> None:
    """Refuse, before any scoring, ratings that no scores could be correlated with."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        correlate(np.random.default_rng(0).random(len(ratings)), ratings, resamples=100, **labels)


def rated_rows(ratings: Floats) -> Indices:
    if unrated := int(np.isnan(ratings).sum()):
        warn(f"{unrated} of {len(ratings)} rows have no rating, and are left out.")
    return np.flatnonzero(~np.isnan(ratings))


def _rated(metrics: dict[Any, Any], labels: dict[str, Any]) -> tuple[Floats, Floats, Any, Any, Any]:
    """Of the rated rows: the scores (metrics, rows), ratings, groups, systems and documents."""
    titles = ["scores"] if list(metrics) == ["scores"] else [f"scores[{n!r}]" for n in metrics]
    series = given.paired(dict(zip(titles, metrics.values(), strict=True)) | labels)
    columns: dict[str, Any] = {name: _numbers(_one_measure(series[name]), name) for name in titles}
    columns["human"] = _numbers(series["human"], "human")
    count = len(columns[titles[0]])
    for name, values in columns.items():
        if len(values) != count:
            raise InputError(f"There are {count} scores but {len(values)} values of {name}.")
    for name in ("by", "system"):
        if series[name] is not None:
            columns[name] = np.array(
                list(map(str, checked_labels(series[name], name, count))), object
            )
    if series["documents"] is not None:
        columns["documents"] = Segments.of(count, documents=series["documents"]).units
    rated = rated_rows(columns["human"])
    for title in titles:
        if len(missing := rated[np.isnan(columns[title][rated])]):
            raise InputError(f"{title}[{missing[0]}] is missing. Remove that row.")
    groups, systems, units = (
        None if columns.get(name) is None else columns[name][rated]
        for name in ("by", "system", "documents")
    )
    scores = np.stack([columns[title][rated] for title in titles])
    return scores, columns["human"][rated], groups, systems, units


def _over_systems(
    x: Floats, y: Floats, members: dict[Any, Indices], systems: Any, resampling: Resampling
) -> CorrelationBootstrap:
    cells: list[Indices] = []  # the rows of each system within each group
    groups = {}
    for name, rows in members.items():
        own = [rows[part] for part in group_members(systems[rows], len(rows)).values()]
        groups[name] = np.arange(len(cells), len(cells) + len(own))
        cells += own
    scores = np.stack([x[:, rows].mean(1) for rows in cells], 1)
    ratings = np.array([y[rows].mean() for rows in cells])
    usable = usable_groups(scores, ratings, groups, "systems")
    return CorrelationBootstrap(scores, ratings, usable, resampling)


def _with_cut_off(
    agreement: Agreement, x: Floats, y: Floats, rows: Indices, seed: int
) -> Agreement:
    threshold = find_threshold(x[rows], y[rows], seed)
    return replace(agreement, threshold=threshold, yes_share=float(y[rows].mean()))


def _table(
    names: list[Any],
    by_segment: CorrelationBootstrap,
    by_system: CorrelationBootstrap | None,
    coefficient: int,
) -> pd.DataFrame:
    deltas, p_values = by_segment.differences(0, coefficient)
    records = []
    for index, delta in enumerate(deltas):
        record: dict[str, float] = {}
        for name, own in [*by_segment.agreement(index).coefficients().items(), ("delta", delta)]:
            record |= zip((name, f"{name}_low", f"{name}_high"), own, strict=True)
        record["p_value"] = p_values[index]
        if by_system:
            coefficients = by_system.agreement(index).coefficients()
            record |= {f"system_{name}": own.value for name, own in coefficients.items()}
        records.append(record)
    frame = pd.DataFrame(records, pd.Index(names, object, name="metric", tupleize_cols=False))
    frame.attrs.update(count=by_segment.agreement(0).count, coefficient=_COEFFICIENTS[coefficient])
    return frame


def _is_series(value: Any) -> bool:
    """As opposed to one segment's score, in a dict by id."""
    has_items = (
        np.iterable(value) and not isinstance(value, str) and getattr(value, "ndim", None) != 0
    )
    return bool(has_items) or given.is_ours(value)


def _one_measure(scores: Any) -> Any:
    if outcomes := outcomes_of(scores):
        return outcomes.probability
    if hasattr(scores, "measures"):
        return scores.measures["f1"]
    if is_frame(scores):
        cells = Cells.of_frame(scores)
        has_all = any("precision" in str(name) for name in cells.header)
        return cells.numbers(given.our_columns(scores, "scores")[-1] if has_all else "f1")
    return getattr(scores, "f1", scores)


def _plain(values: Any, name: str) -> list[Any]:
    return list(inputs.in_order(values.tolist() if hasattr(values, "tolist") else values, name))


def _numbers(values: Any, name: str) -> Floats:
    return np.array(read_numbers(_plain(values, name), lambda row: f"{name}[{row}]", gaps=True))
