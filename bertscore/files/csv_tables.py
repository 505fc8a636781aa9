"""CSV and TSV tables."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from bertscore.files.delimited import read_delimited
from bertscore.files.table import Columns, Table, as_text
from bertscore.files.text import TextFile

_FORMULA = re.compile(r"[=+\-@\t\r]")
_HARMLESS = re.compile(r"[+-]?[\d.,]*([eE][+-]?\d+)?%?")


def read(path: str, kind: str, wanted: Sequence[str], encoding: str | None) -> Table:
    file = TextFile(path, encoding)
    found = read_delimited(file, wanted, "\t" if kind == "tsv" else ",")
    numbers, rows = [line for line, _ in found.records], [cells for _, cells in found.records]
    return Table(file.name, kind, found.header, rows, numbers)


def write(path: Path, kind: str, table: Table, added: Columns, guard: bool) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        write_rows(file, table.merged(added), "\t" if kind == "tsv" else ",", guard)


def write_rows(file: IO[str], rows: Iterable[Sequence[Any]], delimiter: str, guard: bool) -> None:
    cells = ([guarded(as_text(cell)) if guard else as_text(cell) for cell in row] for row in rows)
    csv.writer(file, delimiter=delimiter).writerows(cells)


def guarded(text: str) -> str:
    """An apostrophe before what a spreadsheet would run as a formula. Numbers need none."""
    return "'" + text if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
