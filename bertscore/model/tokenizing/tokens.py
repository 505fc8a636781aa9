"""Tokenized texts: all of a chunk's in flat arrays, and a view of one of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from bertscore.model.ragged import Ids, Mask, Ragged
from bertscore.notes import NO_NOTES, Note, Notes
from bertscore.prose.rewriting import Span

AnyBatch = TypeVar("AnyBatch", bound="TokenBatch")


class Tokens(NamedTuple):
    """One text of a `TokenBatch`."""

    ids: Ids
    length: int
    notes: Notes
    spans: Sequence[Span | None]
    words: Sequence[int | None]

    @property
    def blank(self) -> bool:
        return Note.BLANK in self.notes


@dataclass(frozen=True, eq=False, kw_only=True)
class TokenBatch:
    """Texts as token ids. A text is known by its number here.

    Attributes:
        ids: With special tokens. They are longer than the model's limit only with windows.
        lengths: Each text's tokens before any truncation, special ones included.
        notes: Those of the few texts that have any.
        spans: On request, each token's span in the user's string, or None for one that we added.
        words: On request, the number of each token's word, if the tokenizer knows it.
        is_scored: For each of the ids, whether it is matched. By default all are.
    """

    ids: Ragged
    lengths: Ids
    notes: Mapping[int, Notes]
    spans: Sequence[Sequence[Span | None]] = ()
    words: Sequence[Sequence[int | None]] = ()
    is_scored: Mask | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, text: int) -> Tokens:
        return Tokens(
            ids=self.ids[text],
            length=int(self.lengths[text]),
            notes=self.notes.get(text, NO_NOTES),
            spans=self.spans[text] if self.spans else (),
            words=self.words[text] if self.words else (),
        )

    def __iter__(self) -> Iterator[Tokens]:
        return map(self.__getitem__, range(len(self)))

    @property
    def is_blank(self) -> Mask:
        blank = np.zeros(len(self), bool)
        blank[[text for text, notes in self.notes.items() if Note.BLANK in notes]] = True
        return blank

    @property
    def scored_ids(self) -> Ragged:
        return self.ids if self.is_scored is None else self.ids.where(self.is_scored)

    def with_notes(self: AnyBatch, more: Mapping[int, Notes]) -> AnyBatch:
        added = {text: self.notes.get(text, NO_NOTES) | own for text, own in more.items() if own}
        return replace(self, notes={**self.notes, **added}) if added else self
