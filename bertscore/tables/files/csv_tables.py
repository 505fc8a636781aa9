"""CSV and TSV. Where the quotes can be read in two ways, that is said."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any, NamedTuple

from bertscore.errors import InputError, warn
from bertscore.limits import MAX_LINE_CHARACTERS
from bertscore.tables.table import HEADER_SEARCH_ROWS, ReadOptions, Table, as_text, header_rank
from bertscore.text_files import TextFile

_FORMULA = re.compile(r"[\t\r]|[\s\0-\x1f\u200b\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_HARMLESS = re.compile(r" *[+-]?[\d.,]*([eE][+-]?\d+)?%?")
_SETTLE = "Pass --quoting none if the quotes are part of the texts, or --quoting csv if not."


class _Record(NamedTuple):
    line: int  # on which it starts
    cells: list[str]
    written: str


def read(file: TextFile, kind: str, wanted: Sequence[str], how: ReadOptions) -> Table:
    lines = list(file.lines(MAX_LINE_CHARACTERS))
    limit = csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        delimiter, start = find_header(lines, kind, wanted, how)
        if delimiter == "\t" and how.quoting is None:
            records = _tabbed(file.name, lines, start)
        elif delimiter == " ":
            records = _spaced(file.name, lines, start, how.quoting != "none")
        else:
            records = list(_records(file.name, lines, start, delimiter, how.quoting != "none"))
    finally:
        csv.field_size_limit(limit)
    if not records:
        raise InputError(f"{file.name} is empty. A table needs a header and rows.")
    numbered = [str(number) for number, _ in enumerate(records[0].cells, 1)]
    header = numbered if how.header_row == 0 else records.pop(0).cells
    for line, cells, _ in records:
        if "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{file.name}, line {line}, has {len(cells)} cells but the header has "
                f"{len(header)}. Put double quotes around a text that holds {delimiter!r}."
                + " If each line is one text, pass --input_format lines."
                * (len(header) == 1)
            )
    for line, cells, _ in records:  # pandas leaves a carriage return in a text unquoted
        near = lines[max(line - 2, 0) : line]
        if 0 < len(cells) < len(header) and "\n" in lines[start] and "\r" in [n[-1:] for n in near]:
            raise InputError(
                f"{file.name}, line {line}, is cut short by a carriage return with no line feed. "
                "Put double quotes around that text, or save the table as JSON Lines."
            )
    records = [r for r in records if len(header) == 1 or r.cells[1:] or r.written.strip()]
    rows = [(record.cells + [""] * len(header))[: len(header)] for record in records]
    return Table(file.name, kind, header, rows, numbers=[record.line for record in records])


def find_header(
    lines: list[str], kind: str, wanted: Sequence[str], how: ReadOptions
) -> tuple[str, int]:
    """The delimiter, and the index of the header's line."""
    first = max((how.header_row or 0) - 1, 0)
    count = HEADER_SEARCH_ROWS
    choices = []
    marks = how.delimiter or ("\t,;|" if kind == "tsv" else ",;\t|")
    for mark in marks:
        records = _records("", lines, first, mark, how.quoting != "none", strict=False)
        for line, cells, _ in islice(records, count if how.header_row is None else 1):
            hits, width = header_rank(cells, wanted)
            if not hits and mark != marks[0] and any(cell[:1] == " " for cell in cells[1:]):
                width = 0  # It is a sentence's punctuation.
            choices.append(((hits, -line, width) if hits else (0, width, -line), mark, line - 1))
    return max(choices, key=lambda choice: choice[0], default=(0, ",", first))[1:]


def _tabbed(name: str, lines: list[str], start: int) -> list[_Record]:
    """pandas and spreadsheets quote TSV as they do CSV. Most scripts do not quote it at all."""
    literal = list(_records(name, lines, start, "\t", quoted=False))
    try:
        quoted = list(_records(name, lines, start, "\t", quoted=True))
    except InputError:
        quoted = []
    is_quoted = quoted and all(
        cell.replace('"', '""') in written for _, cells, written in quoted for cell in cells
    )
    if is_quoted:
        for line, cells, _ in quoted:
            if any("\t" in cell and re.search("[\r\n]", cell) for cell in cells):
                raise InputError(f"{name}, line {line}, may be several rows or one. {_SETTLE}")
        # A doubled quote, or a quoted header, shows that the writer was quoting.
        doubts = [r.line for r in quoted if '"' in r.written and '""' not in r.written]
        doubts = [] if quoted[0].written.startswith('"') else doubts
    else:
        opening = re.compile(r'(^|\t) *"[^"]*(""[^"]*)*("[\t\r\n]|"?$)')
        doubts = [record.line for record in literal if opening.search(record.written)]
    if doubts:
        taken = "enclosing a cell" if is_quoted else "part of the text"
        warn(f"{name}, line {doubts[0]}, has quotes that were read as {taken}. {_SETTLE}")
    return quoted if is_quoted else literal


def _spaced(name: str, lines: list[str], start: int, quoted: bool) -> list[_Record]:
    """Two spaces enclose an empty cell, as pandas writes it, unless they only align the columns."""
    reader = csv.reader(
        islice(lines, start, None), delimiter=" ", quotechar='"' if quoted else None
    )
    single = [_Record(start + reader.line_num, cells, " ".join(cells)) for cells in reader if cells]
    is_aligned = single and "" in single[0].cells[1:]
    if len({len(record.cells) for record in single}) <= 1 and not is_aligned:
        return single
    trimmed = [line.rstrip() + "\n" for line in lines]
    records = [
        record._replace(cells=[cell.lstrip(" ") for cell in record.cells])
        if quoted
        else record._replace(cells=record.written.split())
        for record in _records(name, trimmed, start, " ", quoted)
        if record.cells
    ]
    for line, cells, _ in records:
        if len(cells) < len(records[0].cells):
            raise InputError(
                f"{name}, line {line}, has {len(cells)} cells but the first line has "
                f'{len(records[0].cells)}. Write an empty cell as "".'
            )
    return records


def _records(
    name: str, lines: list[str], start: int, delimiter: str, quoted: bool, strict: bool = True
) -> Iterator[_Record]:
    how: dict[str, Any] = {"delimiter": delimiter, "quotechar": '"' if quoted else None}
    reader = csv.reader(islice(lines, start, None), skipinitialspace=quoted, strict=strict, **how)
    first = start
    try:
        for cells in reader:
            record_lines = lines[first : start + reader.line_num]
            # Spaces before an opening quote are padding. Any others belong to the cell.
            if len(padded := next(csv.reader(record_lines, **how), [])) == len(cells):
                cells = [p if p.lstrip(" ") == c else c for p, c in zip(padded, cells, strict=True)]
            yield _Record(first + 1, cells, "".join(record_lines))
            first += len(record_lines)
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{name}, line {first + 1}, has a stray or unclosed double quote ({error}). Quote "
                'the whole cell and write a quote inside it as "", or pass --quoting none.'
            ) from None


def write_rows(file: IO[str], rows: Iterable[Sequence[Any]], delimiter: str, guard: bool) -> None:
    """With `guard`, an apostrophe goes before what a spreadsheet would run as a formula."""

    def written(text: str) -> str:
        return (
            "'" + text if guard and _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
        )

    csv.writer(file, delimiter=delimiter).writerows([written(as_text(c)) for c in r] for r in rows)
