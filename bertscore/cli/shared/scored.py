"""What the commands that add columns to a table share: their flags and their output file."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from bertscore.cli.shared.options import add_flag, add_json
from bertscore.cli.shared.summary import subset_members
from bertscore.options.validation import whole_number
from bertscore.tables.added_columns import AddedColumns
from bertscore.tables.files.formats import check_writable, write_table
from bertscore.tables.rows import FileRows
from bertscore.tables.table import Columns, Table, column_key


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    # fmt: off
    add_flag(group, "output", "-o", metavar="FILE",
             help="Write the table with its new columns. The name's ending picks the format.")
    add_flag(group, "overwrite", action="store_true",
             help="Replace the columns that an earlier run added to the table.")
    add_flag(group, "no_formula_guard", action="store_true",
             help="In CSV and TSV, do not put a ' before a text that looks like a formula.")
    add_flag(group, "by", metavar="COL",
             help="Also give the results for each value of this column, or by 'length'.")
    add_flag(group, "worst", type=int, default=0, metavar="N", help="Also print the N lowest rows.")
    # fmt: on
    add_json(group)


class Output:
    """Checked when it is made, which is before the model loads."""

    def __init__(self, arguments: Namespace, rows: FileRows, kind: str) -> None:
        """`kind` is a key of `COLUMN_TYPES`."""
        whole_number("worst", arguments.worst)
        subset_members(rows, arguments.by)
        self._path = arguments.output
        self._guard = not arguments.no_formula_guard
        if not self._path:
            return
        if arguments.ref or not isinstance(rows.first.source, Table):
            self._table = _joined(rows, "source" if kind == "support" else "reference")
            self._scored: Sequence[int] = range(len(rows))
        else:
            self._table, self._scored = rows.first.source, rows.first.order
        flags = ("candidate", "reference", "question", "by", "id", "lang_column", "documents")
        used = [rows.first.columns, *(getattr(arguments, flag, None) or None for flag in flags)]
        header = self._table.header
        self._added = AddedColumns(header, kind, arguments.overwrite, [*rows.systems], used)
        check_writable(self._path, self._table, list(self._added.types))

    def write(self, *by_system: Columns) -> None:
        """The table's rows that were not scored stay empty."""
        if self._path:
            added = {name: self._spaced(v) for name, v in self._added.filled(*by_system).items()}
            write_table(self._path, self._table, added, self._guard)

    def _spaced(self, values: list[Any]) -> list[Any]:
        spaced: list[Any] = [None] * len(self._table.rows)
        for row, value in zip(self._scored, values, strict=True):
            spaced[row] = round(value, 7) if isinstance(value, float) else value
        return spaced


def _joined(rows: FileRows, role: str) -> Table:
    """The candidates' file as a table, with the references in a further column."""
    source, order = rows.first.source, rows.first.order
    if isinstance(source, Table):
        header = source.header
        cells = [source.rows[row] for row in order]
        numbers = [source.numbers[row] for row in order]
    else:
        header = ["candidate"]
        cells = list(rows.first)
        numbers = [row + 1 for row in order]
    while column_key(role) in map(column_key, header):
        role = f"joined_{role}"
    references = (group[0] if len(group) == 1 else list(group) for group in rows.references())
    body = [[*row, group] for row, group in zip(cells, references, strict=True)]
    return Table(source.name, kind="lines", header=[*header, role], rows=body, numbers=numbers)
