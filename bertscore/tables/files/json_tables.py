"""JSON tables: JSON Lines, one array of rows, or one object that holds the rows."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

from bertscore.errors import InputError, brief
from bertscore.limits import MAX_LINE_CHARACTERS
from bertscore.tables.json_values import WrittenFloat, to_json
from bertscore.tables.table import Columns, Table, as_text, column_key
from bertscore.text_files import TextFile

_START = re.compile(r"[^\s\x1e]")


def values_in(file: TextFile, remedy: str) -> Iterator[tuple[int, str, Any]]:
    """Each JSON value's first line, its text and the value. A repeated key is refused."""
    text = "".join(line.rstrip("\r\n") + "\n" for line in file.lines(MAX_LINE_CHARACTERS))
    decoder = json.JSONDecoder(object_pairs_hook=_unique, parse_float=WrittenFloat, strict=False)
    line, start, end = 1, 0, 0
    while opening := _START.search(text, end):
        line = line + text.count("\n", start, opening.start())
        start = opening.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{file.name}, line {line}, is not valid JSON ({error}). {remedy}"
            ) from None
        yield line, text[start:end], value


class _Cells(Sequence[Any]):
    """A record as a row. It stores no empty cells, of which rows with other keys have millions."""

    __slots__ = ("_header", "_record")

    def __init__(self, record: dict[str, Any], header: list[str]) -> None:
        self._record, self._header = record, header

    def __len__(self) -> int:
        return len(self._header)

    def __getitem__(self, index: Any) -> Any:
        return self._record.get(self._header[index])


def read(file: TextFile, wanted: Sequence[str]) -> Table:
    """A row that is a bare text, or a list of texts, gets the one column "text"."""
    remedy = (
        "Give one array, or one object on each line. For plain text, pass --input_format lines."
    )
    values = list(values_in(file, remedy))
    if texts := _texts_by_id([value for *_, value in values], wanted):
        return Table(
            file.name, "json", ["id", "text"], texts, range(1, len(texts) + 1), is_keyed=True
        )
    kind = "jsonl"
    is_one_row = file.name.lower().endswith(".jsonl") and values and isinstance(values[0][2], dict)
    if (
        len(values) == 1
        and not is_one_row
        and (array := _rows_in(values[0][2], wanted)) is not None
    ):
        values = [(number, "", row) for number, row in enumerate(array, 1)]
        kind = "json"
    has_objects = any(isinstance(value, dict) for *_, value in values)
    for number, _, value in values:
        if has_objects and not isinstance(value, dict):
            raise InputError(
                f"Row {number} of {file.name} is {brief(value)}, not an object. {remedy}"
            )
    records = [value if has_objects else {"text": value} for *_, value in values]
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = [_Cells(record, header) for record in records]
    original = [(text, record) for (_, text, _), record in zip(values, records, strict=True)]
    return Table(
        file.name, kind, header, rows, numbers=[number for number, *_ in values], original=original
    )


def _texts_by_id(values: list[Any], wanted: Sequence[str]) -> list[list[Any]] | None:
    """The rows of {"7": text, "9": [texts]}, or of [{"7": text}, {"9": text}], as captions come."""
    records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if not all(isinstance(record, dict) for record in records):
        return None
    if len(records) > 1 and any(len(record) != 1 for record in records):
        return None
    rows = [[key, value] for record in records for key, value in record.items()]
    keys = {column_key(key) for key, _ in rows}
    heads = {column_key(name.partition(".")[0]) for name in wanted}
    is_one_column = len(keys) == 1 and not next(iter(keys)).isdigit()
    look_like_ids = not is_one_column and all(re.search(r"\d", key) for key in keys)
    if keys & heads or not (look_like_ids or ("id" in heads and len(keys) == len(rows))):
        return None
    for row in rows:
        if isinstance(row[1], list):  # COCO's tools wrap each caption in an object.
            row[1] = [
                item.get("caption", item) if isinstance(item, dict) else item for item in row[1]
            ]
        items = row[1] if isinstance(row[1], list) else [row[1]]
        if not all(isinstance(item, str | None) for item in items):
            return None
    return rows


def _rows_in(value: Any, wanted: Sequence[str]) -> list[Any] | None:
    """The rows of a file's only value, or None if that value is itself a row."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else None
    heads = {column_key(name.partition(".")[0]) for name in wanted}
    parts = list(value.values())

    def columns_in(record: Any) -> int:
        return len(heads.intersection(map(column_key, record))) if isinstance(record, dict) else 0

    if columns_in(value):
        if any(name.partition(".")[0] in value for name in wanted if "." in name):
            return None
        are_lists = all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts)
        # Lists of objects are the chats of one row.
        if are_lists and not all(part and isinstance(part[0], dict) for part in parts):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
            return [{name: value[name][key] for name in value} for key in parts[0]]  # from pandas
        return None
    inner = [
        item for part in parts for item in (part.values() if isinstance(part, dict) else [part])
    ]
    arrays = [
        item for item in inner if isinstance(item, list) and item and isinstance(item[0], dict)
    ]
    most = max((columns_in(array[0]) for array in arrays), default=0)
    are_records = all(isinstance(part, dict) for part in parts) and columns_in(parts[0]) >= most
    if are_records and (parts[1:] or columns_in(parts[0])):
        return [{"id": key, **record} for key, record in value.items()]
    arrays = [array for array in arrays if columns_in(array[0]) == most]
    return arrays[0] if len(arrays) == 1 else None


def write(file: IO[str], kind: str, table: Table, added: Columns) -> None:
    header = list(map(as_text, table.header))
    lines = []
    for index, row in enumerate(table.rows):
        is_json = table.kind in ("json", "jsonl") and table.original
        text, record = (
            table.original[index] if is_json else ("", dict(zip(header, row, strict=True)))
        )
        more = {name: values[index] for name, values in added.items()}
        if record and record.keys().isdisjoint(more) and _is_valid_line(text):
            lines.append(f"{text[:-1].rstrip()}, {to_json(more)[1:]}")
        else:
            lines.append(to_json(record | more))
    file.write("[\n" + ",\n".join(lines) + "\n]\n" if kind == "json" else "\n".join([*lines, ""]))


def _is_valid_line(text: str) -> bool:
    with suppress(ValueError):
        return isinstance(json.loads(text, parse_constant=int), dict) and "\n" not in text
    return False


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {key!r} is given twice")
    return record
