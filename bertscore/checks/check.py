"""What the checks share: their place in the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from bertscore import progress
from bertscore.checks.findings import RowScore
from bertscore.corpus.chunks import blocks
from bertscore.corpus.notices import Tally
from bertscore.metric import signature
from bertscore.model.guard import neutrally
from bertscore.options.inputs import Place, Row
from bertscore.options.settings import Settings

_CHUNK_ROWS = 64


@dataclass(frozen=True)
class Check(ABC):
    """A job for `corpus.pipeline`. It is never changed, so threads can share one."""

    settings: Settings

    @abstractmethod
    def find(self, rows: Sequence[Row]) -> list[RowScore]:
        """For one chunk of rows."""

    @abstractmethod
    def describe(self) -> dict[str, object]:
        """All that can move a verdict."""

    @property
    def signature(self) -> str:
        return signature.join(self.describe())

    @property
    def store(self) -> str | None:
        return self.settings.store

    def compute(
        self, rows: Iterable[Row], place: Place, step: progress.Step
    ) -> Iterator[list[RowScore]]:
        for chunk in blocks(rows, Row.characters, _CHUNK_ROWS):
            with step(len(chunk)):
                findings = neutrally(partial(self.find, chunk))
            yield findings

    def to_records(self, part: list[RowScore]) -> list[Any]:
        return [finding.to_record() for finding in part]

    def from_records(self, records: list[Any]) -> list[RowScore]:
        return list(map(RowScore.from_record, records))

    def count_notes(self, part: list[RowScore], tally: Tally) -> None:
        tally.add(finding.notes for finding in part)
