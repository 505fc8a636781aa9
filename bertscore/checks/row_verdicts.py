"""One row's result at a given threshold, as pages, tables and messages show it."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bertscore.checks.row_scores import RowScore, SentenceScore
from bertscore.notes import in_words
from bertscore.options.inputs import Row

SUPPORTED, CONTRADICTED, UNSUPPORTED = "supported", "contradicted", "unsupported"
NO_CLAIM = "no claim"


class Evidence(NamedTuple):
    """`text` is `passages[passage][start:end]`. A source that is one string is passage 0."""

    passage: int
    start: int
    end: int
    text: str


class UnsupportedWords(NamedTuple):
    start: int
    end: int
    text: str
    probability: float  # that they are unsupported


class SentenceVerdict(NamedTuple):
    start: int
    end: int
    text: str
    probability: float  # that it is supported
    passed: bool
    evidence: list[Evidence]
    verdict: str
    spans: list[UnsupportedWords]  # at least one if it failed, and else none


class RowVerdict(NamedTuple):
    row: Row
    score: RowScore
    threshold: float

    @property
    def passed(self) -> bool:
        return self.probability >= self.threshold

    @property
    def probability(self) -> float:
        return _as_in_tensors(self.score.probability)

    @property
    def claims_nothing(self) -> bool:
        """Whether it passes only because it says nothing to check, as a refusal does."""
        return bool(self.score.sentences) and self.passed and not self.claims()

    def claims(self) -> list[SentenceVerdict]:
        return [sentence for sentence in self.sentences() if sentence.verdict != NO_CLAIM]

    def sentences(self) -> Iterator[SentenceVerdict]:
        for sentence in self.score.sentences:
            probability = _as_in_tensors(sentence.probability)
            if passed := probability >= self.threshold:
                verdict = NO_CLAIM if sentence.is_non_claim else SUPPORTED
            else:
                verdict = CONTRADICTED if sentence.is_contradicted else UNSUPPORTED
            evidence = [
                Evidence(passage, start, end, text=self.row.references[passage][start:end])
                for passage, start, end in (sentence.evidence if verdict != NO_CLAIM else ())
            ]
            yield SentenceVerdict(
                start=sentence.start,
                end=sentence.end,
                text=self.row.candidate[sentence.start : sentence.end],
                probability=probability,
                passed=passed,
                evidence=evidence,
                verdict=verdict,
                spans=[] if passed else self._spans(sentence),
            )

    def reasons(self, quoted: Callable[[str], str] = repr) -> Iterator[str]:
        """A line for each sentence that failed or, if none did, for each that passed."""
        yield from filter(None, [in_words(self.score.notes), self.score.reason])
        for sentence in self.sentences():
            if sentence.passed == self.passed:
                words = ", ".join(quoted(span.text) for span in sentence.spans[:3])
                evidence = ", ".join(quoted(piece.text) for piece in sentence.evidence[:2])
                details = [words and f"words {words}", evidence and f"evidence {evidence}"]
                yield "; ".join(
                    [f"{sentence.verdict} {quoted(sentence.text)}", *filter(None, details)]
                )

    def shown(self, probability: float) -> str:
        """Rounded so that it stays on its side of the threshold."""
        if (round(probability, 2) >= self.threshold) == (probability >= self.threshold):
            return f"{probability:.2f}"
        away = math.ceil if probability >= self.threshold else math.floor
        return f"{away(probability * 100) / 100:.2f}"

    def _spans(self, sentence: SentenceScore) -> list[UnsupportedWords]:
        """Words with only blanks between them are one span."""
        text = self.row.candidate
        spans = list[UnsupportedWords]()
        least = min(
            1 - self.threshold, max((probability for *_, probability in sentence.words), default=0)
        )
        for start, end, probability in sentence.words:
            if probability < least:
                continue
            if spans and not text[spans[-1].end : start].strip():
                before = spans.pop()
                start = before.start
                probability = max(probability, before.probability)
            spans.append(
                UnsupportedWords(start, end, text=text[start:end], probability=probability)
            )
        return spans


def _as_in_tensors(probability: float) -> float:
    return float(np.float32(probability))
