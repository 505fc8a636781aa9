"""Which system is better, could the difference be chance, and on which segments does it arise?"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bertscore.analysis.given import MEASURES
from bertscore.analysis.statistics import TRIALS, Resampling, holm
from bertscore.analysis.systems import Systems, named, score_systems
from bertscore.errors import InputError
from bertscore.options.inputs import References
from bertscore.options.values import choice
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
    verbose: bool = False,
) -> pd.DataFrame:
    """A DataFrame with each system's means, and how it differs from the baseline.

    The columns are precision, recall, f1, f1_low, f1_high, delta, p_value, delta_low, delta_high,
    wins, ties and losses. `p_value` comes from a paired randomization test, with Holm's
    correction. `attrs` holds the signature and any cautions.

    Args:
        systems: Maps each name to its texts, or to scores that you have already: `Scores`, the
            result of `score_table`, or one number for each segment from any metric.
        refs: A reference, or a list of them, for each segment. Only texts need it.
        scorer: A `BERTScorer`. Only texts need it.
        baseline: The name of the system to test against. The default is the first.
        measure: What is tested: "precision", "recall" or "f1".
        pairs: With "all", there is a row for each pair, and a column `against`.
        confidence: The level of the intervals.
        resamples: The number of bootstrap draws.
        seed: The seed of the draws and of the test.
        verbose: Show a progress bar.
    """
    given = named(systems)
    tests = Tests.of(given, baseline, measure, pairs, Resampling(confidence, resamples, seed))
    return tests.table(score_systems(given, refs, scorer, measure, verbose))


def differences(
    old: Any,
    new: Any,
    refs: References | None = None,
    scorer: BERTScorer | None = None,
    *,
    measure: str = "f1",
    verbose: bool = False,
) -> pd.DataFrame:
    """A DataFrame of the segments, with the largest loss from `old` to `new` first.

    The columns are row, old, new, reference, old_score, new_score and delta. The two systems,
    `refs`, `scorer`, `measure` and `verbose` are as in `compare`.
    """
    choice("measure", measure, MEASURES)
    found = score_systems({"old": old, "new": new}, refs, scorer, measure, verbose)
    texts = {name: [row.candidate for row in rows] for name, rows in found.rows.items()}
    groups = [row.references for row in next(iter(found.rows.values()), [])]
    frame = pd.DataFrame(
        {
            "row": range(len(found.scores("old"))),
            "old": texts.get("old"),
            "new": texts.get("new"),
            "reference": [list(group) if group[1:] else group[0] for group in groups] or None,
            "old_score": found.scores("old"),
            "new_score": found.scores("new"),
            "delta": found.change("old", "new"),
        }
    ).sort_values("delta", kind="stable", ignore_index=True)
    frame.attrs.update(found.names, measure=measure)
    return frame


@dataclass(frozen=True)
class Tests:
    """Which systems to test against which. It is checked before anything is scored."""

    baseline: Any
    all_pairs: bool
    resampling: Resampling

    @classmethod
    def of(
        cls, names: Collection[Any], baseline: Any, measure: str, pairs: str, resampling: Resampling
    ) -> "Tests":
        choice("measure", measure, MEASURES)
        if baseline is not None and baseline not in names:
            raise InputError(f"baseline={baseline!r} is not among the systems: {list(names)}.")
        all_pairs = choice("pairs", pairs, ("baseline", "all")) == "all"
        return cls(next(iter(names)) if baseline is None else baseline, all_pairs, resampling)

    def table(self, systems: Systems) -> pd.DataFrame:
        names, measure = list(systems.values), systems.measure
        pairs = [(self.baseline, name) for name in names]
        if self.all_pairs:
            pairs += combinations([name for name in names if name != self.baseline], 2)
        changes = np.stack([systems.change(*pair) for pair in pairs])
        tested = np.array([old != new for old, new in pairs])
        p_values = np.full(len(pairs), math.nan)
        p_values[tested] = holm(self.resampling.p_values(changes[tested]))
        found = np.array(self.resampling.estimates(np.vstack([*systems.values.values(), changes])))
        means = found[: 3 * len(names)].reshape(-1, 3, 3)[[names.index(new) for _, new in pairs]]
        delta, chosen = found[3 * len(names) :], means[:, MEASURES.index(measure)]
        columns = {
            **{name: means[:, index, 0] for index, name in enumerate(MEASURES)},
            **{"f1_low": means[:, 2, 1], "f1_high": means[:, 2, 2]},
            **{"delta": delta[:, 0], "p_value": p_values},
            **{"delta_low": delta[:, 1], "delta_high": delta[:, 2]},
            "wins": (changes > 0).sum(1),
            "ties": (changes == 0).sum(1),
            "losses": (changes < 0).sum(1),
            **{f"{measure}_low": chosen[:, 1], f"{measure}_high": chosen[:, 2]},
            **({"against": [old for old, _ in pairs]} if self.all_pairs else {}),
        }
        index = pd.Index([new for _, new in pairs], name="system", tupleize_cols=False)
        frame = pd.DataFrame(columns, index)
        frame.attrs.update(
            baseline=self.baseline,
            count=changes.shape[1],
            **vars(self.resampling),
            **systems.names,
            measure=measure,
            is_bertscore=systems.is_bertscore,
            p_floor=int(tested.sum()) / (TRIALS + 1),
            cautions=systems.cautions,
        )
        return frame
