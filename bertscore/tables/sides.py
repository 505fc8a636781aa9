"""One side of the rows: the candidates, or the references, that one file holds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from bertscore.errors import InputError, warn
from bertscore.tables.cells import Cells
from bertscore.tables.table import Table, column_key, is_empty
from bertscore.text_files import TextFile

_MOST_COLUMNS_TO_TRY = 200


@dataclass
class Side:
    name: str
    source: Table | TextFile
    cells: Cells
    texts: list[tuple[str, ...]]  # for each row of a table. Lines are read again when needed.
    order: Sequence[int]  # the rows in use, as pairing leaves them
    filled: int  # the number of rows up to the last with a text
    columns: Sequence[str] = ()  # that the texts come from

    @classmethod
    def of(
        cls,
        source: Table | TextFile,
        names: Sequence[str],
        usual: str,
        kind: str,
        no_lists: bool,
        others: Sequence[str],
        beside: "Side | None",
    ) -> "Side":
        """Without `names`, a table's column is the `usual` one, or else its only one of text."""
        if isinstance(source, TextFile):
            size, filled = _count_lines(source)
            return cls(
                source.name,
                source,
                cells=Cells(source.name, [], lambda _: []),
                texts=[],
                order=range(size),
                filled=filled,
            )
        cells = Cells.of_table(source, not no_lists)
        names = names or [usual if cells.has(usual) else _only_text(cells, usual, others)]
        displayed = Cells.of_table(source, not no_lists, as_displayed=True)
        texts: list[tuple[str, ...]]
        if kind == "candidate":
            texts = [(text,) for text in displayed.texts(names[0])]
        else:
            is_same_file = beside is not None and beside.source is source
            candidates = [text for (text,) in beside.texts] if beside and is_same_file else []
            texts = displayed.groups(names, candidates, kind)
        rows = range(len(texts))
        with_text = (row + 1 for row in reversed(rows) if not is_empty(texts[row]))
        return cls(
            source.name,
            source,
            cells,
            texts,
            order=rows,
            filled=next(with_text, 0) if source.is_sheet else len(rows),
            columns=list(names),
        )

    @property
    def is_sheet(self) -> bool:
        return isinstance(self.source, Table) and self.source.is_sheet

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        if isinstance(self.source, Table):
            return map(self.texts.__getitem__, self.order)
        return ((line.rstrip("\r\n"),) for line in islice(self.source.lines(), len(self.order)))

    def place(self, row: int) -> str:
        return self.source.place(row) if isinstance(self.source, Table) else f"line {row + 1}"

    def part(self, name: str, rows: list[int]) -> "Side":
        return replace(self, name=name, order=rows, filled=len(rows))

    def labels(self, column: str) -> list[str]:
        labels = self.cells.only(self.order).labels(column) or []
        if "" in labels:
            raise InputError(
                f"{column!r} is empty in {self.place(self.order[labels.index('')])}. Fill it in."
            )
        return labels


def _count_lines(file: TextFile) -> tuple[int, int]:
    """All of them, and those up to the last with a text."""
    size = filled = 0
    first_with_end: dict[str, int] = {}
    for size, line in enumerate(file.lines(), 1):
        filled = size if line.strip() else filled
        first_with_end.setdefault(line[-1:], size)
    if {"\r", "\n"} <= first_with_end.keys():
        warn(
            f"{file.name}, line {first_with_end[chr(13)]}, ends at a lone carriage return, unlike "
            "the others. If that is within a text, the later rows have shifted: remove it."
        )
    return size, filled


def _only_text(cells: Cells, role: str, others: Sequence[str]) -> str:
    def has_words(cell: object) -> bool:
        if isinstance(cell, list):
            return any(map(has_words, cell))
        return isinstance(cell, dict) or bool(isinstance(cell, str) and re.search(r"[^\W\d]", cell))

    reserved = {"", "id", "custom id", *map(column_key, others)}
    free = {i: name for i, name in enumerate(cells.header) if column_key(name) not in reserved}
    names = list(free.values())
    if 1 < len(free) <= _MOST_COLUMNS_TO_TRY:
        names = [
            name for index, name in free.items() if any(map(has_words, cells.values_at(index)))
        ]
    if len(names := cells.header if len(cells.header) == 1 else names) != 1:  # type: ignore[assignment]
        raise InputError(
            f"{cells.name} has the columns {', '.join(map(repr, cells.header[:60]))}. Name the one "
            f"to read with --{role}, or pass --input_format lines if each line is one text."
        )
    return str(names[0])
