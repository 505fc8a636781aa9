"""Does the source support the text? A model reads both, and each word gets a probability."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bertscore.checks.models.classifiers import Classifier, TokenLogits
from bertscore.checks.models.passes import Limits, Pass, passes_over
from bertscore.checks.row_scores import RowScore, SentenceScore, logistic
from bertscore.checks.text.language import language_of
from bertscore.checks.text.words import word_spans
from bertscore.checks.texts import (
    Parsing,
    Source,
    Tokenized,
    TokenSpan,
    sample_of,
    source_of,
    text_of,
)
from bertscore.metric.signature import Signature, versions
from bertscore.notes import Note
from bertscore.options.inputs import Row
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import cleaned

HEADS = {"english": "support-english", "multilingual": "support-multilingual"}
LIMITS = Limits(question=128, source=1024, text=384)
WORST_TOKENS = 2  # A sentence gets the mean logit of this many of its least supported tokens.
_MIN_WORD_PROBABILITY = 0.02  # of being unsupported, from which a word is kept for `spans`
_EDGES = ".,;:!?\"'()\u3002\uff0c"


def is_english(row: Row, lang: str | None) -> bool:
    if lang is not None:
        return lang.partition("-")[0] == "en"
    text = cleaned(row.candidate, "safe").words.text
    return language_of(text) == language_of(sample_of(row.references)) == "en"


class TokenizedRow(NamedTuple):
    text: Tokenized
    source: Source
    parts: list[Iterator[Pass]]  # for each part of the text, the passes that it may need


class _SpanScore(NamedTuple):
    unsupported_logit: float
    token_logits: TokenLogits
    source_chunk: list[int]  # that it was read with


@dataclass(frozen=True)
class SupportCheck:
    settings: Settings
    classifier: Classifier

    @property
    def signature(self) -> Signature:
        parts = {
            "check": "support",
            **self.classifier.embedder.describe(),
            "head": self.classifier.describe(),
            "pass": "+".join(map(str, self.classifier.limits(LIMITS))),
            "lang": self.settings.lang or "detected",
            "clean": self.settings.clean,
        }
        return Signature(parts | versions("marko", "sentencex", "py3langid"))

    def build_inputs(self, rows: Sequence[Row]) -> Iterator[TokenizedRow]:
        """Neighbouring rows that share a source tokenize it once."""
        tokenizer = self.classifier.embedder.tokenizer
        limits = self.classifier.limits(LIMITS)
        by_sentence = self.classifier.reads_sentences_alone
        how = Parsing(self.settings.clean, self.settings.lang)
        for passages, group in groupby(rows, lambda row: row.references):
            source = source_of(passages, tokenizer, how, limits.source)
            for row in group:
                text = text_of(row.candidate, tokenizer, how, limits.text)
                question = text_of(row.question, tokenizer, how, limits.text)
                parts = passes_over(question, source, text, limits, by_sentence)
                yield TokenizedRow(text, source, list(parts))

    def score(self, rows: Sequence[Row]) -> list[RowScore]:
        """While a sentence fails, more of a long source is read. Its best pass counts."""
        tokenized = list(self.build_inputs(rows))
        best: list[dict[TokenSpan, _SpanScore]] = [{} for _ in rows]
        waiting = [
            (own, part) for own, row in zip(best, tokenized, strict=True) for part in row.parts
        ]
        while waiting:
            due = [(own, part, first) for own, part in waiting if (first := next(part, None))]
            logits = self.classifier.logits([self.classifier.input_for(p) for _, _, p in due])
            waiting = []
            for (own, part, model_pass), token_logits in zip(due, logits, strict=True):
                for span, score in _by_span(model_pass, token_logits):
                    if span not in own or score.unsupported_logit < own[span].unsupported_logit:
                        own[span] = score
                if any(own[span].unsupported_logit > 0 for span in model_pass.token_spans):
                    waiting.append((own, part))
        return list(map(_row_score, tokenized, best))


def _by_span(model_pass: Pass, logits: TokenLogits) -> Iterator[tuple[TokenSpan, _SpanScore]]:
    start = sum(span.size for span in model_pass.context)
    for span in model_pass.token_spans:
        own = logits[start : start + span.size]
        start += span.size
        unsupported_logit = float(np.sort(own[:, 0])[-WORST_TOKENS:].mean())
        yield span, _SpanScore(unsupported_logit, own, model_pass.source_chunk)


def _row_score(row: TokenizedRow, scores: dict[TokenSpan, _SpanScore]) -> RowScore:
    sentences = [
        _sentence_score(row, {span: scores[span] for span in spans})
        for _, spans in groupby(row.text.token_spans, lambda span: span.sentence)
    ]
    notes = set(row.text.notes) - {Note.BLANK}
    if not sentences and Note.ONLY_REASONING not in notes:
        notes.add(Note.BLANK)
    elif sentences and not row.source.token_spans:
        notes.add(Note.NO_SOURCE)
        sentences = [s if s.is_non_claim else s._replace(probability=0.0) for s in sentences]
    elif row.text.content.isdisjoint(row.source.content):  # such as a server's error message
        sentences = [sentence._replace(is_non_claim=True) for sentence in sentences]
    weakest = min((sentence.probability for sentence in sentences), default=0.0)
    return RowScore(weakest, frozenset(notes), sentences)


def _sentence_score(row: TokenizedRow, scores: dict[TokenSpan, _SpanScore]) -> SentenceScore:
    """`scores` has one span, unless the sentence is too long for one pass."""
    weakest = max(scores, key=lambda span: scores[span].unsupported_logit)
    unsupported_logit, logits, source_chunk = scores[weakest]
    worst_tokens = np.argsort(logits[:, 0])[-WORST_TOKENS:]
    sentence, source = row.text.sentences[weakest.sentence], row.source
    closest = source.evidence(row.text.ids_of([weakest]), source_chunk)
    evidence = dict.fromkeys(source.token_spans[number].sentence for number in closest)
    words = [word for span in scores for word in _words(row.text, span, scores[span].token_logits)]
    least = min(_MIN_WORD_PROBABILITY, max((word[2] for word in words), default=0))
    return SentenceScore(
        start=sentence.start,
        end=sentence.end,
        probability=logistic(-unsupported_logit),
        is_contradicted=bool(logits[worst_tokens, 1].mean() > 0),
        is_non_claim=all(score.token_logits[:, 2].mean() > 0 for score in scores.values()),
        evidence=[[source.passages[n], *source.sentences[n][:2]] for n in evidence],
        words=[word for word in words if word[2] >= least],
    )


def _words(
    text: Tokenized, span: TokenSpan, logits: TokenLogits
) -> Iterator[tuple[int, int, float]]:
    """Each word's place in the user's string, and the probability that it is unsupported."""
    tokens = text.spans[span.start : span.end]
    for start, end in word_spans(text.text, *text.span_of(span)):
        first = bisect_right(tokens, start, key=lambda token: token[1])
        own = logits[first : bisect_left(tokens, end, key=lambda token: token[0]), 0]
        word = text.text[start:end]
        if bare := word.strip(_EDGES):
            start += word.index(bare)
            end = start + len(bare)
        start, end = text.origin(span.sentence, start, end)
        if start < end and len(own):
            yield start, end, round(logistic(float(own.max())), 6)
