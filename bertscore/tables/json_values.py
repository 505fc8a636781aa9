"""JSON values whose numbers stay as they were written."""

import json
import math
from typing import Any


class WrittenFloat(float):
    """3.10 is still "3.10" as a text, and in the output."""

    text: str

    def __new__(cls, text: Any) -> "WrittenFloat":
        number = super().__new__(cls, text)
        number.text = str(text)
        return number

    def __repr__(self) -> str:
        return self.text


def to_json(value: Any, ensure_ascii: bool = False) -> str:
    """JSON has neither NaN nor infinity, so they become null."""
    if isinstance(value, dict):
        names = (json.dumps(str(key), ensure_ascii=ensure_ascii) for key in value)
        items = [to_json(item, ensure_ascii) for item in value.values()]
        return "{" + ", ".join(map("{}: {}".format, names, items)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join([to_json(item, ensure_ascii) for item in value]) + "]"
    if isinstance(value, WrittenFloat):
        return value.text
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    return json.dumps(value, ensure_ascii=ensure_ascii, default=str)
