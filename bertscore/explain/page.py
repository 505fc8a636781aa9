"""Alignments as HTML: no scripts and no requests, so they also work in an untrusted notebook."""

from collections.abc import Sequence
from typing import NamedTuple

from bertscore.explain.tinting import Run, colour, runs, unrelated_level
from bertscore.explain.units import Unit, View, visible
from bertscore.templating import render


class Piece(NamedTuple):
    text: str
    is_scored: bool
    classes: str = ""  # of a unit: its own name, and its partner's
    tip: str = ""
    colour: tuple[int, ...] = ()


class TintedSide(NamedTuple):
    title: str
    meaning: str
    pieces: list[Piece]


def alignments_page(views: Sequence[tuple[str, View]], configuration: str, title: str = "") -> str:
    """Each view under its heading, on one scale. Without a `title`, it is a part of a notebook."""
    floor = min(unrelated_level(view) for _, view in views)
    return render(
        "alignments.html",
        title=title,
        entries=[(heading, view, tinted_pair(view, floor)) for heading, view in views],
        partners=partners([view for _, view in views]),
        stops=[colour(step / 5) for step in range(6)],
        floor=floor,
        level=views[0][1].level,
        configuration=configuration,
    )


def tinted_pair(view: View, floor: float) -> list[TintedSide]:
    """The candidate and the reference. `floor` is the similarity with the deepest tint."""
    sides = [
        ("cr", "Candidate", "not in the reference", view.candidate, view.candidate_units),
        ("rc", "Reference", "left out by the candidate", view.reference, view.reference_units),
    ]
    return [
        TintedSide(title, meaning, [_piece(run, units, *keys) for run in runs(text, units, floor)])
        for keys, title, meaning, text, units in sides
    ]


def partners(views: Sequence[View]) -> list[str]:
    """The classes of the units that are matched. Several alignments can share their style."""
    names = {
        f"{other}{unit.match}"
        for view in views
        for other, units in (("r", view.candidate_units), ("c", view.reference_units))
        for unit in units
        if unit.match is not None
    }
    return sorted(names)


def _piece(run: Run, units: Sequence[Unit], key: str, other: str) -> Piece:
    if run.unit is None:
        return Piece(run.text, run.scored)
    unit = units[run.unit]
    # U+2068 and U+2069 keep a right-to-left partner from reordering the rest of the tip.
    partner = f"\u2068{visible(unit.match_text)}\u2069  {unit.similarity:.2f}"
    tip = "no match" if unit.match is None else f"\u2192 {partner}"
    return Piece(run.text, True, f"{key}{run.unit} to-{other}{unit.match}", tip, colour(run.miss))
