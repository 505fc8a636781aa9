"""Cut a stream of rows into tokenized chunks, whose size does not depend on the corpus."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from bertscore import notes
from bertscore.errors import InputError
from bertscore.metric.metric import Metric
from bertscore.metric.pairs import Pairs
from bertscore.model.ragged import Ids, Ragged, numbered
from bertscore.model.tokenizing.tokens import TokenBatch
from bertscore.notes import NO_NOTES, Notes
from bertscore.options.inputs import ROW, Place, Row

T = TypeVar("T")
U = TypeVar("U")

_BLOCK_ITEMS, _BLOCK_CHARACTERS = 1024, 500_000
_CHUNK_PAIRS = 4096
# Fewer than English has. A chunk with more tokens than expected is matched in several parts.
_CHARACTERS_IN_A_TOKEN = 3


class Chunk(NamedTuple):
    """Some rows, whose distinct texts have been tokenized."""

    texts: TokenBatch
    candidates: Ids  # for each row, the number of a text
    references: Ragged  # for each row, the numbers of one or more

    @classmethod
    def of(
        cls, metric: Metric, rows: Sequence[Row], place: Place = ROW, spans: bool = False
    ) -> "Chunk":
        candidates, groups, questions = zip(*rows, strict=True) if rows else ((), (), ())
        sizes = np.fromiter(map(len, groups), np.int64, len(rows))
        strings = [*candidates, *chain.from_iterable(groups)]
        if any(questions):  # A text is read with its question.
            asked = [*questions, *(row.question for row in rows for _ in row.references)]
            keys, numbers = numbered(list(zip(strings, asked, strict=True)))
            texts = metric.tokenize([text for text, _ in keys], spans, [q for _, q in keys])
        else:
            distinct, numbers = numbered(strings)
            texts = metric.tokenize(distinct, spans)

        def where(index: int) -> str:
            if index < len(rows):
                return f"The candidate in {place(index)}"
            return f"A reference in {place(int(chunk.references.owners[index - len(rows)]))}"

        chunk = cls(texts, numbers[: len(rows)], Ragged(numbers[len(rows) :], sizes))
        if metric.settings.long_text == "error":
            refuse_long(texts.lengths[numbers], metric.embedder.tokenizer.max_length, where)
        return chunk

    @property
    def pairs(self) -> Pairs:
        return Pairs.of_rows(*self)

    def notes(self, metric: Metric) -> list[Notes]:
        """Those of each row."""
        by_text = metric.notes(self.texts)
        by_row = [NO_NOTES] * len(self.candidates)
        if not by_text:
            return by_row
        has_notes = np.zeros(len(self.texts), bool)
        has_notes[list(by_text)] = True
        in_references = self.references.counts(has_notes[self.references.values]) > 0
        for row in np.flatnonzero(has_notes[self.candidates] | in_references):
            texts = [int(self.candidates[row]), *self.references[row].tolist()]
            candidate, *references = (by_text.get(text, NO_NOTES) for text in texts)
            by_row[row] = notes.of_row(candidate, references)
        return by_row


def refuse_long(lengths: Ids, limit: int, where: Place) -> None:
    for index in np.flatnonzero(lengths > limit).tolist():
        raise InputError(
            f"{where(index)} has {lengths[index]:,} tokens; the model's limit is {limit}. Split "
            "it, or use long_text='window' to score all of it."
        )


def row_blocks(metric: Metric, rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The rows of each chunk: about as much text as the model's vectors can be held for.

    Neighbours that share their references (systems on one segment, samples for one prompt) stay
    together, up to twice the budget, so that those are encoded once even without a cache.
    """
    budget = metric.chunk_tokens * _CHARACTERS_IN_A_TOKEN
    block: list[Row] = []
    characters = pairs = 0
    last: tuple[str, ...] = ()
    for row in rows:
        references = row.references
        is_shared = references == last
        allowance = 2 if is_shared else 1
        if characters >= allowance * budget or pairs >= allowance * _CHUNK_PAIRS:
            yield block
            block = []
            characters = pairs = 0
        characters += len(row.candidate) if is_shared and block else row.characters()
        pairs += len(references)
        last = references
        block.append(row)
    if block:
        yield block


def blocks(
    items: Iterable[T], characters: Callable[[T], int], most: int = _BLOCK_ITEMS
) -> Iterator[list[T]]:
    """As much text as is worth one call to the tokenizer."""
    block = []
    size = 0
    for item in items:
        block.append(item)
        size += characters(item)
        if len(block) >= most or size >= _BLOCK_CHARACTERS:
            yield block
            block = []
            size = 0
    if block:
        yield block


def map_ahead(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map`, with the next item worked on in a thread while the caller uses this one.

    `items` is read on the caller's thread, since a database cursor allows no other.
    """
    with ThreadPoolExecutor(1) as pool:
        for future in one_late(pool.submit(work, item) for item in items):
            yield future.result()


def one_late(items: Iterable[T]) -> Iterator[T]:
    """Each item, once the next one has been made."""
    waiting: list[T] = []
    for item in items:
        waiting.append(item)
        if len(waiting) > 1:
            yield waiting.pop(0)
    yield from waiting
