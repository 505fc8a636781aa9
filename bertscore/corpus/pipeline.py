"""The way that all rows take, for a score, a check or a likelihood: in chunks, past the store."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bertscore import progress
from bertscore.corpus.chunks import blocks
from bertscore.metric.signature import Signature
from bertscore.model.devices import release_free_memory
from bertscore.options.inputs import ROW, Place, Row
from bertscore.storage.store import Store, key_of

Part = TypeVar("Part")  # the results of some rows


@dataclass(frozen=True, kw_only=True)
class Storing(Generic[Part]):
    path: str
    signature: Signature
    to_records: Callable[[Part], list[Any]]  # one for each row, fit for JSON
    from_records: Callable[[list[Any]], Part]


@dataclass(frozen=True, kw_only=True)
class Job(Generic[Part]):
    chunks: Callable[[Iterable[Row], Place], Iterable[Sequence[Any]]]  # with an item for each row
    compute: Callable[[Any], Part]  # given one chunk
    storing: Storing[Part] | None = None

    def run(
        self, rows: Iterable[Row], verbose: bool, total: int | None, place: Place = ROW
    ) -> Iterator[Part]:
        """The rows' results, in order and a chunk at a time."""
        with progress.bar(verbose, total, "row") as step:
            if self.storing:
                yield from self._stored_or_computed(self.storing, rows, place, step)
            else:
                yield from self._computed(rows, place, step)

    def _computed(self, rows: Iterable[Row], place: Place, step: progress.Step) -> Iterator[Part]:
        for number, chunk in enumerate(self.chunks(rows, place)):
            if number:
                release_free_memory()
            with step(len(chunk)):
                part = self.compute(chunk)
            yield part

    def _stored_or_computed(
        self, storing: Storing[Part], rows: Iterable[Row], place: Place, step: progress.Step
    ) -> Iterator[Part]:
        """Takes what the store has, computes the rest, and stores that as it comes."""
        store = Store(storing.path)
        signature = str(storing.signature)

        def records_of(block: list[Row], start: int) -> list[Any]:
            keys = [key_of(row.identity()) for row in block]
            records = store.read(signature, keys)
            missing = [index for index, key in enumerate(keys) if key not in records]
            waiting = (keys[index] for index in missing)
            for part in self._computed(
                [block[index] for index in missing],
                lambda number: place(start + missing[number]),
                lambda size: progress.part(size / len(block)),
            ):
                fresh = {next(waiting): record for record in storing.to_records(part)}
                store.write(signature, fresh)
                records |= fresh
            return [records[key] for key in keys]

        done = 0
        for block in blocks(rows, Row.characters):
            with step(len(block)):
                records = records_of(block, done)
            done += len(block)
            yield storing.from_records(records)
