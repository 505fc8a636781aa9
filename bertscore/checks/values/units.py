"""Units, which pint reads and converts. It takes half a second to start, and so starts late."""

import re
import threading
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from babel.units import format_unit

from bertscore.checks.text.numbers import locale_of

PERCENT = "percent"
CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
_DEFINITIONS = [
    "USD = [dollars] = _ = dollar = usd",
    "EUR = [euros] = _ = euro = eur",
    "GBP = [sterling]",
    "JPY = [yen] = _ = yen",
    "INR = [rupees] = _ = rupee",
    "@alias kilometer_per_hour = kmh",
]
# Those whose names Babel has in other languages.
_TRANSLATED = """duration-second duration-minute duration-hour duration-day duration-week
    duration-month duration-year length-millimeter length-centimeter length-meter length-kilometer
    length-mile mass-gram mass-kilogram mass-tonne volume-milliliter volume-liter concentr-percent
    temperature-celsius speed-kilometer-per-hour""".split()
# pint works out what it is given, so it is given only names and small powers.
_NAME = r"[°%$€£¥₹]?[^\W\d]{0,20}(?:\^-?\d|[23²³])?"
_SPELLING = re.compile(rf"{_NAME}(?:[ /*·]{_NAME}){{0,4}}")
_CONSTANTS = {"pi", "π", "e", "k"}  # pint takes them for units
_lock = threading.Lock()


@lru_cache(maxsize=4096)
def unit_named(spelling: str, lang: str) -> str | None:
    """pint's name for it. Case matters in a symbol, and not in a word."""
    if spelling in CURRENCIES or spelling == "%":
        return CURRENCIES.get(spelling, PERCENT)
    if spelling in _CONSTANTS or not _SPELLING.fullmatch(spelling):
        return None
    spelling = _local_names(lang).get(spelling.lower(), spelling).replace("per cent", PERCENT)
    spelling = re.sub(r"(?i)(?:degrees? |° ?)(?:([cf])\b|(?=[a-z]{6}))", r"°\1", spelling)
    spelling = re.sub(r"°(?=\w{6})", "", re.sub(r"(?<=[a-z])([23])\b", r"^\1", spelling))
    for form in (spelling, re.sub(r"\w{4,}", lambda word: word[0].lower(), spelling)):
        with _lock:
            registry = _registry()
            with suppress(Exception):  # pint raises errors of many kinds for other words.
                return str(registry.parse_units(form))
    return None


def converted(value: float, unit: str, target: str) -> float | None:
    """None if the two do not measure the same thing."""
    import pint

    try:
        with _lock:
            return float(_registry().Quantity(value, unit).to(target).magnitude)
    except pint.PintError:
        return None


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


@cache
def _local_names(lang: str) -> dict[str, str]:
    if (locale := locale_of(lang)).language == "en":
        return {}
    return {
        format_unit(count, unit, length, locale=locale).replace(str(count), "").strip().lower(): (
            unit.partition("-")[2].replace("-", "_")
        )
        for unit in _TRANSLATED
        for length in ("short", "long")
        for count in (1, 2, 5)
    }
