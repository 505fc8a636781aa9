"""Read a number with its unit. Nothing in it is evaluated but a fraction."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from bertscore.checks.text.numbers import Numeral, find_numbers
from bertscore.checks.values import units
from bertscore.checks.values.rounding import Number

_REPEATING = re.compile(r"(-?)(\d{0,50})\.(\d{0,50})\\(?:overline|bar|dot)\{(\d{1,50})\}")
_CURRENCY_CODE = re.compile(r"(?:US(?=\$)|(USD|EUR|GBP|JPY|INR) ?)")
_NOT_A_UNIT = re.compile(r"[a-fi-kn-rt-z]|st|nd|rd|th")  # a variable, or an ordinal
_DECADE = re.compile(r"(?:\d\d)?\d0['\u2019]?s")


class Quantity(NamedTuple):
    number: Number
    unit: str = ""  # pint's name for it
    scale: int = 1  # that a word such as "million" gave, and that `number` includes

    def in_unit(self, unit: str) -> "Quantity | None":
        if (conversion := units.conversion(self.unit, unit)) is None:
            return None
        factor, offset = conversion
        value, step = self.number.times(factor)
        return Quantity(Number(value + offset, step), unit, self.scale)


@lru_cache(maxsize=4096)
def read_quantity(text: str, lang: str, decimal_mark: str = ".") -> tuple[Quantity, ...]:
    """Each reading of a text such as "1 1/2", "$45k", "5 pounds" or "1 hour 30 minutes".

    There is none unless all of the text is one quantity.
    """
    if repeating := _REPEATING.fullmatch(text):
        return (Quantity(Number(_repeating_decimal(*repeating.groups()))),)
    if _DECADE.fullmatch(text):
        return ()
    if code := _CURRENCY_CODE.match(text):
        text = f"{text[code.end() :]} {code[1] or ''}".strip()
    text = re.sub(r"^\+(?=[\d.])", "", re.sub(r"^([$€£¥₹]) ?(-?)", r"\2\1", text))
    numerals = [
        numeral
        for numeral in find_numbers(text, lang, decimal_mark)
        if not re.search(r"[a-z](?:\^\{?-?)?$", text[: numeral.start])  # a unit's power
    ]
    numerals = _with_fractions(text, numerals)
    if not numerals or numerals[0].start:
        return ()
    ends = [*(numeral.start for numeral in numerals[1:]), len(text)]
    parts = [_with_unit(text, *place, lang) for place in zip(numerals, ends, strict=True)]
    if len(parts) == 1 or not all(parts):
        return min(parts, key=len)
    return _sum([readings[0] for readings in parts])


def _repeating_decimal(sign: str, whole: str, once: str, period: str) -> Fraction:
    tail = Fraction(int(period), 10 ** len(period) - 1)
    value = (int(whole + once or 0) + tail) / Fraction(10) ** len(once)
    return -value if sign else value


def _with_fractions(text: str, numerals: list[Numeral]) -> list[Numeral]:
    """Join "1", "1" and "2" of "1 1/2"."""
    joined: list[Numeral] = []
    for numeral in numerals:
        is_denominator = joined and text[joined[-1].end : numeral.start].strip() == "/"
        if not (is_denominator and numeral.value and joined[-1].step):
            joined.append(numeral)
            continue
        numerator = joined.pop()
        value, start = numerator.value / numeral.value, numerator.start
        if joined and text[joined[-1].end : start] == " " and 0 < value < 1:
            whole = joined.pop()
            value = whole.value + (-value if text[whole.start] == "-" else value)
            start = whole.start
        joined.append(Numeral(value, Fraction(0), start, numeral.end))
    return joined


def _with_unit(text: str, numeral: Numeral, end: int, lang: str) -> tuple[Quantity, ...]:
    """The unit is a sign before the numeral, or what follows it up to `end`."""
    number = Number(numeral.value, numeral.step)
    signs = [sign for sign in text[numeral.start : numeral.end] if sign in units.CURRENCY_SIGNS]
    after = text[numeral.end : end].removesuffix(" and ").rstrip(", ")
    if _NOT_A_UNIT.fullmatch(after):
        return ()
    spellings = [*signs, *filter(None, [after.lstrip(" -")])]
    if not spellings:
        return () if after else (Quantity(number, "", numeral.scale),)
    meanings = [units.units_named(spelling, lang) for spelling in spellings]
    agreed = [unit for unit in meanings[0] if all(unit in others for others in meanings)]
    return tuple(Quantity(number, unit, numeral.scale) for unit in agreed)


def _sum(parts: list[Quantity]) -> tuple[Quantity, ...]:
    """The parts must have ever smaller units of one dimension."""
    if not all(part.unit and part.number.value >= 0 for part in parts):
        return ()
    total = parts[0]
    for part in parts[1:]:
        conversion = units.conversion(total.unit, part.unit)
        if (
            conversion is None
            or conversion[1]
            or conversion[0] <= max(part.number.value, Fraction(1))
        ):
            return ()
        value = total.number.value * conversion[0] + part.number.value
        total = Quantity(Number(value, part.number.step), part.unit)
    return (total,)
