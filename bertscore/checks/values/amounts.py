"""Compare two quantities, with the unit and the scale that the question asks for."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import product

from bertscore.checks.text.numbers import find_numbers, scale_words
from bertscore.checks.values import units
from bertscore.checks.values.outcome import Outcome, best_unless_disputed, first_unless_disputed
from bertscore.checks.values.quantities import Quantity, read_quantity
from bertscore.checks.values.question import Question
from bertscore.checks.values.rounding import Number, compare_numbers

_QUESTION_END = 600  # characters at each end of a question in which units and scales are sought
# A number may have been given in thousands or in millions without saying so.
_UNSTATED_SCALES = [1000**power for power in range(1, 5)]
_DECIMAL = re.compile(r"\d+\.\d*[1-9]\d*")


def compare_amounts(answer: str, gold: str, question: Question) -> Outcome | None:
    """None unless both texts are quantities. "1,250" depends on the decimal mark."""

    def with_marks(answer_mark: str, gold_mark: str) -> Outcome | None:
        given = read_quantity(answer, question.lang, answer_mark)
        wanted = read_quantity(gold, question.lang, gold_mark)
        outcomes = [compare_quantities(*pair, question) for pair in product(given, wanted)]
        return best_unless_disputed(outcomes) if outcomes else None

    if (usual := with_marks(".", ".")) is None:
        return None
    if usual == Outcome.EQUAL and may_be_other_label(answer, gold):
        return Outcome.LIKELY_EQUAL
    if question.is_lang_known and not question.uses_decimal_comma:
        return usual
    others = [with_marks(*marks) or Outcome.UNKNOWN for marks in (",,", ",.", ".,")]
    if question.uses_decimal_comma:  # A gold answer may still be written as a program writes it.
        return best_unless_disputed([usual, *others])
    return usual if usual > 0 else first_unless_disputed([usual, *others])


def may_be_other_label(answer: str, gold: str) -> bool:
    """Whether equal numbers could be different labels, as versions 3.10 and 3.1 or 007 and 7."""
    if answer == gold:
        return False
    if _DECIMAL.fullmatch(answer) and _DECIMAL.fullmatch(gold):
        return answer.rstrip("0") == gold.rstrip("0")
    return answer.isdigit() and gold.isdigit() and answer.lstrip("0") == gold.lstrip("0")


def compare_quantities(answer: Quantity, gold: Quantity, question: Question) -> Outcome:
    def with_factor(factor: Fraction) -> Outcome:
        scaled = answer._replace(number=answer.number.times(factor))
        return _compare_in_one_unit(scaled, gold, question)

    def left_out(scale: int) -> list[Outcome]:
        """If a side that names no scale is meant in this one."""
        factors = [Fraction(scale)] if answer.scale == 1 else []
        factors += [Fraction(1, scale)] if gold.scale == 1 else []
        return [with_factor(factor) for factor in factors]

    as_written = with_factor(Fraction(1))
    if as_written == Outcome.EQUAL:
        return as_written
    asked = _asked_scales(question)
    for scale in asked:
        if (best := max(left_out(scale), default=Outcome.UNEQUAL)) > max(as_written, 0):
            is_stated = len(asked) == 1 and scale in (answer.scale, gold.scale)
            return best if is_stated else best.weakened()
    named = {answer.scale, gold.scale} - {1}
    scales = {*asked, *named, *(_UNSTATED_SCALES if named else ())}
    others = [outcome for scale in scales for outcome in left_out(scale)]
    is_disputed = any(outcome > 0 for outcome in others)
    return as_written.weakened() if is_disputed else as_written


def _compare_in_one_unit(answer: Quantity, gold: Quantity, question: Question) -> Outcome:
    if answer.unit and gold.unit:
        return _compare_converted(answer, gold, question)
    if not (unit := answer.unit or gold.unit):
        return _compare_plain(answer.number, gold.number, question)

    def if_bare_number_is_in(assumed: str) -> Outcome:
        given, wanted = (each._replace(unit=each.unit or assumed) for each in (answer, gold))
        return _compare_converted(given, wanted, question)

    if unit == units.PERCENT:
        return _compare_percentage(answer, gold, if_bare_number_is_in, question)
    same_unit = if_bare_number_is_in(unit)
    asked = [other for other in asked_units(question) if units.conversion(other, unit)]
    if asked == [unit] or (not asked and units.is_optional(unit)):
        return same_unit
    if asked:
        return best_unless_disputed(map(if_bare_number_is_in, asked)).weakened()
    return same_unit.weakened() if units.is_common(unit) else Outcome.UNKNOWN


def _compare_plain(answer: Number, gold: Number, question: Question) -> Outcome:
    outcome = compare_numbers(answer, gold, question.tolerance)
    if outcome == Outcome.UNEQUAL and _mentions_percent(question):
        for factor in (Fraction(100), Fraction(1, 100)):
            if compare_numbers(answer.times(factor), gold, question.tolerance) > 0:
                return Outcome.UNKNOWN
    return outcome


def _compare_converted(answer: Quantity, gold: Quantity, question: Question) -> Outcome:
    if (converted := answer.in_unit(gold.unit)) is None:
        is_known = units.is_common(answer.unit) and units.is_common(gold.unit)
        is_other_number = answer.number.value != gold.number.value
        return Outcome.LIKELY_UNEQUAL if is_known or is_other_number else Outcome.UNKNOWN
    is_measured = not units.is_optional(gold.unit) or gold.unit == units.PERCENT
    outcome = compare_numbers(converted.number, gold.number, question.tolerance, is_measured)
    _, offset = units.conversion(answer.unit, gold.unit) or (1, 0)
    rise = Number(converted.number.value - offset, converted.number.step)
    if offset and outcome < 0 < compare_numbers(rise, gold.number, question.tolerance, True):
        return Outcome.UNKNOWN  # A rise of 10 K is one of 10 °C.
    if offset and outcome > 0 and question.text:
        return outcome.weakened()
    if answer.unit == gold.unit or (units.is_common(answer.unit) and units.is_common(gold.unit)):
        return outcome
    return outcome.weakened()


def _compare_percentage(
    answer: Quantity,
    gold: Quantity,
    if_bare_number_is_in: Callable[[str], Outcome],
    question: Question,
) -> Outcome:
    """25% is 25 with its unit left out, and it is 0.25 as a share."""
    shares = [each.number.times(Fraction(1, 100) if each.unit else 1) for each in (answer, gold)]
    as_share = compare_numbers(shares[0], shares[1], question.tolerance)
    as_percent = if_bare_number_is_in(units.PERCENT)
    bare = gold if answer.unit else answer
    usual, other = (as_share, as_percent) if abs(bare.number.value) < 1 else (as_percent, as_share)
    return usual if usual == Outcome.EQUAL else best_unless_disputed([usual, other])


def _mentions_percent(question: Question) -> bool:
    return re.search(r"(?i)%|per ?cent|prozent|pourcent|porcent|百分", question.text) is not None


@lru_cache(maxsize=64)
def _words_without_number(question: Question) -> list[str]:
    """In "How many days are 3 weeks?", the days are asked for, and the weeks are given."""
    text = question.text
    if len(text) > 2 * _QUESTION_END:
        text = f"{text[:_QUESTION_END]}\n{text[-_QUESTION_END:]}"
    for numeral in reversed(find_numbers(text, question.lang)):
        if any(map(str.isdigit, text[numeral.start : numeral.end])):
            text = text[: numeral.start] + re.sub(r"^[ -]?\S*", "", text[numeral.end :])
    return list(dict.fromkeys(re.findall(r"°?[^\W\d_]+(?:/[^\W\d_]+)?", text)))


def _asked_scales(question: Question) -> list[int]:
    scales = scale_words(question.lang)
    words = [word.lower() for word in _words_without_number(question)]
    forms = [form for word in words for form in (word, word.removesuffix("s"))]
    return sorted({scales[form] for form in forms if form in scales})


@lru_cache(maxsize=64)
def asked_units(question: Question) -> list[str]:
    """Short words such as "in" and "a" are seldom meant as units."""
    found = []
    for word in _words_without_number(question):
        if len(word) > 1 and word.lower() not in ("in", "as", "am", "us", "second"):
            meanings = units.units_named(word, question.lang)
            found += [unit for unit in meanings if len(word) > 3 or units.is_common(unit)]
    return list(dict.fromkeys(found))
