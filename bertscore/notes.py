"""What can be noticed about a row. The value is the note that a table shows."""

from collections.abc import Collection
from enum import Enum


class Note(Enum):
    BLANK = "blank text"
    BLANK_REFERENCE = "blank reference skipped"
    TRUNCATED = "truncated"
    UNKNOWN = "mostly unknown tokens"
    SCRIPT = "unknown script"
    SPECIAL = "special tokens in the text"
    SURROGATE = "lone surrogate replaced"
    EQUAL_WEIGHTS = "no IDF weight"


Notes = frozenset[Note]


def in_words(notes: Collection[Note]) -> str:
    return "; ".join(note.value for note in Note if note in notes) if notes else ""
