"""From a table's cells to rows that can be scored."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from bertscore.errors import InputError, InputTypeError, brief, warn
from bertscore.files.numbers import read_numbers
from bertscore.files.table import Table, as_lists, as_text, find_column
from bertscore.options import inputs
from bertscore.options.inputs import Row

Names = str | Sequence[str]


@dataclass(frozen=True)
class Cells:
    """The columns of a file, a DataFrame or an Arrow batch, by name."""

    name: str
    header: Sequence[Any]
    values_at: Callable[[int], list[Any]]
    place: Callable[[int], str] = "row {}".format
    is_flat: bool = False  # its cells cannot hold lists, only spell them

    @classmethod
    def of_table(cls, table: Table) -> "Cells":
        filled = table.filled()
        return cls(
            table.name,
            table.header,
            lambda column: [table.rows[row][column] for row in filled],
            lambda row: table.place(filled[row]),
            table.kind in ("csv", "tsv", "xlsx"),
        )

    @classmethod
    def of_frame(cls, frame: Any) -> "Cells":
        if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
            raise InputTypeError(f"{brief(frame)} is not a pandas DataFrame. Convert it first.")

        def values_at(index: int) -> list[Any]:
            column = frame.iloc[:, index]
            return [
                None if gap else v for v, gap in zip(column.tolist(), column.isna(), strict=True)
            ]

        return cls("The frame", list(frame.columns), values_at)

    def column(self, name: object) -> list[Any]:
        return self.values_at(find_column(self.header, name, self.name))

    def numbers(self, name: str) -> list[float]:
        return read_numbers(self.column(name), lambda row: f"{name!r} in {self.place(row)}")

    def labels(self, name: str | None) -> list[str] | None:
        return None if name is None else [as_text(cell).strip() for cell in self.column(name)]

    def texts(self, name: str) -> list[str]:
        return self._texts(name, [[cell] for cell in self.column(name)])

    def rows(self, candidate: str, reference: Names) -> list[Row]:
        """An empty cell is a blank text. A reference cell may hold a list."""
        names = list(reference) if isinstance(reference, list | tuple) else [reference]
        if not names:
            raise InputError("reference is an empty list. Name at least one column.")
        candidates = self.texts(candidate)
        groups: list[list[str]] = [[] for _ in candidates]
        for name in names:
            cells = self.column(name)
            if self.is_flat and as_lists(candidates) is None:
                cells = as_lists(cells) or cells
            lists = [list(c) if _is_list(c) else [c] for c in cells]
            texts = iter(self._texts(name, lists))
            for group, items in zip(groups, lists, strict=True):
                group += [next(texts) for _ in items]
        return [
            Row(text, inputs.references(group or "", f"The references in {self.place(index)}"))
            for index, (text, group) in enumerate(zip(candidates, groups, strict=True))
        ]

    def _texts(self, name: object, lists: list[list[Any]]) -> list[str]:
        texts, converted = [], []
        for row, items in enumerate(lists):
            for cell in items:
                if cell is None or (isinstance(cell, float) and math.isnan(cell)):
                    cell = ""
                elif isinstance(cell, numbers.Number):  # a spreadsheet's reading of "42"
                    cell = str(cell)
                    converted.append(row)
                texts.append(inputs.text(cell, f"{name!r} in {self.place(row)}"))
        if converted:
            warn(
                f"{len(converted)} cells of {name!r} hold numbers, which are scored as text "
                f"(the first in {self.place(converted[0])})."
            )
        return texts


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1
