"""The one way in: every command takes its texts from line files or tables through here."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bertscore.cli.options import add_flag
from bertscore.errors import InputError, warn
from bertscore.files.formats import FORMATS, format_of, read_table
from bertscore.files.sources import open_source
from bertscore.files.table import Reading, Table, column_key, is_empty
from bertscore.files.text import TextFile
from bertscore.options.cells import Cells
from bertscore.options.inputs import Row
from bertscore.options.values import whole_number


def add_file_flags(
    parser: ArgumentParser, reference: str | None = "the references", many: bool = False
) -> None:
    """`reference` says what the second column holds, if there is one."""
    group = parser.add_argument_group("reading files")
    several = {"nargs": "+", "action": "extend"}
    # fmt: off
    add_flag(group, "candidate", metavar="COL", **(several if many else {}),
             help="The column to score, or a nested field such as output.text.")
    if reference:
        add_flag(group, "reference", metavar="COL", **several,
                 help=f"The column or columns that hold {reference}. A cell may hold a list.")
        add_flag(group, "no_lists", action="store_true",
                 help='Read a cell such as ["a", "b"] as one text, and not as a list.')
    add_flag(group, "input_format", choices=[*FORMATS, "lines"],
             help="The format of the files. By default, their names and first lines decide.")
    add_flag(group, "encoding", help="The encoding of files that are not Unicode, such as cp1252.")
    add_flag(group, "sheet",
             help="The sheet to read from a workbook. The default is the one that has the columns.")
    add_flag(group, "delimiter", type=_delimiter,
             help="The character between cells, or the word 'tab'. By default, it is detected.")
    add_flag(group, "quoting", choices=["csv", "none"],
             help="With 'csv', quotation marks enclose cells. With 'none', they are ordinary text.")
    add_flag(group, "header_row", type=int, metavar="N",
             help="The line that names the columns. With 0, there is none, and they are 1, 2, ...")
    # fmt: on


def add_input(parser: ArgumentParser, reference: str = "the references") -> None:
    # fmt: off
    parser.add_argument("input", nargs="?", help=f"A table, in one of {', '.join(FORMATS)}.")
    add_flag(parser, "cand", "-c", metavar="FILE",
             help="A file of the texts to score. Use it with -r, in place of a table.")
    add_flag(parser, "ref", "-r", metavar="FILE", nargs="+", action="extend",
             help=f"One or more files of {reference}, in the same order as -c.")
    # fmt: on
    add_file_flags(parser, reference)


def how(arguments: Namespace) -> Reading:
    whole_number("header_row", arguments.header_row or 0)
    return Reading(*(getattr(arguments, name) for name in Reading._fields))


class Side:
    """One file's texts, row by row. A file of lines is read lazily, as often as needed."""

    def __init__(
        self, source: Table | TextFile, names: Sequence[str], role: str, arguments: Namespace
    ) -> None:
        self.source, self.name = source, source.name
        self._rows: list[tuple[str, ...]] = []
        if isinstance(source, Table):
            cells = Cells.of_table(source, not getattr(arguments, "no_lists", False))
            self.columns = names = names or [role if cells.has(role) else _only_text(cells, role)]
            _warn_of_repeated_header(source)
            self._rows = (
                cells.groups(names) if role != "candidate" else list(zip(cells.texts(names[0])))
            )
        self.size = self.filled = 0
        for number, texts in enumerate(self, 1):
            self.size, self.filled = number, self.filled if is_empty(texts) else number
        if isinstance(source, Table) and not source.is_sheet:
            self.filled = self.size

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        if isinstance(self.source, Table):
            return iter(self._rows)
        return ((line.rstrip("\r\n"),) for line in self.source.lines())

    def place(self, row: int) -> str:
        return self.source.place(row) if isinstance(self.source, Table) else f"line {row + 1}"


def sides(
    arguments: Namespace, candidates: Sequence[str], references: Sequence[str] = ()
) -> list[Side]:
    """A side for each path, and for each --candidate. A path, such as a pipe, is opened once."""
    named = arguments.candidate if isinstance(arguments.candidate, list) else [arguments.candidate]
    roles = {
        "candidate": [*filter(None, named)],
        "reference": getattr(arguments, "reference", None) or [],
    }
    wanted = [name for role, names in roles.items() for name in names or [role]]
    paths = dict.fromkeys([*candidates, *references])
    opened = {path: open_source(path, wanted, how(arguments)) for path in paths}
    each = [[name] for name in roles["candidate"]] or [[]]
    return [
        *(Side(opened[path], one, "candidate", arguments) for path in candidates for one in each),
        *(Side(opened[path], roles["reference"], "reference", arguments) for path in references),
    ]


class Parallel:
    """Sides whose row n belongs to the same segment.

    Blank rows at the end are left out where they are surplus, or blank on every side.
    """

    def __init__(self, found: Sequence[Side]) -> None:
        self.sides, longest = found, max(found, key=lambda side: side.filled)
        self._size = longest.filled
        if not self._size:
            raise InputError(f"{longest.name} has no text. Give one text on each line or row.")
        for side in found:
            if side.size < self._size:
                unit = "rows" if isinstance(side.source, Table) else "lines"
                raise InputError(
                    f"{side.name} has {side.size} {unit} but {longest.name} has {self._size}. "
                    "The files need one for each segment, in the same order."
                )
        self.kept: Sequence[int] = range(self._size)
        tables = [s.source for s in found if isinstance(s.source, Table) and s.source.is_sheet]
        if len(tables) == len(found) > 1:
            self.kept = _rows_with_text(tables[0], ([t for p in r for t in p] for r in self._all()))

    def __len__(self) -> int:
        return len(self.kept)

    def __iter__(self) -> Iterator[tuple[tuple[str, ...], ...]]:
        if len(self.kept) == self._size:
            return self._all()
        return map(list(self._all()).__getitem__, self.kept)

    def _all(self) -> Iterator[tuple[tuple[str, ...], ...]]:
        return zip(*(islice(side, self._size) for side in self.sides), strict=True)

    def place(self, row: int) -> str:
        return self.sides[0].place(self.kept[row])

    def rows(self) -> Iterator[Row]:
        """The first side's text against those of all the others."""
        return (Row(first, sum(rest, ())) for (first,), *rest in map(list, self))


class Segments(NamedTuple):
    """A table, and those of its rows that are scored."""

    table: Table
    kept: Sequence[int]
    cells: Cells  # of the kept rows
    rows: list[Row]


def segments(
    arguments: Namespace, *more: str | None, role: str = "reference", texts: bool = True
) -> Segments:
    """From `input`, or from -c and -r. `more` are the other columns that the command needs."""
    if bool(arguments.input) == bool(arguments.cand) or bool(arguments.cand) != bool(arguments.ref):
        raise InputError("Give one table, or else both -c and -r.")
    candidate, reference = arguments.candidate or "candidate", arguments.reference or [role]
    if arguments.cand:
        table, candidate, reference = _joined(arguments, role)
    else:
        table = table_at(arguments.input, [candidate, *reference, *filter(None, more)], arguments)
    return of_table(table, arguments, candidate, reference, texts)


def table_at(path: str, wanted: Sequence[str], arguments: Namespace) -> Table:
    kind, reading = arguments.input_format or format_of(path), how(arguments)
    found = (
        read_table(path, kind, wanted, reading)
        if kind in FORMATS
        else open_source(path, wanted, reading)
    )
    if not isinstance(found, Table):
        raise InputError(
            f"{found.name} is not a table with these columns, or its name hides its format. "
            "Pass --input_format, or give files of lines with -c and -r."
        )
    return found


def of_table(
    table: Table, arguments: Namespace, candidate: str, reference: Sequence[str], texts: bool = True
) -> Segments:
    """Without `texts`, the columns of texts may be absent."""
    cells = Cells.of_table(table, not arguments.no_lists)
    _warn_of_repeated_header(table)
    kept: Sequence[int] = range(len(table.rows))
    if table.is_sheet:
        names = [name for name in (candidate, *reference) if texts or cells.has(name)]
        own = zip(*map(cells.column, names), strict=True) if len(names) > 1 else table.rows
        kept = _rows_with_text(table, own)
    if not kept:
        raise InputError(f"{table.name} has no rows to score. A table needs a header and rows.")
    cells = cells.only(kept)
    return Segments(table, kept, cells, cells.rows(candidate, reference) if texts else [])


def _joined(arguments: Namespace, role: str) -> tuple[Table, str, list[str]]:
    """The candidates' file as a table, with the references in a further column."""
    parallel = Parallel(sides(arguments, [arguments.cand], arguments.ref))
    first, rows = parallel.sides[0], list(parallel.rows())
    if isinstance(own := first.source, Table):
        header, candidate = own.header, first.columns[0]
        cells = [own.rows[row] for row in parallel.kept]
        numbers = [own.numbers[row] for row in parallel.kept]
    else:
        header, candidate = ["candidate"], "candidate"
        cells, numbers = [[row.candidate] for row in rows], [row + 1 for row in parallel.kept]
    while column_key(role) in map(column_key, header):
        role = f"joined_{role}"
    references = (list(group) if group[1:] else group[0] for _, group in rows)
    body = [[*own, group] for own, group in zip(cells, references, strict=True)]
    return Table(first.name, "lines", [*header, role], body, numbers), candidate, [role]


def _rows_with_text(table: Table, texts: Iterable[Sequence[object]]) -> list[int]:
    """In a spreadsheet, a row without any text is spacing or a total, and is not a segment."""
    blank = list(map(is_empty, texts))
    if totals := [row for row, gap in enumerate(blank) if gap and not is_empty(table.rows[row])]:
        warn(
            f"{len(totals)} rows have no text on either side, and are left out "
            f"(the first in {table.place(totals[0])})."
        )
    return [row for row, gap in enumerate(blank) if not gap]


def _warn_of_repeated_header(table: Table) -> None:
    named = {
        index: column_key(name) for index, name in enumerate(table.header) if str(name).strip()
    }
    for row, cells in enumerate(table.rows if table.is_sheet and named else ()):
        if all(len(str(cells[i])) < 99 and column_key(cells[i]) == key for i, key in named.items()):
            warn(
                f"The header is repeated in {table.place(row)}, which is scored like any other row."
            )
            return


def _only_text(cells: Cells, role: str) -> str:
    def has_words(cell: object) -> bool:
        if isinstance(cell, list):
            return any(map(has_words, cell))
        return isinstance(cell, dict) or (
            isinstance(cell, str) and bool(re.search(r"[^\W\d]", cell))
        )

    found = [
        name
        for index, name in enumerate(cells.header)
        if len(cells.header) == 1
        or (column_key(name) not in ("", "id") and any(map(has_words, cells.values_at(index))))
    ]
    if len(found) != 1:
        raise InputError(
            f"{cells.name} has the columns {', '.join(map(repr, cells.header[:60]))}. Name the one "
            f"to read with --{role}, or pass --input_format lines if each line is one text."
        )
    return str(found[0])


def _delimiter(word: str) -> str:
    mark = "\t" if word in ("tab", r"\t") else word
    if len(mark) != 1 or mark in '"\r\n ':
        raise ArgumentTypeError(f"{word!r} is not one character such as ; or the word tab")
    return mark
