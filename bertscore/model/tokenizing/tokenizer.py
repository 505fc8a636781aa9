"""Texts as the model sees them: stripped, tokenized, cut to length and wrapped."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bertscore.errors import InputError, ModelError
from bertscore.model.ragged import Ids, Ragged
from bertscore.model.spec import ModelSpec
from bertscore.model.tokenizing.backends import moved
from bertscore.model.tokenizing.scripts import main_script, maybe_in_unknown_script
from bertscore.model.tokenizing.tokens import TokenBatch
from bertscore.model.tokenizing.vocabulary import TokenizerSpec, Vocabulary
from bertscore.notes import Note
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import SPECIAL_TOKEN_MARKS, SPECIAL_TOKENS
from bertscore.prose.rewriting import Span
from bertscore.prose.screening import holding, not_ascii

_SENTENCE_MARKS = "</?t>|<n>"  # as summarizers and their datasets leave them
_SURROGATE = re.compile("[\ud800-\udfff]")


class Tokenizer:
    """A checkpoint's tokenizer, with the length limit and the casing of some settings."""

    def __init__(self, vocabulary: Vocabulary, model: ModelSpec, settings: Settings) -> None:
        self._vocabulary = vocabulary
        self._lowercase = settings.lowercase
        self.spec = spec = vocabulary.spec
        self.leading_space = spec.leading_space
        self.special_ids = spec.special_ids
        self.vocabulary_digest = spec.vocabulary_digest
        self.digest = spec.digest
        self.size = model.vocabulary or spec.size
        self.prefix, self.suffix = (np.array(ids, np.int64) for ids in (spec.prefix, spec.suffix))
        # It comes before each pass of a decoder, as context alone: a text's ids do not hold it.
        self.start = np.zeros(0, np.int64)
        if model.is_decoder and settings.start_token:
            self.start, self.prefix = _start_token(spec, settings), self.start
        self.unweighted = sorted({i for i in (spec.ids["cls"], spec.ids["sep"]) if i is not None})
        own_tokens = map(re.escape, spec.special_tokens)
        self._special_tokens = re.compile(
            "|".join([SPECIAL_TOKENS.pattern, _SENTENCE_MARKS, *own_tokens])
        )
        self._special_marks = {*SPECIAL_TOKEN_MARKS, *spec.special_tokens}
        usual = model.max_length(spec.declared_length)
        shortest = len(self.start) + len(self.prefix) + len(self.suffix) + 2
        if usual < shortest:
            raise ModelError(f"The tokenizer's model_max_length, {usual}, is too small.")
        self.max_length = settings.max_length or usual
        highest = model.max_length(max(self.max_length, usual))
        if not shortest <= self.max_length <= highest:
            raise InputError(
                f"max_length={self.max_length} must be between {shortest} and {highest} for "
                f"{settings.name!r}."
            )
        self.longest = self.max_length - len(self.start)  # the most ids of a text that fit one pass

    @property
    def hf_tokenizer(self) -> Any:
        """The tokenizer of transformers, which is loaded on demand."""
        return self._vocabulary.hf_tokenizer

    @property
    def capacity(self) -> int:
        """The most tokens of a text that fit beside the special ones."""
        return self.longest - len(self.prefix) - len(self.suffix)

    def __call__(self, texts: Sequence[str], truncate: bool, spans: bool = False) -> TokenBatch:
        foreign = not_ascii(texts)
        mended = {n: _SURROGATE.sub("\ufffd", texts[n]) for n in foreign if _is_broken(texts[n])}
        whole = [mended.get(n, text) for n, text in enumerate(texts)] if mended else texts
        stripped = map(str.strip, map(str.lower, whole) if self._lowercase else whole)
        spaced = [text and " " + text for text in stripped] if self.leading_space else [*stripped]
        pieces = self._vocabulary.backend(spaced, spans)
        body = pieces.ids
        if self.spec.closes_once:  # T5's Python tokenizer adds no second </s>
            is_last = body.positions == np.repeat(body.lengths - 1, body.lengths)
            body = body.where(~(is_last & (body.values == self.spec.ids["eos"])))
        lengths = body.lengths + self.max_length - self.capacity
        cut = np.maximum(body.lengths - self.capacity, 0) * truncate
        skipped = cut * (self.spec.truncation_side == "left")
        if cut.any():
            kept = Ragged.of_ranges(body.starts + skipped, body.lengths - cut)
            body = Ragged(body.values[kept.values], kept.lengths)
        if (highest := body.values.max(initial=0)) >= self.size:
            raise ModelError(
                f"The tokenizer gives the id {highest}, but the model knows only {self.size} "
                "tokens. Use the tokenizer that the model was trained with."
            )
        windows = map(slice, skipped, skipped + body.lengths) if spans else ()
        before, after = [None] * len(self.prefix), [None] * len(self.suffix)
        located, words = [], []
        for number, window in enumerate(windows):
            own = self._in_users_text(texts[number], pieces.spans[number][window])
            located.append([*before, *own, *after])
            words.append([*before, *pieces.words[number][window], *after] if pieces.words else [])
        ids = body.wrapped(self.prefix, self.suffix)
        return (
            TokenBatch(ids=ids, lengths=lengths, notes={}, spans=located, words=words)
            .with_notes(dict.fromkeys(mended, frozenset([Note.SURROGATE])))
            .with_notes(dict.fromkeys(np.flatnonzero(cut).tolist(), frozenset([Note.TRUNCATED])))
            .with_notes(self._notes(texts, body, foreign))
        )

    def wrap(self, body: Ids) -> Ids:
        return np.concatenate([self.prefix, body, self.suffix])

    def body(self, ids: Ids) -> Ids:
        return ids[len(self.prefix) : len(ids) - len(self.suffix)]

    def bodies(self, texts: Ragged) -> Ragged:
        """`body` of each text that has any ids."""
        lengths = (texts.lengths - len(self.prefix) - len(self.suffix)).clip(min=0)
        places = Ragged.of_ranges(texts.starts + len(self.prefix), lengths)
        return Ragged(texts.values[places.values], lengths)

    def _in_users_text(self, text: str, spans: Sequence[Span]) -> list[Span]:
        shift = len(text) - len(text.lstrip()) - self.leading_space
        places = [(start + shift, end + shift) for start, end in spans]
        if self._lowercase and len(text.lower()) != len(text):  # as Turkish İ gives two characters
            places = moved(places, [i for i, letter in enumerate(text) for _ in letter.lower()])
        return [_in_text(text, *place) for place in places]

    def _notes(
        self, texts: Sequence[str], body: Ragged, foreign: list[int]
    ) -> dict[int, frozenset[Note]]:
        """Tests on the whole batch pick the few texts that are looked at one by one."""
        has_no_word = body.counts(among(body.values, self.unweighted)) == body.lengths
        unknown = body.counts(body.values == self.spec.ids["unk"])
        if unknown.any():  # SentencePiece puts a bare word-start mark before an unknown word.
            unknown += (unknown > 0) * body.counts(body.values == self.spec.ids["word_start"])
        is_unknown = 2 * unknown > body.lengths
        suspects = {
            *np.flatnonzero(has_no_word | is_unknown).tolist(),
            *holding(texts, self._special_marks),
            *maybe_in_unknown_script(texts, foreign, lambda: self._vocabulary.scripts),
        }
        return {
            n: frozenset(self._notice(texts[n], has_no_word[n], is_unknown[n])) for n in suspects
        }

    def _notice(self, text: str, has_no_word: bool, is_unknown: bool) -> Iterator[Note]:
        words, special_count = self._special_tokens.subn("", text)
        if has_no_word or not words.strip():
            yield Note.BLANK
            return
        if special_count:
            yield Note.SPECIAL
        if is_unknown:
            yield Note.UNKNOWN
        elif (script := main_script(words)) != "LATIN" and self._vocabulary.scripts.lack(script):
            yield Note.SCRIPT


def among(ids: Ids, few: Sequence[int]) -> Any:
    """As `np.isin`, which is many times slower for so few values."""
    return (ids == np.array(few, np.int64)[:, None]).any(0)


def _start_token(spec: TokenizerSpec, settings: Settings) -> Ids:
    """The tokenizer's own, or else the token that stands between the texts that trained it."""
    known = [spec.ids[name] for name in ("bos", "eos", "cls", "sep", "pad")]
    if not (ids := spec.prefix or [token for token in known if token is not None][:1]):
        raise ModelError(
            f"The tokenizer of {settings.name!r} has no token to start a text with. Pass one "
            "with a bos_token as tokenizer."
        )
    return np.array(ids, np.int64)


def _is_broken(text: str) -> bool:
    return _SURROGATE.search(text) is not None


def _in_text(text: str, start: int, end: int) -> Span:
    """Leave out the space that a byte-level token begins with, unless it is all there is."""
    start, end = max(start, len(text) - len(text.lstrip()) if start < 1 else 0), max(end, 0)
    piece = text[start:end]
    if piece.strip():
        return start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
    return min(start, end), end
