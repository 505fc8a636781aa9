"""What the page and the terminal share: a text cut into runs, each with a depth of tint."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bertscore.explain.units import Unit, View

# Pale to deep orange. Only the lightness carries meaning, and black text stays readable on all.
_PALE, _DEEP = np.array([255, 255, 255]), np.array([245, 130, 32])
_IDLE = 0.01  # A unit with less than this share of the mean weight costs nothing, and stays pale.


class Run(NamedTuple):
    text: str
    unit: int | None  # its index; None between units
    miss: float  # 0 for a perfect match, 1 for no better than an unrelated word
    scored: bool = True


def unrelated_level(view: View) -> float:
    """The similarity that earns the deepest tint: that of a typical pair of this view's units.

    Raw similarities sit in a narrow band that differs by model, so no fixed value would do.
    """
    is_word = [
        [not unit.special for unit in side] for side in (view.candidate_units, view.reference_units)
    ]
    cells = view.similarity[np.ix_(*map(np.flatnonzero, is_word))]
    # In a very short pair the typical cell is itself a match, so the start and end tokens count.
    cells = cells if cells.size > 16 else view.similarity
    share = 0.5 if cells.size > 16 else 0.25
    return min(float(np.quantile(cells, share)), 0.95) if cells.size else 0.0


def runs(text: str, units: Sequence[Unit], floor: float) -> Iterator[Run]:
    """Every character of `text`, once and in order."""
    cursor = 0
    spans = [(index, unit, unit.span) for index, unit in enumerate(units) if unit.span]
    for index, unit, (start, end) in spans:
        if start > cursor:
            yield _gap(text[cursor:start])
        if end > max(cursor, start):
            miss = 1.0 if unit.match is None else (1 - unit.similarity) / (1 - floor)
            if unit.match is not None and unit.weight < _IDLE / len(units):
                miss = 0.0
            yield Run(text[max(cursor, start) : end], index, min(max(miss, 0.0), 1.0))
        cursor = max(cursor, end)
    if rest := text[cursor:]:
        yield _gap(rest)


def _gap(text: str) -> Run:
    """Words between the units were not scored."""
    return Run(text, unit=None, miss=0.0, scored=not any(map(str.isalnum, text)))


def colour(miss: float) -> tuple[int, int, int]:
    """Near misses stay pale, so that the eye goes to the real ones."""
    depth = min(miss / 0.8, 1.0) ** 2
    red, green, blue = np.rint(_PALE + depth * (_DEEP - _PALE)).astype(int).tolist()
    return red, green, blue
