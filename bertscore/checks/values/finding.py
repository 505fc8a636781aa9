"""Find the parts of a text that look like values of the gold answer's kind."""

import re
from collections.abc import Iterable, Iterator

from bertscore.checks.text.numbers import find_numbers
from bertscore.checks.values import choices, dates, formulas, ranges
from bertscore.checks.values.markup import MAX_VALUE_LENGTH, normalized
from bertscore.checks.values.quantities import read_quantity
from bertscore.checks.values.question import Question

_FOLLOWING_WORDS = re.compile(r"\S*(?: \S+){0,4}")
_RANGE = re.compile(r"(?:[Bb]etween [\d.,]{1,20} and |[\d.,]{1,20} ?(?:[-\u2013:]|to) ?)[\d.,]*\d")


def values_like(gold: str, text: str, question: Question) -> Iterable[str]:
    """They come in the order of the text."""
    gold = normalized(gold)
    if len(gold) > MAX_VALUE_LENGTH:
        return ()
    if choices.read_truth(gold) is not None:
        return choices.truths_in(text)
    if choices.read_choice(gold, question.text):
        return choices.choices_in(text, question.text)
    if dates.read_date(gold, question.lang):
        return dates.dates_in(text, question.lang)
    if quantities := read_quantity(gold, question.lang):
        return _quantities_in(text, question.lang, quantities[0].unit)
    if ranges.read_range(gold, question.lang):
        return _RANGE.findall(text)
    return formulas.formulas_in(text) if formulas.has_operator(gold) else ()


def _quantities_in(text: str, lang: str, unit: str) -> Iterator[str]:
    """Each is the longest run of words, from a number on, that is one quantity.

    One that converts to the `unit` is preferred. Without a `unit`, words are not taken for one.
    """
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text).replace("\\%", "%")
    cursor = 0
    for numeral in find_numbers(text, lang):
        following = _FOLLOWING_WORDS.match(text, numeral.end, numeral.end + 60)
        if numeral.start < cursor or not following:
            continue
        pattern = r"[\w%°²³¢]+" if unit else r"\A(?:(?: \d+)?/\d+| ?%)"
        converts = {numeral.end: False}
        for word in re.finditer(pattern, following[0]):
            end = numeral.end + word.end()
            if readings := read_quantity(normalized(text[numeral.start : end]), lang):
                converts[end] = any(unit and each.unit and each.in_unit(unit) for each in readings)
        cursor = max(converts, key=lambda end: (converts[end], end))
        yield text[numeral.start : cursor]
