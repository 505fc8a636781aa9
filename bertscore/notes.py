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

# A note without a message is routine. It shows in tables, but raises no warning.
MESSAGES = {
    Note.BLANK: "a blank text (empty, or special tokens only), which scores a raw 0",
    Note.BLANK_REFERENCE: "a blank reference, which is skipped in favour of the others",
    Note.TRUNCATED: "a text that was truncated to the model's limit of {limit} tokens",
    Note.UNKNOWN: "a text made mostly of unknown tokens, which all look alike to this model",
    Note.SCRIPT: "a text in a script that this model does not know, so unrelated texts score high",
    Note.SPECIAL: "a text that holds special tokens such as <pad>, which are not its words",
    Note.SURROGATE: "a lone surrogate, which was replaced with U+FFFD",
    Note.EQUAL_WEIGHTS: "a text whose IDF weights are all 0, so equal weights were used",
    Note.REASONING: "a reasoning block such as <think>, which is scored like the rest of the text",
    Note.ONLY_REASONING: "reasoning with no answer after it, which counts as a blank text",
    Note.UNOPENED_REASONING: (
        "a closing mark such as </think> without its opening one, so all before it was left out "
        "as reasoning"
    ),
    Note.POSSIBLE_REASONING: "a mark such as </think> in the text that was scored",
    Note.TOO_DEEP: "Markdown that is nested too deep to parse, so it is read as plain lines",
    Note.ONLY_QUESTION: "a text that only repeats the question, which counts as a blank text",
    Note.NO_SOURCE: "no source, so none of its claims is supported",
    Note.LONG_GOLD: "a gold answer of several sentences, although this check is for short facts",
}
REMEDIES = {
    Note.TRUNCATED: " Use long_text='window' to score the whole text.",
    Note.UNKNOWN: " Use a model whose vocabulary covers this text.",
    Note.SCRIPT: " Set lang to the texts' language, or use a multilingual model.",
    Note.SPECIAL: " Decode with skip_special_tokens=True, and remove marks such as <t> and <n>.",
    Note.EQUAL_WEIGHTS: " Compute IDF over more, and more varied, references.",
    Note.REASONING: " Use clean='safe' to leave it out.",
    Note.ONLY_REASONING: (
        ' If the model was cut off, allow it more tokens. To score it all, pass clean="none".'
    ),
    Note.UNOPENED_REASONING: ' If it is part of the text, pass clean="none".',
    Note.POSSIBLE_REASONING: ' If it marks reasoning, remove that. If not, pass clean="none".',
    Note.LONG_GOLD: " Use score(..., preset='long_answer') for long answers.",
}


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
