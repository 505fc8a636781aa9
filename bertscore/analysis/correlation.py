"""How well do scores agree with people?"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from bertscore import progress
from bertscore.analysis.statistics import Floats, Resampling
from bertscore.errors import InputError, warn
from bertscore.files.numbers import read_numbers
from bertscore.options import inputs

_FEWEST = 3


class Coefficient(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Agreement:
    """The coefficients `pearson`, `spearman` and `kendall`, over `count` segments.

    With `groups`, each is the mean over them. `system` has the same for the systems' means.
    """

    pearson: Coefficient
    spearman: Coefficient
    kendall: Coefficient
    count: int
    groups: dict[str, "Agreement"] = field(default_factory=dict)
    system: "Agreement | None" = None


def correlate(
    scores: Any,
    human: Any,
    *,
    by: Any = None,
    system: Any = None,
    confidence: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
    verbose: bool = False,
) -> Agreement:
    """Pearson's r, Spearman's rho and Kendall's tau-b between `scores` and `human` ratings.

    `by` gives each segment a group, such as its language pair. `system` gives each its system,
    and adds the agreement between the systems' mean scores and mean ratings. `verbose` shows a
    progress bar. `confidence`, `resamples` and `seed` are as in `summarize`.
    """
    resampling = Resampling(confidence, resamples, seed)
    x = _numbers(getattr(scores, "f1", scores), "scores")
    y = _numbers(human, "human")
    groups, systems = _labels(by, "by"), _labels(system, "system")
    for name, values in [("human", y), ("by", groups), ("system", systems)]:
        if values is not None and len(values) != len(x):
            raise InputError(f"There are {len(x)} scores but {len(values)} values of {name}.")
    rated = rated_rows(y)
    if np.isnan(x[rated]).any():
        raise InputError(f"scores[{rated[np.isnan(x[rated])][0]}] is missing. Remove that row.")
    x, y = x[rated], y[rated]
    groups, systems = (None if labels is None else labels[rated] for labels in (groups, systems))
    members = group_members(groups, len(x))
    samples = {name: (x[rows], y[rows]) for name, rows in members.items()}
    agreement = _over_groups(samples, "segments", resampling, verbose)
    if systems is not None:
        for name, rows in members.items():
            parts = [rows[part] for part in group_members(systems[rows], len(rows)).values()]
            samples[name] = (
                np.array([x[p].mean() for p in parts]),
                np.array([y[p].mean() for p in parts]),
            )
        agreement = replace(agreement, system=_over_groups(samples, "systems", resampling, verbose))
    return agreement


def check_ratings(
    ratings: Sequence[float], by: Sequence[str] | None, system: Sequence[str] | None
) -> None:
    """Refuse, before any scoring, ratings that no scores could be correlated with."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        noise = np.random.default_rng(0).random(len(ratings))
        correlate(noise, ratings, by=by, system=system, resamples=100)


def rated_rows(ratings: Floats) -> NDArray[np.intp]:
    if unrated := int(np.isnan(ratings).sum()):
        warn(f"{unrated} of {len(ratings)} rows have no rating, and are left out.")
    return np.flatnonzero(~np.isnan(ratings))


def group_members(
    labels: Sequence[str] | NDArray[Any] | None, count: int
) -> dict[Any, NDArray[Any]]:
    """Row numbers by label, in order of first appearance. Without labels, all rows under None."""
    members: dict[Any, list[int]] = {}
    for row in range(count):
        members.setdefault(None if labels is None else labels[row], []).append(row)
    return {label: np.array(rows) for label, rows in members.items()}


def usable(
    samples: dict[Any, tuple[Floats, Floats]], unit: str
) -> dict[Any, tuple[Floats, Floats]]:
    """The groups in which a correlation is defined."""
    kept = {
        name: (x, y)
        for name, (x, y) in samples.items()
        if len(y) >= _FEWEST and np.ptp(x) > 0 and np.ptp(y) > 0
    }
    need = f"A correlation needs at least {_FEWEST} {unit}, with scores and ratings that vary"
    if not kept:
        raise InputError(f"{need}. Check the columns, or use fewer groups.")
    if skipped := [name for name in samples if name not in kept]:
        warn(f"{need}, so {len(skipped)} of {len(samples)} groups are left out: {skipped[:5]}.")
    return kept


def _over_groups(
    samples: dict[Any, tuple[Floats, Floats]], unit: str, resampling: Resampling, verbose: bool
) -> Agreement:
    generator, found, groups = resampling.generator(), [], {}
    kept = usable(samples, unit)
    with progress.bar(verbose, len(kept), "group") as step, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a resample can be constant; it is then left out
        for name, (x, y) in kept.items():
            resampled = stats.bootstrap(
                (x, y),
                _coefficients,
                paired=True,
                vectorized=True,
                n_resamples=resampling.resamples,
                batch=max(1, 2**20 // len(x)),
                method="percentile",
                rng=generator,
            ).bootstrap_distribution
            found.append((_coefficients(x, y), resampled))
            if name is not None:
                groups[name] = _agreement(*found[-1], len(x), resampling.confidence)
            with step(1):
                pass
        values, resampled = (np.nanmean(part, 0) for part in zip(*found, strict=True))
    count = sum(len(x) for x, _ in kept.values())
    return replace(_agreement(values, resampled, count, resampling.confidence), groups=groups)


def _coefficients(x: Floats, y: Floats, axis: int = -1) -> Floats:
    ranks = stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis)
    rows = zip(np.atleast_2d(x), np.atleast_2d(y), strict=True)
    kendall = [stats.kendalltau(a, b, method="asymptotic").statistic for a, b in rows]
    pearson, spearman = (stats.pearsonr(*pair, axis=axis).statistic for pair in [(x, y), ranks])
    return np.stack([pearson, spearman, np.reshape(kendall, np.shape(pearson))])


def _agreement(values: Floats, resampled: Floats, count: int, confidence: float) -> Agreement:
    lows, highs = np.nanquantile(resampled, [(1 - confidence) / 2, (1 + confidence) / 2], axis=1)
    pearson, spearman, kendall = map(Coefficient, values.tolist(), lows.tolist(), highs.tolist())
    return Agreement(pearson, spearman, kendall, count)


def _plain(values: Any, name: str) -> list[Any]:
    return list(inputs.in_order(values.tolist() if hasattr(values, "tolist") else values, name))


def _numbers(values: Any, name: str) -> Floats:
    return np.array(read_numbers(_plain(values, name), lambda row: f"{name}[{row}]", gaps=True))


def _labels(values: Any, name: str) -> NDArray[Any] | None:
    return (
        None if values is None else np.array([str(v) for v in _plain(values, name)], dtype=object)
    )
