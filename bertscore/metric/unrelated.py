"""Pair references with those of other rows, to learn what an unrelated text would score."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence

from bertscore.errors import InputError
from bertscore.options.inputs import Row

_MOST_GROUPS, _FEWEST_GROUPS = 500, 8
_ROWS = 1000  # They measure the mean to about a hundredth of the rescaled range.


class ReferenceSample:
    """A seeded sample of the rows' distinct references, whatever their number or their order."""

    def __init__(self) -> None:
        self._groups: dict[bytes, tuple[str, ...]] = {}

    def watch(self, groups: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
        """Yield each row's references, and sample them as they pass."""
        for group in groups:
            if texts := tuple(sorted(filter(None, map(str.strip, group)))):
                self._groups[hashlib.sha256(json.dumps(texts).encode()).digest()] = texts
            if len(self._groups) >= 4 * _MOST_GROUPS:
                self._groups = dict(sorted(self._groups.items())[:_MOST_GROUPS])
            yield group

    def rows(self) -> list[Row]:
        """Each row's references, with a reference of one of the next rows as the candidate."""
        groups = [group for _, group in sorted(self._groups.items())[:_MOST_GROUPS]]
        steps = range(1, min(len(groups), math.ceil(_ROWS / max(len(groups), 1)) + 1))
        rows = [
            Row(other[(number + step) % len(other)], group)
            for number, group in enumerate(groups)
            for step in steps
            if set(group).isdisjoint(other := groups[(number + step) % len(groups)])
        ]
        if (count := len({row.references for row in rows})) < _FEWEST_GROUPS:
            raise InputError(
                f"rescale_with_baseline='references' needs {_FEWEST_GROUPS} or more rows with "
                f"distinct references, and there are {count}. Give more rows, or call "
                "compute_baseline on a scorer with more references of the same kind."
            )
        return rows
