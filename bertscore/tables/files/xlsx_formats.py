"""The text that a spreadsheet shows for a plain decimal, a percentage or a date."""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

_DECIMAL = re.compile(r"(?P<commas>#,##)?(?P<whole>0*)(?:\.(?P<decimals>0+))?(?P<percent>%?)")
_DATE_FIELDS = {"yy": "{0:%y}", "yyyy": "{0:%Y}", "m": "{0.month}", "mm": "{0:%m}", "mmm": "{0:%b}"}
_DATE_FIELDS |= {
    "mmmm": "{0:%B}",
    "d": "{0.day}",
    "dd": "{0:%d}",
    "ddd": "{0:%a}",
    "dddd": "{0:%A}",
}
_LOCAL_DATE = "mm-dd-yy"  # Excel shows this one in the reader's own order.


def displayed(value: Any, number_format: str) -> Any:
    """In any other format, the stored `value`."""
    decimal = _DECIMAL.fullmatch(number_format)
    if type(value) in (int, float) and decimal and "0" in number_format:
        return _decimal(value, decimal)
    # The marks of English, and of a section for text, change nothing.
    pattern = number_format.removeprefix("[$-409]").removesuffix(";@").replace("\\", "").lower()
    is_date = isinstance(value, datetime.date) and pattern != _LOCAL_DATE
    parts = re.split("([-/., ]+)", pattern)
    if is_date and all(part in _DATE_FIELDS for part in parts[::2]):
        return "".join(_DATE_FIELDS.get(part, part) for part in parts).format(value)
    return value


def _decimal(value: float, form: re.Match[str]) -> str:
    places = len(form["decimals"] or "")
    size = abs(Decimal(repr(value))).scaleb(places + 2 * len(form["percent"]))
    size = size.to_integral_value(ROUND_HALF_UP).scaleb(-places)
    whole, point, decimals = f"{size:{',' if form['commas'] else ''}.{places}f}".partition(".")
    sign = "-" if value < 0 and size else ""
    return sign + whole.lstrip("0").zfill(len(form["whole"])) + point + decimals + form["percent"]
