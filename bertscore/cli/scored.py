"""What the commands that add columns to a table share: the output file and the summary."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from bertscore.cli.options import add_flag, add_json
from bertscore.cli.reading import Segments
from bertscore.files.formats import check_writable, write_table
from bertscore.files.output import check_target
from bertscore.options.cells import free_names
from bertscore.options.values import whole_number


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

    def __init__(self, arguments: Namespace, found: Segments, columns: Sequence[str]) -> None:
        whole_number("worst", arguments.worst)
        self._arguments, self._found = arguments, found
        found.cells.labels(arguments.by)
        if arguments.output:
            given = [arguments.input, arguments.cand, *(arguments.ref or ())]
            check_target(arguments.output, filter(None, given))
            self._names = free_names(found.table.header, columns, arguments.overwrite)
            check_writable(arguments.output, found.table, self._names)

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        """`columns` have a value for each row that was scored. The other rows stay empty."""
        arguments, (table, kept, *_) = self._arguments, self._found
        if arguments.output:
            by_row = (dict(zip(kept, column, strict=True)) for column in columns)
            spaced = [[column.get(row) for row in range(len(table.rows))] for column in by_row]
            added = dict(zip(self._names, spaced, strict=True))
            write_table(arguments.output, table, added, guard=not arguments.no_formula_guard)
