"""From a table's cells to texts, numbers and labels."""

import datetime
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any

from bertscore.errors import InputError, InputTypeError, brief, warn
from bertscore.limits import MAX_CHARACTERS, MAX_REFERENCES
from bertscore.options import inputs
from bertscore.options.chats import Chat, is_certain_reply, is_record, read_chat
from bertscore.options.inputs import ROW, Place, Row
from bertscore.options.numbers import read_numbers
from bertscore.tables.files.xlsx_tables import CellError, Formula
from bertscore.tables.json_values import to_json
from bertscore.tables.literals import parse_list_literal, parse_record_literal
from bertscore.tables.table import Table, as_text, column_key, find_column

Names = str | Sequence[str]
_SENTENCE = re.compile(r"[.!?\u3002\u0964][\"')\u201d]?\s*\Z")


@dataclass(frozen=True)
class Cells:
    """The columns of a file, a DataFrame or an Arrow batch, by name."""

    name: str
    header: Sequence[Any]
    values_at: Callable[[int], list[Any]]
    place: Place = ROW
    spells_lists: bool = False  # a cell such as ["a", "b"] is a list, and not a text
    joins_lists: bool = False  # a list of references is the sentences of one text

    @classmethod
    def of_table(cls, table: Table, lists: bool = True, as_displayed: bool = False) -> "Cells":
        """With `as_displayed`, a workbook's formatted numbers and dates are the texts it shows."""
        rows = table.displayed if as_displayed and table.displayed else table.rows

        @lru_cache(maxsize=8)  # Thousands of systems may each ask for their rows of one column.
        def values_at(index: int) -> list[Any]:
            return [row[index] for row in rows]

        return cls(
            table.name,
            table.header,
            values_at,
            table.place,
            spells_lists=lists,
            joins_lists=not lists,
        )

    @classmethod
    def of_frame(cls, frame: Any) -> "Cells":
        """Of pandas, polars or Arrow, or a Hugging Face Dataset."""
        if not is_frame(frame):
            raise InputTypeError(
                f"{brief(frame)} is not a DataFrame or a Dataset. Convert it first."
            )
        if not hasattr(frame, "iloc"):
            header = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
            plain = frame.with_format(None) if hasattr(frame, "with_format") else frame
            return cls("The frame", header, lambda i: list(inputs.in_order(plain[header[i]], "")))

        def values_at(index: int) -> list[Any]:
            column = frame.iloc[:, index]
            return [
                None if gap else v for v, gap in zip(column.tolist(), column.isna(), strict=True)
            ]

        return cls("The frame", list(frame.columns), values_at)

    def only(self, rows: Sequence[int]) -> "Cells":
        def values_at(index: int) -> list[Any]:
            return list(map(self.values_at(index).__getitem__, rows))

        return replace(self, values_at=values_at, place=lambda row: self.place(rows[row]))

    def has(self, name: object) -> bool:
        return self._find(name) is not None

    def column(self, name: object) -> list[Any]:
        """A name with dots, such as `output.text` or `choices.0.text`, reaches into a cell."""
        if not self.header:
            raise InputError(
                f"{self.name} is empty, or has no columns. Give a table with the column {name!r}."
            )
        if (cells := self._find(name)) is None:
            raise InputError(f"{self.name} has no column {name!r}. {self._choices(str(name))}")
        for cell in cells:
            if isinstance(cell, Formula):
                raise InputError(
                    f"The cell {cell.cell} of {self.name} has the formula {brief(cell.text)}, but "
                    "no stored result. Open the workbook in a spreadsheet program and save it."
                )
        if errors := [row for row, cell in enumerate(cells) if isinstance(cell, CellError)]:
            warn(
                f"{len(errors)} cells of {name!r} hold an error such as "
                f"{cells[errors[0]]}, and are "
                f"read as empty (the first in {self.place(errors[0])})."
            )
        return [None if isinstance(cell, CellError) else cell for cell in cells]

    def numbers(self, name: str) -> list[float]:
        """A cell that is empty, or says that it has no value, is NaN."""
        return read_numbers(self.column(name), lambda row: f"{name!r} in {self.place(row)}", True)

    def labels(self, name: str | None) -> list[str] | None:
        return None if name is None else list(map(_label, self.column(name)))

    def possible_ids(self, without: Iterable[str]) -> dict[str, list[str]]:
        """By its `column_key`, each column that could tell which row is which, as labels."""
        taken, found = set(without), {}
        for index, key in enumerate(map(column_key, self.header)):
            if key not in taken and not any(
                isinstance(v, dict | list) for v in self.values_at(index)
            ):
                found[key] = list(map(_label, self.values_at(index)))
        return found

    def texts(self, name: str) -> list[str]:
        """An empty cell is a blank text, and a chat is its last answer."""
        return self._single_texts(name, lambda chat: chat.answer)

    def questions(self, name: str) -> list[str]:
        """A chat is the user's last words."""
        return self._single_texts(name, lambda chat: chat.question)

    def groups(
        self, names: Names, beside: Sequence[str] = (), kind: str = "reference"
    ) -> list[tuple[str, ...]]:
        """Each row's texts, from one column or several. A cell may hold a list.

        A cell that spells a list stays text if the row's text in `beside` spells one too. For the
        `kind` "gold" or "source", an empty list stays empty, and a "source" may hold records.
        """
        wanted: list[Any] = list(names) if isinstance(names, list | tuple) else [names]
        if not wanted:
            raise InputError("reference is an empty list. Name at least one column.")
        columns = [self._texts(name, self._lists(name, beside, kind), kind) for name in wanted]
        groups = [tuple(chain.from_iterable(parts)) for parts in zip(*columns, strict=True)]
        for row in (row for row, group in enumerate(groups) if len(group) > MAX_REFERENCES):
            inputs.reference_items(groups[row], f"The list in {self.place(row)}")
        return [group or ("",) for group in groups] if kind in ("reference", "pool") else groups

    def rows(self, candidate: str, reference: Names) -> list[Row]:
        candidates = self.texts(candidate)
        return list(map(Row, candidates, self.groups(reference, candidates)))

    def _single_texts(self, name: str, part: Callable[[Chat], str]) -> list[str]:
        joined = []

        def content(row: int, cell: Any) -> Any:
            if chat := self._chat(cell):
                return part(chat)
            while _is_list(cell) and len(cell) <= 1:
                cell = next(iter(cell), None)
            if (text := _as_one_text(cell)) is None:
                return cell
            joined.append(row)
            return text

        cells = [[content(row, cell)] for row, cell in enumerate(self.column(name))]
        if joined and not self.joins_lists:
            warn(
                f"{len(joined)} cells of {name!r} hold a list, which is read as the sentences of "
                f"one text (the first in {self.place(joined[0])}). If the references are such "
                f"lists too, pass --no_lists. To take one item, name it, as in {name}.0."
            )
        return [text for (text,) in self._texts(name, cells, "candidate")]

    def _chat(self, cell: Any) -> Chat | None:
        """A string is one only if it names its speakers, since a model may answer in JSON."""
        if not isinstance(cell, str):
            return read_chat(cell)
        if self.joins_lists:
            return None
        parsed = parse_record_literal(cell)
        items = parsed if isinstance(parsed, list) else [parsed]
        chat = None if any(map(is_record, items)) else read_chat(parsed)
        if chat and not (chat.answer or chat.question) and not is_certain_reply(parsed):
            return None  # such as {"output": []} or {"error": ...}, which a model may have written
        return chat if chat and chat.speakers & {"assistant", "user"} else None

    def _answers(self, cell: Any) -> Any:
        """A chat's answer. Messages that are all the assistant's are a text each."""
        chat = self._chat(cell)
        if not (chat and chat.speakers):
            return cell
        items = parse_record_literal(cell)
        if chat.speakers == {"assistant"} and _is_list(items) and not self.joins_lists:
            answers = [own.answer for item in items if (own := read_chat(item))]
            return [answer for answer in answers if answer] or [""]
        return chat.answer

    def _choices(self, name: str) -> str:
        """The keys of the deepest field on the way to `name` that exists, or else the columns."""
        while name := name.rpartition(".")[0]:
            records = [cell for cell in self._find(name) or () if isinstance(cell, dict)]
            if keys := list(dict.fromkeys(chain.from_iterable(records))):
                return f"The keys of {name!r} are: {_listed(keys)}."
        return f"Its columns are: {_listed(self.header)}."

    def _find(self, name: object) -> list[Any] | None:
        if (index := find_column(self.header, name, self.name)) is not None:
            return self.values_at(index)
        outer, _, key = str(name).rpartition(".")
        inner = [_field(cell, key) for cell in (outer and self._find(outer)) or ()]
        return inner if any(cell is not None for cell in inner) else None

    def _lists(self, name: str, beside: Sequence[str], kind: str) -> list[list[Any]]:
        cells = self.column(name)
        if kind != "source":
            cells = list(map(self._answers, cells))
            cells = [  # SQuAD's answers
                c["text"] if isinstance(c, dict) and {"text", "answer_start"} <= c.keys() else c
                for c in cells
            ]
        elif self.spells_lists:
            cells = list(map(parse_record_literal, cells))
        if self.joins_lists:
            cells = [cell if (text := _as_one_text(cell)) is None else text for cell in cells]
        lists = [
            parse_list_literal(cell)
            if self.spells_lists and not (beside and parse_list_literal(beside[row]))
            else None
            for row, cell in enumerate(cells)
        ]
        list_rows = [row for row, items in enumerate(lists) if items is not None]
        plain = [
            row
            for row, c in enumerate(cells)
            if lists[row] is None and isinstance(c, str) and c.strip()
        ]
        if list_rows and plain:
            warn(
                f"{name!r} was read as a list in {self.place(list_rows[0])}, but as one text in "
                f"{self.place(plain[0])}. If no cell is meant as a list, pass --no_lists."
            )
        return [
            items if items is not None else list(cell) if _is_list(cell) else [cell]
            for items, cell in zip(lists, cells, strict=True)
        ]

    def _texts(self, name: object, lists: list[list[Any]], kind: str) -> list[list[str]]:
        converted = []

        def text(cell: Any, row: int) -> str:
            if isinstance(cell, str) and len(cell) <= MAX_CHARACTERS:
                return cell
            if isinstance(cell, dict) and kind == "source":
                return to_json(cell)  # The check reads a string that spells a record as that.
            if cell is None or (isinstance(cell, float) and cell != cell):
                return ""
            if isinstance(
                cell, numbers.Number | datetime.date | datetime.time | datetime.timedelta
            ):
                converted.append(row)  # a spreadsheet's reading of "42" or "2007-06-14"
                return str(cell).removesuffix(" 00:00:00")
            if isinstance(cell, dict) or _is_list(cell):
                raise InputTypeError(
                    f"{name!r} in {self.place(row)} is {brief(cell)}, not a text. Name a field or "
                    f"an item of it with dots, such as {name}.text or {name}.0."
                )
            return inputs.text(cell, f"{name!r} in {self.place(row)}")

        texts = [[text(cell, row) for cell in items] for row, items in enumerate(lists)]
        if converted and kind != "gold":
            warn(
                f"{len(converted)} cells of {name!r} hold numbers or dates, which are scored as "
                f"text (the first in {self.place(converted[0])})."
            )
        return texts


def is_frame(value: Any) -> bool:
    """A whole table, as opposed to one of its columns."""
    if isinstance(value, Mapping) or getattr(value, "ndim", 2) != 2:
        return False
    has_columns = hasattr(value, "columns") and not callable(value.columns)
    return has_columns or hasattr(value, "column_names")


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE.search(text))


def _label(cell: Any) -> str:
    """A spreadsheet's 7.0 is the label "7"."""
    return as_text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _as_one_text(cell: Any) -> str | None:
    """The text of a list of sentences. A string must spell several, each with its full stop."""
    if _is_list(cell):
        return " ".join(cell) if all(isinstance(item, str) for item in cell) else None
    items = parse_list_literal(cell) or []
    are_sentences = all(isinstance(item, str) and ends_sentence(item) for item in items)
    return " ".join(items) if len(items) > 1 and are_sentences else None


def _listed(names: Sequence[Any]) -> str:
    return ", ".join(repr(name)[:40] for name in names[:60])


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1


def _field(cell: Any, key: str) -> Any:
    if _is_list(cell):
        if re.fullmatch("-?[0-9]+", key):
            return cell[int(key)] if -len(cell) <= int(key) < len(cell) else None
        return (
            [_field(item, key) for item in cell]
            if any(key in i for i in cell if isinstance(i, dict))
            else None
        )
    return cell.get(key) if isinstance(cell, dict) else None


def group_members(labels: Any, count: int) -> dict[Any, list[int]]:
    """Row numbers by label, in order of first appearance. Without labels, all rows under None."""
    members: dict[Any, list[int]] = {}
    for row in range(count):
        members.setdefault(None if labels is None else labels[row], []).append(row)
    return members
