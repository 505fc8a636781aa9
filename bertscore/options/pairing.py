"""The one rule for pairing rows: by position, but only if nothing says otherwise."""

import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bertscore.errors import InputError, brief

INDEX, REFERENCES = "index", "references"
# Ratings and flags may hold the same few values by chance. A column with so many does not.
_FEWEST_IDS = 10
_MOST_ANCHORS = 20  # Of thousands of systems, each is compared with the first few only.


class RowKeys(NamedTuple):
    """What one input says about which rows it has, each with a value for every row."""

    labels: Sequence[Hashable] | None = None  # a pandas index, or the keys of a dict
    references: Sequence[Hashable] | None = None
    columns: Mapping[str, Sequence[Hashable]] = {}  # that may hold ids


class Conflict(NamedTuple):
    """Why the rows of two inputs must not be paired by position."""

    first: str
    second: str
    what: str  # INDEX, REFERENCES or the name of a column
    row: int  # the first in which they differ
    is_column: bool = False


def find_conflict(inputs: Mapping[str, RowKeys]) -> Conflict | None:
    """Inputs of different lengths are left to the caller, who can say more about those."""
    named = list(inputs.items())
    pairs = (
        (one, other) for n, one in enumerate(named[:_MOST_ANCHORS]) for other in named[n + 1 :]
    )
    for (first, ours), (second, theirs) in pairs:
        row = _first_difference(ours.labels, theirs.labels)
        # Labels that have nothing in common say nothing, as in two parts of one long frame.
        if row is not None and not set(ours.labels or ()).isdisjoint(theirs.labels or ()):
            return Conflict(first, second, INDEX, row)
        references = ours.references or (), theirs.references or ()
        if len(set(references[0])) == len(references[0]) > 0 and references[0] == references[1]:
            continue  # They prove that the rows match.
        for name in ours.columns:
            values = ours.columns[name], theirs.columns.get(name, ())
            are_ids = (
                names_ids(name)
                or name == "reference"
                or len(set(values[0])) >= min(len(values[0]), _FEWEST_IDS)
            )
            if are_ids and (row := _reordered(*values)) is not None:
                return Conflict(first, second, name, row, is_column=True)
        if (row := _reordered(*references)) is not None:
            return Conflict(first, second, REFERENCES, row)
    return None


def check(inputs: Mapping[str, Any]) -> Any:
    """Refuse inputs that must not be paired by position. Return their pandas index, or None.

    Each input is `RowKeys`, or anything that a user may pass with a value for each row.
    """
    keys = {name: own for name, value in inputs.items() if any(own := keys_of(value))}
    if conflict := find_conflict(keys):
        first, second, what, row, is_column = conflict
        if what == INDEX and not is_column:
            ours, theirs = (brief((keys[name].labels or ())[row]) for name in (first, second))
            raise InputError(
                f"{first} and {second} label their rows differently: row {row} is {ours} in one "
                f"and {theirs} in the other. To pair them by label, align them first, as with "
                "b.loc[a.index] or sort_index() on each. To pair them by position, pass lists."
            )
        what = f"values in the column {what!r}" if is_column else what
        raise InputError(
            f"{first} and {second} have the same {what} in another order, from row {row} on. "
            "Sort their rows alike, or pass plain lists to pair them by position."
        )
    return next(
        (index for value in inputs.values() if (index := index_of(value)) is not None), None
    )


def keys_of(value: Any) -> RowKeys:
    if isinstance(value, RowKeys):
        return value
    if isinstance(keys := getattr(type(value), "row_keys", None), property):
        own: RowKeys = keys.__get__(value)
        return own
    return RowKeys(labels_of(index_of(value)))


def index_of(value: Any) -> Any:
    """The pandas index of a Series, a DataFrame or one of our results."""
    index = getattr(value, "index", None)
    return None if callable(index) or not hasattr(index, "get_loc") else index


def labels_of(index: Any) -> list[Hashable] | None:
    if index is None:
        return None
    # NaN is unequal to itself, and one label like any other here.
    labels: list[Hashable] = index.tolist()
    has_gaps = index.nlevels == 1 and index.hasnans
    return [label if label == label else None for label in labels] if has_gaps else labels


def reference_keys(groups: Iterable[Sequence[str]]) -> list[int]:
    """A checksum of each row's references, which tells rows apart without holding their texts."""
    texts = (
        own[0].strip() if len(own) == 1 else "\0".join(sorted(map(str.strip, own)))
        for own in groups
    )
    return [zlib.crc32(text.encode(errors="replace")) for text in texts]


def names_ids(column: str) -> bool:
    return column.split()[-1:] in (["id"], ["idx"], ["qid"], ["uid"])


def _first_difference(ours: Sequence[Any] | None, theirs: Sequence[Any] | None) -> int | None:
    if not ours or not theirs or len(ours) != len(theirs) or ours == theirs:
        return None
    return next(
        (row for row, pair in enumerate(zip(ours, theirs, strict=True)) if pair[0] != pair[1]), None
    )


def _reordered(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> int | None:
    """The first row that differs, if both hold the same values."""
    row = _first_difference(ours, theirs)
    return row if row is not None and Counter(ours) == Counter(theirs) else None
