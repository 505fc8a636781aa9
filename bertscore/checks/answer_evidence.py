"""What the parsers and the letters say of an answer that they cannot settle, for the model."""

import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bertscore.checks.final_answer import FinalAnswer
from bertscore.checks.text.numbers import find_numbers
from bertscore.checks.text.words import stems, words
from bertscore.checks.values.choices import Choice
from bertscore.checks.values.comparing import Asked, are_equal, bare, value_of, values_like

_MOST_GOLDS = 3  # Those that the answer is closest to are put to the model.
_MOST_VALUES = 10  # that are compared, at each end of an answer
_END = 3000  # characters at each end of an answer in which values are looked for
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")


class Evidence(NamedTuple):
    golds: list[str]  # the closest, each as the model is to read it
    same_value: str  # the words of the answer that equal the first gold one, if any
    features: list[float]  # The fitted head depends on their order.


def evidence_for(answer: FinalAnswer, golds: Sequence[str], asked: Asked) -> Evidence:
    """With no `golds`, the question has no answer."""
    said, of_question = set(stems(answer.text)), set(stems(asked.question))

    def recall(gold: str, known: set[str]) -> float:
        """A word of the question earns nothing, since a wrong answer may well repeat it."""
        wanted = set(stems(gold)) - of_question or set(stems(gold))
        return len(wanted & known) / (len(wanted) or 1)

    closest = sorted(golds, key=lambda gold: (-recall(gold, said), -len(gold)))[:_MOST_GOLDS]
    found = {gold: _values(gold, answer.text, asked) for gold in closest}
    closest.sort(key=lambda gold: not any(is_equal for _, is_equal in found[gold]))
    gold = closest[0] if closest else ""
    values = found.get(gold, [])
    named = _with_option(gold, asked)
    same_value = next((text for text, is_equal in values if is_equal), "")
    given = set(values_like(gold, asked.question[:_END], asked)) if named == gold else set()
    rivals = {text for text, is_equal in values if not is_equal and text not in given}
    sentences = _SENTENCE_END.split(answer.text)
    announced = _SENTENCE_END.split(answer.announced)[0]
    wanted, spelt = words(named), words(answer.text)
    wanted_figures, said_figures, asked_figures = (
        {figure.value for figure in find_numbers(text[:_END], asked.lang)}
        for text in (named, answer.text, asked.question)
    )
    others = said - of_question - {stem for each in golds for stem in stems(each)}
    features = [
        not golds,
        bool(asked.question),
        value_of(gold, asked) is not None,
        bool(same_value),
        *(_signed(values[index][1]) if values else 0 for index in (0, -1)),
        math.log1p(len(rivals)),
        *(_signed(are_equal(part, gold, asked)) for part in (announced, sentences[0])),
        bool(announced),
        *(recall(named, set(stems(part))) for part in (announced, sentences[0], sentences[-1])),
        2 * recall(named, said),
        2 * len(set(wanted) & set(spelt)) / (len(set(wanted)) or 1),
        bool(gold)
        and bool(re.search(rf"(?i)(?<![\w+#]){re.escape(bare(gold))}(?![\w+#])", answer.text)),
        bool(wanted) and set(wanted) <= set(words(asked.question)),
        bool(wanted_figures - said_figures) and bool(said_figures - wanted_figures - asked_figures),
        not others,
        math.log1p(len(others)) / 2,
        math.log(len(sentences)),
        math.log1p(answer.text.count(",")) / 2,
    ]
    is_plain = same_value or recall(named, said) == 1
    further = [same_value] if is_plain else [_with_option(each, asked) for each in closest[1:]]
    forms = (
        [named, *(form for form in further if form.lower() not in named.lower())] if golds else []
    )
    return Evidence(forms, same_value, list(map(float, features)))


def _values(gold: str, text: str, asked: Asked) -> list[tuple[str, bool | None]]:
    ends = text if len(text) <= 2 * _END else f"{text[:_END]}\n{text[-_END:]}"
    found: Iterator[str] = iter(values_like(gold, ends, asked))
    chosen = [*islice(found, _MOST_VALUES), *deque(found, _MOST_VALUES)]
    return [(part, part == bare(gold) or are_equal(part, gold, asked)) for part in chosen]


def _with_option(gold: str, asked: Asked) -> str:
    """A letter means little to a model without the words that it stands for."""
    value = value_of(gold, asked)
    return (
        f"{min(value.letters)}) {value.words}"
        if isinstance(value, Choice) and value.words
        else gold
    )


def _signed(verdict: bool | None) -> int:
    return 0 if verdict is None else 1 if verdict else -1
