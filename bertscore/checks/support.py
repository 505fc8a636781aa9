"""Does the source support each sentence of a text?"""

import math
from collections.abc import Sequence
from importlib.metadata import version
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bertscore import progress
from bertscore.checks.check import Check, Finding, logistic
from bertscore.checks.sentences import Sentence, split
from bertscore.checks.source import Source, inner
from bertscore.checks.verdicts import Verdicts
from bertscore.checks.words import words
from bertscore.errors import InputError
from bertscore.limits import MAX_CHARACTERS
from bertscore.model.tokens import Ids
from bertscore.notes import Note
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, References, Row, Texts
from bertscore.options.values import StrPath


class Constants(NamedTuple):
    """Of the log-odds that a sentence is supported."""

    bias: float
    entailment: float  # for each unit of strength with which its evidence entails it
    novelty: float  # for ln(1 + the number of its word pairs that the source lacks)


# Entailment models are brittle on long premises, so the best of these sizes counts.
_PREMISE_SENTENCES = 1, 2, 4


class Claim(NamedTuple):
    """A sentence, and what the source has to say on it."""

    sentence: Sentence
    evidence: list[tuple[int, int, int]]  # the passage, start and end of each, the nearest first
    strength: float  # infinite for a copy, and minus that where there is no source
    novelty: float


class Support(Check):
    name = "support"
    constants = Constants(-0.36, 0.3, -0.34)  # fitted by benchmarks/checks_fit.py
    _source: Source | None = None  # the last one; rows that share it are taken together

    @property
    def lang(self) -> str:
        return (self.settings.lang or "en").partition("-")[0]

    def check(self, rows: Sequence[Row], verbose: bool, place: Place = ROW) -> Verdicts:
        return Verdicts.of(self.run(rows, verbose, place), self.signature, rows)

    def describe(self) -> dict[str, object]:
        return super().describe() | {"sentences": f"{self.lang}-{version('sentencex')}"}

    def order(self, rows: Sequence[Row]) -> list[int]:
        first: dict[tuple[str, ...], int] = {}
        places = [first.setdefault(row.references, index) for index, row in enumerate(rows)]
        return sorted(range(len(rows)), key=places.__getitem__)

    def find(self, rows: Sequence[Row]) -> list[Finding]:
        bias, entailment, novelty = self.constants
        findings = []
        for claims, notes in self.claims(rows):
            odds = [bias + entailment * c.strength + novelty * c.novelty for c in claims]
            found = [
                (claim.sentence.start, claim.sentence.end, logistic(own), claim.evidence)
                for claim, own in zip(claims, odds, strict=True)
            ]
            findings.append(Finding.of(logistic(min(odds, default=-math.inf)), notes, found))
        return findings

    def claims(self, rows: Sequence[Row]) -> list[tuple[list[Claim], set[Note]]]:
        pairs: list[tuple[Ids, Ids]] = []
        with progress.part(0):
            found = [self._search(row, pairs) for row in rows]
        strengths = iter(self.judge.strengths(pairs))

        def judged(claim: Claim) -> Claim:
            if math.isinf(claim.strength):
                return claim
            strength, size = max((next(strengths), -size) for size in _PREMISE_SENTENCES)
            return claim._replace(strength=strength, evidence=claim.evidence[:-size])

        return [(list(map(judged, claims)), notes) for claims, notes in found]

    def _search(self, row: Row, pairs: list[tuple[Ids, Ids]]) -> tuple[list[Claim], set[Note]]:
        """Find each sentence's evidence, and add what to ask the model to `pairs`."""
        if self._source is None or self._source.passages != row.references:
            self._source = None
            self._source = Source(row.references, self.lang, self.embedder)
        source, sentences, claims = self._source, split(row.candidate, self.lang), []
        sentences = [one for one in sentences if not one.is_title] or sentences
        tokenized = self.tokenize([one.words for one in sentences])
        notes = {note for tokens in tokenized for note in tokens.notes} - {Note.BLANK}
        vectors = self.embedder.embed(tokenized, [], self.settings.most_rows)
        for sentence, tokens in zip(sentences, tokenized, strict=True):
            if tokens.blank:
                continue
            if (copied := source.numbers.get(sentence.words.casefold())) is not None:
                claims.append(Claim(sentence, [source.spans[copied]], math.inf, 0))
                continue
            near = source.cover(inner(vectors[tokens], self.embedder), max(_PREMISE_SENTENCES))
            for size in _PREMISE_SENTENCES if near else ():
                premise = [self.body(source.tokens[number]) for number in sorted(near[:size])]
                pairs.append((np.concatenate(premise), self.body(tokens)))
            new = sum(pair not in source.word_pairs for pair in pairwise(words(sentence.words)))
            spans = [source.spans[number] for number in near]
            claims.append(Claim(sentence, spans, 0 if near else -math.inf, math.log1p(new)))
        return claims, notes if claims and source.spans else notes | {Note.BLANK}


def check_sizes(rows: Sequence[Row], place: Place = ROW) -> None:
    for index, row in enumerate(rows):
        if (size := sum(map(len, row.references))) > MAX_CHARACTERS:
            raise InputError(
                f"The passages in {place(index)} have {size:,} characters; the limit is "
                f"{MAX_CHARACTERS:,}. Give fewer of them."
            )


def check_support(
    texts: Texts,
    sources: References,
    *,
    model_type: StrPath | None = None,
    verbose: bool = False,
    **options: Any,
) -> Verdicts:
    """The probability that each text is wholly supported by its source, as `Verdicts`.

    A text is as well supported as its weakest sentence. A blank text, or one with no source,
    gets 0.

    Args:
        texts: Summaries, answers or other generated texts, in prose or Markdown.
        sources: For each text, a string or a list of retrieved passages.
        model_type: An entailment model whose labels are named. The default is mDeBERTa.
        verbose: Show a progress bar.
        options: Those of `BERTScorer` that concern the model, such as `dtype`, `device` and
            `store`. Here `lang` only picks the rules that end a sentence.
    """
    # Retrieval may have found nothing, which is a result and not a mistake.
    given = inputs.in_order(sources, "sources")
    groups = ["" if isinstance(own, list | tuple) and not own else own for own in given]
    rows = inputs.rows(texts, groups or [""] * isinstance(texts, str), ("texts", "sources"))
    check_sizes(rows)
    return Support(model_type=model_type, **options).check(rows, verbose)
