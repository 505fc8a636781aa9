"""Numbers with their units, and ranges of them. Nothing in them is worked out."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from bertscore.checks.text.numbers import Figure, find_numbers
from bertscore.checks.values import units

# A rounding agrees with a value if it is also this near: 3.14 does with pi, and 3 does not.
_NEAR = Fraction(1, 50)
_LARGEST = Fraction(10) ** 300
_NAMED = re.compile(r"[a-zA-Z] ?= ?")
_RANGE_OPENING = re.compile(r"(?i)(?:from|between|von|zwischen|de|entre)? ?")
_RANGE_JOINT = re.compile(r"(?i) ?(?:[-\u2013\u2014~:]|to|through|until|bis|à) ?")
_FOLLOWING = re.compile(r"\S*(?: \S+){0,4}")


class Quantity(NamedTuple):
    value: Fraction
    step: Fraction = Fraction(0)  # what its last digit counts, or 0 if it is exact
    unit: str = ""

    def equals(self, other: "Quantity") -> bool | None:
        """A unit may be left out, but not changed. 25% is 25 without its unit, and also 0.25."""
        if self.unit and other.unit:
            own = self.in_unit(other.unit)
            is_measured = self.unit not in units.CURRENCIES.values()
            return own is not None and _agree(own, other, is_measured)
        shares = self._as_share(), other._as_share()
        verdicts = [_agree(*pair, is_measured=False) for pair in ((self, other), shares)]
        # 2 hours may be the 120 that was asked for in minutes.
        is_plain = (self.unit or other.unit) in ("", units.PERCENT, *units.CURRENCIES.values())
        return True if any(verdicts) else False if is_plain and None not in verdicts else None

    def in_unit(self, unit: str) -> "Quantity | None":
        if unit == self.unit:
            return self
        ends = [float(self.value), float(self.value + self.step)]
        value, above = (units.converted(end, self.unit, unit) for end in ends)
        if value is None or above is None:
            return None
        return Quantity(Fraction(f"{value:.12g}"), Fraction(f"{above - value:.6g}"), unit)

    def _as_share(self) -> "Quantity":
        return Quantity(self.value / 100, self.step / 100) if self.unit == units.PERCENT else self


class Range(NamedTuple):
    """Also a score, a ratio or a time, such as 3:2."""

    first: Quantity
    last: Quantity
    has_colon: bool

    def equals(self, other: "Range") -> bool | None:
        if self.first.equals(other.first) and self.last.equals(other.last):
            return True
        # 6:4 is 3:2 as a ratio, and not as a score.
        is_proportional = self.first.value * other.last.value == self.last.value * other.first.value
        return None if self.has_colon and other.has_colon and is_proportional else False


def _agree(one: Quantity, other: Quantity, is_measured: bool) -> bool | None:
    """A whole number is exact, unless it was measured. None where it is a matter of judgement."""
    distance = abs(one.value - other.value)
    step = max(one.step, other.step)
    if distance > _NEAR * max(abs(one.value), abs(other.value)):
        return False
    if not distance:
        return True
    if 2 * distance <= step:
        return is_measured or (None if step == Fraction(1, 10) else step != 1)
    ends_in_zeros = any(each.value % (100 * step or 1) == 0 for each in (one, other))
    return None if is_measured and ends_in_zeros else False


def quantity(text: str, lang: str) -> Quantity | None:
    """Such as "x = -5", "1 1/2", "$45k", "5 km per hour" or "1 hour 30 minutes"."""
    text = text[named.end() :] if (named := _NAMED.match(text)) else text
    numbers = [n for n in find_numbers(text, lang) if not re.search(r"[a-z]\^?$", text[: n.start])]
    if not (numbers := _with_fractions(text, numbers)) or numbers[0].start:
        return None
    parts = []
    for number, end in zip(numbers, [*(n.start for n in numbers[1:]), len(text)], strict=True):
        symbols = [sign for sign in text[number.start : number.end] if sign in units.CURRENCIES]
        after = text[number.end : end].removesuffix(" and ").rstrip(", ")
        if (symbols and after) or re.fullmatch(r"[a-fi-kn-rt-z]|st|nd|rd|th", after):
            return None  # a price for each, a variable, or an ordinal
        spelling = "".join(symbols) or after.lstrip(" -")
        unit = spelling and units.unit_named(spelling, lang)
        if unit is None or (unit and abs(number.value) > _LARGEST):
            return None
        parts.append(Quantity(number.value, number.step, unit))
    return _sum(parts) if parts[1:] else parts[0]


def _with_fractions(text: str, numbers: list[Figure]) -> list[Figure]:
    joined: list[Figure] = []
    for number in numbers:
        if not (joined and number.value and text[joined[-1].end : number.start].strip() == "/"):
            joined.append(number)
            continue
        top = joined.pop()
        value = top.value / number.value
        start = top.start
        if joined and text[joined[-1].end : start] == " " and 0 < value < 1:
            whole = joined.pop()
            value = whole.value + (value if whole.value >= 0 else -value)
            start = whole.start
        joined.append(Figure(value, step=Fraction(0), start=start, end=number.end))
    return joined


def _sum(parts: list[Quantity]) -> Quantity | None:
    """Of ever smaller units of one kind."""
    if not all(part.unit for part in parts):
        return None
    total = parts[0]
    for part in parts[1:]:
        size = units.converted(1, total.unit, part.unit)
        if size is None or size <= part.value or (before := total.in_unit(part.unit)) is None:
            return None
        total = part._replace(value=before.value + part.value)
    return total


def number_range(text: str, lang: str) -> Range | None:
    """Such as "1914-18" or "between 5 and 10 km"."""
    if len(numbers := find_numbers(text, lang)) != 2:
        return None
    opening, joint = text[: numbers[0].start], text[numbers[0].end : numbers[1].start]
    is_joined = _RANGE_JOINT.fullmatch(joint) or (opening and re.fullmatch(r" \w{1,3} ", joint))
    if not (is_joined and _RANGE_OPENING.fullmatch(opening)):
        return None
    if (last := quantity(text[numbers[1].start :], lang)) is None:
        return None
    first = Quantity(numbers[0].value, numbers[0].step, last.unit)
    if re.fullmatch(r"\d{4}\D{1,4}\d\d", text[numbers[0].start :]):  # years of one century
        last = last._replace(value=first.value // 100 * 100 + last.value)
    return Range(first, last, ":" in joint)


def quantities_in(text: str, lang: str, unit: str) -> Iterator[str]:
    """Each is the longest run of words, from a number on, that is one quantity.

    One that converts to the `unit` is preferred. Without a `unit`, words are not taken for one.
    """
    cursor = 0
    for number in find_numbers(text, lang):
        if number.start < cursor or not (following := _FOLLOWING.match(text, number.end)):
            continue
        pattern = r"[\w%°²³]+" if unit else r"\A(?:(?: \d+)?/\d+| ?%)"
        ranks = {number.end: False}
        for word in re.finditer(pattern, following[0][:60]):
            if found := quantity(text[number.start : (end := number.end + word.end())], lang):
                ranks[end] = bool(unit and found.unit and found.in_unit(unit))
        cursor = max(ranks, key=lambda end: (ranks[end], end))
        yield text[number.start : cursor]


def ranges_in(text: str) -> list[str]:
    return re.findall(
        r"(?:[Bb]etween [\d.,]{1,20} and |[\d.,]{1,20} ?(?:[-\u2013:]|to) ?)[\d.,]*\d", text
    )
