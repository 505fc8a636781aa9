"""Excel workbooks, through the `xlsx` extra."""

import datetime
import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bertscore.errors import InputError, require
from bertscore.tables.files.xlsx_formats import displayed
from bertscore.tables.table import (
    HEADER_SEARCH_ROWS,
    Columns,
    ReadOptions,
    Table,
    as_text,
    header_rank,
)
from bertscore.text_files import check_exists

_MAX_CELL, _MAX_ROWS, _MAX_COLUMNS = 32_767, 1_048_576, 16_384
# ECMA-376, 22.9.2.19: a character that XML cannot hold is written _xHHHH_.
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


@dataclass(frozen=True)
class Formula:
    """A formula whose result is not in the file, because no spreadsheet program has saved it."""

    text: str
    cell: str

    def __str__(self) -> str:
        return self.text


class CellError(str):
    """Such as #N/A or #VALUE!, which is no text."""


def read(path: str, wanted: Sequence[str], how: ReadOptions) -> Table:
    book = _open(check_exists(path))
    if how.sheet is not None and how.sheet not in book.sheetnames:
        raise InputError(f"{path} has no sheet {how.sheet!r}. It has: {book.sheetnames}.")
    choices = []
    for sheet in book.worksheets if how.sheet is None else [book[how.sheet]]:
        columns, rows = _values(sheet)
        tops = range(1, HEADER_SEARCH_ROWS + 1) if how.header_row is None else [how.header_row]
        hits, top = max((header_rank(rows.get(n, ()), wanted), -n) for n in tops)
        choices.append(((hits[0], bool(rows)), -top, sheet, columns, rows))
    best, top, sheet, columns, rows = max(choices, key=lambda choice: choice[0])
    if len(names := [choice[2].title for choice in choices if choice[0] == best]) > 1 and best[1]:
        raise InputError(f"{path} has rows in the sheets {names}. Choose one with --sheet.")
    empty = [None] * len(columns)
    numbers = range(top + 1, max(rows, default=0) + 1)
    header = [as_text(name) for name in (rows.get(top, empty) if top else columns)]
    body = [rows.get(number, empty) for number in numbers]
    return Table(
        name=path,
        kind="xlsx",
        header=header,
        rows=body,
        numbers=numbers,
        original=(sheet, top, columns),
        displayed=[
            _displayed_row(sheet, number, columns, row)
            for number, row in zip(numbers, body, strict=True)
        ],
    )


def write(path: Path, table: Table, added: Columns) -> None:
    rows = table.merged(added)
    if table.kind == "xlsx" and table.original:  # into the user's own workbook, with its styles
        sheet, top, columns = table.original
        columns = [*columns, *range(columns[-1] + 1, columns[-1] + 1 + len(added))]
        places = {index: columns[index] for index in map(rows[0].index, added)}
    else:
        sheet = require("openpyxl", "xlsx").Workbook().active
        top = 1
        places = {index: index + 1 for index in range(len(rows[0]))}
    remedy = "A workbook cannot hold that: write CSV, JSON Lines or Parquet."
    if top + len(table.rows) > _MAX_ROWS or max(places.values()) > _MAX_COLUMNS:
        raise InputError(f"{table.name} has too many rows or columns. {remedy}")
    for number, row in enumerate(rows, top):
        for index, column in places.items() if number else ():
            if len(value := _stored(row[index]) or "") > _MAX_CELL:
                where = table.place(number - top - 1) if number > top else "the header"
                raise InputError(f"A cell in {where} has {len(value):,} characters. {remedy}")
            sheet._cells.pop((number, column), None)  # it may be merged, and so read-only
            cell = sheet.cell(number, column, value or row[index])
            cell.data_type = "s" if value else cell.data_type  # text is never a formula
    sheet.parent.save(path)


def _values(sheet: Any) -> tuple[list[int], dict[int, list[Any]]]:
    """The columns and rows that hold values. A cell that only has a style does not count."""
    cells = {place: _value(c) for place, c in sheet._cells.items() if c.value is not None}
    last = max(cells, default=(0, 0))[0]
    for merged in sheet.merged_cells.ranges:  # a merged cell stands for each row that it spans
        if (value := cells.get((merged.min_row, merged.min_col))) is not None:
            spanned = range(merged.min_row, min(merged.max_row, last) + 1)
            cells |= {(number, merged.min_col): value for number in spanned}
    columns = sorted({column for _, column in cells})
    return columns, {n: [cells.get((n, c)) for c in columns] for n in {n for n, _ in cells}}


def _displayed_row(sheet: Any, number: int, columns: list[int], row: list[Any]) -> list[Any]:
    cells = (sheet._cells.get((number, column)) for column in columns)
    return [
        value if cell is None or isinstance(value, str) else displayed(value, cell.number_format)
        for value, cell in zip(row, cells, strict=True)
    ]


def _value(cell: Any) -> Any:
    if cell.data_type == "f":
        return Formula(str(getattr(cell.value, "text", cell.value)), cell.coordinate)
    if not isinstance(cell.value, str) or cell.data_type == "e":
        return CellError(cell.value) if cell.data_type == "e" else cell.value
    units = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell.value)  # of UTF-16
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _stored(value: Any) -> str | None:
    """The text for a value that a cell cannot hold exactly in any other way."""
    is_native = (
        (isinstance(value, int) and abs(value) < 10**15)
        or (isinstance(value, float) and math.isfinite(value))
        or (isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None))
    )
    return None if is_native else _TO_ESCAPE.sub(lambda c: f"_x{ord(c[0]):04X}_", as_text(value))


def _open(path: str) -> Any:
    """The workbook, with each formula replaced by its stored result if it has one."""
    openpyxl = require("openpyxl", "xlsx")

    class Reader(openpyxl.reader.excel.ExcelReader):  # type: ignore[misc,name-defined]
        def read_strings(self) -> None:
            """openpyxl's own undoes one of the escapes, after which the others are ambiguous."""
            if part := self.package.find(openpyxl.xml.constants.SHARED_STRINGS):
                tree = openpyxl.xml.functions.fromstring(self.archive.read(part.PartName[1:]))
                self.shared_strings = [openpyxl.cell.text.Text.from_tree(n).content for n in tree]

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions that it does not know
            (reader := Reader(path, data_only=True)).read()
            formulas = openpyxl.load_workbook(path)
    except Exception as error:  # zip, XML and its own errors
        raise InputError(f"{path} is not a readable .xlsx workbook ({error}).") from None
    for sheet in formulas.worksheets:
        for place, cell in sheet._cells.items():
            stored = reader.wb[sheet.title].cell(*place) if cell.data_type == "f" else None
            if stored and stored.value is None and stored.data_type == "n":
                stored.value = cell.value
    return reader.wb
