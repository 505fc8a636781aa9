"""A verdict as its page shows it: the text in stretches, each with its verdict and its doubts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bertscore.checks.row_verdicts import NO_CLAIM, RowVerdict, SentenceVerdict
from bertscore.notes import in_words
from bertscore.prose.reasoning import find_reasoning


class Stretch(NamedTuple):
    kind: str  # a sentence's verdict, "unchecked", or "" for what lies between
    pieces: list[tuple[str, bool]]  # its words, each with whether they are in doubt
    number: int = 0  # of its claim


class MarkedRow(NamedTuple):
    title: str
    row: RowVerdict
    note: str
    stretches: list[Stretch]


def marked(title: str, row: RowVerdict) -> MarkedRow:
    stretches = list(_stretches(row.row.candidate, list(row.sentences())))
    return MarkedRow(title, row, in_words(row.score.notes), stretches)


def _stretches(text: str, sentences: Sequence[SentenceVerdict]) -> Iterator[Stretch]:
    cursor = find_reasoning(text).end
    if any(sentence.start < cursor for sentence in sentences):  # as with clean="none"
        cursor = 0
    if cursor:
        yield Stretch("unchecked", [(text[:cursor], False)])
    claims = 0
    for sentence in sentences:
        claims += (is_claim := sentence.verdict != NO_CLAIM)
        if sentence.start >= cursor:
            yield Stretch("", [(text[cursor : sentence.start], False)])
            yield Stretch(sentence.verdict, list(_pieces(text, sentence)), claims * is_claim)
            cursor = sentence.end
    yield Stretch("", [(text[cursor:], False)])


def _pieces(text: str, sentence: SentenceVerdict) -> Iterator[tuple[str, bool]]:
    cursor = sentence.start
    for span in sorted(sentence.spans):
        if span.start >= cursor:
            yield from [(text[cursor : span.start], False), (span.text, True)]
            cursor = span.end
    yield text[cursor : sentence.end], False
