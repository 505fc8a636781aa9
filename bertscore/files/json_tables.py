"""JSON tables: one array of rows, or JSON Lines."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from bertscore.errors import InputError, brief
from bertscore.files.table import Columns, Table, as_text
from bertscore.files.text import TextFile, open_file
from bertscore.limits import MAX_LINE_CHARACTERS

_START = re.compile(r"[^\s\x1e]")


def values_in(file: TextFile, remedy: str) -> Iterator[tuple[int, str, Any]]:
    """Each JSON value's first line, its text and the value. A repeated key is refused."""
    text = "".join(line.rstrip("\r\n") + "\n" for line in file.lines(MAX_LINE_CHARACTERS))
    decoder, line, start, end = json.JSONDecoder(object_pairs_hook=_unique, strict=False), 1, 0, 0
    while found := _START.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{file.name}, line {line}, is not valid JSON ({error}). {remedy}"
            ) from None
        yield line, text[start:end], value


def read(file: TextFile) -> Table:
    """A row that is a bare text, or a list of texts, gets the one column "text"."""
    remedy = (
        "Give one array, or one object on each line. For plain text, pass --input_format lines."
    )
    found, kind = list(values_in(file, remedy)), "jsonl"
    if len(found) == 1 and isinstance(found[0][2], list):
        found, kind = [(number, "", row) for number, row in enumerate(found[0][2], 1)], "json"
    has_objects = any(isinstance(value, dict) for *_, value in found)
    for number, _, value in found:
        if has_objects and not isinstance(value, dict):
            raise InputError(
                f"Row {number} of {file.name} is {brief(value)}, not an object. {remedy}"
            )
    records = [value if has_objects else {"text": value} for *_, value in found]
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = [[record.get(key) for key in header] for record in records]
    original = [(text, record) for (_, text, _), record in zip(found, records, strict=True)]
    return Table(file.name, kind, header, rows, [number for number, *_ in found], original)


def write(path: Path, kind: str, table: Table, added: Columns) -> None:
    header, lines = list(map(as_text, table.header)), []
    for index, row in enumerate(table.rows):
        is_json = table.kind in ("json", "jsonl") and table.original
        text, record = (
            table.original[index] if is_json else ("", dict(zip(header, row, strict=True)))
        )
        more = {name: values[index] for name, values in added.items()}
        if record and record.keys().isdisjoint(more) and _is_valid_line(text):
            lines.append(f"{text[:-1].rstrip()}, {to_json(more)[1:]}")  # so that 1.10 stays 1.10
        else:
            lines.append(to_json(record | more))
    with open_file(path, "wt", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(
            "[\n" + ",\n".join(lines) + "\n]\n" if kind == "json" else "\n".join([*lines, ""])
        )


def to_json(value: Any, ensure_ascii: bool = False) -> str:
    return json.dumps(without_nan(value), ensure_ascii=ensure_ascii, default=str)


def without_nan(value: Any) -> Any:
    """JSON has neither NaN nor infinity, so they become null."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _is_valid_line(text: str) -> bool:
    with suppress(ValueError):
        return isinstance(json.loads(text, parse_constant=int), dict) and "\n" not in text
    return False


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {key!r} is given twice")
    return found
