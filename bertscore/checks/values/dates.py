"""Dates and times of day, which dateutil reads, with Babel's names of months and weekdays."""

import re
from datetime import datetime
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from bertscore.checks.text.numbers import locale_of
from bertscore.checks.values.outcome import Outcome, best_unless_disputed
from bertscore.checks.values.question import Question

# The fields that a text names. The year is kept as its century and the rest, and the hour as its
# half of the day and the rest, since a text may leave out either.
Fields = dict[str, Any]

_MINOR_FIELDS = {"century", "half_of_day", "weekday", "zone", "second"}
_NO_CENTURY = 8000  # Added to a year of two digits. dateutil would pick a century by today's date.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "PST": -8, "PDT": -7}
_ZONE = r"(?-i:(?:UTC|GMT)?[+-]\d\d?(?::\d\d)?|UTC|[A-Z]{1,3}T|Z)"
_CLOCK = (
    r"\d\d?(?:[:.]\d\d(?::\d\d)?)? ?[ap]\.?m\b\.?|\d\d?:\d\d(?::\d\d)?(?!\d)|\bnoon\b|\bmidnight\b"
)
_IN_DIGITS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{4}年\d\d?月(?:\d\d?日)?"
)


class _Language(NamedTuple):
    parser_info: Any  # dateutil's
    weekdays: dict[str, int]
    pattern: re.Pattern[str]


def compare_dates(answer: str, gold: str, question: Question) -> Outcome | None:
    """None unless both are dates or times. Beside a date, a number of four digits is a year."""
    given, wanted = read_date(answer, question.lang), read_date(gold, question.lang)
    if not (given or wanted):
        return None
    given, wanted = given or _read_year(answer), wanted or _read_year(gold)
    if not (given and wanted):
        return None
    if len(given) == len(wanted) > 1:  # Two texts in digits probably order them alike.
        alike = best_unless_disputed(map(_compare_fields, given, wanted))
        crossed = [_compare_fields(*pair) for pair in product(given, wanted)]
        return alike if alike > 0 or max(crossed) < 0 else Outcome.UNKNOWN
    return best_unless_disputed(_compare_fields(*pair) for pair in product(given, wanted))


def _compare_fields(answer: Fields, gold: Fields) -> Outcome:
    shared = answer.keys() & gold.keys()
    differing = {name for name in shared if answer[name] != gold[name]}
    if "zone" in differing:
        return _compare_across_zones(answer, gold)
    if differing:
        has_one_zone = ("zone" in answer) != ("zone" in gold)
        return Outcome.LIKELY_UNEQUAL if has_one_zone else Outcome.UNEQUAL
    lacking, further = gold.keys() - shared, answer.keys() - shared
    if lacking - _MINOR_FIELDS or not shared:
        return Outcome.UNKNOWN
    return Outcome.LIKELY_EQUAL if (lacking | further) & _MINOR_FIELDS else Outcome.EQUAL


def _compare_across_zones(answer: Fields, gold: Fields) -> Outcome:
    """The names of time zones are not unique, so this is never certain."""
    minutes = set()
    for fields in (answer, gold):
        if fields["zone"] not in _ZONE_HOURS:
            return Outcome.UNKNOWN
        hour = fields["hour"] + 12 * fields.get("half_of_day", 0) - _ZONE_HOURS[fields["zone"]]
        minutes.add((hour * 60 + fields["minute"]) % (24 * 60))
    return Outcome.of(len(minutes) == 1).weakened()


def _read_year(text: str) -> tuple[Fields, ...]:
    return (_year_fields(int(text)),) if re.fullmatch(r"\d{4}", text) else ()


def _year_fields(year: int) -> Fields:
    if year >= _NO_CENTURY:
        return {"year": year % 100}
    return {"century": year // 100, "year": year % 100}


@lru_cache(maxsize=1024)
def read_date(text: str, lang: str) -> tuple[Fields, ...]:
    """Each reading, if all of the text is a date or a time. 03/04/2020 has two."""
    language = _language(lang)
    match = language.pattern.fullmatch(text)
    if not match or not (match["date"] or match["clock"] or match["clock_first"]):
        return ()
    common: Fields = {}
    if match["weekday"]:
        common["weekday"] = language.weekdays[match["weekday"].lower()]
    if clock := match["clock"] or match["clock_first"]:
        if (time := _read_clock(clock)) is None:
            return ()
        common |= time
        if zone := match["zone"] or match["zone_first"]:
            common["zone"] = "UTC" if _ZONE_HOURS.get(zone) == 0 else zone
    if not match["date"]:
        return (common,)
    return tuple(day | common for day in _read_day(match["date"], language))


def _read_clock(text: str) -> Fields | None:
    text = {"noon": "12 pm", "midnight": "12 am"}.get(text.lower(), text.lower())
    hour, minute, second = [*map(int, re.findall(r"\d+", text)), 0, 0][:3]
    half = re.search("[ap]", text)
    if hour > (12 if half else 24) or minute > 59 or second > 59:
        return None
    fields = {"hour": hour % 12, "minute": minute} | ({"second": second} if second else {})
    if half:
        fields["half_of_day"] = int(half[0] == "p")
    elif hour > 12 or text.startswith("0"):
        fields["half_of_day"] = int(12 <= hour < 24)
    return fields


def _read_day(text: str, language: _Language) -> list[Fields]:
    from dateutil import parser

    text = re.sub(r"[年月]", "-", text).rstrip("-日")
    orders = [(False, False)]  # whether the day is first, and whether the year is
    if re.fullmatch(r"\d\d?[-/.]\d\d?[-/.]\d+", text):
        orders += [(True, False)] if re.search(r"\d{4}", text) else [(True, False), (False, True)]
    readings = []
    for is_day_first, is_year_first in orders:
        order = {"dayfirst": is_day_first, "yearfirst": is_year_first}
        try:  # A missing field comes out as its default, so two defaults show which are there.
            one, other = (
                parser.parse(text, language.parser_info, default=default, **order)
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            )
        except (ValueError, OverflowError):
            continue
        fields = _year_fields(one.year) if one.year == other.year else {}
        for name in ("month", "day"):
            if getattr(one, name) == getattr(other, name):
                fields[name] = getattr(one, name)
        readings.append(fields)
    return readings


def dates_in(text: str, lang: str) -> list[str]:
    found = (match[0].strip(" ,") for match in _language(lang).pattern.finditer(text))
    return [part for part in found if part and read_date(part, lang)]


@cache
def _language(lang: str) -> _Language:
    from dateutil.parser import parserinfo

    locale = locale_of(lang)
    uses = ("format", "stand-alone")
    months = [
        (*english, *(locale.months[use]["wide"][number] for use in uses))
        for number, english in enumerate(parserinfo.MONTHS, 1)
    ]
    weekdays = {
        name.lower(): number
        for number, english in enumerate(parserinfo.WEEKDAYS)
        for name in (*english, locale.days["format"]["wide"][number])
    }

    class Names(parserinfo):  # type: ignore[misc]
        MONTHS = months
        WEEKDAYS = ()
        JUMP = (*parserinfo.JUMP, "de", "the")

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if century_specified or year >= 100 else _NO_CENTURY + year

    month = "|".join(name for spellings in months for name in spellings if name.isalpha())
    month = rf"\b(?:{month})\b\.?"
    day = r"(?:the )?\d\d?(?:st|nd|rd|th|\.)?"
    year = r",? (?:de )?(?:\d{4}|'?\d\d)(?![\d:]| ?[ap]\.?m\b)"
    in_words = (
        rf"{day}[ -](?:of |de )?{month}(?:{year}|-\d{{4}})?"
        rf"|{month} {day}(?![\d:])(?:{year})?|{month},? (?:de )?\d{{4}}"
    )
    weekday = "|".join(map(re.escape, sorted(weekdays, key=len, reverse=True)))
    pattern = (
        rf"(?<![\w:./-])(?:(?P<clock_first>{_CLOCK})(?: ?(?P<zone_first>{_ZONE}))?,? (?:on )?)??"
        rf"(?:(?P<weekday>{weekday})\b,? ?(?:at )?)?(?P<date>{_IN_DIGITS}|{in_words})?"
        rf"(?:(?(date)(?:T|,? (?:at )?))(?P<clock>{_CLOCK})(?: ?(?P<zone>{_ZONE}))?)?(?!\d)"
    )
    return _Language(Names(), weekdays, re.compile(pattern, re.IGNORECASE))
