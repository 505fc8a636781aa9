"""Which system is better, could the difference be chance, and on which segments does it arise?"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bertscore.analysis import rates
from bertscore.analysis.given import MEASURES
from bertscore.analysis.statistics import TRIALS, Estimate, Floats, Resampling, holm
from bertscore.analysis.systems import Systems, named, score_systems
from bertscore.errors import InputError
from bertscore.options.inputs import ROW, Place, References, Texts
from bertscore.options.validation import choice
from bertscore.scorer import BERTScorer


def compare(
    systems: Mapping[str, Any],
    refs: References | None = None,
    scorer: BERTScorer | None = None,
    *,
    baseline: str | None = None,
    measure: str = "f1",
    pairs: str = "baseline",
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    questions: Texts | None = None,
    verbose: bool = False,
    place: Place = ROW,
) -> pd.DataFrame:
    """A DataFrame with each system's means, and how it differs from the baseline.

    The columns are precision, recall, f1, f1_low, f1_high, delta, delta_low, delta_high, p_value,
    wins, ties and losses. `p_value` comes from a paired randomization test, with Holm's
    correction. `attrs` holds the signature and any cautions. `Verdicts` have pass_rate,
    pass_rate_low and pass_rate_high in place of the first five, and McNemar's exact test.

    Args:
        systems: Maps each name to its texts, or to results that you have already: `Scores`,
            `Verdicts`, the result of `score_table`, or any metric's numbers as a list or by id.
        refs: A reference, or a list of them, for each segment. Only texts need it.
        scorer: A `BERTScorer`. Only texts need it.
        baseline: The name of the system to test against. The default is the first.
        measure: What is tested: "precision", "recall" or "f1".
        pairs: With "all", there is a row for each pair, and a column `against`.
        confidence: The level of the intervals.
        resamples: The number of bootstrap draws.
        seed: The seed of the draws and of the test.
        questions: The question of each segment, for a scorer with `preset="long_answer"`.
        verbose: Show a progress bar.
        place: Names a segment in warnings, given its number.
    """
    systems = named(systems)
    plan = ComparisonPlan.of(
        systems, baseline, measure, pairs, Resampling(confidence, resamples, seed)
    )
    return plan.table(score_systems(systems, refs, scorer, measure, questions, verbose, place))


def differences(
    old: Any,
    new: Any,
    refs: References | None = None,
    scorer: BERTScorer | None = None,
    *,
    measure: str = "f1",
    questions: Texts | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """A DataFrame of the segments, with the largest loss from `old` to `new` first.

    The columns are row, old, new, reference, old_score, new_score and delta. The two systems,
    `refs`, `scorer`, `measure`, `questions` and `verbose` are as in `compare`. For `Verdicts`, a
    score is 1 for a pass and 0 for a fail, and old_probability and new_probability follow.
    """
    choice("measure", measure, MEASURES)
    systems = score_systems(
        {"old": old, "new": new}, refs, scorer, measure, questions, verbose, ROW
    )
    count = len(systems.scores("old"))
    texts: dict[str, list[Any]] = {
        name: [row.candidate for row in rows] for name, rows in systems.rows.items()
    }
    groups = [row.references for row in next(iter(systems.rows.values()), [])]
    texts["reference"] = [group[0] if len(group) == 1 else list(group) for group in groups]
    columns = {
        "row": range(count),
        # As objects, since pandas' own strings cannot hold a lone surrogate.
        **{
            name: pd.Series(texts.get(name) or [None] * count, dtype=object)
            for name in ("old", "new", "reference")
        },
        "old_score": systems.scores("old"),
        "new_score": systems.scores("new"),
        "delta": systems.change("old", "new"),
        **{
            f"{name}_probability": v.probability.double().numpy()
            for name, v in systems.verdicts.items()
        },
    }
    frame = pd.DataFrame(columns).sort_values("delta", kind="stable", ignore_index=True)
    frame.attrs.update(systems.about, measure=systems.measure)
    return frame


@dataclass(frozen=True)
class ComparisonPlan:
    """Which systems to test against which. It is checked before anything is scored."""

    baseline: Any
    all_pairs: bool
    resampling: Resampling

    @classmethod
    def of(
        cls, names: Collection[Any], baseline: Any, measure: str, pairs: str, resampling: Resampling
    ) -> "ComparisonPlan":
        choice("measure", measure, MEASURES)
        if baseline is not None and baseline not in names:
            raise InputError(f"baseline={baseline!r} is not among the systems: {list(names)}.")
        all_pairs = choice("pairs", pairs, ("baseline", "all")) == "all"
        return cls(next(iter(names)) if baseline is None else baseline, all_pairs, resampling)

    def table(self, systems: Systems) -> pd.DataFrame:
        names = list(systems.values)
        measure = systems.measure
        pairs = [(self.baseline, name) for name in names]
        if self.all_pairs:
            pairs += combinations([name for name in names if name != self.baseline], 2)
        changes = np.stack([systems.change(*pair) for pair in pairs])
        tested = np.array([old != new for old, new in pairs])
        p_values = np.full(len(pairs), math.nan)
        series = {(name, m): values for name in names for m, values in systems.values[name].items()}
        is_yes_or_no = not systems.is_bertscore and all(map(rates.is_yes_or_no, series.values()))
        means, deltas, raw = self._statistics(list(series.values()), changes, tested, is_yes_or_no)
        p_values[tested] = holm(raw)
        estimates = dict(zip(series, means, strict=True))
        delta = np.array(deltas)
        # Another metric has only the one measure.
        shown = {
            m: np.array([estimates.get((new, m), [math.nan] * 3) for _, new in pairs])
            for m in ([measure] if systems.verdicts else MEASURES)
        }
        columns = {
            **{name: values[:, 0] for name, values in shown.items()},
            **{
                f"{name}_{end}": shown[name][:, side]
                for name in ([measure] if systems.verdicts else ["f1", measure])
                for side, end in [(1, "low"), (2, "high")]
            },
            **{"delta": delta[:, 0], "delta_low": delta[:, 1], "delta_high": delta[:, 2]},
            "p_value": p_values,
            "wins": (changes > 0).sum(1),
            "ties": (changes == 0).sum(1),
            "losses": (changes < 0).sum(1),
            **({"against": _labels([old for old, _ in pairs])} if self.all_pairs else {}),
        }
        frame = pd.DataFrame(columns).set_axis(_labels([new for _, new in pairs]))
        frame.attrs.update(
            baseline=self.baseline,
            count=changes.shape[1],
            **vars(self.resampling),
            **systems.about,
            measure=measure,
            is_bertscore=systems.is_bertscore,
            is_yes_or_no=is_yes_or_no,
            p_floor=0.0 if is_yes_or_no else int(tested.sum()) / (TRIALS + 1),
            cautions=systems.cautions,
        )
        return frame

    def _statistics(
        self, series: list[Floats], changes: Floats, tested: Any, is_yes_or_no: bool
    ) -> tuple[list[Estimate], list[Estimate], Any]:
        """The means of the `series` and of the `changes`, and the p-values of those `tested`."""
        if is_yes_or_no:
            level = self.resampling.confidence
            return (
                [rates.rate(values, level) for values in series],
                [
                    rates.change_of_rate(change, level) if is_tested else Estimate(0, 0, 0)
                    for change, is_tested in zip(changes, tested, strict=True)
                ],
                list(map(rates.p_value, changes[tested])),
            )
        estimates = self.resampling.estimates(np.vstack([*series, changes]))
        p_values = self.resampling.p_values(changes[tested])
        return estimates[: len(series)], estimates[len(series) :], p_values


def _labels(names: list[Any]) -> pd.Index:
    """pandas' own strings cannot hold a lone surrogate, which a file's name may have."""
    kind = object if any(isinstance(name, str) for name in names) else None
    return pd.Index(names, kind, name="system", tupleize_cols=False)
