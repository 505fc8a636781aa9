"""Many sequences of whole numbers in one flat array, such as the token ids of a chunk's texts."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]
Key = TypeVar("Key", bound=Hashable)


def ranges(starts: Ids, lengths: Ids) -> Ids:
    """`range(start, start + length)` for each start and length, one after another."""
    shifts: Ids = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return shifts + np.arange(len(shifts))


def numbered(keys: Sequence[Key]) -> tuple[list[Key], Ids]:
    """The distinct keys, and the number among them of each of the `keys`."""
    numbers = dict(zip(dict.fromkeys(keys), count()))
    return list(numbers), np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))


class Ragged:
    """Sequence `i` is `values[offsets[i] : offsets[i + 1]]`. It is never changed."""

    def __init__(self, values: Ids, lengths: Ids) -> None:
        self.values = values
        self.lengths = lengths
        self.offsets = np.zeros(len(lengths) + 1, np.int64)
        lengths.cumsum(out=self.offsets[1:])

    @classmethod
    def of(cls, sequences: "Sequence[Ids] | Ragged") -> "Ragged":
        if isinstance(sequences, Ragged):
            return sequences
        lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        return cls(np.concatenate([np.zeros(0, np.int64), *sequences]), lengths)

    @classmethod
    def of_lists(cls, lists: Iterable[list[int]]) -> "Ragged":
        """Each list is let go at once. Thousands that stayed would wake the garbage collector."""
        values, lengths = array("q"), []
        for own in lists:
            values.fromlist(own)
            lengths.append(len(own))
        return cls(np.asarray(values, np.int64), np.array(lengths, np.int64))

    @classmethod
    def of_ranges(cls, starts: Ids, lengths: Ids) -> "Ragged":
        return cls(ranges(starts, lengths), lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int | np.integer[Any]) -> Ids:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[Ids]:
        return (self.values[start:end] for start, end in pairwise(self.offsets.tolist()))

    @property
    def starts(self) -> Ids:
        return self.offsets[:-1]

    @property
    def owners(self) -> Ids:
        """For each value, the number of its sequence."""
        return np.repeat(np.arange(len(self), dtype=np.int64), self.lengths)

    @property
    def positions(self) -> Ids:
        """For each value, its position in its sequence."""
        return ranges(np.zeros_like(self.lengths), self.lengths)

    def places(self, chosen: Ids) -> Ids:
        """Where the values of the `chosen` sequences lie in `values`."""
        return ranges(self.offsets[chosen], self.lengths[chosen])

    def take(self, chosen: Ids) -> "Ragged":
        return Ragged(self.values[self.places(chosen)], self.lengths[chosen])

    def only(self, is_kept: Mask) -> "Ragged":
        """With all other sequences emptied, so that each keeps its number."""
        return Ragged(self.values[np.repeat(is_kept, self.lengths)], self.lengths * is_kept)

    def where(self, is_kept: Mask) -> "Ragged":
        """Each sequence with only some of its values."""
        return Ragged(self.values[is_kept], self.counts(is_kept))

    def counts(self, is_counted: Mask) -> Ids:
        """For each sequence, how many of its values are marked."""
        return np.diff(np.searchsorted(np.flatnonzero(is_counted), self.offsets))

    def sums(self, amounts: NDArray[Any]) -> NDArray[Any]:
        """For each sequence, the sum of the `amounts` that stand beside its values."""
        return np.bincount(self.owners, amounts, len(self))

    def wrapped(self, prefix: Ids, suffix: Ids) -> "Ragged":
        """Each sequence between the `prefix` and the `suffix`."""
        lengths = self.lengths + len(prefix) + len(suffix)
        wrapped = Ragged(np.empty(lengths.sum(), np.int64), lengths)
        wrapped.values[ranges(wrapped.starts + len(prefix), self.lengths)] = self.values
        wrapped.values[wrapped.starts[:, None] + np.arange(len(prefix))] = prefix
        wrapped.values[wrapped.offsets[1:, None] + np.arange(-len(suffix), 0)] = suffix
        return wrapped

    def keys(self, prefix: bytes = b"") -> list[bytes]:
        """For each sequence, bytes that only an equal sequence has."""
        raw = self.values.astype(np.int32).tobytes()
        return [prefix + raw[start:end] for start, end in pairwise((4 * self.offsets).tolist())]
