"""Notice when a call's texts, taken together, are not in the language that it assumes."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from bertscore.prose.reasoning import find_reasoning

AnyRow = TypeVar("AnyRow", bound=Sequence[Any])  # a candidate and its references come first

_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 32, 200
_FEWEST_WORDS = 5
_MOST_CAPITALIZED = 0.7  # of the words. With more, they are a list of names.
# The lead in log-likelihood, for each byte, that close relatives such as Serbian and Croatian
# stay under.
_MARGIN = 0.5
_DETECTOR_CODES = {"nb": "no", "fil": "tl", "sr-Latn": "sr", "en-sci": "en"}
# Common in English and in no other language. With them, the detector need not be loaded.
_ENGLISH_WORDS = frozenset(
    "the and that with this from were have has are which they you she it its not been".split()
)


class LanguageSample:
    """An evenly spaced sample of any number of rows, in constant memory."""

    def __init__(self) -> None:
        self._pairs: list[tuple[str, str]] = []
        self._stride = 1

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]]) -> "LanguageSample":
        sample = cls()
        for _ in sample.watch(rows):
            pass
        return sample

    def watch(self, rows: Iterable[AnyRow]) -> Iterator[AnyRow]:
        """Yield the `rows`, and sample them as they pass."""
        for number, row in enumerate(rows):
            if number % self._stride == 0:
                self._pairs.append((_start_of(row[0]), _start_of(row[1][0] if row[1] else "")))
                if len(self._pairs) == 2 * _SAMPLE_ROWS:
                    self._pairs = self._pairs[::2]
                    self._stride *= 2
            yield row

    def problem(self, lang: str | None) -> str | None:
        """A warning, if the candidates or the references are plainly not in `lang`."""
        if lang is None or lang == "mul" or not self._pairs:
            return None
        sides = zip(("candidates", "references"), zip(*self._pairs, strict=True), strict=True)
        found = {name: other for name, texts in sides if (other := other_language(texts, lang))}
        if not found:
            return None
        return (
            f"The {' and '.join(found)} look like {next(iter(found.values()))!r}, but the model "
            f"and the baseline assume lang={lang!r}. Set lang to the texts' language, or give a "
            "language for each row."
        )


def other_language(texts: Iterable[str], lang: str) -> str | None:
    """The texts' language, if it is plainly not `lang`. None if the detector does not know that."""
    lang = _DETECTOR_CODES.get(lang, lang)
    text = " ".join(dict.fromkeys(texts))
    words = [word for word in text.split() if word[0].isalpha()]
    unspaced_letters = sum(letter >= "\u0e00" and letter.isalpha() for letter in text)
    if len(words) + unspaced_letters // 2 < _FEWEST_WORDS:
        return None
    if sum(word[0].isupper() for word in words) > _MOST_CAPITALIZED * len(words):
        return None
    if lang == "en" and 25 * sum(word.lower() in _ENGLISH_WORDS for word in words) >= len(words):
        return None
    likelihoods = log_likelihoods(text)
    likeliest = max(likelihoods, key=likelihoods.__getitem__)
    if lang not in likelihoods or likeliest == "zxx":  # the code for no language at all
        return None
    lead = likelihoods[likeliest] - likelihoods[lang]
    return likeliest if lead > _MARGIN * len(text.encode(errors="ignore")) else None


def log_likelihoods(text: str) -> dict[str, float]:
    """By the detector's code for each language."""
    import py3langid  # only here, since it takes a second to load

    words = text.encode(errors="ignore").decode().split()
    return dict(py3langid.rank(" ".join(map(_without_accents_if_name, words))))


def _start_of(text: str) -> str:
    """Of the answer, since a model may reason in another language."""
    start = find_reasoning(text).end
    return text[start : start + _SAMPLE_CHARACTERS]


def _without_accents_if_name(word: str) -> str:
    """English keeps the accents of a foreign name, so they are no sign of another language."""
    if not word[0].isupper() or max(word) >= "\u0250":
        return word
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
