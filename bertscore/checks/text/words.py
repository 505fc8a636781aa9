"""Words as they are compared letter by letter: without case, accents or punctuation."""

import unicodedata

import regex

from bertscore.prose.rewriting import Span

# In scripts without spaces, each character stands for a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_NUMBER = r"(?:(?<!\S)-)?\d+(?:\.\d+)*"
_WORD = regex.compile(rf"{_NUMBER}|[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
_AS_WRITTEN = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[^\s{_UNSPACED}]+")
_DROPPED = regex.compile(r"[\u0300-\u036f]|(?<=\d),(?=\d{3}(?!\d))")
_ARTICLES = {"a", "an", "the"}
_STEM_LETTERS = 5


def words(text: str) -> list[str]:
    """English articles are left out, unless they are all there is."""
    found = _WORD.findall(_DROPPED.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return [word for word in found if word not in _ARTICLES] or found


def stems(text: str) -> list[str]:
    """Cut short, so that most forms of a word count as one. Numbers stay whole."""
    return [
        word if word[-1].isdigit() else (word.removesuffix("s") or word)[:_STEM_LETTERS]
        for word in words(text)
    ]


def word_spans(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """Of the words as they are written, with the punctuation that touches them."""
    return [word.span() for word in _AS_WRITTEN.finditer(text, start, end)]
