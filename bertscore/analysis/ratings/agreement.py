"""The result of `correlate` for one metric."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from bertscore.analysis.ratings.threshold import Threshold
from bertscore.tables.layout import format_table, interval

_MOST_GROUPS_SHOWN = 20


class Coefficient(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class Agreement:
    """The coefficients `pearson`, `spearman` and `kendall`, over `count` segments.

    With `groups`, each is the mean over them. `system` has the same for the systems' means.
    Yes/no labels add `auc`, the chance that a yes outscores a no, the best `threshold`, and
    `yes_share`, the share of yes among them. The intervals have the given `confidence`.
    """

    pearson: Coefficient
    spearman: Coefficient
    kendall: Coefficient
    count: int
    groups: dict[str, "Agreement"] = field(default_factory=dict)
    system: "Agreement | None" = None
    auc: Coefficient | None = None
    threshold: Threshold | None = None
    yes_share: float | None = None
    confidence: float = 0.95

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

    def __repr__(self) -> str:
        return self.to_text(_MOST_GROUPS_SHOWN)

    def to_text(self, most_groups: int | None = None) -> str:
        """A small table, with up to `most_groups` groups, and the cut-off in words."""
        lines = self._lines("segments", most_groups)
        if self.system:
            lines += self.system._lines("systems", most_groups)
        titles = ["Pearson", "Spearman", "Kendall", "AUC"][: len(self.coefficients())]
        header = ["Over", "n", *(f"{title} [{100 * self.confidence:g}%]" for title in titles)]
        return "\n\n".join(filter(None, [format_table([header, *lines]), self._cut_off_in_words()]))

    def _lines(self, title: str, most_groups: int | None) -> list[list[str]]:
        cells = [
            f"{value:.4f} {interval(low, high)}"
            for value, low, high in self.coefficients().values()
        ]
        lines = [[title + (", mean of groups" if self.groups else ""), str(self.count), *cells]]
        groups = list(self.groups.items())
        for name, group in groups[:most_groups]:
            lines += group._lines(f"- {name}", None)
        if hidden := len(groups) - len(groups[:most_groups]):
            lines.append([f"- {hidden} more groups"])
        return lines

    def _cut_off_in_words(self) -> str:
        best, share = self.threshold, self.yes_share
        if best is None or share is None:
            return ""
        if best.accuracy <= max(share, 1 - share) + 1e-9:
            return (
                f"No cut-off beats {'passing' if share >= 0.5 else 'failing'} every row, which is "
                f"right on {max(share, 1 - share):.1%} of them. Do not gate on these scores."
            )
        return (
            f"The best cut-off is {best.value:.6g}. In cross-validation, it is right on "
            f"{best.accuracy:.1%} of the rows, passes {best.false_positive_rate:.1%} of the no "
            f"rows, and fails {best.false_negative_rate:.1%} of the yes rows."
        )
