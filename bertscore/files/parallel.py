"""Files with one text to a line, where line n of each belongs to the same segment."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bertscore.errors import InputError
from bertscore.files.text import TextFile


class ParallelFiles:
    """Checked in one pass when opened, then read lazily, as often as needed.

    Blank lines at the end are left out where they are surplus, or blank in every file. Any other
    blank line is an empty text, and keeps its row.
    """

    def __init__(self, paths: Sequence[str], encoding: str | None = None) -> None:
        opened = {path: TextFile(path, encoding) for path in dict.fromkeys(paths)}
        self._files = [opened[path] for path in paths]
        sizes = [_count(file) for file in self._files]
        self._rows = max(filled for _, filled in sizes)
        longest = self._files[[filled for _, filled in sizes].index(self._rows)]
        if not self._rows:
            raise InputError(f"{longest.name} has no text. Give one text on each line.")
        for file, (lines, _) in zip(self._files, sizes, strict=True):
            if lines < self._rows:
                raise InputError(
                    f"{file.name} has {lines} lines but {longest.name} has {self._rows}. "
                    "The files need one line for each segment, in the same order."
                )

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        columns = [islice(file.lines(), self._rows) for file in self._files]
        for lines in zip(*columns, strict=True):
            yield tuple(line.rstrip("\r\n") for line in lines)


def _count(file: TextFile) -> tuple[int, int]:
    """The number of lines, and of lines up to the last that has text."""
    lines = filled = 0
    for lines, line in enumerate(file.lines(), 1):
        if line.strip():
            filled = lines
    return lines, filled
