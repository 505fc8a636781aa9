"""Things that a user should know about their texts, gathered into one warning per kind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import repeat

from bertscore.errors import warn
from bertscore.notes import MESSAGES, REMEDIES, Note, Notes
from bertscore.options.inputs import ROW, Place
from bertscore.prose.language import LanguageSample

_FIRST_ROWS = 5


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
        for note in MESSAGES:
            if not (count := self._counts[note]):
                continue
            first = ", ".join(map(self._place, self._first[note]))
            more = ", ..." if count > _FIRST_ROWS else ""
            yield (
                f"{count} of {self._rows} rows {'has' if count == 1 else 'have'} "
                f"{MESSAGES[note].format(limit=self._limit)} ({first}{more})."
                + (self._shift() if note is Note.BLANK else REMEDIES.get(note, ""))
            )

    def _shift(self) -> str:
        others = self._rows - self._counts[Note.BLANK]
        if not others or not self._total:
            return ""
        mean, without = self._total / self._rows, (self._total - self._blank_total) / others
        return (
            f" This moves the mean F1 by {mean - without:+.4f}, from {without:.4f} to {mean:.4f}."
        )
