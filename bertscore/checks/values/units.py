"""Units, which pint reads and converts. It takes half a second to start, so it starts on demand."""

import os
import re
import threading
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from babel.units import format_unit

from bertscore.checks.text.numbers import locale_of

PERCENT = "percent"
CURRENCY_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
_DEFINITIONS = [
    "USD = [dollars] = _ = dollar = usd",
    "EUR = [euros] = _ = euro = eur",
    "GBP = [sterling]",
    "JPY = [yen] = _ = yen",
    "INR = [rupees] = _ = rupee",
    "dollar_cent = USD / 100",
    "euro_cent = EUR / 100",
    "penny = GBP / 100 = _ = pence",
    "ten_years = 10 * year",
    "@alias kilometer_per_hour = kmh",
]
_DEGREES = ("degree", "degree_Celsius", "degree_Fahrenheit")
# Everyday spellings for which pint knows only one of several meanings.
_AMBIGUOUS = {
    **dict.fromkeys(["°", "deg", "degree", "degrees"], _DEGREES),
    **dict.fromkeys(["pound", "pounds"], ("pound", "GBP")),
    **dict.fromkeys(["cent", "cents", "¢"], ("dollar_cent", "euro_cent")),
    **dict.fromkeys(["decade", "decades"], ("ten_years",)),
    **dict.fromkeys(["ton", "tons"], ("ton", "metric_ton", "long_ton")),
    **dict.fromkeys(["oz", "ounce", "ounces"], ("ounce", "fluid_ounce")),
    "C": ("degree_Celsius", "coulomb"),
    "F": ("degree_Fahrenheit", "farad"),
}
# pint finds a unit in nearly any word: "pts" are pints, and "ac" is an acre. Only a conversion
# between these units, each of which has one size, is a proof.
_COMMON = re.compile(
    r"(?:nano|micro|milli|centi|kilo)?(?:meter|gram|second|liter)"
    r"|(?:milli|kilo|mega|giga)?(?:watt|watt_hour|joule|volt|ampere|ohm|hertz|pascal|newton)"
    r"|minute|hour|day|week|inch|foot|yard|mile|pound|metric_ton|hectare|kelvin|mole|percent"
    r"|degree_Celsius|degree_Fahrenheit|mile_per_hour|kilometer_per_hour|USD|EUR|GBP|JPY|INR"
)
# The units whose names Babel has in other languages.
_TRANSLATED = """duration-second duration-minute duration-hour duration-day duration-week
    duration-month duration-year length-millimeter length-centimeter length-meter length-kilometer
    length-mile mass-gram mass-kilogram mass-tonne volume-milliliter volume-liter concentr-percent
    temperature-celsius speed-kilometer-per-hour""".split()
# pint evaluates what it is given, so it is given only names and small powers.
_NAME = r"[°%$€£¥₹]?[^\W\d]{0,20}(?:\^-?\d|[23])?"
_SPELLING = re.compile(rf"{_NAME}(?:[ /*·]{_NAME}){{0,4}}")
_CONSTANTS = {"pi", "π", "e", "k"}  # pint takes them for units
_lock = threading.Lock()


@lru_cache(maxsize=4096)
def units_named(spelling: str, lang: str) -> tuple[str, ...]:
    """pint's name for each unit that a spelling can mean. Case matters only in a symbol."""
    spelling = re.sub(r"\^\{(-?\d)\}", r"^\1", spelling)
    if spelling in CURRENCY_SIGNS or spelling == "%":
        return (CURRENCY_SIGNS.get(spelling, PERCENT),)
    if meanings := _AMBIGUOUS.get(spelling.lower() if len(spelling) > 1 else spelling):
        return meanings
    if spelling in _CONSTANTS or not _SPELLING.fullmatch(spelling):
        return ()
    spelling = _local_names(lang).get(spelling.lower(), spelling).replace("per cent", PERCENT)
    spelling = re.sub(r"(?i)(?:degrees? |° ?)([cf])\b", lambda c: f"°{c[1].upper()}", spelling)
    spelling = re.sub(r"(?i)(?:degrees? |° ?)(?=[a-z]{6})", "", spelling)
    spelling = re.sub(r"(?<=[a-z])([23])\b", r"^\1", spelling)
    for form in (spelling, re.sub(r"\w{4,}", lambda word: word[0].lower(), spelling)):
        if name := _parsed(form):
            return (name,)
    return ()


def is_common(unit: str) -> bool:
    return all(_COMMON.fullmatch(name) for name in re.findall(r"[^\W\d]+", unit))


def is_optional(unit: str) -> bool:
    """Whether people leave it out as a matter of course, as they do a currency."""
    return unit == PERCENT or unit in CURRENCY_SIGNS.values()


@lru_cache(maxsize=4096)
def conversion(unit: str, target: str) -> tuple[Fraction, Fraction] | None:
    """The factor and the offset. None if the units are not related in that way."""
    if unit == target:
        return Fraction(1), Fraction(0)
    with _lock:
        registry = _registry()
        try:
            zero, one, two = (
                Fraction(registry.Quantity(Fraction(value), unit).to(target).magnitude)
                for value in range(3)
            )
        except _pint_errors():
            return None
    return (one - zero, zero) if two - one == one - zero else None


def _parsed(spelling: str) -> str | None:
    with _lock:
        registry = _registry()
        try:
            powers = registry.parse_units_as_container(spelling)
            return " * ".join(
                name if power == 1 else f"{name} ** {power}" for name, power in powers.items()
            )
        except _pint_errors():
            return None


def _pint_errors() -> tuple[type[Exception], ...]:
    """What pint raises for words that are no units. A caller's own timeout is not among them."""
    from tokenize import TokenError

    import pint

    builtin = ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError
    return pint.PintError, SyntaxError, TokenError, *builtin


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


@cache
def _local_names(lang: str) -> dict[str, str]:
    locale = locale_of(lang)
    if locale.language == "en":
        return {}
    names = {}
    for unit in _TRANSLATED:
        for length in ("short", "long"):
            for count in (1, 2, 5):
                phrase = format_unit(count, unit, length, locale=locale)
                local = phrase.replace(str(count), "").strip().lower()
                names[local] = unit.partition("-")[2].replace("-", "_")
    return names


def _renew_lock() -> None:
    """A thread that held the lock at a fork does not exist in the child."""
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
