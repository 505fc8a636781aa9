"""Two numbers that belong together: a range, a score or a ratio."""

import re
from typing import NamedTuple

from bertscore.checks.text.numbers import find_numbers
from bertscore.checks.values.amounts import compare_amounts
from bertscore.checks.values.outcome import Outcome
from bertscore.checks.values.quantities import read_quantity
from bertscore.checks.values.question import Question

_OPENING = re.compile(r"(?i)(?:from|between|von|zwischen|de|entre)? ?")
_JOINT = re.compile(r"(?i) ?(?:[-\u2013\u2014~:]|to|through|until|bis|à) ?")


class Range(NamedTuple):
    first: str  # with the unit of the `last`
    last: str
    joint: str


def read_range(text: str, lang: str) -> Range | None:
    """Such as "1914-18", "3:2" or "between 5 and 10 km"."""
    numerals = find_numbers(text, lang)
    if len(numerals) != 2:
        return None
    first, last = numerals
    opening, joint = text[: first.start], text[first.end : last.start]
    is_joined = _JOINT.fullmatch(joint) or (opening and re.fullmatch(r" \w{1,3} ", joint))
    if not (is_joined and _OPENING.fullmatch(opening) and read_quantity(text[last.start :], lang)):
        return None
    start, end = text[first.start : first.end], text[last.start :]
    if last.scale != first.scale:  # In "5 to 10 million", the scale is of both.
        scale = re.sub(r"^[\W\d]*\d", "", text[last.start : last.end])
        start += scale if first.scale == 1 else ""
    if re.fullmatch(r"\d{4}", start) and re.fullmatch(r"\d\d", end):
        year = int(start[:2] + end)
        end = str(year if year >= int(start) else year + 100)
    return Range(start + text[last.end :], end, joint.strip())


def compare_ranges(answer: str, gold: str, question: Question) -> Outcome | None:
    given, wanted = read_range(answer, question.lang), read_range(gold, question.lang)
    if given is None or wanted is None:
        return None

    def by_ends(first: str, last: str) -> Outcome:
        pairs = (first, wanted.first), (last, wanted.last)
        return min(compare_amounts(*pair, question) or Outcome.UNKNOWN for pair in pairs)

    outcome = by_ends(given.first, given.last)
    if outcome != Outcome.UNEQUAL:
        return outcome
    if ":" in (given.joint, wanted.joint) and _are_proportional(given, wanted, question.lang):
        return Outcome.UNKNOWN  # 6:4 is 3:2 as a ratio, and not as a score.
    is_reversed = by_ends(given.last, given.first) > 0  # A score may name either side first.
    return Outcome.LIKELY_UNEQUAL if is_reversed else outcome


def _are_proportional(one: Range, other: Range, lang: str) -> bool:
    readings = [read_quantity(end, lang) for end in (*one[:2], *other[:2])]
    if not all(readings):
        return False
    a, b, c, d = (quantities[0].number.value for quantities in readings)
    return a * d == b * c
