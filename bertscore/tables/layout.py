"""Rows of strings as a plain table, and results as JSON."""

import math
import re
from collections.abc import Sequence
from typing import Any

from bertscore.tables import json_values


def format_table(rows: Sequence[Sequence[str]], style: str = "plain", labels: int = 1) -> str:
    """The first row is the header. The first `labels` columns are flush left, the rest right."""
    from tabulate import tabulate  # Its import takes a tenth of a second, and a score needs none.

    header, *body = ([one_line(cell) for cell in row] for row in rows)
    sides = ["left"] * labels + ["right"] * (len(header) - labels)
    return str(tabulate(body, header, style, disable_numparse=True, colalign=sides))


def number(value: float, digits: int = 4, sign: str = "") -> str:
    """Empty for NaN. What rounds to zero has no sign."""
    if math.isnan(value):
        return ""
    return f"{value:{sign}.{digits}f}" if round(value, digits) else f"{0:.{digits}f}"


def interval(low: float, high: float, digits: int = 4) -> str:
    return "" if math.isnan(low) else f"[{number(low, digits)}, {number(high, digits)}]"


def one_line(value: object) -> str:
    text = re.sub("[\ud800-\udfff]", "\ufffd", str(value))
    return re.sub("[\0-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def to_json(value: Any) -> str:
    """For standard output, whatever its encoding."""
    return json_values.to_json(value, ensure_ascii=True)
