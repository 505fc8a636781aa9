"""Lay a question, a source and a text out as passes through a model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bertscore.checks.observing import Sides
from bertscore.checks.texts import Source, Tokenized, TokenSpan
from bertscore.model.tokenizing.tokens import Ids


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
    source: Tokenized
    source_stretches: list[int]
    text: Tokenized
    context: list[TokenSpan]  # read before the stretches that are judged, for their pronouns
    stretches: list[TokenSpan]
    evidence: Sequence[float] = ()  # what parsers have found, for a head that reads it

    @property
    def sides(self) -> Sides:
        source = self.source.ids_of([self.source.stretches[n] for n in self.source_stretches])
        return Sides(self.question_ids, source, self.text.ids[self.tokens])

    @property
    def tokens(self) -> list[int]:
        """The positions of those of the text that are read."""
        return [n for s in (*self.context, *self.stretches) for n in range(s.start, s.end)]


def passes_over(
    question: Tokenized, source: Source, text: Tokenized, limits: Limits, by_sentence: bool
) -> Iterator[Iterator[Pass]]:
    """For each part of the `text`, the passes that set it beside the whole `source`."""
    longest_context = limits.text // 4
    most = limits.text - longest_context * (len(text.ids) > limits.text)
    before: list[TokenSpan] = []
    for part in text.parts(0 if by_sentence else most):
        context = [
            stretch for stretch in before if part[0].start - stretch.start <= longest_context
        ]
        if by_sentence or not context:
            context = [text.stretches[n] for n in text.lead_ins(part[0], longest_context)]
        bare = Pass(
            question,
            question_ids=question.ids[-limits.question :],
            source=source,
            source_stretches=[],
            text=text,
            context=context,
            stretches=part,
        )
        yield _passes(bare, source, limits)
        before = part


def _passes(bare: Pass, source: Source, limits: Limits) -> Iterator[Pass]:
    claims = [bare.text.ids_of([stretch]) for stretch in bare.stretches]
    for portion in source.portions(claims, limits.source):
        yield bare._replace(source_stretches=portion)
