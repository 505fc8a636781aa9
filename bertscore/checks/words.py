"""Words as they are compared letter by letter: without case, accents or punctuation."""

import unicodedata

import regex

# In scripts without spaces, each character stands for a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_NUMBER = r"(?:(?<!\S)-)?\d+(?:\.\d+)*"
_WORD = regex.compile(rf"{_NUMBER}|[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
_DROPPED = regex.compile(r"[\u0300-\u036f]|(?<=\d),(?=\d{3}(?!\d))")
_ARTICLES = {"a", "an", "the"}


def words(text: str) -> list[str]:
    """English articles are left out, unless they are all there is."""
    found = _WORD.findall(_DROPPED.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return [word for word in found if word not in _ARTICLES] or found
