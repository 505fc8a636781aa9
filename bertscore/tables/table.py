"""A table as the user's file has it. Cells keep their values: nothing is converted."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from bertscore.errors import InputError
from bertscore.tables.json_values import to_json

HEADER_SEARCH_ROWS = 30
Columns = dict[str, list[Any]]  # to put in a table: a value for each of its rows


class ReadOptions(NamedTuple):
    """The flags that settle how a file is read. None leaves each to the stated rule."""

    input_format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    delimiter: str | None = None
    quoting: str | None = None
    header_row: int | None = None  # from 1; 0 for no header, and columns named 1, 2, ...


@dataclass(frozen=True)
class Table:
    name: str
    kind: str  # its format
    header: list[Any]
    rows: Sequence[Sequence[Any]]
    numbers: Sequence[int]  # each row's line or row number in the file
    original: Any = None  # whatever lets its own format write it back exactly
    displayed: Sequence[Sequence[Any]] | None = None  # the rows as a spreadsheet shows them
    is_keyed: bool = False  # Its format gives each text an id, which is in the column "id".

    @property
    def is_sheet(self) -> bool:
        return self.kind in ("csv", "tsv", "xlsx")

    def place(self, row: int) -> str:
        unit = "row" if self.kind in ("xlsx", "parquet", "json", "frame") else "line"
        return f"{unit} {self.numbers[row]} of {self.name}"

    def repeated_headers(self) -> set[int]:
        """The rows that only repeat the header, as where several files were joined into one."""
        names = {i: column_key(name) for i, name in enumerate(self.header) if str(name).strip()}
        return {
            number
            for number, row in enumerate(self.rows if self.is_sheet and names else ())
            if all(len(str(row[i])) < 99 and column_key(row[i]) == key for i, key in names.items())
        }

    def merged(self, added: Columns) -> list[list[Any]]:
        """The header, then the rows. An added column replaces its namesake, or else comes last."""
        header = [*self.header, *(name for name in added if name not in self.header)]
        rows = [[*row, *[None] * (len(header) - len(row))] for row in self.rows]
        for index, values in zip(map(header.index, added), added.values(), strict=True):
            for row, value in zip(rows, values, strict=True):
                row[index] = value
        return [header, *rows]


def is_empty(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def column_key(name: object) -> str:
    """What is left of a header when case, padding and the kind of space do not matter."""
    key = re.sub(r"[\s_-]+", " ", str(name).replace("\u200b", "")).strip().casefold()
    return "reference" if key == "references" else key


def header_rank(cells: Sequence[object], wanted: Sequence[str]) -> tuple[int, int]:
    """The header is the first row that names the most wanted columns, or else has two cells."""
    keys = [column_key(cell) for cell in cells if not is_empty([cell])]
    return len({column_key(name) for name in wanted} & set(keys)), min(len(keys), 2)


def find_column(header: Sequence[Any], wanted: object, table: str) -> int | None:
    """By its exact name, or else by ignoring case and padding."""
    indexes = [i for i, name in enumerate(header) if name == wanted] or [
        i for i, name in enumerate(header) if column_key(name) == column_key(wanted)
    ]
    if len(indexes) > 1:
        raise InputError(
            f"{table} has {len(indexes)} columns named {wanted!r}. Rename all but one."
        )
    return indexes[0] if indexes else None


def as_text(value: Any) -> str:
    """A value for a format whose cells are all text."""
    if isinstance(value, list | tuple | dict):
        return to_json(value)
    return "" if value is None else str(value)


def encodable(value: Any) -> Any:
    """With each lone surrogate as its escape, since UTF-8 cannot hold one."""
    if isinstance(value, list):
        return list(map(encodable, value))
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
