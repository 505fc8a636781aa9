"""What the commands that add columns to a table share: their flags and their output file."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from bertscore.cli.shared.options import add_flag, add_json
from bertscore.options.values import whole_number
from bertscore.tables.cells import free_names
from bertscore.tables.formats import check_writable, write_table
from bertscore.tables.rows import FileRows
from bertscore.tables.table import Table, column_key


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    # fmt: off
    add_flag(group, "output", "-o", metavar="FILE",
             help="Write the table with its new columns. The name's ending picks the format.")
    add_flag(group, "overwrite", action="store_true",
             help="Replace the columns that an earlier run added to the table.")
    add_flag(group, "no_formula_guard", action="store_true",
             help="In CSV and TSV, do not put a ' before a text that looks like a formula.")
    add_flag(group, "by", metavar="COL", help="Also print the means for each value of this column.")
    add_flag(group, "worst", type=int, default=0, metavar="N", help="Also print the N lowest rows.")
    # fmt: on
    add_json(group)


class Output:
    """Checked when it is made, which is before the model loads."""

    def __init__(
        self, arguments: Namespace, rows: FileRows, columns: Sequence[str], role: str = "reference"
    ) -> None:
        whole_number("worst", arguments.worst)
        rows.cells(arguments.by).labels(arguments.by)
        self._path, self._guard = arguments.output, not arguments.no_formula_guard
        if self._path:
            self._table, self._kept = (
                _joined(rows, role) if arguments.ref else (rows.first.source, rows.first.order)
            )
            assert isinstance(self._table, Table)
            self._names = free_names(self._table.header, columns, arguments.overwrite)
            check_writable(self._path, self._table, self._names)

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        """`columns` have a value for each row that was scored. The other rows stay empty."""
        if self._path:
            assert isinstance(self._table, Table)
            by_row = (dict(zip(self._kept, column, strict=True)) for column in columns)
            spaced = [
                [column.get(row) for row in range(len(self._table.rows))] for column in by_row
            ]
            added = dict(zip(self._names, spaced, strict=True))
            write_table(self._path, self._table, added, self._guard)


def _joined(rows: FileRows, role: str) -> tuple[Table, Sequence[int]]:
    """The candidates' file as a table, with the references in a further column."""
    source, order = rows.first.source, rows.first.order
    if isinstance(source, Table):
        header, cells = source.header, [source.rows[row] for row in order]
        numbers = [source.numbers[row] for row in order]
    else:
        header, cells, numbers = ["candidate"], list(rows.first), [row + 1 for row in order]
    while column_key(role) in map(column_key, header):
        role = f"joined_{role}"
    references = (group[0] if len(group) == 1 else list(group) for group in rows.references())
    body = [[*row, group] for row, group in zip(cells, references, strict=True)]
    return Table(source.name, "lines", [*header, role], body, numbers), range(len(body))
