"""Score any number of rows, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore import notes
from bertscore.metric import chunks
from bertscore.metric.chunks import Chunk
from bertscore.metric.metric import Metric
from bertscore.metric.note_warnings import NoteCounter, warn_about_language
from bertscore.metric.pairs import Grid
from bertscore.metric.result import Result
from bertscore.metric.stored import StoredBlock
from bertscore.model.devices import release_free_memory
from bertscore.model.ragged import Ragged, numbered
from bertscore.notes import NO_NOTES, Notes
from bertscore.options.inputs import ROW, Place, Row, renumbered
from bertscore.progress import Progress
from bertscore.prose.language import LanguageSample
from bertscore.storage.store import Store


class _Block(NamedTuple):
    """The rows of one chunk that have to be computed, and what the store has of the others."""

    rows: list[Row]
    place: Place
    stored: StoredBlock | None
    size: int  # with the stored rows


def score_rows(
    metric: Metric,
    rows: Sequence[Row],
    verbose: bool = False,
    place: Place = ROW,
    quiet: bool = False,
) -> Result:
    if metric.settings.long_text == "error":  # Fail before the work, and not hours into it.
        for block in _blocks(metric, rows, place, None):
            Chunk.of(metric, block.rows, block.place)
    parts = list(score_chunks(metric, rows, verbose, len(rows), place, quiet))
    if len(parts) <= 1:
        return parts[0] if parts else _started(metric, Chunk.of(metric, []))()
    measures = {name: torch.cat([p.measures[name] for p in parts], -1) for name in metric.measures}
    noticed = list(chain.from_iterable(part.notes for part in parts))
    return replace(parts[0], measures=measures, notes=noticed)


def score_chunks(
    metric: Metric,
    rows: Iterable[Row],
    verbose: bool,
    total: int | None,
    place: Place,
    quiet: bool = False,
) -> Iterator[Result]:
    """A result for each chunk of the rows, in order. With `quiet`, the caller gives warnings."""
    sample = LanguageSample()
    counter = NoteCounter(place, metric.embedder.tokenizer.max_length)
    with counter, Progress(verbose, total) as bar:
        for result in _results(metric, rows if quiet else sample.watch(rows), place, bar):
            if not quiet:
                f1 = result.measures["f1"]
                at_layer = f1[metric.embedder.layer] if f1.ndim > 1 else f1
                counter.add(result.notes, at_layer.tolist())
            yield result
    warn_about_language(sample, metric.settings.lang, counter)


def _results(metric: Metric, rows: Iterable[Row], place: Place, bar: Progress) -> Iterator[Result]:
    """On a CPU the model needs every core, so each step waits for the one before.

    An accelerator encodes one chunk while a thread tokenizes the next, and the last one is read.
    """

    def tokenize(block: _Block) -> tuple[_Block, Chunk]:
        return block, Chunk.of(metric, block.rows, block.place)

    def start(block: _Block, chunk: Chunk) -> tuple[_Block, Callable[[], Result]]:
        with bar.step(block.size):
            return block, _started(metric, chunk)

    store = None if metric.settings.store is None else Store(metric.settings.store)
    blocks = _blocks(metric, rows, place, store)
    overlaps = metric.embedder.encoder.device.type != "cpu"
    tokenized = chunks.map_ahead(tokenize, blocks) if overlaps else map(tokenize, blocks)
    started = (start(*each) for each in tokenized)
    for number, (block, finish) in enumerate(chunks.one_late(started) if overlaps else started):
        result = finish()
        if block.stored is not None:
            block.stored.add(_to_records(result))
            result = _from_records(metric, block.stored.records())
        yield result
        if number and not overlaps:
            release_free_memory()


def _blocks(
    metric: Metric, rows: Iterable[Row], place: Place, store: Store | None
) -> Iterator[_Block]:
    done = 0
    for block in chunks.row_blocks(metric, rows):
        numbers: Sequence[int] = range(done, done := done + len(block))
        size, stored = len(block), None
        if store is not None:
            stored = StoredBlock(store, metric.signature, block)
            block = [block[index] for index in stored.missing]
            numbers = [numbers[index] for index in stored.missing]
        yield _Block(block, renumbered(place, numbers), stored, size)


def _started(metric: Metric, chunk: Chunk) -> Callable[[], Result]:
    scores = metric.start(chunk.pairs)
    return lambda: _result(metric, scores(), chunk.notes(metric))


def score_grids(
    metric: Metric, sides: Sequence[tuple[Sequence[str], Sequence[str]]], place: Place
) -> list[Result]:
    """For each of the `sides`, every candidate against every reference. All are encoded together.

    Each result has measures of the shape (candidates, references), and the notes of the candidates
    and then of the references. `place` names a text by its number among all that are given.
    """
    lists = list(chain.from_iterable(sides))
    distinct, flat = numbered(list(chain.from_iterable(lists)))
    texts = metric.tokenize(distinct)
    if metric.settings.long_text == "error":
        chunks.refuse_long(texts.lengths[flat], metric.embedder.tokenizer.max_length, place)
    numbers = list(Ragged(flat, np.array(list(map(len, lists)), np.int64)))
    axes = list(zip(numbers[::2], numbers[1::2], strict=True))
    scores = metric.score_grids([Grid.of_texts(texts, down, across) for down, across in axes])
    noticed = metric.notes(texts)
    return [
        _result(
            metric,
            values.view(*values.shape[:2], len(down), len(across)),
            [noticed.get(text, NO_NOTES) for text in [*down.tolist(), *across.tolist()]],
        )
        for values, (down, across) in zip(scores, axes, strict=True)
    ]


def _result(metric: Metric, values: Tensor, noticed: list[Notes]) -> Result:
    """`values` are (measures, layers, ...)."""
    values = values if metric.settings.all_layers else values[:, 0]
    return Result.of(metric, dict(zip(metric.measures, values, strict=True)), noticed)


def _to_records(result: Result) -> list[Any]:
    values = torch.stack(list(result.measures.values())).movedim(-1, 0).tolist()
    return list(zip(values, map(notes.to_names, result.notes), strict=True))


def _from_records(metric: Metric, records: list[Any]) -> Result:
    values, names = zip(*records, strict=True)
    columns = torch.tensor(values, dtype=torch.float32, device="cpu").movedim(0, -1)
    measures = dict(zip(metric.measures, columns.contiguous(), strict=True))
    return Result.of(metric, measures, list(map(notes.from_names, names)))
