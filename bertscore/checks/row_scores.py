"""What a check found in one row, at no threshold yet. It is plain data, for the store."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from bertscore import notes
from bertscore.notes import Notes


class SentenceScore(NamedTuple):
    start: int
    end: int
    probability: float  # that it is supported
    is_contradicted: bool  # if it fails
    is_non_claim: bool  # if it passes: it claims nothing
    evidence: Sequence[Sequence[int]]  # each as a passage, a start and an end
    words: Sequence[
        Sequence[Any]
    ]  # each as a start, an end, and the probability that it is unsupported


class RowScore(NamedTuple):
    probability: float
    notes: Notes
    sentences: Sequence[SentenceScore] = ()  # of a text
    judged: str = ""  # of an answer: the words that were taken for its final answer
    reason: str = ""  # of an answer


def to_records(scores: list[RowScore]) -> list[Any]:
    return [[score.probability, notes.to_names(score.notes), *score[2:]] for score in scores]


def from_records(records: list[Any]) -> list[RowScore]:
    return [
        RowScore(
            probability=probability,
            notes=notes.from_names(noted),
            sentences=list(map(SentenceScore._make, sentences)),
            judged=judged,
            reason=reason,
        )
        for probability, noted, sentences, judged, reason in records
    ]


def logistic(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
