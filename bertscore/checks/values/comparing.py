"""Compare two texts as every kind of value that both can be.

The result is certain only if all those readings agree. Otherwise the most plausible one gives it
a tendency, which the model is told of.
"""

import re
from collections.abc import Iterator
from itertools import product

from bertscore.checks.values import amounts, choices, dates, forms, formulas, lists, ranges
from bertscore.checks.values.markup import MAX_VALUE_LENGTH, normalized
from bertscore.checks.values.outcome import Outcome, best_unless_disputed, first_unless_disputed
from bertscore.checks.values.quantities import Quantity, read_quantity
from bertscore.checks.values.question import Question

PACKAGES = ("latex2sympy2_extended", "sympy", "pint", "python-dateutil", "babel", "text2num")

_MAX_DEPTH = 3  # of lists within lists
_NAMED = re.compile(r"((?:[a-zA-Z]|\\[a-zA-Z]+|[α-ω])'?(?:_\{?\w\}?|\([a-z]\))?) ?= ?([^=]+)")  # noqa: RUF001
# Groups of digits that may be a name, such as 4-4-2, 1920x1080 or 1.2.3, and are not calculated.
_CODE = re.compile(
    r"\d+(?:[-\u2013/.:]\d+){2,}|\d+(?: ?[x\u00d7] ?\d+)+|\d+[-\u2013:]\d+|\d{4}/\d\d"
)


def compare(answer: str, gold: str, question: Question) -> Outcome:
    """It raises `TimeLimitError` if a formula takes too long."""
    outcome = _compare(answer, gold, question, 0)
    if outcome <= 0:
        return outcome

    def equals_gold(value: str) -> bool:
        return _compare(value, gold, question._replace(text=""), 0) > 0

    return min(outcome, forms.limit(normalized(answer), normalized(gold), question, equals_gold))


def _compare(answer: str, gold: str, question: Question, depth: int) -> Outcome:
    answer, gold = normalized(answer), normalized(gold)
    if answer == gold:
        return Outcome.EQUAL
    if not answer or not gold or max(len(answer), len(gold)) > MAX_VALUE_LENGTH:
        return Outcome.UNKNOWN
    if (named := _compare_named(answer, gold, question, depth)) is not None:
        return named
    outcomes = [each for each in _by_kind(answer, gold, question, depth) if each is not None]
    outcome = first_unless_disputed(outcomes) if outcomes else _compare_spelling(answer, gold)
    if outcome <= 0 and _without_spaces(answer) == _without_spaces(gold):
        return Outcome.LIKELY_EQUAL
    return outcome


def is_value(text: str, question: Question) -> bool:
    text = normalized(text)
    if not text or len(text) > MAX_VALUE_LENGTH:
        return False
    return bool(
        choices.read_truth(text) is not None
        or choices.read_choice(text, question.text)
        or dates.read_date(text, question.lang)
        or read_quantity(text, question.lang)
        or ranges.read_range(text, question.lang)
        or formulas.has_operator(text)
    )


def _by_kind(answer: str, gold: str, question: Question, depth: int) -> Iterator[Outcome | None]:
    """In order of plausibility. None stands for a kind that one of the texts cannot be."""
    if (as_choices := _compare_choices(answer, gold, question, depth)) is not None:
        yield as_choices
        yield amounts.compare_amounts(answer, gold, question)  # The labels may be numbers.
        return
    yield choices.compare_truths(answer, gold)
    as_dates = dates.compare_dates(answer, gold, question)
    yield as_dates
    if as_dates is not None and not (_CODE.fullmatch(answer) and _CODE.fullmatch(gold)):
        return  # Only bare digits, such as 3:30, can also be a score or a ratio.
    yield ranges.compare_ranges(answer, gold, question)
    as_amounts = amounts.compare_amounts(answer, gold, question)
    if as_amounts is None:
        if as_dates is None and not (_CODE.fullmatch(answer) or _CODE.fullmatch(gold)):
            yield from _as_formulas_or_lists(answer, gold, question, depth)
    elif _may_have_variables(answer, gold, question):
        yield as_amounts or None
        yield Outcome.LIKELY_UNEQUAL
    else:
        if as_amounts < 0 and sorted(answer.split(",")) == sorted(gold.split(",")):
            yield from _as_formulas_or_lists(answer, gold, question, depth)  # 2,3 may be a list.
        yield as_amounts


def _may_have_variables(answer: str, gold: str, question: Question) -> bool:
    """As in 2k or 4ac. If both quantities have units, the letters are those."""
    has_letters = any(re.fullmatch(r"-?[\d.]+[a-zA-Z]{1,3}", text) for text in (answer, gold))
    return has_letters and not all(
        read_quantity(text, question.lang)[0].unit for text in (answer, gold)
    )


def _as_formulas_or_lists(
    answer: str, gold: str, question: Question, depth: int
) -> Iterator[Outcome | None]:
    given, wanted = lists.read_list(answer), lists.read_list(gold)
    if given and wanted and depth < _MAX_DEPTH:
        yield lists.compare_lists(
            given, wanted, lambda one, other: _compare(one, other, question, depth + 1), question
        )
        return
    outcome = _compare_decimal_with_formula(answer, gold, question)
    if outcome is None:
        outcome = formulas.compare_formulas(answer, gold, question)
    if outcome is None and (several := given or wanted):
        items = [*several.texts, gold if given else answer]
        if len(several.texts) > 1 and all(is_value(item, question) for item in items):
            outcome = Outcome.LIKELY_UNEQUAL
    yield outcome


def _compare_decimal_with_formula(answer: str, gold: str, question: Question) -> Outcome | None:
    """A decimal may be rounded, and a number may have a unit, which a formula's value lacks."""
    readings = [read_quantity(text, question.lang) for text in (answer, gold)]
    if not any(readings) or all(readings):
        return None
    latex = formulas.read_formula(gold if readings[0] else answer)
    if latex is None or r"\log" in latex or (number := formulas.evaluate(latex)) is None:
        return None
    given, wanted = (own or (Quantity(number),) for own in readings)
    outcome = best_unless_disputed(
        amounts.compare_quantities(*pair, question) for pair in product(given, wanted)
    )
    written = (readings[0] or readings[1])[0]
    if outcome != Outcome.EQUAL and not written.unit:
        # A rational number may hide behind roots, and then has only been approximated.
        exactly = formulas.compare_formulas(answer, gold, question)
        outcome = exactly if exactly == Outcome.EQUAL else outcome
    return outcome.weakened() if formulas.is_ambiguous(latex) else outcome


def _compare_named(answer: str, gold: str, question: Question, depth: int) -> Outcome | None:
    """As "x = 3" and "3". Two different names make it a comparison of equations."""
    given, wanted = _NAMED.fullmatch(answer), _NAMED.fullmatch(gold)
    if not (given or wanted) or (given and wanted and given[1] != wanted[1]):
        return None
    answer, gold = given[2] if given else answer, wanted[2] if wanted else gold
    if "=" in answer + gold:
        return None
    outcome = _compare(answer, gold, question, depth)
    name = (given or wanted or [""] * 2)[1]
    is_implicit = re.search(rf"(?<![a-z\\]){re.escape(name)}(?![a-z])", f"{answer} {gold}")
    return outcome.weakened() if is_implicit else outcome


def _compare_choices(answer: str, gold: str, question: Question, depth: int) -> Outcome | None:
    given, wanted = (choices.read_choice(text, question.text) for text in (answer, gold))
    if given and wanted:
        pairs = product(given, wanted)
        return first_unless_disputed(_compare_labels(*pair, question) for pair in pairs)
    options = choices.options_of(question.text)
    labels = given or wanted
    if not labels or len(labels[0]) > 1 or labels[0][0] not in options:
        return None
    # One side names an option, and the other spells a value in its own way.
    text, plain = gold if given else answer, question._replace(text="")
    by_option = {label: _compare(text, option, plain, depth) for label, option in options.items()}
    outcome = by_option.pop(labels[0][0])
    is_other = max(by_option.values()) > 0
    if outcome == Outcome.UNKNOWN:
        return Outcome.LIKELY_UNEQUAL if is_other else outcome
    return outcome.weakened() if len(labels) > 1 or (is_other and outcome > 0) else outcome


def _compare_labels(answer: tuple[str, ...], gold: tuple[str, ...], question: Question) -> Outcome:
    if answer == gold or sorted(answer) != sorted(gold):
        return Outcome.of(answer == gold)
    return Outcome.LIKELY_UNEQUAL if question.mentions_order else Outcome.LIKELY_EQUAL


def _compare_spelling(answer: str, gold: str) -> Outcome:
    """For texts that are no values of one kind."""
    if _CODE.fullmatch(answer) and _CODE.fullmatch(gold):
        return Outcome.of(re.findall(r"\d+", answer) == re.findall(r"\d+", gold)).weakened()
    if answer.casefold() != gold.casefold():
        return Outcome.UNKNOWN
    return min(map(_compare_case, answer.split(), gold.split()))


def _compare_case(answer: str, gold: str) -> Outcome:
    """Case is all that tells Co from CO, and Aa from AA."""
    if answer == gold or (len(answer) > 2 and answer[1:] == gold[1:] and answer[1:].islower()):
        return Outcome.EQUAL
    if answer.islower() or gold.islower():
        return Outcome.LIKELY_EQUAL if len(answer) > 2 else Outcome.UNKNOWN
    is_word = len(answer) > 2 and (answer.istitle() or gold.istitle())
    return Outcome.LIKELY_EQUAL if is_word else Outcome.LIKELY_UNEQUAL


def _without_spaces(text: str) -> str:
    """A space between digits stays, since 1 1/2 is not 11/2."""
    return re.sub(r"(?<!\d) | (?!\d)", "", text)
