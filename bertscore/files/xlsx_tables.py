"""Excel workbooks, through the `xlsx` extra."""

import datetime
import math
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bertscore.errors import InputError, require
from bertscore.files.delimited import HEADER_SEARCH_ROWS, header_rank
from bertscore.files.table import Columns, Table, as_text, is_empty
from bertscore.files.text import check_exists

_MAX_CELL, _MAX_ROWS = 32_767, 1_048_576
_ILLEGAL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read(path: str, wanted: Sequence[str], sheet_name: str | None) -> Table:
    book = _open(check_exists(path))
    if sheet_name is not None and sheet_name not in book.sheetnames:
        raise InputError(f"{path} has no sheet {sheet_name!r}. It has: {book.sheetnames}.")
    sheets = book.worksheets if sheet_name is None else [book[sheet_name]]
    headers = [(*_find_header(sheet, wanted), sheet) for sheet in sheets]
    best = max(rank[0] for rank, _, _ in headers)
    fitting = [(top, sheet) for rank, top, sheet in headers if rank[0] == best]
    if best and len(fitting) > 1:
        names = [sheet.title for _, sheet in fitting]
        raise InputError(
            f"{path} has these columns in the sheets {names}. Choose one with --sheet."
        )
    top, sheet = fitting[0]
    header, *rows = [list(row) for row in sheet.iter_rows(min_row=top, values_only=True)] or [[]]
    for merged in sheet.merged_cells.ranges:  # a merged cell stands for each row that it spans
        for number in range(max(merged.min_row, top + 1), merged.max_row + 1):
            rows[number - top - 1][merged.min_col - 1] = merged.start_cell.value
    while rows and is_empty(rows[-1]):
        rows.pop()
    numbers = list(range(top + 1, top + 1 + len(rows)))
    return Table(path, "xlsx", [as_text(name) for name in header], rows, numbers, (sheet, top))


def check_fits(table: Table) -> None:
    """A workbook would cut a long text short, and cannot hold control characters."""
    remedy = "A workbook cannot hold that: write CSV, JSON Lines or Parquet."
    if len(table.rows) >= _MAX_ROWS:
        raise InputError(f"{table.name} has {len(table.rows):,} rows. {remedy}")
    for index, row in enumerate([table.header, *table.rows], -1):
        for text in map(as_text, row):
            illegal = _ILLEGAL.search(text)
            if illegal or len(text) > _MAX_CELL:
                what = f"the character {illegal[0]!r}" if illegal else f"{len(text):,} characters"
                where = table.place(index) if index >= 0 else "the header"
                raise InputError(f"A cell in {where} has {what}. {remedy}")


def write(path: Path, table: Table, added: Columns) -> None:
    if table.kind == "xlsx":  # into the user's own workbook, which keeps its styles and sheets
        (sheet, top), left = table.original, len(table.header) + 1
        rows = [row[len(table.header) :] for row in table.merged(added)]
    else:
        sheet, top, left = require("openpyxl", "xlsx").Workbook().active, 1, 1
        rows = table.merged(added)
    for number, row in enumerate(rows, top):
        for column, value in enumerate(row, left):
            _put(sheet.cell(number, column), value)
    sheet.parent.save(path)


def _open(path: str) -> Any:
    """Formulas give their stored results. One without a result is taken as its text."""
    openpyxl = require("openpyxl", "xlsx")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions that it does not know
            book, formulas = (
                openpyxl.load_workbook(path, data_only=True),
                openpyxl.load_workbook(path),
            )
    except Exception as error:  # zip, XML and its own errors
        raise InputError(f"{path} is not a readable .xlsx workbook ({error}).") from None
    for sheet in formulas.worksheets:
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            stored = book[sheet.title][cell.coordinate]
            if stored.value is None and stored.data_type == "n":
                _put(stored, str(getattr(cell.value, "text", cell.value)))
    return book


def _find_header(sheet: Any, wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    rows = sheet.iter_rows(max_row=min(sheet.max_row, HEADER_SEARCH_ROWS), values_only=True)
    ranked = [(header_rank(row, wanted), number) for number, row in enumerate(rows, 1)]
    return max(ranked, key=lambda entry: entry[0], default=((0, 0), 1))


def _put(cell: Any, value: Any) -> None:
    """Whatever a cell cannot hold exactly goes in as text, and text is never a formula."""
    is_native = (
        value is None
        or (isinstance(value, int) and abs(value) < 10**15)
        or (isinstance(value, float) and math.isfinite(value))
        or (isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None))
    )
    cell.value = value if is_native else as_text(value)
    if not is_native:
        cell.data_type = "s"
