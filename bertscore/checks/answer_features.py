"""What the parsers and the words say of an answer that they cannot settle, for the model."""

import math
import re
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from bertscore.checks.answer_parsing import ParsedAnswer
from bertscore.checks.text.numbers import find_numbers
from bertscore.checks.text.words import stems, words
from bertscore.checks.values import amounts, choices, comparing
from bertscore.checks.values.finding import values_like
from bertscore.checks.values.markup import bare, normalized
from bertscore.checks.values.outcome import Outcome
from bertscore.checks.values.question import Question
from bertscore.checks.values.worker import TimeLimitError

_MAX_GOLDS = 3  # Those that the answer is closest to are put to the model.
_MAX_VALUES = 10  # that are compared, at each end of an answer
_END_LENGTH = 3000  # characters at each end of an answer in which values are looked for
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")
_EMPHASIZED = re.compile(r"\*\*([^*\n]{1,200})\*\*")


class AnswerFeatures(NamedTuple):
    """The inputs of the trained head beside the hidden states. A sign is 1 for equal values."""

    has_no_gold: float
    has_question: float
    gold_is_value: float
    # The reply as a whole, or what its last marker holds, compared by value
    whole_is_likely_equal: float
    whole_is_likely_unequal: float
    marked_sign: float
    marker_may_be_taken_back: float
    may_be_other_label: float
    # The values within the reply
    has_equal_value: float
    first_value_sign: float
    last_value_sign: float
    emphasized_value_sign: float
    only_unequal_values: float
    log_rival_values: float
    has_gold_numbers: float
    has_other_numbers_instead: float
    # The gold answer's words
    stem_recall: float
    word_recall: float
    recall_in_marked: float
    recall_in_first_sentence: float
    recall_in_last_sentence: float
    contains_gold: float
    differs_in_symbols: float
    gold_is_in_question: float
    # The rest of the reply
    has_nothing_else: float
    log_other_words: float
    log_sentences: float
    log_commas: float


class Evidence(NamedTuple):
    golds: list[str]  # the closest ones, as a reason names them
    hypothesis: str  # the gold answer as the model reads it. Empty if there is none.
    equal_value: str  # the words of the answer that seem to equal the first gold one, if any
    features: AnswerFeatures


class _Value(NamedTuple):
    text: str
    outcome: Outcome


def evidence_for(parsed: ParsedAnswer) -> Evidence:
    text, question = parsed.answer.text, parsed.question
    said, of_question = set(stems(text)), set(stems(question.text))

    def rank(gold: str) -> tuple[float, ...]:
        return -parsed.outcomes[gold], -_recall(gold, said, of_question), -len(gold)

    closest = sorted(parsed.outcomes, key=rank)[:_MAX_GOLDS]
    found = {gold: [] if parsed.is_too_slow else _values(gold, text, question) for gold in closest}
    closest.sort(key=lambda gold: not any(value.outcome > 0 for value in found[gold]))
    gold = closest[0] if closest else ""
    values = found.get(gold, [])
    equal_value = max(values, key=lambda value: value.outcome, default=None)
    if parsed.outcomes.get(gold, 0) > 0:
        equal_text = bare(parsed.answer.marked)
    else:
        equal_text = equal_value.text if equal_value and equal_value.outcome > 0 else ""
    named = _with_option(gold, question)
    is_respelt = equal_text not in gold and named == gold  # A mere part would hide the gold's unit.
    if is_respelt and parsed.outcomes[gold] >= 0 and not _is_bare(parsed):
        hypothesis = equal_text  # The model need not convert what the parsers have converted.
    elif equal_text or _recall(named, said, of_question) == 1:
        hypothesis = named
    else:
        hypothesis = " or ".join(_with_option(each, question) for each in closest)
    features = _features(parsed, gold, named, values)
    return Evidence(closest[:1] if equal_text else closest, hypothesis, equal_text, features)


def _is_bare(parsed: ParsedAnswer) -> bool:
    """Whether the reply is a value and nothing else, so that the model must see both spellings."""
    return parsed.answer.text == parsed.answer.marked and max(parsed.outcomes.values()) > 0


def _recall(gold: str, said: set[str], of_question: set[str]) -> float:
    """A word of the question earns nothing, since a wrong answer may well repeat it."""
    wanted = set(stems(gold)) - of_question or set(stems(gold))
    return len(wanted & said) / (len(wanted) or 1)


def _values(gold: str, text: str, question: Question) -> list[_Value]:
    if len(text) > 2 * _END_LENGTH:
        text = f"{text[:_END_LENGTH]}\n{text[-_END_LENGTH:]}"
    parts = iter(values_like(gold, text, question))
    chosen = [*islice(parts, _MAX_VALUES), *deque(parts, _MAX_VALUES)]
    try:
        return [_Value(part, comparing.compare(part, gold, question)) for part in chosen]
    except TimeLimitError:
        return []


def _with_option(gold: str, question: Question) -> str:
    """A letter means little to a model without the words that it stands for."""
    options = choices.options_of(question.text)
    readings = choices.read_choice(normalized(gold), question.text)
    if not readings or not all(label in options for label in readings[0]):
        return gold
    return ", ".join(f"{label}) {options[label]}" for label in readings[0])


def _features(
    parsed: ParsedAnswer, gold: str, named: str, values: Sequence[_Value]
) -> AnswerFeatures:
    """`named` is the `gold` answer with the words of its option."""
    answer, question = parsed.answer, parsed.question
    text = answer.text
    said, of_question = set(stems(text)), set(stems(question.text))
    sentences = _SENTENCE_END.split(text)
    outcome = parsed.outcomes.get(gold, Outcome.UNKNOWN)
    is_whole = text == answer.marked
    # A value that the question gives is no rival, unless it is one of its options.
    given = set(values_like(gold, question.text[:_END_LENGTH], question)) if named == gold else ()
    own_values = [value for value in values if value.outcome > 0 or value.text not in given]
    signs = [value.outcome.sign for value in own_values]
    emphasized = " ".join(_EMPHASIZED.findall(text))
    emphasized_signs = [value.outcome.sign for value in own_values if value.text in emphasized]
    gold_numbers, said_numbers, asked_numbers = (
        {numeral.value for numeral in find_numbers(part[:_END_LENGTH], question.lang)}
        for part in (named, text, question.text)
    )
    gold_words, said_words = words(named), words(text)
    contains_gold = bool(gold) and re.search(
        rf"(?i)(?<![\w+#]){re.escape(bare(gold))}(?![\w+#])", text
    )
    others = said - of_question - {stem for each in parsed.outcomes for stem in stems(each)}

    def recall_in(part: str) -> float:
        return _recall(named, set(stems(part)), of_question)

    return AnswerFeatures(
        has_no_gold=not parsed.outcomes,
        has_question=bool(question.text),
        gold_is_value=comparing.is_value(gold, question),
        whole_is_likely_equal=is_whole and outcome > 0,
        whole_is_likely_unequal=is_whole and outcome < 0,
        marked_sign=0 if is_whole else outcome.sign,
        marker_may_be_taken_back=not answer.is_last_word,
        may_be_other_label=outcome > 0
        and amounts.may_be_other_label(bare(answer.marked), bare(gold)),
        has_equal_value=1 in signs,
        first_value_sign=signs[0] if signs else 0,
        last_value_sign=signs[-1] if signs else 0,
        emphasized_value_sign=emphasized_signs[-1] if emphasized_signs else 0,
        only_unequal_values=bool(signs) and max(signs) < 0,
        log_rival_values=math.log1p(len({v.text for v in own_values if v.outcome < 0})),
        has_gold_numbers=bool(gold_numbers) and gold_numbers <= said_numbers,
        has_other_numbers_instead=bool(gold_numbers - said_numbers)
        and bool(said_numbers - gold_numbers - asked_numbers),
        stem_recall=recall_in(text),
        word_recall=len(set(gold_words) & set(said_words)) / (len(set(gold_words)) or 1),
        recall_in_marked=recall_in(answer.marked) if answer.is_marked else 0,
        recall_in_first_sentence=recall_in(sentences[0]),
        recall_in_last_sentence=recall_in(sentences[-1]),
        contains_gold=bool(contains_gold),
        differs_in_symbols=bool(gold)
        and any((sign in gold) != (sign in text) for sign in "#+")
        and gold_words == said_words,
        gold_is_in_question=bool(gold_words) and set(gold_words) <= set(words(question.text)),
        has_nothing_else=not others,
        log_other_words=math.log1p(len(others)) / 2,
        log_sentences=math.log(len(sentences)),
        log_commas=math.log1p(text.count(",")) / 2,
    )
