"""The pieces of a text that an alignment speaks of: tokens, or whole words."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

Span = tuple[int, int]
Matrix = NDArray[np.float32]

START, END = "[start]", "[end]"
_WITHIN_WORDS = "\u200c\u200d\u2060\u00ad"  # joiners, and the soft hyphen


@dataclass(frozen=True)
class Unit:
    """A token or a word, and its best match on the other side."""

    text: str  # the user's own characters, or "[start]" or "[end]"
    span: Span | None  # None for a start or end token
    weight: float  # its share of the text's precision or recall
    similarity: float
    match: int | None  # an index into the other side; None if that side is blank
    match_text: str

    @property
    def special(self) -> bool:
        return self.span is None


class View(NamedTuple):
    """What a picture or a page is drawn from."""

    candidate: str
    reference: str
    candidate_units: tuple[Unit, ...]
    reference_units: tuple[Unit, ...]
    similarity: Matrix
    scores: str  # a line with P, R and F1
    note: str
    level: str  # "token" or "word"
    rescaled: bool


Grouping = Callable[[str, Sequence[Unit]], list[list[int]]]  # token indices, in groups


def shortened(view: View, most: int) -> View:
    """For a page: with the start of each text, of about so many characters, and its units."""

    def cut(text: str, units: tuple[Unit, ...]) -> tuple[str, tuple[Unit, ...]]:
        if len(text) <= most:
            return text, units
        kept = tuple(takewhile(lambda unit: not unit.span or unit.span[1] <= most, units))
        end = max((unit.span[1] for unit in kept if unit.span), default=most)
        return text[:end] + "\u2026", kept

    candidate, ours = cut(view.candidate, view.candidate_units)
    reference, theirs = cut(view.reference, view.reference_units)
    return view._replace(
        candidate=candidate, reference=reference, candidate_units=ours, reference_units=theirs
    )


def continues_a_word(text: str, units: Sequence[Unit]) -> list[bool]:
    return [position > 0 for group in word_groups(text, units) for position in range(len(group))]


def word_groups(text: str, tokens: Sequence[Unit]) -> list[list[int]]:
    """The same rule for every tokenizer: it looks only at the text."""
    return _groups(tokens, lambda end, start: _continues(text, end, start))


def character_groups(text: str, tokens: Sequence[Unit]) -> list[list[int]]:
    """Tokens that share a written character, such as a consonant and its vowel sign."""
    borders = {character.start() for character in regex.finditer(r"\X", text)}
    return _groups(tokens, lambda end, start: start < end or start not in borders)


def _groups(tokens: Sequence[Unit], continues: Callable[[int, int], bool]) -> list[list[int]]:
    groups: list[list[int]] = []
    end = None
    for index, token in enumerate(tokens):
        if token.span and end is not None and continues(end, token.span[0]):
            groups[-1].append(index)
            end = max(end, token.span[1])
        else:
            groups.append([index])
            end = token.span[1] if token.span else None
    return groups


def merged(
    text: str,
    tokens: Sequence[Unit],
    other_text: str,
    other_tokens: Sequence[Unit],
    grouping: Grouping = word_groups,
) -> tuple[Unit, ...]:
    """A group has its tokens' summed weight and mean similarity, so P and R stay as they are."""
    other_groups = grouping(other_text, other_tokens)
    owner = {index: number for number, group in enumerate(other_groups) for index in group}
    words = []
    for group in grouping(text, tokens):
        parts = [tokens[index] for index in group]
        weights = [part.weight for part in parts]
        mean = np.average([p.similarity for p in parts], weights=weights if any(weights) else None)
        best = max(parts, key=lambda part: part.similarity).match
        match = None if best is None else owner[best]
        partner = [] if match is None else [other_tokens[i] for i in other_groups[match]]
        match_text = _joined(other_text, partner)[0] if partner else ""
        word, span = _joined(text, parts)
        words.append(
            Unit(
                text=word,
                span=span,
                weight=sum(weights),
                similarity=float(mean),
                match=match,
                match_text=match_text,
            )
        )
    return tuple(words)


def _joined(text: str, parts: Sequence[Unit]) -> tuple[str, Span | None]:
    spans = [part.span for part in parts if part.span]
    if not spans:
        return parts[0].text, None
    start, end = spans[0][0], max(end for _, end in spans)
    return text[start:end], (start, end)


def _continues(text: str, end: int, start: int) -> bool:
    """Whether the token at `start` belongs to the word that ends at `end`."""
    if start < end:
        return True  # several bytes of one character
    if not 0 < end <= start < len(text) or not all(map(_is_attached, text[end:start])):
        return False
    before, after = text[end - 1], text[start]
    if _is_attached(after) or before == "\u200d":
        return True
    if before in "'\u2019" and end > 1:
        before = text[end - 2]
    elif after in "'\u2019":
        after = text[start + 1 : start + 2] or " "
    return _is_spelling(before) and _is_spelling(after)


def _is_attached(character: str) -> bool:
    """An accent, a joiner or a skin tone: part of the character before it."""
    is_mark = unicodedata.category(character)[0] == "M"
    return is_mark or character in _WITHIN_WORDS or "\U0001f3fb" <= character <= "\U0001f3ff"


def _is_spelling(character: str) -> bool:
    """Scripts without spaces show no word ends, so there each token stays a word."""
    if not (character.isalnum() or character == "_" or _is_attached(character)):
        return False
    unspaced = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
    return not unicodedata.name(character, "").startswith(unspaced)


def visible(label: str) -> str:
    """A label in which white space and control characters can be seen."""
    if label and not regex.sub(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]", "", label):
        return " ".join(f"U+{ord(character):04X}" for character in label)
    shown = {"\n": "\u21b5", "\r": "\u21b5", "\t": "\u21e5"}
    if not label.strip():
        shown = dict.fromkeys(label or " ", "\u2423") | shown
    return "".join(
        shown.get(
            c, "\ufffd" if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c
        )
        for c in label or " "
    )
