"""Divide a question, a source and a text into forward passes that fit a model."""

from collections.abc import Iterator
from typing import NamedTuple

from bertscore.checks.models.encoding import InputIds
from bertscore.checks.texts import Source, Tokenized, TokenSpan
from bertscore.model.ragged import Ids


class Limits(NamedTuple):
    """The most tokens of each part of one pass."""

    question: int
    source: int
    text: int

    def within(self, room: int) -> "Limits":
        share = min(room / sum(self), 1)
        return Limits(*(max(int(tokens * share), 1) for tokens in self))


class Pass(NamedTuple):
    """What the model reads at once: the question and a part of the source, then of the text."""

    question: Tokenized
    question_ids: Ids  # its end, as far as it fits
    source: Source
    source_chunk: list[int]
    text: Tokenized
    context: list[TokenSpan]  # read before the spans that are judged, for their pronouns
    token_spans: list[TokenSpan]

    @property
    def ids(self) -> InputIds:
        source = self.source.ids_of([self.source.token_spans[n] for n in self.source_chunk])
        return InputIds(self.question_ids, source, self.text.ids[self.tokens])

    @property
    def tokens(self) -> list[int]:
        """The positions of those of the text that are read."""
        return [n for s in (*self.context, *self.token_spans) for n in range(s.start, s.end)]


def passes_over(
    question: Tokenized, source: Source, text: Tokenized, limits: Limits, by_sentence: bool
) -> Iterator[Iterator[Pass]]:
    """For each part of the `text`, the passes that set it beside the whole `source`."""
    longest_context = limits.text // 4
    is_one_part = len(text.ids) <= limits.text
    max_tokens = limits.text if is_one_part else limits.text - longest_context
    before: list[TokenSpan] = []
    for part in text.parts(0 if by_sentence else max_tokens):
        context = [span for span in before if part[0].start - span.start <= longest_context]
        if by_sentence or not context:
            context = [text.token_spans[n] for n in text.lead_ins(part[0], longest_context)]
        bare = Pass(
            question,
            question_ids=question.ids[-limits.question :],
            source=source,
            source_chunk=[],
            text=text,
            context=context,
            token_spans=part,
        )
        yield _passes(bare, source, limits)
        before = part


def _passes(bare: Pass, source: Source, limits: Limits) -> Iterator[Pass]:
    claims = [bare.text.ids_of([span]) for span in bare.token_spans]
    for chunk in source.source_chunks(claims, limits.source):
        yield bare._replace(source_chunk=chunk)
