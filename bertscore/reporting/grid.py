"""A grouped comparison in the wide layout: systems in rows, and subsets in columns."""

from collections.abc import Iterator, Sequence
from typing import Any

from bertscore.analysis.results_table import Column, Line, ResultsTable
from bertscore.errors import InputError
from bertscore.reporting import cells
from bertscore.tables.layout import one_line


def score_columns(table: ResultsTable, names: Sequence[str] | None) -> list[Column]:
    if not table.is_grouped:
        raise InputError("layout='wide' puts subsets in columns. Compare with `by` (--by) first.")
    usual = [measure.name for measure in (table.measure, *table.metrics)]
    return cells.chosen_columns(table, usual if names is None else names)


def by_system(lines: Sequence[Line]) -> dict[Any, Line]:
    """Where every pair was tested, a system's first line is the one against the baseline."""
    found: dict[Any, Line] = {}
    for line in lines:
        found.setdefault(line.system, line)
    return found


def grid(table: ResultsTable) -> Iterator[tuple[str, list[Line | None]]]:
    """Each system, with its line in each subset."""
    by_subset = list(map(by_system, table.groups().values()))
    for system in by_system(table.lines):
        yield one_line(system), [lines.get(system) for lines in by_subset]


def rows(table: ResultsTable, columns: Sequence[Column], digits: int) -> list[list[str]]:
    """The header, then a block of systems for each of the `columns`. Stars mark significance."""
    result = [["Metric", "System", *map(one_line, table.groups())]]
    for column in columns:
        starred = column.measure if column.part == "score" else None
        for number, (system, lines) in enumerate(grid(table)):
            own = [
                cells.cell(table, line, column, digits) + cells.stars(table, line, starred)
                if line
                else ""
                for line in lines
            ]
            result.append(["" if number else cells.title(table, column), system, *own])
    return result
