"""Equal values in two forms, where the form may be what the question asks about."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from itertools import chain, islice

from bertscore.checks.text.numbers import find_numbers
from bertscore.checks.values import amounts, choices, formulas
from bertscore.checks.values.finding import values_like
from bertscore.checks.values.markup import normalized
from bertscore.checks.values.outcome import Outcome
from bertscore.checks.values.quantities import read_quantity
from bertscore.checks.values.question import Question

_FRACTION = re.compile(r"-?(\d+) ?/ ?(\d+)")
_SIGNS = re.compile(r"[*/^!(]|\\[a-z]+")
_BETWEEN_TERMS = re.compile(r"(?<=[\w)}])(?!-\d)\s*[+-]|(?<=[a-z)}])-")  # not a date's hyphen
_MOST_VALUES = 12  # of each kind, in a question
_QUESTION_END = 600  # characters


def limit(answer: str, gold: str, question: Question, is_equal: Callable[[str], bool]) -> Outcome:
    """The most that can be said for an `answer` with the value of `gold`. Both are normalized."""
    if answer == gold or choices.read_choice(gold, question.text):
        return Outcome.EQUAL
    asked = normalized(question.text[-_QUESTION_END:]).replace("?", " ")
    given, wanted = (_numbers(text, question) for text in (answer, gold))
    is_quoted = _holds(asked, answer) and not (_holds(asked, gold) or _holds(gold, answer))
    if is_quoted and (given or formulas.has_operator(answer)):
        return Outcome.UNKNOWN  # It only repeats the question.
    given_signs, wanted_signs = _signs(answer), _signs(gold)
    has_other_signs = given_signs != wanted_signs
    if given == wanted and not has_other_signs:
        return Outcome.EQUAL
    if (terms := _FRACTION.fullmatch(gold)) and not question.is_mathematics:
        # 120/80 and 6/8 may be no fractions.
        is_reduced = math.gcd(*map(int, terms.groups())) == 1
        if not is_reduced or (asked and _FRACTION.fullmatch(answer)):
            return Outcome.UNKNOWN
    if not asked:
        return Outcome.EQUAL
    kinds = [values_like(text, asked, question) for text in (gold, answer)]
    values = chain(*(islice(own, _MOST_VALUES) for own in (*kinds, formulas.formulas_in(asked))))
    is_calculation = given_signs and not wanted_signs and read_quantity(gold, question.lang)
    is_undone = is_calculation and given and set(given) <= set(_numbers(asked, question))
    if is_undone or _lacks_asked_unit(answer, gold, question) or any(map(is_equal, values)):
        return Outcome.UNKNOWN
    # No parser can tell whether words ask for a fraction, a percentage or a product.
    is_worked_out = not given_signs and "/" not in gold
    has_other_notation = (has_other_signs and not is_worked_out) or ("%" in answer) != ("%" in gold)
    has_other_notation |= bool(terms and _FRACTION.fullmatch(answer))
    return Outcome.LIKELY_EQUAL if has_other_notation else Outcome.EQUAL


def _numbers(text: str, question: Question) -> list[Fraction]:
    return sorted(abs(numeral.value) for numeral in find_numbers(text, question.lang))


def _signs(text: str) -> list[str]:
    latex = formulas.as_latex(text)
    return sorted(_SIGNS.findall(latex)) + ["+"] * len(_BETWEEN_TERMS.findall(latex))


def _holds(text: str, part: str) -> bool:
    """As a whole, and however its operators are spelt or spaced."""
    spaced = r"\s*".join(map(re.escape, "".join(formulas.as_latex(part).split())))
    return re.search(rf"(?<![\w.]){spaced}(?!\w|\.\d)", formulas.as_latex(text)) is not None


def _lacks_asked_unit(answer: str, gold: str, question: Question) -> bool:
    given, wanted = (
        {reading.unit for reading in read_quantity(text, question.lang) if reading.unit}
        for text in (answer, gold)
    )
    return bool(given and (wanted - given).intersection(amounts.asked_units(question)))
