"""The way that all rows take, for a score or a check: the store, the work, progress, warnings."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol, TypeVar

from bertscore import progress
from bertscore.corpus.chunks import blocks
from bertscore.corpus.notices import Tally
from bertscore.options.inputs import Place, Row
from bertscore.storage.store import Store, key_of

Part = TypeVar("Part")  # the results of some rows


class Job(Protocol[Part]):
    @property
    def store(self) -> str | None: ...

    @property
    def signature(self) -> str: ...

    def compute(self, rows: Iterable[Row], place: Place, step: progress.Step) -> Iterator[Part]:
        """The rows' results, in order and a chunk at a time."""

    def to_records(self, part: Part) -> list[Any]:
        """One for each row, fit for JSON."""

    def from_records(self, records: list[Any]) -> Part: ...

    def count_notes(self, part: Part, tally: Tally) -> None: ...


def run(
    job: Job[Part],
    rows: Iterable[Row],
    verbose: bool,
    total: int | None,
    place: Place,
    quiet: bool = False,
) -> Iterator[Part]:
    """With `quiet`, the caller warns about the notes."""
    with Tally(place) as tally, progress.bar(verbose, total, "row") as step:
        if job.store:
            parts = _stored_or_computed(job, Store(job.store), rows, place, step)
        else:
            parts = job.compute(rows, place, step)
        for part in parts:
            if not quiet:
                job.count_notes(part, tally)
            yield part


def _stored_or_computed(
    job: Job[Part], store: Store, rows: Iterable[Row], place: Place, step: progress.Step
) -> Iterator[Part]:
    """Takes what the store has, computes the rest, and stores that as it comes."""
    signature, start = job.signature, 0

    def records_of(block: list[Row]) -> list[Any]:
        keys = [key_of(row.identity()) for row in block]
        records = store.read(signature, keys)
        missing = [index for index, key in enumerate(keys) if key not in records]
        waiting = (keys[index] for index in missing)
        parts = job.compute(
            [block[index] for index in missing],
            lambda number: place(start + missing[number]),
            lambda size: progress.part(size / len(block)),
        )
        for part in parts if missing else ():
            fresh = {
                key: record for record, key in zip(job.to_records(part), waiting, strict=False)
            }
            store.write(signature, fresh)
            records |= fresh
        return [records[key] for key in keys]

    for block in blocks(rows, Row.characters):
        with step(len(block)):
            records = records_of(block)
        start += len(block)
        yield job.from_records(records)
