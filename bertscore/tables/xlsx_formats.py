"""The text that a spreadsheet shows for a number or a date, given the cell's number format."""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

# Excel shows the first few in the reader's own locale. Libraries write the others by default.
_PLAIN = ("general", "@", "mm-dd-yy", "m/d/yy h:mm", "yyyy-mm-dd h:mm:ss", "yyyy-mm-dd hh:mm:ss")
_LITERAL = r'"[^"]*"|\\.|\[[^\]]*\]|[_*].'
_NUMBER_PARTS = re.compile(rf"({_LITERAL})|([#0,]*[#0](?:\.[#0]+)?(?:E[+-]0+)?,*)|(.)", re.I)
_DATE_PARTS = re.compile(rf"({_LITERAL})|(AM/PM|y+|m+|d+|h+|s+)|(.)", re.I)
_DATE_FIELDS = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}


def displayed(value: Any, number_format: str) -> Any:
    """The `value` itself where the format is plain, or is not understood."""
    if number_format.lower() in _PLAIN or isinstance(value, bool):
        return value
    sections = number_format.split(";")
    if isinstance(value, int | float):
        return _number(value, sections) or value
    if isinstance(value, datetime.date | datetime.time):
        return _date(value, sections[0]) or value
    return value


def _number(value: float, sections: list[str]) -> str | None:
    has_own_sign = value < 0 and len(sections) > 1
    parts = _NUMBER_PARTS.findall(sections[has_own_sign])
    patterns = [pattern for _, pattern, _ in parts if pattern]
    signs = [sign for _, _, sign in parts]
    has_condition = any(re.match(r"\[[<>=]", literal) for literal, _, _ in parts)
    if len(patterns) != 1 or "?" in signs or "/" in signs or has_condition:
        return None
    digits = _digits(abs(Decimal(repr(value))) * 100 ** signs.count("%"), patterns[0])
    text = "".join(digits if pattern else sign or _literal(own) for own, pattern, sign in parts)
    return ("-" if value < 0 and not has_own_sign else "") + text.strip()


def _digits(size: Decimal, pattern: str) -> str:
    bare = pattern.rstrip(",")
    size /= 1000 ** (len(pattern) - len(bare))
    mantissa, _, exponent = bare.upper().partition("E")
    whole, _, decimals = mantissa.partition(".")
    if exponent:
        return f"{float(size):.{len(decimals)}E}"
    rounded = size.scaleb(len(decimals)).to_integral_value(ROUND_HALF_UP).scaleb(-len(decimals))
    before, _, after = f"{rounded:{',' if ',' in whole else ''}.{len(decimals)}f}".partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _date(value: datetime.date | datetime.time, pattern: str) -> str | None:
    if re.search(r"\[\$-(?!(?:F800|F400|[0-9A-F]*09|en-\w+)\])|\[[hms]", pattern, re.I):
        return None  # The months have names in another language, or it is a duration.
    parts = _DATE_PARTS.findall(pattern)
    codes = [code.lower() for _, code, _ in parts if code]
    fields = []
    for index, code in enumerate(codes):
        neighbours = "".join(codes[:index][-1:])[:1], "".join(codes[index + 1 :][:1])[:1]
        is_minute = code in ("m", "mm") and (neighbours[0] == "h" or neighbours[1] == "s")
        name = "minute" if is_minute else {"m": "month", "d": "day", "h": "hour"}.get(code[0])
        number = getattr(value, name or "second", 0)
        if name == "hour" and "am/pm" in codes:
            number = number % 12 or 12
        if code == "am/pm" or code in _DATE_FIELDS:
            fields.append(value.strftime(_DATE_FIELDS.get(code, "%p")))
        elif len(code) <= 2 and code != "y":
            fields.append(str(number).zfill(len(code)))
        else:
            return None
    shown = iter(fields)
    return "".join(next(shown) if code else sign or _literal(own) for own, code, sign in parts)


def _literal(part: str) -> str:
    if part.startswith("[$"):  # a currency, as in [$€-407]
        return part[2:-1].partition("-")[0]
    if part.startswith(("[", "_", "*")):  # a colour, or padding
        return ""
    return part[1:-1] if part.startswith('"') else part[1:]
