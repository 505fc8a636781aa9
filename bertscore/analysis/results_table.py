"""The results table as a record. Frames, text, LaTeX, plots, pages and gates are views of it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

LEVEL = 0.05  # the p-value under which a difference counts
ALL, MEAN = "all", "mean"  # the subsets that pool the segments, and that average the others
OWN_MEASURES = {"precision": "P", "recall": "R", "f1": "F1", "pass_rate": "Pass rate"}
COUNTS = ("wins", "ties", "losses")
# The other metrics that are known by name: each one's title, and the top of its scale.
KNOWN_METRICS = {
    "bleu": ("BLEU", 100),
    "chrf": ("chrF", 100),
    "chrf++": ("chrF++", 100),
    "ter": ("TER", 100),
    "meteor": ("METEOR", 1),
    **{f"rouge{kind}": (f"ROUGE-{kind}", 1) for kind in ("1", "2", "L", "Lsum")},
}
_SCORE_PARTS = ("score", "low", "high", "interval")
_TEST_PARTS = ("delta", "delta_low", "delta_high", "delta_interval", "p_value")


@dataclass(frozen=True)
class Measure:
    """BERTScore's F1, a pass rate, BLEU, or anything else of which each system has a score."""

    name: str
    title: str
    out_of: int | None = None  # 1 or 100, if its scale is known
    lower_is_better: bool = False
    is_further: bool = False  # It stands beside the table's own measures.
    signature: str = ""

    def column(self, part: str) -> str:
        """The name of the column that has its "score", its "delta", its "p_value" and so on."""
        if part == "score":
            return self.name
        return f"{self.name}_{part}" if self.is_further or part in ("low", "high") else part

    def gain(self, delta: float) -> float:
        return -delta if self.lower_is_better else delta


class Column(NamedTuple):
    name: Any
    part: str  # of its measure, or else "count", "against", or "own" for one that the user added
    measure: Measure | None = None


@dataclass(frozen=True)
class Line:
    system: Any
    subset: Any  # None in a table without subsets
    role: Literal["baseline", "tested", "control"]
    values: dict[Any, Any]  # by the column's name

    def get(self, measure: Measure, part: str = "score") -> float:
        """NaN if the line has no such value."""
        value = self.values.get(measure.column(part))
        return math.nan if value is None else float(value)


@dataclass(frozen=True, kw_only=True)
class About:
    """How the table was made. A frame that has lost its `attrs` gets the defaults."""

    baseline: Any = None
    count: int = 0
    confidence: float = 0.95
    resamples: int = 0
    seed: int = 0
    hash: str = ""
    signature: str = ""
    method: str = ""
    is_bertscore: bool = True
    is_yes_or_no: bool = False
    p_floor: float = 1e-4
    cautions: list[str] = field(default_factory=list)
    subsets: dict[str, int] = field(default_factory=dict)  # the size of each
    documents: int = 0
    controls: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ResultsTable:
    lines: list[Line]
    measure: Measure  # the one whose tests the plain columns show
    others: list[Measure]  # the table's other own measures, and then the further metrics
    about: About

    @property
    def is_grouped(self) -> bool:
        return self.lines[0].subset is not None

    @property
    def metrics(self) -> list[Measure]:
        return [measure for measure in self.others if measure.is_further]

    @property
    def baseline(self) -> Any:
        """Its name now, since the user may have renamed it."""
        named = (line.system for line in self.lines if line.role == "baseline")
        return next(named, self.about.baseline)

    @cached_property
    def columns(self) -> dict[Any, Column]:
        """Those that the lines have, and then the intervals that these give."""
        known = {name: Column(name, "count") for name in (*COUNTS, "no_claim")}
        known["against"] = Column("against", "against")
        for measure in [*self.others, self.measure]:
            is_tested = measure.is_further or measure is self.measure
            for part in _SCORE_PARTS + _TEST_PARTS if is_tested else _SCORE_PARTS[:3]:
                known[measure.column(part)] = Column(measure.column(part), part, measure)
        found = {name: known.get(name, Column(name, "own")) for name in self.lines[0].values}
        for name, (_, part, owner) in known.items():
            ends = [part.replace("interval", end) for end in ("low", "high")]
            if owner and "interval" in part and all(owner.column(end) in found for end in ends):
                found[name] = known[name]
        return found

    def has(self, measure: Measure, *parts: str) -> bool:
        columns = (self.columns.get(measure.column(part)) for part in parts)
        return all(column is not None and column.measure is measure for column in columns)

    def groups(self) -> dict[Any, list[Line]]:
        """The lines of each subset. Without subsets, all of them under None."""
        groups: dict[Any, list[Line]] = {}
        for line in self.lines:
            groups.setdefault(line.subset, []).append(line)
        return groups

    def overall(self) -> list[Line]:
        groups = self.groups()
        return groups.get(ALL) or next(iter(groups.values()))

    def against_baseline(self, lines: list[Line]) -> list[Line]:
        baseline = self.baseline
        tested = (line for line in lines if line.role == "tested")
        return [line for line in tested if line.values.get("against", baseline) == baseline]

    def without(self, controls: Collection[str]) -> "ResultsTable":
        lines = [
            line for line in self.lines if line.role != "control" or line.system not in controls
        ]
        kept = [label for label in self.about.controls if label not in controls]
        return replace(self, lines=lines, about=replace(self.about, controls=kept))

    def in_percent(self) -> "ResultsTable":
        """With each measure that runs to 1 running to 100."""
        scaled = {
            name
            for name, (_, part, measure) in self.columns.items()
            if measure and measure.out_of == 1 and part != "p_value"
        }
        lines = [
            replace(
                line,
                values={n: v and 100 * v if n in scaled else v for n, v in line.values.items()},
            )
            for line in self.lines
        ]
        measure, *others = (
            replace(own, out_of=100) if own.out_of == 1 else own
            for own in [self.measure, *self.others]
        )
        return ResultsTable(lines, measure, others, self.about)


def own_measures(
    name: str, is_bertscore: bool, lower_is_better: bool
) -> tuple[Measure, list[Measure]]:
    """The tested measure of that `name`, and the table's other own ones."""
    is_known = is_bertscore or name == "pass_rate"
    title = OWN_MEASURES.get(name, name) if is_known else "Score"
    tested = Measure(name, title, 1 if is_known else None, lower_is_better)
    return tested, [Measure(other, own, 1) for other, own in OWN_MEASURES.items() if other != name]


def further_measure(
    name: str, out_of: int | None, lower_is_better: bool, signature: str
) -> Measure:
    return Measure(
        name, KNOWN_METRICS.get(name, [str(name)])[0], out_of, lower_is_better, True, signature
    )
