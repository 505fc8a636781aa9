"""Things that a user should know about their texts, gathered into one warning per kind."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from enum import Enum

from bertscore.errors import warn

_FIRST_ROWS = 5


class Notice(Enum):
    """The value is the note that a table shows."""

    BLANK = "blank text"
    BLANK_REFERENCE = "blank reference skipped"
    TRUNCATED = "truncated"
    UNKNOWN = "mostly unknown tokens"
    SURROGATE = "lone surrogate replaced"
    EQUAL_WEIGHTS = "no IDF weight"


_MESSAGES = {
    Notice.BLANK: "a blank text (empty, or special tokens only), which scores a raw 0",
    Notice.BLANK_REFERENCE: "a blank reference, which is skipped in favour of the others",
    Notice.TRUNCATED: "a text that was truncated to the model's limit of {limit} tokens",
    Notice.UNKNOWN: "a text made mostly of unknown tokens, which all look alike to this model",
    Notice.SURROGATE: "a lone surrogate, which was replaced with U+FFFD",
    Notice.EQUAL_WEIGHTS: "a text whose IDF weights are all 0, so equal weights were used",
}
_REMEDIES = {
    Notice.TRUNCATED: " Use long_text='window' to score the whole text.",
    Notice.UNKNOWN: " Use a model whose vocabulary covers this text.",
    Notice.EQUAL_WEIGHTS: " Compute IDF over more, and more varied, references.",
}


class Tally:
    """Counts and first rows of one call, in constant memory. `place` names a row for the user."""

    def __init__(self, limit: int, place: Callable[[int], str] = "row {}".format) -> None:
        self._limit, self.place = limit, place
        self._counts: Counter[Notice] = Counter()
        self._first: defaultdict[Notice, list[int]] = defaultdict(list)
        self._rows, self._total, self._blank_total = 0, 0.0, 0.0

    def add(self, notices: Iterable[Notice], f1: float = 0.0) -> None:
        """Record the next row."""
        for notice in notices:
            self._counts[notice] += 1
            if len(self._first[notice]) < _FIRST_ROWS:
                self._first[notice].append(self._rows)
            if notice is Notice.BLANK:
                self._blank_total += f1
        self._rows += 1
        self._total += f1

    def warn(self) -> None:
        for notice in filter(self._counts.get, Notice):
            count = self._counts[notice]
            first = ", ".join(map(self.place, self._first[notice]))
            more = ", ..." if count > _FIRST_ROWS else ""
            warn(
                f"{count} of {self._rows} rows {'has' if count == 1 else 'have'} "
                f"{_MESSAGES[notice].format(limit=self._limit)} ({first}{more})."
                + (self._shift() if notice is Notice.BLANK else _REMEDIES.get(notice, ""))
            )

    def _shift(self) -> str:
        others = self._rows - self._counts[Notice.BLANK]
        if not others or not self._total:
            return ""
        mean, without = self._total / self._rows, (self._total - self._blank_total) / others
        return (
            f" This moves the mean F1 by {mean - without:+.4f}, from {without:.4f} to {mean:.4f}."
        )
