"""How the segments of a test set are grouped: into subsets to report, and documents to resample."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from bertscore.analysis.results_table import ALL, MEAN
from bertscore.errors import InputError, warn
from bertscore.options.inputs import ROW, Place
from bertscore.options.labels import labels

Indices = NDArray[np.intp]

FEWEST_TO_TEST = 6  # With five units, even five losses have a two-sided p of 0.0625.
_LENGTH_BINS, _FEWEST_IN_A_BIN = 4, 10
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


@dataclass(frozen=True)
class Segments:
    """The rows of each subset, and each row's unit of resampling: its document, or itself."""

    subsets: dict[Any, Indices]
    units: Indices
    has_documents: bool

    @classmethod
    def of(
        cls,
        count: int,
        by: Any = None,
        documents: Any = None,
        references: Sequence[Sequence[str]] | None = None,
        place: Place = ROW,
    ) -> "Segments":
        """Check the labels of `count` rows. Only `by="length"` needs the `references`."""
        units = np.arange(count)
        if documents is not None:
            units = _numbered(labels(documents, "documents", count, place))
        if isinstance(by, str) and by == "length":
            subsets = length_bins(references)
        else:
            subsets = {} if by is None else _subsets(labels(by, "by", count, place))
        segments = cls(subsets, units, documents is not None)
        segments._check_sizes()
        return segments

    @classmethod
    def check(cls, *arguments: Any) -> None:
        """Raise what `of` would raise, without giving its warnings twice."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            cls.of(*arguments)

    @property
    def unit_name(self) -> str:
        return "documents" if self.has_documents else "segments"

    def sections(self) -> dict[Any, list[Indices]]:
        """Each part of the table, with the groups of rows whose scores it averages."""
        everything = {ALL: [np.arange(len(self.units))]}
        if not self.subsets:
            return everything
        alone = {name: [rows] for name, rows in self.subsets.items()}
        return alone | everything | {MEAN: list(self.subsets.values())}

    def unit_count(self, rows: Indices) -> int:
        return len(np.unique(self.units[rows]))

    def _check_sizes(self) -> None:
        sizes = {name: self.unit_count(rows) for name, rows in self.subsets.items()}
        unit = self.unit_name.removesuffix("s")
        if self.has_documents and len(self.units) and self.units.max() == 0:
            raise InputError("All the segments are of one document. Leave out documents.")
        if lone := [name for name, size in sizes.items() if size < 2]:
            raise InputError(
                f"The subset {lone[0]!r} has only one {unit}, which is too few to test. Merge it "
                "with another subset, or remove it."
            )
        if small := [name for name, size in sizes.items() if size < FEWEST_TO_TEST]:
            warn(
                f"The subsets {small[:5]} have fewer than {FEWEST_TO_TEST} {unit}s each, which is "
                "too few for any difference to be significant. Merge them with others."
            )


def _numbered(values: list[Any]) -> Indices:
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)


def _subsets(values: list[Any]) -> dict[Any, Indices]:
    members: dict[Any, list[int]] = {}
    for row, label in enumerate(values):
        members.setdefault(label, []).append(row)
    if taken := [name for name in (ALL, MEAN) if name in members]:
        raise InputError(f"by has the label {taken[0]!r}, which the table uses itself. Rename it.")
    return {name: np.array(rows, np.intp) for name, rows in members.items()}


def word_count(text: str) -> int:
    """In a script without spaces, each character counts as a word."""
    return len(text.split()) if text.isascii() else len(_WORD.findall(text))


def length_bins(references: Sequence[Sequence[str]] | None) -> dict[Any, Indices]:
    """Up to four bins of about equal size, by the mean number of words in a row's references."""
    if references is None:
        raise InputError("by='length' needs the references. Pass them as refs.")
    lengths = np.array([round(sum(map(word_count, own)) / (len(own) or 1)) for own in references])
    count = max(1, min(_LENGTH_BINS, len(lengths) // _FEWEST_IN_A_BIN))
    bins = {}
    lower = -1
    for upper in np.quantile(lengths, np.arange(1, count + 1) / count, method="lower"):
        is_last = (lengths > upper).sum() < FEWEST_TO_TEST
        rows = np.flatnonzero((lengths > lower) & (is_last | (lengths <= upper)))
        if len(rows):
            shortest, longest = lengths[rows].min(), lengths[rows].max()
            span = f"{shortest}-{longest}" if longest > shortest else str(shortest)
            bins[f"{span} words"] = rows
            lower = longest
    return bins
