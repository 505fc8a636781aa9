"""Does the source support the text? A model reads both, and each word gets a probability."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bertscore.checks.passes import Limits, Pass, passes_over
from bertscore.checks.readers import Reader, TokenLogits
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
from bertscore.options import catalog
from bertscore.options.inputs import Row
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import cleaned

# The file of the head and the adapters for each default model.
HEADS = {
    catalog.ENGLISH_ENTAILMENT_MODEL: "support-english",
    catalog.ENTAILMENT_MODEL: "support-multilingual",
}
LIMITS = Limits(question=128, source=640, text=384)
WORST_TOKENS = 2  # A sentence gets the mean log-odds of so many.
_LEAST_DOUBT = 0.02  # of a word that is kept for `verdicts.spans`
_EDGES = ".,;:!?\"'()\u3002\uff0c"


def model_for(row: Row, lang: str | None) -> str:
    if lang is None:
        source = sample_of(row.references)
        text = cleaned(row.candidate, "safe").words.text
        lang = "en" if language_of(text) == language_of(source) == "en" else "mul"
    is_english = lang.partition("-")[0] == "en"
    return catalog.ENGLISH_ENTAILMENT_MODEL if is_english else catalog.ENTAILMENT_MODEL


class LaidOutRow(NamedTuple):
    """A row as tokens, and the passes that each part of its text may need."""

    text: Tokenized
    source: Source
    parts: list[Iterator[Pass]]


class _StretchScore(NamedTuple):
    doubt: float  # the log-odds that the stretch is unsupported
    marks: TokenLogits
    source_stretches: list[int]


@dataclass(frozen=True)
class Support:
    settings: Settings
    reader: Reader

    @property
    def signature(self) -> Signature:
        parts = {
            "check": "support",
            **self.reader.embedder.describe(),
            "head": self.reader.describe(),
            "pass": "+".join(map(str, self.reader.limits(LIMITS))),
            "lang": self.settings.lang or "detected",
            "clean": self.settings.clean,
        }
        return Signature(parts | versions("marko", "sentencex", "text2num", "babel", "py3langid"))

    def build_inputs(self, rows: Sequence[Row]) -> Iterator[LaidOutRow]:
        """Neighbours that share a source prepare it once."""
        tokenizer = self.reader.embedder.tokenizer
        limits = self.reader.limits(LIMITS)
        how = Parsing(self.settings.clean, self.settings.lang)
        for passages, group in groupby(rows, lambda row: row.references):
            source = source_of(passages, tokenizer, how, limits.source)
            for row in group:
                text = text_of(row.candidate, tokenizer, how, limits.text)
                question = text_of(row.question, tokenizer, how, limits.text)
                parts = passes_over(
                    question, source, text, limits, self.reader.reads_sentences_alone
                )
                yield LaidOutRow(text, source, list(parts))

    def score(self, rows: Sequence[Row]) -> list[RowScore]:
        """While a sentence fails, more of a long source is read. Its best pass counts."""
        laid = list(self.build_inputs(rows))
        best: list[dict[TokenSpan, _StretchScore]] = [{} for _ in rows]
        waiting = [
            (judged, part) for judged, row in zip(best, laid, strict=True) for part in row.parts
        ]
        while due := [
            (found, part, model_pass) for found, part in waiting if (model_pass := next(part, None))
        ]:
            marks = self.reader.read([model_pass for _, _, model_pass in due])
            waiting = []
            for (judged, part, model_pass), own in zip(due, marks, strict=True):
                for stretch, found in _by_stretch(model_pass, own):
                    if stretch not in judged or found.doubt < judged[stretch].doubt:
                        judged[stretch] = found
                if any(judged[stretch].doubt > 0 for stretch in model_pass.stretches):
                    waiting.append((judged, part))
        return list(map(_row_score, laid, best))


def _by_stretch(model_pass: Pass, marks: TokenLogits) -> Iterator[tuple[TokenSpan, _StretchScore]]:
    start = sum(stretch.size for stretch in model_pass.context)
    for stretch in model_pass.stretches:
        own = marks[start : (start := start + stretch.size)]
        doubt = float(np.sort(own[:, 0])[-WORST_TOKENS:].mean())
        yield stretch, _StretchScore(doubt, own, model_pass.source_stretches)


def _row_score(row: LaidOutRow, judged: dict[TokenSpan, _StretchScore]) -> RowScore:
    sentences = [
        _sentence(row, {stretch: judged[stretch] for stretch in stretches})
        for _, stretches in groupby(row.text.stretches, lambda stretch: stretch.sentence)
    ]
    notes = set(row.text.notes) - {Note.BLANK}
    if not sentences and Note.ONLY_REASONING not in notes:
        notes.add(Note.BLANK)
    elif sentences and not row.source.stretches:
        notes.add(Note.NO_SOURCE)
        sentences = [s if s.is_non_claim else s._replace(probability=0.0) for s in sentences]
    weakest = min((sentence.probability for sentence in sentences), default=0.0)
    return RowScore(weakest, frozenset(notes), sentences)


def _sentence(row: LaidOutRow, judged: dict[TokenSpan, _StretchScore]) -> SentenceScore:
    weakest = max(judged, key=lambda stretch: judged[stretch].doubt)
    doubt, marks, read = judged[weakest]
    sentence = row.text.sentences[weakest.sentence]
    source = row.source
    numbers = [
        source.stretches[n].sentence for n in source.evidence(row.text.ids_of([weakest]), read)
    ]
    words = [word for s in judged for word in _words(row.text, s, judged[s].marks)]
    least = min(_LEAST_DOUBT, max((word[2] for word in words), default=0))
    return SentenceScore(
        start=sentence.start,
        end=sentence.end,
        probability=logistic(-doubt),
        is_contradicted=bool(marks[np.argsort(marks[:, 0])[-WORST_TOKENS:], 1].mean() > 0),
        is_non_claim=all(each.marks[:, 2].mean() > 0 for each in judged.values()),
        evidence=[[source.passages[n], *source.sentences[n][:2]] for n in dict.fromkeys(numbers)],
        words=[word for word in words if word[2] >= least],
    )


def _words(
    text: Tokenized, stretch: TokenSpan, marks: TokenLogits
) -> Iterator[tuple[int, int, float]]:
    """Each word's place in the user's string, and the probability of its least supported token."""
    tokens = text.spans[stretch.start : stretch.end]
    for start, end in word_spans(text.text, *text.span_of(stretch)):
        first = bisect_right(tokens, start, key=lambda token: token[1])
        own = marks[first : bisect_left(tokens, end, key=lambda token: token[0]), 0]
        if bare := (word := text.text[start:end]).strip(_EDGES):
            start += word.index(bare)
            end = start + len(bare)
        start, end = text.origin(stretch.sentence, start, end)
        if start < end and len(own):
            yield start, end, round(logistic(float(own.max())), 6)
