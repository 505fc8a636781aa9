"""How well do scores agree with people?"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from bertscore.analysis import given
from bertscore.analysis.coefficients import Coefficients
from bertscore.analysis.statistics import Floats, Resampling
from bertscore.analysis.threshold import Threshold, find_threshold
from bertscore.corpus.verdict_base import VerdictBase
from bertscore.errors import InputError, warn
from bertscore.options import inputs
from bertscore.options.numbers import read_numbers
from bertscore.progress import Progress
from bertscore.tables.cells import group_members

_FEWEST, _FEWEST_FOR_AN_INTERVAL = 3, 5
_SMALL_SAMPLE = 30  # Under this, the bootstrap alone is too sure of itself.


class Coefficient(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Agreement:
    """The coefficients `pearson`, `spearman` and `kendall`, over `count` segments.

    With `groups`, each is the mean over them. `system` has the same for the systems' means.
    Yes/no labels add `auc`, the chance that a yes outscores a no, and the best `threshold`.
    """

    pearson: Coefficient
    spearman: Coefficient
    kendall: Coefficient
    count: int
    groups: dict[str, "Agreement"] = field(default_factory=dict)
    system: "Agreement | None" = None
    auc: Coefficient | None = None
    threshold: Threshold | None = None

    def coefficients(self) -> dict[str, Coefficient]:
        """By name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Coefficient)}

    def to_frame(self) -> pd.DataFrame:
        """A row for all the segments, for each group, and then the same for the systems."""
        records = {}
        for level, whole in {"segment": self, "system": self.system}.items():
            for group, part in [("(all)", whole), *whole.groups.items()] if whole else ():
                records[level, group] = record = dict[str, float](count=part.count)
                for name, coefficient in part.coefficients().items():
                    record |= {
                        name: coefficient.value,
                        f"{name}_low": coefficient.low,
                        f"{name}_high": coefficient.high,
                    }
                if part.threshold:
                    record |= zip(
                        ["threshold", *Threshold._fields[1:]], part.threshold, strict=True
                    )
        index = pd.MultiIndex.from_tuples(records, names=["level", "group"])
        return pd.DataFrame(list(records.values()), index)

    def _repr_html_(self) -> str:
        return str(self.to_frame().to_html(max_rows=12, float_format="{:.3f}".format, na_rep=""))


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

    Of `Scores` it takes the F1, and of `Verdicts` the probability. Fewer than five rows or systems
    get no interval. Labels of 0 and 1, or yes and no, also give the AUC and the best cut-off.

    `by` gives each segment a group, such as its language pair. `system` gives each its system,
    and adds the agreement between the systems' mean scores and mean ratings. `verbose` shows a
    progress bar. `confidence`, `resamples` and `seed` are as in `summarize`.
    """
    resampling = Resampling(confidence, resamples, seed)
    series = {"scores": _one_measure(scores), "human": human, "by": by, "system": system}
    for caution in given.order_cautions(series):
        warn(caution)
    scores, human, by, system = given.paired_by_key(series).values()
    x, y = _numbers(scores, "scores"), _numbers(human, "human")
    groups, systems = _labels(by, "by"), _labels(system, "system")
    for name, values in [("human", y), ("by", groups), ("system", systems)]:
        if values is not None and len(values) != len(x):
            raise InputError(f"There are {len(x)} scores but {len(values)} values of {name}.")
    rated = rated_rows(y)
    if np.isnan(x[rated]).any():
        raise InputError(f"scores[{rated[np.isnan(x[rated])][0]}] is missing. Remove that row.")
    x, y = x[rated], y[rated]
    groups, systems = (None if labels is None else labels[rated] for labels in (groups, systems))
    members = {name: np.array(rows) for name, rows in group_members(groups, len(x)).items()}
    samples = {name: (x[rows], y[rows]) for name, rows in members.items()}
    is_yes_or_no = set(np.unique(y)) == {0, 1}
    agreement = _over_groups(samples, "segments", resampling, verbose, is_yes_or_no)
    if is_yes_or_no:
        agreement = replace(agreement, threshold=find_threshold(x, y, seed))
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
    samples: dict[Any, tuple[Floats, Floats]],
    unit: str,
    resampling: Resampling,
    verbose: bool,
    is_yes_or_no: bool = False,
) -> Agreement:
    generator = resampling.generator()
    by_group = []
    groups = {}
    kept = usable(samples, unit)
    with Progress(verbose, len(kept), "group") as bar, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a resample can be constant; it is then left out
        for name, (x, y) in kept.items():
            with bar.step(1):
                counts = chain([np.ones((1, len(x)))], resampling.draws(len(x), generator))
                by_group.append(np.hstack(list(map(Coefficients(x, y, is_yes_or_no), counts))))
            if name is not None:
                threshold = find_threshold(x, y, resampling.seed) if is_yes_or_no else None
                part = _agreement(by_group[-1], [len(x)], resampling.confidence)
                groups[name] = replace(part, threshold=threshold)
        sizes = [len(x) for x, _ in kept.values()]
        whole = _agreement(np.nanmean(by_group, 0), sizes, resampling.confidence)
    return replace(whole, groups=groups)


def _agreement(values: Floats, sizes: list[int], confidence: float) -> Agreement:
    """`values` are (coefficients, samples): first the sample itself, then its resamples."""
    ends = np.nanquantile(values[:, 1:], [(1 - confidence) / 2, (1 + confidence) / 2], axis=1)
    if max(sizes) < _FEWEST_FOR_AN_INTERVAL:
        ends[:] = np.nan
    elif (count := sum(sizes)) < _SMALL_SAMPLE:
        ends[:, np.abs(values[:, 0]) > 1 - 1e-9] = np.nan  # every resample is perfect too
        # At least as wide as Fisher's, with the variances of Fieller, Hartley and Pearson (1957).
        variances = np.array([1 / (count - 3), 1.06 / (count - 3), 0.437 / (count - 4)])
        reach = stats.norm.ppf((1 + confidence) / 2) * np.sqrt(variances)
        centres = np.arctanh(values[:3, 0])
        ends[0, :3] = np.minimum(ends[0, :3], np.tanh(centres - reach))
        ends[1, :3] = np.maximum(ends[1, :3], np.tanh(centres + reach))
    pearson, spearman, kendall, *auc = map(Coefficient, values[:, 0].tolist(), *ends.tolist())
    return Agreement(pearson, spearman, kendall, count=sum(sizes), auc=auc[0] if auc else None)


def _one_measure(scores: Any) -> Any:
    if isinstance(scores, VerdictBase):
        return scores.probability
    if hasattr(scores, "measures"):
        return scores.measures["f1"]
    if hasattr(scores, "iloc") and any(
        "precision" in str(c) for c in getattr(scores, "columns", ())
    ):
        return scores[given.our_columns(scores, "scores")[-1]]
    return getattr(scores, "f1", scores)


def _plain(values: Any, name: str) -> list[Any]:
    return list(inputs.in_order(values.tolist() if hasattr(values, "tolist") else values, name))


def _numbers(values: Any, name: str) -> Floats:
    return np.array(read_numbers(_plain(values, name), lambda row: f"{name}[{row}]", gaps=True))


def _labels(values: Any, name: str) -> NDArray[Any] | None:
    return (
        None if values is None else np.array([str(v) for v in _plain(values, name)], dtype=object)
    )
