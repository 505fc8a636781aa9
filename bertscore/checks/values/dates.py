"""Dates and times of day, which dateutil reads, with Babel's names of the months."""

import re
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from bertscore.checks.text.numbers import locale_of

_FIELDS = ("year", "month", "day", "hour", "minute")
_IN_FIGURES = (
    r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./]\d{4}|\d{4}年\d\d?月(?:\d\d?日)?"
    r"|\d\d?(?::\d\d)? ?[ap]\.?m\b"
)


class Date(NamedTuple):
    readings: list[dict[str, int]]  # the fields that it names. 03/04/2020 has two readings.

    def equals(self, gold: "Date") -> bool | None:
        """None if it is less exact than the gold one, or if its readings disagree."""
        verdicts = set()
        for own in self.readings:
            for wanted in gold.readings:
                is_other = any(own[field] != wanted[field] for field in own.keys() & wanted.keys())
                verdicts.add(False if is_other else own.keys() >= wanted.keys() or None)
        return verdicts.pop() if len(verdicts) == 1 else None


def date(text: str, lang: str) -> Date | None:
    from dateutil import parser

    names, pattern = _language(lang)
    if not (pattern.search(text) and re.search(r"\d", text)) or re.search(
        r"\d ?[-\u2013] ?\d+[ ,]", text
    ):
        return None
    text = re.sub(r"[年月]", "-", text).rstrip("-日")
    orders = [False] if re.match(r"\d{4}", text) else [True] if lang != "en" else [False, True]
    readings = []
    for is_day_first in orders:
        try:  # A field that it lacks comes out as its default, so two defaults show which it has.
            one, other = (
                parser.parse(text, names, default=default, dayfirst=is_day_first, ignoretz=True)
                for default in (datetime(2000, 1, 1, 1, 0), datetime(2004, 3, 3, 3, 0))
            )
        except (ValueError, OverflowError):
            return None
        fields = {f: getattr(one, f) for f in _FIELDS if getattr(one, f) == getattr(other, f)}
        readings.append({f: n for f, n in fields.items() if f != "minute" or "hour" in fields})
    return Date(readings)


def dates_in(text: str, lang: str) -> list[str]:
    return [found[0] for found in _language(lang)[1].finditer(text) if re.search(r"\d", found[0])]


@cache
def _language(lang: str) -> tuple[Any, re.Pattern[str]]:
    """What dateutil needs to know of it, and the pattern of a date."""
    from dateutil.parser import parserinfo

    local = locale_of(lang).months
    months = [
        (*english, *(local[use]["wide"][number] for use in ("format", "stand-alone")))
        for number, english in enumerate(parserinfo.MONTHS, 1)
    ]
    names = type(
        "Names", (parserinfo,), {"MONTHS": months, "JUMP": [*parserinfo.JUMP, "de", "the"]}
    )
    month = "|".join(name for spellings in months for name in spellings if name.isalpha())
    day = r"\d\d?(?:st|nd|rd|th|\.)?"
    in_words = (
        rf"(?:\b{day} (?:of |de )?)?\b(?:{month})\b\.?(?: {day}(?!\d))?(?:,? (?:de )?\d{{4}})?"
    )
    return names(), re.compile(f"{_IN_FIGURES}|{in_words}", re.IGNORECASE)
