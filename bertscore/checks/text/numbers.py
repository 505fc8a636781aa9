"""Find the numbers in a text, by value: 3.2 million, 3,200,000 and 3.200.000 are one."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import babel
import text_to_num

_NUMERAL = r"\d{1,3}(?:[ '\u2019]\d{3})+(?![\d-])(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"
_SIGNED = (
    r"(?P<minus>(?<![\w)%])(?<![\d%] )[-\u2212\u2013](?=[$€£¥₹]?[\d.]))?(?P<currency>[$€£¥₹])?"
    rf"(?P<numeral>{_NUMERAL})"
    r"(?:(?:[eE]|\s?[x*\u00d7]\s?10\^)(?P<tens>[+-]?\d{1,4})(?!\d))?"
)
_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9, "bn": 10**9}
_MOST_DIGITS = 1000
_LETTERS_OR_MARK = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*|\S")


class Numeral(NamedTuple):
    value: Fraction
    step: Fraction  # what its last digit counts
    start: int
    end: int
    scale: int = 1  # that a word such as "million" gave, and that `value` includes


@cache
def locale_of(lang: str) -> babel.Locale:
    try:
        return babel.Locale.parse(lang.partition("-")[0])
    except (babel.UnknownLocaleError, ValueError):
        return babel.Locale("en")


def decimal_mark_of(lang: str) -> str:
    mark: str = locale_of(lang).number_symbols["latn"]["decimal"]
    return mark


def find_numbers(text: str, lang: str = "en", decimal_mark: str | None = None) -> list[Numeral]:
    """`lang` says how numbers are spelt out. The `decimal_mark` decides what 1,500 means."""
    in_digits = list(_in_digits(text, lang, decimal_mark or decimal_mark_of(lang)))
    rest = list(text)
    for numeral in in_digits:
        rest[numeral.start : numeral.end] = "#" * (numeral.end - numeral.start)
    return sorted([*in_digits, *_in_words("".join(rest), lang)], key=lambda numeral: numeral.start)


def _in_digits(text: str, lang: str, decimal_mark: str) -> Iterator[Numeral]:
    for match in _pattern(lang).finditer(text):
        if (digits := _digits(match["numeral"], decimal_mark)) is None:  # a list or a date
            for part in re.finditer(rf"\d{{1,{_MOST_DIGITS}}}", match[0]):
                start = match.start() + part.start()
                yield Numeral(
                    value=Fraction(int(part[0])),
                    step=Fraction(1),
                    start=start,
                    end=start + len(part[0]),
                )
            continue
        scale = 1
        if match["scale"]:
            scale = scale_words(lang)[match["scale"].lower()]
        elif match["suffix"] or match["million"]:
            scale = _SUFFIXES[match["suffix"] or "M"]
        step = scale * Fraction(10) ** (int(match["tens"] or 0) - len(digits[1]))
        value = int("".join(digits)) * step
        yield Numeral(-value if match["minus"] else value, step, *match.span(), scale)


@cache
def scale_words(lang: str) -> dict[str, int]:
    """Words such as "million", in English and in this language."""
    scales = {
        form.pattern.replace("'.'", "").strip("0\xa0 ").lower(): int(magnitude)
        for locale in (locale_of("en"), locale_of(lang))
        for by_plural in locale.compact_decimal_formats.values()
        for forms in by_plural.values()
        for magnitude, form in forms.items()
        if form.pattern.count("0") == 1
    }
    # A single Latin letter is a unit too, so only the usual ones count, and only without a space.
    return {word: scale for word, scale in scales.items() if len(word) > 1 or not word.isascii()}


@cache
def _pattern(lang: str) -> re.Pattern[str]:
    scale = "|".join(map(re.escape, sorted(scale_words(lang), key=len, reverse=True)))
    suffix = rf"(?P<suffix>{'|'.join(_SUFFIXES)})|(?P<million>(?(currency)m|(?!)))"
    ending = rf" ?(?P<scale>(?i:{scale}))|{suffix}"
    return re.compile(rf"{_SIGNED}(?:(?:{ending})(?![A-Za-z\u0400-\u04ff]))?")


def _digits(numeral: str, decimal_mark: str) -> tuple[str, str] | None:
    """Those before and after the decimal mark. None if the marks fit no number."""
    whole, *groups = re.split(r"\D", numeral)
    marks = re.findall(r"\D", numeral)
    decimals = ""
    if marks and marks[-1] in ".," and marks.count(marks[-1]) == 1:
        may_group = (
            len(marks) == 1 and len(groups[-1]) == 3 and re.fullmatch(r"(?!0)\d{1,3}", whole)
        )
        if marks[-1] == decimal_mark or not may_group:
            decimals = groups.pop()
    # India puts its higher digits in pairs.
    is_grouped = not groups or (len(groups[-1]) == 3 and all(len(g) in (2, 3) for g in groups))
    if not is_grouped or len(numeral) > _MOST_DIGITS:
        return None
    return "".join([whole, *groups]), decimals


class _Word(text_to_num.Token):  # type: ignore[misc]
    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def text(self) -> str:
        return self._spelling


def _in_words(text: str, lang: str) -> Iterator[Numeral]:
    places = list(_LETTERS_OR_MARK.finditer(text.encode(errors="replace").decode()))
    try:
        found = text_to_num.find_numbers([_Word(word[0]) for word in places], lang[:2], 0)
    except ValueError:  # It knows eight languages.
        return
    for number in found:
        span = places[number.start].start(), places[number.end - 1].end()
        yield Numeral(Fraction(str(number.value)), Fraction(1), *span)
