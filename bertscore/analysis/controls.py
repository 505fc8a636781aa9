"""Rows of a table that give its scores a scale: what chance gets, and what a person gets."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bertscore.analysis.stats.segments import Indices, Segments
from bertscore.analysis.stats.statistics import Floats
from bertscore.errors import InputError
from bertscore.options.inputs import Place, Row
from bertscore.options.validation import choice
from bertscore.tables.cells import group_members

CHANCE, HUMAN = "(chance)", "(human)"
_LABELS = {"chance": CHANCE, "human": HUMAN}


class Control(NamedTuple):
    """Rows to score. A segment's value is the mean over those that it owns."""

    rows: list[Row]
    owners: Indices

    def by_segment(self, values: Floats) -> Floats:
        """From (rows, ...) to (segments, ...)."""
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        counts = np.bincount(self.owners).reshape(-1, *[1] * (values.ndim - 1))
        return np.asarray(np.add.reduceat(values, firsts) / counts)


class Controls(NamedTuple):
    by_label: dict[str, Control]
    order: Indices  # of the segments, in which each follows the one whose reference it borrows


def labels_of(controls: Any) -> list[str]:
    names = [controls] if isinstance(controls, str) else list(controls or ())
    return list(dict.fromkeys(_LABELS[choice("controls", name, _LABELS)] for name in names))


def controls_for(
    labels: Sequence[str],
    segments: Sequence[Row],
    languages: Sequence[str | None],
    grouping: Segments,
    seed: int,
    place: Place,
) -> Controls:
    """`segments` has each one's references and question. Their candidates are not used."""
    order, found = np.arange(len(segments)), {}
    for label in labels:
        if label == HUMAN:
            found[label] = _human(segments, place)
        else:
            found[label], order = _chance(segments, languages, grouping, seed, place)
    return Controls(found, order)


def _human(segments: Sequence[Row], place: Place) -> Control:
    rows, owners = [], []
    for number, (_, references, question) in enumerate(segments):
        if len(texts := tuple(filter(str.strip, references))) < 2:
            raise InputError(
                f"The control 'human' needs two or more references for each row, and "
                f"{place(number)} has {len(texts)}. Add another, or leave that control out."
            )
        rows += [Row(text, texts[:n] + texts[n + 1 :], question) for n, text in enumerate(texts)]
        owners += [number] * len(texts)
    return Control(rows, np.array(owners))


def _chance(
    segments: Sequence[Row],
    languages: Sequence[str | None],
    grouping: Segments,
    seed: int,
    place: Place,
) -> tuple[Control, Indices]:
    """The segments of a language form a shuffled ring, subset by subset.

    Each borrows a reference from the nearest one before it that is unrelated. When they are scored
    in that order, the borrowed text has just been encoded.
    """
    generator = np.random.default_rng(seed)
    subsets = np.zeros(len(segments), int)
    for number, rows in enumerate(grouping.subsets.values()):
        subsets[rows] = number
    texts = [[text for text in row.references if text.strip()] for row in segments]
    borrowed, order = [""] * len(segments), []

    def are_unrelated(row: int, other: int) -> bool:
        is_apart = grouping.units[row] != grouping.units[other]
        return bool(is_apart and texts[other] and set(texts[row]).isdisjoint(texts[other]))

    for members in group_members(languages, len(segments)).values():
        alike = group_members([segments[row].references for row in members], len(members))
        groups = [[members[index] for index in own] for own in alike.values()]
        groups = [groups[index] for index in generator.permutation(len(groups))]
        ring = [row for own in sorted(groups, key=lambda own: subsets[own[0]]) for row in own]
        lender = ring[-1]
        for position, row in enumerate(ring):
            nearest = (ring[position - step] for step in range(2, len(ring) + 1))
            tried = chain([ring[position - 1], lender], nearest)
            if (lender := next((other for other in tried if are_unrelated(row, other)), -1)) < 0:
                raise InputError(
                    f"The control 'chance' needs another row's reference for {place(row)}, but all "
                    "rows share its references or its document. Give more rows."
                )
            borrowed[row] = texts[lender][generator.integers(len(texts[lender]))]
        order += ring
    scored = [row._replace(candidate=text) for row, text in zip(segments, borrowed, strict=True)]
    return Control(scored, np.arange(len(segments))), np.array(order)
