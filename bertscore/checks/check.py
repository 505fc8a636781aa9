"""What the checks share: an entailment model, a signature, the store, progress and warnings."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, NamedTuple

from bertscore import progress
from bertscore.corpus import recall
from bertscore.corpus.notices import Tally
from bertscore.digests import digest
from bertscore.errors import InputTypeError
from bertscore.files.store import Store
from bertscore.metric import signature
from bertscore.model.entailment import Judge
from bertscore.model.guard import neutral_torch
from bertscore.model.keeper import kept_or_loaded
from bertscore.model.tokens import Ids, Tokens
from bertscore.notes import Note, Notes
from bertscore.options import catalog
from bertscore.options.inputs import Place, Row
from bertscore.options.settings import FOR_CHECKS, Settings

_CHUNK_ROWS = 64


class Finding(NamedTuple):
    """The result of one row. Its fields are plain data, so the store can keep it."""

    probability: float
    notes: list[str]
    sentences: list[Any]  # each as its start, end, probability and evidence

    @classmethod
    def of(cls, probability: float, notes: Iterable[Note], sentences: Any = ()) -> "Finding":
        return cls(probability, sorted(note.name for note in notes), list(sentences))

    def noted(self) -> Notes:
        return frozenset(Note[name] for name in self.notes)


class Check(ABC):
    name: ClassVar[str]
    constants: ClassVar[tuple[float, ...]]

    def __init__(self, **options: Any) -> None:
        if unknown := [name for name in options if name not in FOR_CHECKS]:
            raise InputTypeError(
                f"check_{self.name} has no option {unknown[0]!r}. It takes {', '.join(FOR_CHECKS)}."
            )
        if options.get("model_type") is None and options.get("model") is None:
            options["model_type"] = catalog.ENTAILMENT_MODEL
        settings = Settings(**options)
        if settings.store:
            Store(settings.store)
        loaded = kept_or_loaded(replace(settings, model_type=settings.name), "classifier")
        # A low layer is enough to find evidence, and takes a third of the time.
        layer = max(loaded.checkpoint.depth // 3, 1)
        self.embedder = loaded.under(replace(loaded.settings, num_layers=layer))
        self.judge, self.settings = Judge(self.embedder), self.embedder.settings

    @abstractmethod
    def find(self, rows: Sequence[Row]) -> list[Finding]:
        """For one chunk of rows."""

    def order(self, rows: Sequence[Row]) -> list[int]:
        """In which to work through the rows."""
        return list(range(len(rows)))

    def describe(self) -> dict[str, object]:
        constants = digest([repr(self.constants)])
        return {"check": self.name, **self.embedder.describe(), "constants": constants}

    @property
    def signature(self) -> str:
        return signature.join(self.describe())

    def run(self, rows: Sequence[Row], verbose: bool, place: Place) -> list[Finding]:
        order, store = self.order(rows), self.settings.store
        with progress.bar(verbose, len(rows), "row") as step:
            given = (rows[index] for index in order)
            blocks = recall.records(given, self._chunks, store, self.signature, place, step)
            found = dict(zip(order, chain.from_iterable(blocks), strict=True))
        findings = [Finding(*found[index]) for index in range(len(rows))]
        with Tally(self.embedder.tokenizer.max_length, place) as tally:
            tally.add(finding.noted() for finding in findings)
        return findings

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return self.embedder.tokenizer(texts, truncate=False) if texts else []

    def body(self, tokens: Tokens) -> Ids:
        return self.embedder.tokenizer.body(tokens.ids)

    def _chunks(self, rows: list[Row], _: Place, step: progress.Step) -> Iterator[list[Finding]]:
        for start in range(0, len(rows), _CHUNK_ROWS):
            chunk = rows[start : start + _CHUNK_ROWS]
            with step(len(chunk)), neutral_torch(self.embedder.encoder.device):
                findings = self.find(chunk)
            yield findings


def logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
