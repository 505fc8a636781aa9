"""Write a record, such as a tool's result, as a list of statements."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from bertscore.errors import InputError

_DEEPEST = 20
_SHORT_VALUE, _JOINED_FIELDS = 60, 8  # characters in a value, and values in a statement
_WORD_BREAK = re.compile(r"_+|(?<=[A-Za-z][a-z]{2})(?=[A-Z])")


def as_statements(record: Mapping[Any, Any], place: str) -> str:
    """A nested Markdown list, so that each field is read with the names above it."""
    try:
        return "\n".join(_lines(record, 0))
    except RecursionError:
        raise InputError(
            f"{place} is nested more than {_DEEPEST} deep, or holds itself. Flatten it."
        ) from None


def _lines(record: Mapping[Any, Any], depth: int, is_item: bool = False) -> Iterator[str]:
    """Short fields share a statement, which ties an item's name to its figures."""
    if depth > _DEEPEST:
        raise RecursionError
    fields = [(_WORD_BREAK.sub(" ", str(key)).strip(), _plain(v)) for key, v in record.items()]
    short = [f"{name}: {_value(value)}" for name, value in fields if _is_short(value)]
    for start in range(0, len(short), _JOINED_FIELDS):
        yield _item(", ".join(short[start : start + _JOINED_FIELDS]), depth)
        depth += is_item and not start  # the other fields of an item are read with these
    for name, value in fields:
        if isinstance(value, Mapping | list) and not _is_short(value):
            yield _item(f"{name}:", depth)
            yield from _nested(value, depth + 1)
        elif not _is_short(value):
            yield _item(f"{name}: {_value(value)}", depth)


def _nested(value: Any, depth: int, is_item: bool = False) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from _lines(value, depth, is_item)
    elif isinstance(value, list) and not _is_short(value):
        for item in value:
            yield from _nested(_plain(item), depth, is_item=True)
    else:
        yield _item(_value(value), depth)


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, tuple) else value


def _is_short(value: Any) -> bool:
    """A yes or a no stands alone: in a row of them, a model loses track of which is which."""
    if isinstance(value, list):
        return not any(isinstance(item, Mapping | list) for item in value) and len(value) <= 10
    return not isinstance(value, Mapping | bool | None) and len(str(value)) <= _SHORT_VALUE


def _value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_value, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else " ".join(str(value).split())


def _item(text: str, depth: int) -> str:
    return f"{'  ' * depth}- {text}"
