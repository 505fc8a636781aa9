"""Split CSV and TSV into rows: find the delimiter and the header, and lose no cell."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bertscore.errors import InputError
from bertscore.files.text import TextFile
from bertscore.limits import MAX_LINE_CHARACTERS

_DELIMITERS = ",;\t|"
HEADER_SEARCH_ROWS = 30

Record = tuple[int, list[str]]  # the line on which it starts, and its cells


@dataclass(frozen=True)
class Delimited:
    header: list[str]
    records: list[Record]


def column_key(name: object) -> str:
    """What is left of a header when case, padding and the kind of space do not matter."""
    return re.sub(r"[\s_-]+", " ", str(name).replace("\u200b", "")).strip().casefold()


def header_rank(cells: Sequence[object], wanted: Sequence[str]) -> tuple[int, int]:
    """Highest for a row that names the wanted columns; failing that, for the widest row."""
    keys = [column_key(cell) for cell in cells if cell is not None and str(cell).strip()]
    hits = len({column_key(name) for name in wanted} & set(keys))
    return hits, len(keys) if hits else min(len(keys), 2)


def read_delimited(file: TextFile, wanted: Sequence[str], delimiter: str = ",") -> Delimited:
    """`wanted` are column names by which to know the header; `delimiter` wins a tie."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    best, header_line = (-1, -1), 0
    for mark in dict.fromkeys(delimiter + _DELIMITERS):
        start = _records(file, mark, strict=False)
        for line, cells in islice(start, HEADER_SEARCH_ROWS):
            if (rank := header_rank(cells, wanted)) > best:
                best, header_line, delimiter = rank, line, mark
    if best <= (0, 0):
        raise InputError(f"{file.name} is empty. A table needs a header row.")
    records = _parse(file, delimiter, header_line)
    header = records[0][1]
    for line, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{file.name}, line {line}, has {len(cells)} cells but the header has "
                f"{len(header)}. Put double quotes around a text that holds {delimiter!r}."
            )
    rows = [
        (line, (cells + [""] * len(header))[: len(header)])
        for line, cells in records[1:]
        if len(cells) > 1 or "".join(cells).strip()  # an empty line is no row
    ]
    while rows and not "".join(rows[-1][1]).strip():
        rows.pop()
    return Delimited(header, rows)


def _parse(file: TextFile, delimiter: str, first_line: int) -> list[Record]:
    if delimiter == "\t" and (plain := _plain_tsv(file, first_line)):
        return plain
    return list(_records(file, delimiter, strict=True, first_line=first_line))


def _plain_tsv(file: TextFile, first_line: int) -> list[Record] | None:
    """Scripts write TSV without quoting, and then a quote that opens a sentence is just text.

    None if the file is not of that kind: every line is one full row, and some cell has a quote
    that a quoting writer would not have left.
    """
    lines = islice(enumerate(file.lines(MAX_LINE_CHARACTERS), 1), first_line - 1, None)
    records = [(number, line.rstrip("\r\n").split("\t")) for number, line in lines]
    width = len(records[0][1])
    if any(len(cells) != width and cells != [""] for _, cells in records):
        return None
    quoted = (cell for _, cells in records for cell in cells if '"' in cell)
    return None if all(re.fullmatch(r'"[^"]*(""[^"]*)*"', c) for c in quoted) else records


def _records(file: TextFile, delimiter: str, strict: bool, first_line: int = 1) -> Iterator[Record]:
    lines = islice(file.lines(MAX_LINE_CHARACTERS), first_line - 1, None)
    reader = csv.reader(lines, delimiter=delimiter, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{file.name}, line {line}, has a stray or unclosed double quote ({error}). "
                'Quote the whole cell, and write a quote inside it as "".'
            ) from None
