"""What a text's tokens share with its source and its question, letter by letter and by value.

A model sees these things only roughly, and they cost nothing to look up.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bertscore.checks.passes import Pass
from bertscore.checks.text.numbers import find_numbers
from bertscore.checks.text.words import stems, word_spans
from bertscore.prose.rewriting import Span


def overlap(model_pass: Pass) -> NDArray[np.float32]:
    """(the text's tokens in this pass, features). The fitted heads depend on their order."""
    sides, text, source = model_pass.sides, model_pass.text, model_pass.source
    stretches = [*model_pass.context, *model_pass.stretches]
    source_text = " ".join(source.text_of(source.stretches[n]) for n in model_pass.source_stretches)
    spans = [text.spans[position] for position in model_pass.tokens]
    sizes = [stretch.end - stretch.start for stretch in stretches]

    def by_sentence(values: Iterable[float]) -> NDArray[np.float32]:
        return np.repeat(np.array(list(values), np.float32), sizes)

    def share_in_sentence(marks: NDArray[np.bool_]) -> NDArray[np.float32]:
        return by_sentence(part.mean() for part in np.split(marks, np.cumsum(sizes)[:-1]))

    pairs = set(pairwise(sides.source.tolist()))
    is_pair = [pair in pairs for pair in pairwise(sides.text.tolist())]
    is_known = np.isin(sides.text, sides.source)
    ends_pair = np.array([False, *is_pair])

    places = [span for s in stretches for span in word_spans(text.text, *text.span_of(s))]
    own_stems = [set(stems(text.text[start:end])) for start, end in places]
    known_stems = [set(stems(source_text)), set(stems(model_pass.question.text))]

    offset, end = spans[0][0], spans[-1][1]
    numbers = find_numbers(text.text[offset:end], text.lang)
    number_places = [(number.start + offset, number.end + offset) for number in numbers]
    values = {abs(number.value) for number in find_numbers(source_text, source.lang)}
    tests: list[Callable[..., bool]] = [
        lambda number: True,
        lambda number: abs(number.value) in values,
        lambda number: any(map(number.is_rounding_of, values)),
    ]
    columns: list[Iterable[float]] = [
        is_known,
        np.isin(sides.text, sides.question),
        ends_pair,
        [*is_pair, False],
        share_in_sentence(is_known),
        share_in_sentence(ends_pair),
        *(_by_token(spans, places, [own <= known for own in own_stems]) for known in known_stems),
        *(_by_token(spans, number_places, list(map(test, numbers))) for test in tests),
        by_sentence(text.sentences[s.sentence].kind in ("title", "header") for s in stretches),
        by_sentence(math.log(size) / 3 for size in sizes),
        *([math.log1p(len(ids)) / 5] * len(spans) for ids in sides),
    ]
    return np.array([list(column) for column in columns], np.float32).T


def _by_token(
    tokens: Sequence[Span], places: Sequence[Span], marks: Sequence[bool]
) -> Iterator[bool]:
    """The mark of the place that each token lies in, if any."""
    for start, end in tokens:
        index = bisect_right(places, start, key=lambda place: place[1])
        yield index < len(places) and places[index][0] < end and marks[index]
