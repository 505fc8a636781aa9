"""What a comparison's columns are called and how they read, also after the user has edited it."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from bertscore.analysis.presenting.layout import interval, number, one_line
from bertscore.errors import InputError, InputTypeError, brief

Record = dict[Any, Any]  # a row of the table

LEVEL = 0.05  # the p-value under which a difference counts
COLUMNS = """against precision recall f1 pass_rate interval no_claim delta p_value delta_interval
    wins ties losses""".split()
_MEASURES = ("precision", "recall", "f1", "pass_rate")
_TITLES = {"precision": "P", "recall": "R", "f1": "F1", "pass_rate": "Pass rate"}
_TITLES |= {
    "no_claim": "No claim",
    "delta": "Delta",
    "p_value": "p",
    "bleu": "BLEU",
    "chrf": "chrF",
}
_TITLES |= {f"rouge{kind}": f"ROUGE-{kind}" for kind in ("1", "2", "L", "Lsum")}
_OUT_OF_100 = ("bleu", "chrf")
_COUNTS = ("wins", "ties", "losses")


class ResultsTable:
    """Any of the frame's columns and attributes may be gone, and it may have new columns.

    It may be grouped by `by`, or by `pd.concat`. Each record then has a "subset".
    """

    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "attrs") or not hasattr(frame, "columns") or not len(frame):
            raise InputTypeError(f"frame is {brief(frame)}. Pass rows of the result of `compare`.")
        self.about = about = frame.attrs
        if "system" in frame.columns:
            keeps_index = "subset" not in frame.columns and frame.index.name == "subset"
            labels = ["subset", "system"] if "subset" in frame.columns else ["system"]
            frame = frame.set_index(labels, append=keeps_index)
        self.is_grouped: bool = frame.index.nlevels > 1
        self.records: list[Record] = [
            self._labels(key) | values
            for key, values in zip(frame.index, frame.to_dict("records"), strict=True)
        ]
        columns = list(frame.columns)
        usual_measure = "pass_rate" if "pass_rate" in columns else "f1"
        self.measure: str = about.get("measure", usual_measure)
        self.confidence: float = about.get("confidence", 0.95)
        self.signature: str = about.get("signature", "")
        self.cautions = [f"Caution: {one_line(caution)}" for caution in about.get("cautions", ())]
        self.metrics: list[str] = [
            name
            for name in columns
            if name in about.get("metrics", ()) or f"{name}_delta" in columns
        ]
        stems = {"interval": self.measure, "delta_interval": "delta"}
        for name in self.metrics:
            stems |= {f"{name}_interval": name, f"{name}_delta_interval": f"{name}_delta"}
        self._intervals = {
            name: stem
            for name, stem in stems.items()
            if {f"{stem}_low", f"{stem}_high"} <= {*columns}
        }
        self._known = [*columns, *self._intervals]
        filled = [*frame.dropna(axis=1, how="all").columns, *self._intervals]
        of_metrics = [name for name in filled if self.metric_of(name)]
        self.added = [
            name
            for name in filled
            if name not in (*COLUMNS, *of_metrics) and not str(name).endswith(("_low", "_high"))
        ]
        self.usual: list[str] = [name for name in COLUMNS if name in filled]
        if self.metrics:  # The table would be too wide with everything.
            self.usual = [
                n for n in self.usual if n in ("against", self.measure, "delta", "p_value")
            ]
        self.usual += [n for n in of_metrics if not n.endswith(("_low", "_high", "_interval"))]
        self.usual += self.added

    def _labels(self, key: Any) -> Record:
        if not self.is_grouped:
            return {"system": key}
        subset = key[0] if len(key) == 2 else " / ".join(map(str, key[:-1]))
        return {"subset": subset, "system": key[-1]}

    def groups(self) -> dict[Any, list[Record]]:
        """The records of each subset. Without subsets, all of them under None."""
        groups: dict[Any, list[Record]] = {}
        for record in self.records:
            groups.setdefault(record.get("subset") if self.is_grouped else None, []).append(record)
        return groups

    def metric_of(self, column: Any) -> str | None:
        """The further metric that a column belongs to, if any."""
        ends = "_low _high _interval _delta _delta_low _delta_high _delta_interval _p_value".split()
        owners = (m for m in self.metrics if column == m or column in [f"{m}{end}" for end in ends])
        return next(owners, None)

    def is_score(self, column: Any) -> bool:
        return column in _MEASURES or column in self.metrics

    def column_of(self, score: str, part: str) -> str | None:
        """The "delta" or the "p_value" of a score's column, if that score was tested."""
        name = part if score == self.measure else f"{score}_{part}"
        return name if name in self._known else None

    def checked(self, columns: Sequence[str]) -> list[str]:
        wanted = [columns] if isinstance(columns, str) else list(columns)
        labels = ("system", "subset") if self.is_grouped else ("system",)
        if absent := [name for name in wanted if name not in (*self._known, *labels)]:
            raise InputError(f"There is no column {absent[0]!r}. Choose from {self._known}.")
        return sorted((name for name in wanted if name not in labels), key="against".__ne__)

    def part(self, column: Any) -> Any:
        """Such as "delta" for "bleu_delta"."""
        metric = self.metric_of(column)
        return column[len(metric) + 1 :] if metric and column != metric else column

    def title(self, name: str) -> str:
        if (part := self.part(name)) != name:
            return f"{self.title(str(self.metric_of(name)))} {self._own_title(part)}"
        return self._own_title(name)

    def _own_title(self, name: str) -> str:
        if name in ("interval", "delta_interval"):
            return "Delta interval" if "delta" in name else f"{100 * self.confidence:g}% interval"
        if name == self.measure != "pass_rate" and not self.about.get("is_bertscore", True):
            return "Score"
        is_ours = name in (*COLUMNS, "system", "subset")
        return _TITLES.get(name, name.capitalize() if is_ours else str(name))

    def is_baseline(self, record: Record) -> bool:
        if "p_value" in record:
            return math.isnan(record["p_value"])
        return bool(record["system"] == self.about.get("baseline"))

    def cell(self, record: Record, name: str, digits: int) -> str:
        part = self.part(name)
        compares = part in ("against", *_COUNTS) or str(part).startswith("delta")
        if compares and self.is_baseline(record):
            return ""
        if part == "p_value":
            return self._p_value(record[name], digits)
        if str(self.metric_of(name)).lower() in _OUT_OF_100:
            digits = max(digits - 2, min(digits, 1))
        if stem := self._intervals.get(name):
            return interval(record[f"{stem}_low"], record[f"{stem}_high"], digits)
        value = record[name]
        is_label = name in ("subset", "system", "against")
        if is_label or isinstance(value, Integral) or not isinstance(value, Real):
            return one_line(value)
        return number(float(value), digits, "+" if part == "delta" else "")

    def rows(self, columns: Sequence[str], digits: int) -> list[list[str]]:
        """The header, then the systems. A subset is named in the first of its rows."""
        names = ["system", *columns]
        rows = [list(map(self.title, names))]
        if self.is_grouped:
            rows[0].insert(0, "Subset")
        for subset, records in self.groups().items():
            for record in records:
                label = (
                    [one_line(subset) if record is records[0] else ""] if self.is_grouped else []
                )
                rows.append([*label, *(self.cell(record, name, digits) for name in names)])
        return rows

    def stars(self, record: Record, score: str) -> str:
        """One to three, if the system differs from the baseline in that score."""
        column = self.column_of(score, "p_value")
        return "*" * sum(record[column] < level for level in (0.05, 0.01, 0.001)) if column else ""

    def p_in_words(self, record: Record, digits: int = 4) -> str:
        """Such as "p = 0.0156", or "p < 0.0001"."""
        return f"p = {self.cell(record, 'p_value', digits)}".replace("= <", "<")

    def signatures(self) -> list[str]:
        others = {m: own for m, own in self.about.get("metrics", {}).items() if m in self.metrics}
        named = [f"{self.title(name)}: {own}" for name, own in others.items() if own]
        return [one_line(line) for line in [self.signature, *named] if line]

    def _p_value(self, value: float, digits: int) -> str:
        """The test cannot tell how far below its floor a value lies."""
        step = 10.0 ** -max(digits, 2)
        floor = self.about.get("p_floor", 1e-4)
        if value <= floor * (1 + 1e-9) or value < step:
            return f"< {math.ceil(max(floor, step) / step - 1e-9) * step:.{max(digits, 2)}f}"
        return number(value, max(digits, 2))
