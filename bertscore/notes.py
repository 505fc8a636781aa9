"""What can be noticed about a row. The value is the note that a table shows."""

from collections.abc import Collection, Iterable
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
    REASONING = "reasoning block scored"
    ONLY_REASONING = "no answer after the reasoning"
    REASONING_LEFT_OUT = "reasoning left out"
    UNOPENED_REASONING = "text before a closing mark left out"
    POSSIBLE_REASONING = "possible reasoning scored"
    TOO_DEEP = "Markdown nested too deep"
    ONLY_QUESTION = "only the question"
    NO_SOURCE = "no source"
    LONG_GOLD = "long gold answer"


Notes = frozenset[Note]
NO_NOTES: Notes = frozenset()


def of_row(candidate: Notes, references: Collection[Notes]) -> Notes:
    """A row is blank if its candidate is, or all its references. One among others is skipped."""
    notes = candidate.union(*references)
    is_blank = Note.BLANK in candidate or all(Note.BLANK in other for other in references)
    if Note.BLANK in notes and not is_blank:
        return notes - {Note.BLANK, Note.ONLY_REASONING} | {Note.BLANK_REFERENCE}
    return notes


def in_words(notes: Collection[Note]) -> str:
    return "; ".join(note.value for note in Note if note in notes) if notes else ""


def to_names(notes: Iterable[Note]) -> list[str]:
    """As the store keeps them."""
    return sorted(note.name for note in notes)


def from_names(names: Iterable[str]) -> Notes:
    return frozenset(Note[name] for name in names)
