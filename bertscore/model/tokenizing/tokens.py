"""Texts as the model sees them: stripped, tokenized, cut to length and wrapped."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from bertscore.errors import InputError, ModelError
from bertscore.model.loading import Checkpoint
from bertscore.model.tokenizing.backends import Pieces, moved
from bertscore.model.tokenizing.scripts import main_script
from bertscore.notes import Note, Notes
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import SPECIAL_TOKENS
from bertscore.prose.rewriting import Span

Ids = NDArray[np.int64]
Positions = TypeVar("Positions", Ids, Tensor)  # a text's ids or its vectors

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True, eq=False)
class Tokens:
    ids: Ids  # special tokens included; longer than the model's limit only with windows
    length: int  # before any truncation, special tokens included
    notes: Notes
    spans: Sequence[Span | None] = ()  # in the user's string; None for a token that we added
    words: Sequence[int | None] = ()
    kept: Ids | None = None  # the positions that are scored, if not all

    @property
    def blank(self) -> bool:
        return Note.BLANK in self.notes

    @property
    def scored_ids(self) -> Ids:
        return self.ids if self.kept is None else self.ids[self.kept]


class Tokenizer:
    """A checkpoint's tokenizer, with the length limit and the casing of some settings."""

    def __init__(self, checkpoint: Checkpoint, settings: Settings) -> None:
        self._vocabulary = checkpoint.vocabulary
        self._lowercase = settings.lowercase
        self.spec = spec = checkpoint.vocabulary.spec
        self.leading_space = spec.leading_space
        self.special_ids = spec.special_ids
        self.vocabulary_digest = spec.vocabulary_digest
        self.digest = spec.digest
        self.size = checkpoint.spec.vocabulary or spec.size
        self.prefix, self.suffix = (np.array(ids, np.int64) for ids in (spec.prefix, spec.suffix))
        self.unweighted = sorted({i for i in (spec.ids["cls"], spec.ids["sep"]) if i is not None})
        own_tokens = map(re.escape, spec.special_tokens)
        self._special_tokens = re.compile("|".join([SPECIAL_TOKENS.pattern, *own_tokens]))
        usual = checkpoint.spec.max_length(spec.declared_length)
        shortest = len(self.prefix) + len(self.suffix) + 2
        if usual < shortest:
            raise ModelError(f"The tokenizer's model_max_length, {usual}, is too small.")
        self.max_length = settings.max_length or usual
        longest = checkpoint.spec.max_length(max(self.max_length, usual))
        if not shortest <= self.max_length <= longest:
            raise InputError(
                f"max_length={self.max_length} must be between {shortest} and {longest} for "
                f"{settings.name!r}."
            )

    @property
    def hf_tokenizer(self) -> Any:
        """The tokenizer of transformers, which is loaded on demand."""
        return self._vocabulary.hf_tokenizer

    @property
    def capacity(self) -> int:
        """The most tokens of a text that fit beside the special ones."""
        return self.max_length - len(self.prefix) - len(self.suffix)

    def __call__(self, texts: Sequence[str], truncate: bool, spans: bool = False) -> list[Tokens]:
        mended = [text if text.isascii() else _SURROGATE.sub("\ufffd", text) for text in texts]
        space = " " if self.leading_space else ""
        cased = map(str.lower, mended) if self._lowercase else mended
        split_texts = self._vocabulary.backend(
            [t and space + t for t in map(str.strip, cased)], spans
        )
        return [
            self._wrap(text, clean != text, pieces, truncate, spans)
            for text, clean, pieces in zip(texts, mended, split_texts, strict=True)
        ]

    def wrap(self, body: Ids) -> Ids:
        return np.concatenate([self.prefix, body, self.suffix])

    def body(self, ids: Positions) -> Positions:
        return ids[len(self.prefix) : len(ids) - len(self.suffix)]

    def _wrap(self, text: str, mended: bool, pieces: Pieces, truncate: bool, spans: bool) -> Tokens:
        ids = pieces.ids
        notes = {Note.SURROGATE} if mended else set()
        if self.spec.closes_once and ids[-1:] == [self.spec.ids["eos"]]:
            ids = ids[:-1]  # T5's Python tokenizer adds no second </s>
        length = len(ids) + self.max_length - self.capacity
        window = slice(len(ids))
        if truncate and len(ids) > self.capacity:
            notes.add(Note.TRUNCATED)
            from_left = self.spec.truncation_side == "left"
            window = (
                slice(len(ids) - self.capacity, len(ids)) if from_left else slice(self.capacity)
            )
        ids = ids[window]
        notes.update(self._notice(text, ids))
        if ids and max(ids) >= self.size:
            raise ModelError(
                f"The tokenizer gives the id {max(ids)}, but the model knows only {self.size} "
                "tokens. Use the tokenizer that the model was trained with."
            )
        wrapped = self.wrap(np.array(ids, dtype=np.int64))
        if not spans:
            return Tokens(wrapped, length, frozenset(notes))
        before, after = [None] * len(self.prefix), [None] * len(self.suffix)
        shift = len(text) - len(text.lstrip()) - self.leading_space
        places = [(start + shift, end + shift) for start, end in pieces.spans[window]]
        if self._lowercase and len(text.lower()) != len(text):  # as Turkish İ gives two characters
            places = moved(places, [i for i, letter in enumerate(text) for _ in letter.lower()])
        located = [_in_text(text, *place) for place in places]
        words = [*before, *pieces.words[window], *after] if pieces.words else []
        return Tokens(
            ids=wrapped,
            length=length,
            notes=frozenset(notes),
            spans=[*before, *located, *after],
            words=words,
        )

    def _notice(self, text: str, ids: list[int]) -> Iterator[Note]:
        words, special_count = self._special_tokens.subn("", text)
        if not words.strip() or all(i in self.unweighted for i in ids):
            yield Note.BLANK
            return
        if special_count:
            yield Note.SPECIAL
        if 2 * self._count_unknown(ids) > len(ids):
            yield Note.UNKNOWN
        elif (script := main_script(words)) != "LATIN" and self._vocabulary.scripts.lack(script):
            yield Note.SCRIPT

    def _count_unknown(self, ids: list[int]) -> int:
        count = ids.count(self.spec.ids["unk"])  # type: ignore[arg-type]
        # SentencePiece puts a bare word-start mark before an unknown word: count that too.
        return count and count + ids.count(self.spec.ids["word_start"])  # type: ignore[arg-type]


def _in_text(text: str, start: int, end: int) -> Span:
    """Leave out the space that a byte-level token begins with, unless it is all there is."""
    start, end = max(start, len(text) - len(text.lstrip()) if start < 1 else 0), max(end, 0)
    piece = text[start:end]
    if piece.strip():
        return start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
    return min(start, end), end
