"""Which of a table's columns are shown, what they are called, and how their cells read."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from bertscore.analysis.results_table import (
    COUNTS,
    OWN_MEASURES,
    Column,
    Line,
    Measure,
    ResultsTable,
)
from bertscore.errors import InputError
from bertscore.tables.layout import interval, number, one_line

COLUMNS = [
    "against",
    *OWN_MEASURES,
    "interval",
    "no_claim",
    "delta",
    "p_value",
    "delta_interval",
    *COUNTS,
]
_TITLES = {
    "delta": "Delta",
    "delta_interval": "Delta interval",
    "p_value": "p",
    "no_claim": "No claim",
}


def usual_columns(table: ResultsTable) -> list[Column]:
    """Ours, those of the further metrics, and then any that the user has added."""

    def is_filled(column: Column) -> bool:
        values = (line.values.get(column.name, "") for line in table.lines)
        return any(value is not None and value == value for value in values)

    filled = {name: column for name, column in table.columns.items() if is_filled(column)}
    # The table would be too wide with everything.
    ours = ["against", table.measure.name, "delta", "p_value"] if table.metrics else COLUMNS
    further = [
        column
        for column in filled.values()
        if column.measure in table.metrics and column.part in ("score", "delta", "p_value")
    ]
    added = [column for column in filled.values() if column.part == "own"]
    return [*(filled[name] for name in ours if name in filled), *further, *added]


def chosen_columns(table: ResultsTable, names: Sequence[str]) -> list[Column]:
    labels = ("system", "subset") if table.is_grouped else ("system",)
    wanted = [name for name in ([names] if isinstance(names, str) else names) if name not in labels]
    if absent := [name for name in wanted if name not in table.columns]:
        raise InputError(f"There is no column {absent[0]!r}. Choose from {list(table.columns)}.")
    return [table.columns[name] for name in sorted(wanted, key=lambda name: name != "against")]


def title(table: ResultsTable, column: Column) -> str:
    name, part, measure = column
    if measure is None:
        return str(name) if part == "own" else _TITLES.get(name, name.capitalize())
    if part == "score":
        return measure.title
    if part == "interval":
        own = f"{100 * table.about.confidence:g}% interval"
    else:
        own = _TITLES.get(part, part if measure.is_further else str(name))
    return f"{measure.title} {own}" if measure.is_further else own


def full_title(table: ResultsTable, measure: Measure) -> str:
    """Such as "BERTScore F1", where "F1" alone would not say whose it is."""
    if measure.is_further or measure.name == "pass_rate" or not table.about.is_bertscore:
        return measure.title
    return f"BERTScore {'F1' if measure.name == 'f1' else measure.name}"


def cell(table: ResultsTable, line: Line, column: Column, digits: int) -> str:
    name, part, measure = column
    compares = name in ("against", *COUNTS) or part.startswith("delta")
    if compares and line.role != "tested":
        return ""
    if measure is None:
        value = line.values[name]
        is_fraction = isinstance(value, Real) and not isinstance(value, Integral)
        if is_fraction and part != "against":
            return number(float(value), digits)
        return "" if value is None else one_line(value)
    if part == "p_value":
        return _p_value(line.get(measure, part), table.about.p_floor, digits)
    if measure.out_of == 100:
        digits = max(digits - 2, min(digits, 1))
    if part.endswith("interval"):
        low, high = (line.get(measure, part.replace("interval", end)) for end in ("low", "high"))
        return interval(low, high, digits)
    return number(line.get(measure, part), digits, "+" if part == "delta" else "")


def rows(table: ResultsTable, columns: Sequence[Column], digits: int) -> list[list[str]]:
    """The header, then the lines. A subset is named in the first of its rows."""
    found = [["Subset", "System", *(title(table, column) for column in columns)]]
    for subset, lines in table.groups().items():
        for line in lines:
            labels = [one_line(subset) if line is lines[0] else "", one_line(line.system)]
            found.append([*labels, *(cell(table, line, column, digits) for column in columns)])
    return found if table.is_grouped else [row[1:] for row in found]


def is_best(
    table: ResultsTable, line: Line, column: Column, rivals: Sequence[Line], digits: int
) -> bool:
    """By the figures as they are shown. A control takes no part."""
    if column.part != "score" or column.measure is None or line.role == "control":
        return False
    shown = [cell(table, own, column, digits) for own in (line, *rivals) if own.role != "control"]
    best = min if column.measure.lower_is_better else max
    return bool(shown[0]) and float(shown[0]) == best(map(float, filter(None, shown)))


def stars(table: ResultsTable, line: Line, measure: Measure | None) -> str:
    """One to three, if the system differs from the baseline in that measure."""
    if measure is None or not table.has(measure, "p_value"):
        return ""
    return "*" * sum(line.get(measure, "p_value") < level for level in (0.05, 0.01, 0.001))


def p_in_words(table: ResultsTable, p_value: float, digits: int = 4) -> str:
    """Such as "p = 0.0156", or "p < 0.0001"."""
    return f"p = {_p_value(p_value, table.about.p_floor, digits)}".replace("= <", "<")


def _p_value(value: float, floor: float, digits: int) -> str:
    """The test cannot tell how far below its `floor` a value lies."""
    step = 10.0 ** -max(digits, 2)
    if value <= floor * (1 + 1e-9) or value < step:
        return f"< {math.ceil(max(floor, step) / step - 1e-9) * step:.{max(digits, 2)}f}"
    return number(value, max(digits, 2))
