"""Lists and records that a program wrote into a cell as text."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_ITEM = rf"{_STRING}|np\.str_\((?:{_STRING})\)|null|None|nan"
_LIST = rf"\[\s*(?:(?:{_ITEM})\s*(?:,\s*)?)*\]|\((?:(?:{_ITEM}),\s*)+(?:{_ITEM})?\)"
_RECORD_OPENING = re.compile(r"\s*\[?\s*\{\s*['\"]")
_SQUAD_TEXTS = re.compile(rf"['\"]text['\"]: ?(?:array\()?({_LIST})")


def parse_list_literal(cell: Any) -> list[Any] | None:
    """The strings in a list of JSON, Python or NumPy, in SQuAD's answers, or in Documents."""
    if not isinstance(cell, str) or (text := cell.strip())[:1] not in ("[", "(", "{"):
        return None
    if text[0] == "{" and "answer_start" in text and (squad := _SQUAD_TEXTS.search(text)):
        text = squad[1]
    if text.startswith("[Document("):
        text = f"[{', '.join(re.findall(rf'page_content=({_STRING})', text)) or '?'}]"
    if not re.fullmatch(_LIST, text):
        return None
    with suppress(ValueError):
        return list(json.loads(text))
    with suppress(ValueError, SyntaxError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about an escape that Python does not know
        # One at a time, since Python would join strings that NumPy leaves without commas.
        return [ast.literal_eval(item) for item in re.findall(_STRING, text)]
    return None


def parse_record_literal(text: Any) -> Any:
    """The dict, or list of dicts, that a string spells in JSON or Python. Otherwise the `text`."""
    if not (isinstance(text, str) and _RECORD_OPENING.match(text[:99])):
        return text
    as_python = text.strip().replace("}\n {", "}, {")  # NumPy prints a list without its commas.
    for parse, spelling in ((json.loads, text), (ast.literal_eval, as_python)):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(value := parse(spelling), dict | list):
                return value
    return text
