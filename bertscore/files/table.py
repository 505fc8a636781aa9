"""A table as the user's file has it. Cells keep their values: nothing is guessed or converted."""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bertscore.errors import InputError
from bertscore.files.delimited import column_key

Columns = dict[str, list[Any]]  # to add to a table: a value for each of its rows


@dataclass(frozen=True)
class Table:
    name: str
    kind: str  # its format
    header: list[Any]
    rows: list[list[Any]]
    numbers: list[int]  # each row's line or row number in the file
    original: Any = None  # whatever lets its own format write it back exactly

    def place(self, row: int) -> str:
        unit = "row" if self.kind in ("xlsx", "parquet") else "line"
        return f"{unit} {self.numbers[row]} of {self.name}"

    def filled(self) -> list[int]:
        """The rows that are not mere spacing."""
        is_sheet = self.kind in ("csv", "tsv", "xlsx")
        return [i for i, row in enumerate(self.rows) if not (is_sheet and is_empty(row))]

    def merged(self, added: Columns) -> list[list[Any]]:
        """The header, then the rows, with the added columns at their right."""
        extras = zip(*added.values(), strict=True)
        rows = [[*row, *more] for row, more in zip(self.rows, extras, strict=True)]
        return [[*self.header, *added], *rows]


def is_empty(row: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in row)


def find_column(header: Sequence[Any], wanted: object, table: str) -> int:
    """By its exact name, or else by ignoring case and padding."""
    found = [i for i, name in enumerate(header) if name == wanted] or [
        i for i, name in enumerate(header) if column_key(name) == column_key(wanted)
    ]
    if len(found) > 1:
        raise InputError(f"{table} has {len(found)} columns named {wanted!r}. Rename all but one.")
    if found:
        return found[0]
    if wanted == "reference" and "references" in map(column_key, header):
        return find_column(header, "references", table)
    names = ", ".join(repr(name)[:40] for name in header[:60])
    raise InputError(f"{table} has no column {wanted!r}. Its columns are: {names}.")


def as_text(value: Any) -> str:
    """A value for a format whose cells are all text."""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def as_lists(cells: Sequence[Any]) -> list[list[str]] | None:
    """The lists, if every filled cell spells a list of strings, as JSON or pandas does."""
    lists = []
    for cell in cells:
        value: Any = [] if is_empty([cell]) else None
        if isinstance(cell, str) and cell.startswith("["):
            for parse in (json.loads, ast.literal_eval):
                with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    value = parse(cell)
                    break
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            return None
        lists.append(value)
    return lists if any(lists) else None
