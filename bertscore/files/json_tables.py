"""JSON Lines tables."""

import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from bertscore.errors import InputError, brief
from bertscore.files.table import Columns, Table, as_text
from bertscore.files.text import TextFile
from bertscore.limits import MAX_LINE_CHARACTERS


def parse_json(text: str, where: str, remedy: str) -> Any:
    """Unlike `json.loads`, refuses a repeated key rather than dropping one of its values."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise ValueError(f"the key {key!r} is given twice")
        return found

    try:
        return json.loads(text, object_pairs_hook=unique, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON ({error}). {remedy}") from None


def read(path: str, encoding: str | None) -> Table:
    file = TextFile(path, encoding)
    remedy = "JSON Lines has one object on each line."
    lines = {n: s.strip() for n, s in enumerate(file.lines(MAX_LINE_CHARACTERS), 1) if s.strip()}
    records = []
    for number, line in lines.items():
        records.append(parse_json(line, where := f"{file.name}, line {number},", remedy))
        if not isinstance(records[-1], dict):
            raise InputError(f"{where} holds {brief(records[-1])}, not an object. {remedy}")
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = [[record.get(key) for key in header] for record in records]
    return Table(file.name, "jsonl", header, rows, list(lines), list(lines.values()))


def write(path: Path, table: Table, added: Columns) -> None:
    header, *rows = table.merged(added)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        for index, row in enumerate(rows):
            if table.kind == "jsonl":  # the user's own line, so that 1.10 stays 1.10
                opening = table.original[index][:-1].rstrip()
                more = _dump({name: values[index] for name, values in added.items()})[1:]
                file.write(f"{opening}{'' if opening == '{' else ', '}{more}\n")
            else:
                file.write(_dump(dict(zip(map(as_text, header), row, strict=True))) + "\n")


def _dump(record: dict[str, Any]) -> str:
    plain = {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in record.items()}
    return json.dumps(plain, ensure_ascii=False, default=str)
