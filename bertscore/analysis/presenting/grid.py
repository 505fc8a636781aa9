"""A grouped comparison in the wide layout: systems in rows, and subsets in columns."""

from collections.abc import Iterator, Sequence

from bertscore.analysis.presenting.columns import Record, ResultsTable
from bertscore.analysis.presenting.layout import one_line
from bertscore.errors import InputError


def score_columns(table: ResultsTable, columns: Sequence[str] | None) -> list[str]:
    if not table.is_grouped:
        raise InputError("layout='wide' puts subsets in columns. Compare with `by` (--by) first.")
    return table.checked([table.measure, *table.metrics] if columns is None else columns)


def grid(table: ResultsTable) -> Iterator[tuple[str, list[Record | None]]]:
    """Each system, with its record in each subset. Of all pairs, the one against the baseline."""
    by_subset = [
        {record["system"]: record for record in reversed(records)}
        for records in table.groups().values()
    ]
    for system in dict.fromkeys(record["system"] for record in table.records):
        yield one_line(system), [records.get(system) for records in by_subset]


def rows(table: ResultsTable, columns: Sequence[str], digits: int) -> list[list[str]]:
    """The header, then a block of systems for each of the `columns`. Stars mark significance."""
    result = [["Metric", "System", *map(one_line, table.groups())]]
    for name in columns:
        for number, (system, records) in enumerate(grid(table)):
            cells = [
                table.cell(record, name, digits) + table.stars(record, name) if record else ""
                for record in records
            ]
            result.append(["" if number else table.title(name), system, *cells])
    return result
