"""What a comparison's columns are called and how they read, also after the user has edited it."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from bertscore.analysis.presenting.layout import interval, number, one_line
from bertscore.errors import InputError, InputTypeError, brief

_TITLES = {"precision": "P", "recall": "R", "f1": "F1", "pass_rate": "Pass rate"}
_TITLES |= {"delta": "Delta", "p_value": "p"}
LEVEL = 0.05  # the p-value under which a difference counts
COLUMNS = """against precision recall f1 pass_rate interval delta p_value delta_interval wins ties
    losses""".split()


class Comparison:
    """Any of the frame's columns and attributes may be gone, and it may have new columns."""

    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "attrs") or not hasattr(frame, "columns") or not len(frame):
            raise InputTypeError(f"frame is {brief(frame)}. Pass rows of the result of `compare`.")
        self.about = about = frame.attrs
        if "system" in frame.columns:
            frame = frame.set_index("system")
        named_records = zip(frame.index, frame.to_dict("records"), strict=True)
        self.records: list[dict[Any, Any]] = [
            {"system": name, **record} for name, record in named_records
        ]
        self.measure: str = about.get("measure", "f1")
        self.confidence: float = about.get("confidence", 0.95)
        self.signature: str = about.get("signature", "")
        self.cautions = [f"Caution: {one_line(caution)}" for caution in about.get("cautions", ())]
        self._ends = {
            name: (f"{of}_low", f"{of}_high")
            for name, of in {"interval": self.measure, "delta_interval": "delta"}.items()
            if {f"{of}_low", f"{of}_high"} <= set(frame.columns)
        }
        self._known = [*frame.columns, *self._ends]
        filled = [*frame.dropna(axis=1, how="all").columns, *self._ends]
        self.added = [
            c for c in filled if c not in COLUMNS and not str(c).endswith(("_low", "_high"))
        ]
        self.usual: list[str] = [*(name for name in COLUMNS if name in filled), *self.added]

    def checked(self, columns: Sequence[str]) -> list[str]:
        wanted = [columns] if isinstance(columns, str) else list(columns)
        if absent := [name for name in wanted if name not in (*self._known, "system")]:
            raise InputError(f"There is no column {absent[0]!r}. Choose from {self._known}.")
        return sorted((name for name in wanted if name != "system"), key="against".__ne__)

    def title(self, name: str) -> str:
        if name in self._ends:
            return "Delta interval" if "delta" in name else f"{100 * self.confidence:g}% interval"
        if name == self.measure != "pass_rate" and not self.about.get("is_bertscore", True):
            return "Score"
        return _TITLES.get(name, name.capitalize() if name in (*COLUMNS, "system") else str(name))

    def is_baseline(self, record: dict[Any, Any]) -> bool:
        if "p_value" in record:
            return math.isnan(record["p_value"])
        return bool(record["system"] == self.about.get("baseline"))

    def cell(self, record: dict[Any, Any], name: str, digits: int) -> str:
        compares = name in ("against", "wins", "ties", "losses") or str(name).startswith("delta")
        if compares and self.is_baseline(record):
            return ""
        if name in self._ends:
            low, high = self._ends[name]
            return interval(record[low], record[high], digits)
        value = record[name]
        if name == "p_value":
            return self._p_value(value, digits)
        if (
            name in ("system", "against")
            or isinstance(value, Integral)
            or not isinstance(value, Real)
        ):
            return one_line(value)
        return number(float(value), digits, "+" if name == "delta" else "")

    def rows(self, columns: Sequence[str], digits: int) -> list[list[str]]:
        """The header, then the systems."""
        names = ["system", *columns]
        body = [[self.cell(record, name, digits) for name in names] for record in self.records]
        return [list(map(self.title, names)), *body]

    def note(self) -> str:
        count, other = self.about.get("count"), self.about.get("baseline", "the baseline")
        other = "the system beside it" if "against" in self._known else one_line(other)
        of = f" in {self.measure.replace('_', ' ')}" if self.measure != "f1" else ""
        is_exact = self.about.get("is_yes_or_no")
        test = "McNemar's exact test" if is_exact else "paired randomization test"
        return (f"{count} segments. " if count else "") + (
            f"Delta{of} and p are against {other}: {test}, with Holm's correction."
        )

    def p_in_words(self, record: dict[Any, Any]) -> str:
        """Such as "p = 0.0156", or "p < 0.0001"."""
        return f"p = {self.cell(record, 'p_value', 4)}".replace("= <", "<")

    def conclusion(self) -> str:
        """Who won, in a sentence: the baseline, or the best of those tested against it."""
        baseline = self.about["baseline"]
        tested = [record for record in self.records if not self.is_baseline(record)]
        if not (rivals := [r for r in tested if r.get("against", baseline) == baseline]):
            return f"{baseline!r} is the only system."
        rival = max(rivals, key=lambda record: record["delta"])
        names = [repr(rival["system"]), repr(baseline)]
        ahead, behind = names if rival["delta"] > 0 else reversed(names)
        measure = "pass rate" if self.measure == "pass_rate" else self.title(self.measure)
        lead = f"{behind} by {abs(rival['delta']):.4f} in {measure}"
        p_value = self.p_in_words(rival)
        if rival["p_value"] < LEVEL:
            return f"{ahead} won: it beats {lead} ({p_value})."
        if rival["delta"] == 0:
            return f"No system won: {ahead} and {behind} are level in {measure}."
        return f"No system won clearly: {ahead} leads {lead}, which could be chance ({p_value})."

    def method(self) -> str:
        """What gave the figures, such as "BERTScore (roberta-large, layer 17, rescaled)"."""
        usual = "BERTScore" if self.about.get("is_bertscore", True) else "Scores"
        return str(self.about.get("method", usual))

    def _p_value(self, value: float, digits: int) -> str:
        """The test cannot tell how far below its floor a value lies."""
        step = 10.0 ** -max(digits, 2)
        floor = self.about.get("p_floor", 1e-4)
        if value <= floor * (1 + 1e-9) or value < step:
            return f"< {math.ceil(max(floor, step) / step - 1e-9) * step:.{max(digits, 2)}f}"
        return number(value, max(digits, 2))
