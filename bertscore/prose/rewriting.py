"""A text that has been rewritten, and still knows where each part stood in the user's string."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from typing import NamedTuple

Span = tuple[int, int]
Edit = tuple[int, int, str]  # a start, an end, and what takes the place of that span


class _Change(NamedTuple):
    start: int  # in the new text
    end: int
    old_start: int
    old_end: int


class Rewritten(NamedTuple):
    """`Rewritten(text)` is the user's string itself. Each method gives a further rewriting."""

    text: str
    steps: tuple[list[_Change], ...] = ()

    def edited(self, edits: Iterable[Edit]) -> "Rewritten":
        """The `edits` are in order, and do not overlap."""
        parts: list[str] = []
        changes: list[_Change] = []
        cursor = growth = 0
        for start, end, replacement in edits:
            if replacement == self.text[start:end]:
                continue
            parts += [self.text[cursor:start], replacement]
            cursor = end
            if not len(replacement) == end - start == 1:
                new_start, new_end = start + growth, start + growth + len(replacement)
                changes.append(_Change(start=new_start, end=new_end, old_start=start, old_end=end))
                growth += len(replacement) - (end - start)
        if not parts:
            return self
        return Rewritten("".join([*parts, self.text[cursor:]]), (*self.steps, changes))

    def replaced(self, pattern: re.Pattern[str], by: str | Callable[[str], str]) -> "Rewritten":
        return self.edited(
            (*match.span(), by if isinstance(by, str) else by(match[0]))
            for match in pattern.finditer(self.text)
        )

    def part(self, start: int, end: int) -> "Rewritten":
        cut = _Change(start=0, end=0, old_start=0, old_end=start)
        return Rewritten(self.text[start:end], (*self.steps, [cut]))

    def stripped(self) -> "Rewritten":
        start, end = len(self.text) - len(self.text.lstrip()), len(self.text.rstrip())
        return self if (start, end) == (0, len(self.text)) else self.part(start, max(start, end))

    def origin(self, start: int, end: int) -> Span:
        """The span of the user's string that gave `text[start:end]`. It is empty if none did."""
        for changes in reversed(self.steps):
            if count := bisect_right(changes, start, key=lambda change: change.start):
                last = changes[count - 1]
                start = last.old_start if start < last.end else last.old_end + start - last.end
            if count := bisect_left(changes, end, key=lambda change: change.start):
                last = changes[count - 1]
                end = last.old_end + max(end - last.end, 0)
            end = max(start, end)
        return start, end
