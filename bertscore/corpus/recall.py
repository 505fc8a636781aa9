"""Take what the store has, compute the rest, and store that as it comes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bertscore import progress
from bertscore.corpus.chunks import blocks
from bertscore.files.store import Store, key_of
from bertscore.options.inputs import Place, Row

# Given rows, their places and a step for progress, it yields their records, a chunk at a time.
Compute = Callable[[list[Row], Place, progress.Step], Iterable[list[Any]]]


def records(
    rows: Iterable[Row],
    compute: Compute,
    path: str | None,
    signature: str,
    place: Place,
    step: progress.Step,
) -> Iterator[list[Any]]:
    """A record for each row, in order and a block at a time. A record is anything fit for JSON."""
    store, start = path and Store(path), 0

    def of_block(block: list[Row]) -> list[Any]:
        keys = [key_of(row.identity() if store else index) for index, row in enumerate(block)]
        known = store.read(signature, keys) if store else {}
        missing = [index for index, key in enumerate(keys) if key not in known]
        waiting = (keys[index] for index in missing)
        for chunk in compute(
            [block[index] for index in missing],
            lambda number: place(start + missing[number]),
            lambda size: progress.part(size / len(block)),
        ):
            fresh = {key: record for record, key in zip(chunk, waiting, strict=False)}
            if store:
                store.write(signature, fresh)
            known |= fresh
        return [known[key] for key in keys]

    for block in blocks(rows, Row.characters):
        with step(len(block)):
            found = of_block(block)
        start += len(block)
        yield found
