"""Things that a user should know about their texts, gathered into one warning per kind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import repeat

from bertscore.errors import warn
from bertscore.notes import Note, Notes
from bertscore.options.inputs import ROW, Place
from bertscore.prose.language import LanguageSample

_FIRST_ROWS = 5


# A note without a message is routine. It shows in tables, but raises no warning.
_MESSAGES = {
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
    Note.POSSIBLE_REASONING: "a mark such as </think> that may end reasoning, but all was scored",
    Note.TOO_DEEP: "Markdown that is nested too deep to parse, so it is read as plain lines",
    Note.ONLY_QUESTION: "a text that only repeats the question, which counts as a blank text",
    Note.NO_SOURCE: "no source, so none of its claims is supported",
    Note.LONG_GOLD: "a gold answer of several sentences, although this check is for short facts",
}
_REMEDIES = {
    Note.TRUNCATED: " Use long_text='window' to score the whole text.",
    Note.UNKNOWN: " Use a model whose vocabulary covers this text.",
    Note.SCRIPT: " Set lang to the texts' language, or use a multilingual model.",
    Note.SPECIAL: " Decode with skip_special_tokens=True.",
    Note.EQUAL_WEIGHTS: " Compute IDF over more, and more varied, references.",
    Note.REASONING: " Use clean='safe' to leave it out.",
    Note.ONLY_REASONING: (
        ' If the model was cut off, allow it more tokens. To score it all, pass clean="none".'
    ),
    Note.UNOPENED_REASONING: ' If it is part of the text, pass clean="none".',
    Note.POSSIBLE_REASONING: ' If it does, remove that reasoning. If not, pass clean="none".',
    Note.LONG_GOLD: " Use score(..., preset='long_answer') for long answers.",
}


def warn_about(notes: Iterable[Notes], place: Place = ROW, limit: int = 0) -> None:
    with NoteCounter(place, limit) as counter:
        counter.add(notes)


def warn_about_language(sample: LanguageSample, lang: str | None, notes: "NoteCounter") -> None:
    """A warning about unknown scripts or tokens has said it already."""
    if not (notes.has(Note.SCRIPT) or notes.has(Note.UNKNOWN)) and (
        problem := sample.problem(lang)
    ):
        warn(problem)


class NoteCounter:
    """Counts the notes of one call in constant memory, and warns as its `with` block ends."""

    def __init__(self, place: Place = ROW, limit: int = 0) -> None:
        """`limit` is the length to which texts may have been cut."""
        self._place, self._limit = place, limit
        self._counts: Counter[Note] = Counter()
        self._first: defaultdict[Note, list[int]] = defaultdict(list)
        self._rows, self._total, self._blank_total = 0, 0.0, 0.0

    def add(self, rows: Iterable[Notes], f1: Iterable[float] | None = None) -> None:
        """Record the next rows."""
        for notes, score in zip(rows, f1 or repeat(0.0), strict=False):
            for note in notes:
                self._counts[note] += 1
                if len(self._first[note]) < _FIRST_ROWS:
                    self._first[note].append(self._rows)
                if note is Note.BLANK:
                    self._blank_total += score
            self._rows += 1
            self._total += score

    def has(self, note: Note) -> bool:
        return self._counts[note] > 0

    def __enter__(self) -> "NoteCounter":
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        if kind not in (None, GeneratorExit):  # a caller that stops early has used some scores
            return
        for message in self.messages():
            warn(message)

    def messages(self) -> Iterator[str]:
        for note in _MESSAGES:
            if not (count := self._counts[note]):
                continue
            first = ", ".join(map(self._place, self._first[note]))
            more = ", ..." if count > _FIRST_ROWS else ""
            yield (
                f"{count} of {self._rows} rows {'has' if count == 1 else 'have'} "
                f"{_MESSAGES[note].format(limit=self._limit)} ({first}{more})."
                + (self._shift() if note is Note.BLANK else _REMEDIES.get(note, ""))
            )

    def _shift(self) -> str:
        others = self._rows - self._counts[Note.BLANK]
        if not others or not self._total:
            return ""
        mean, without = self._total / self._rows, (self._total - self._blank_total) / others
        return (
            f" This moves the mean F1 by {mean - without:+.4f}, from {without:.4f} to {mean:.4f}."
        )
