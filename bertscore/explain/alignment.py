"""`Alignment`: why one pair got its score."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from bertscore.explain import page, terminal
from bertscore.explain.sentences import by_sentence
from bertscore.explain.units import (
    Grouping,
    Matrix,
    Unit,
    View,
    character_groups,
    merged,
    word_groups,
)
from bertscore.options.validation import choice
from bertscore.storage.writing import write_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from bertscore.explain.figures import Target

_LEVELS = ("token", "word", "sentence")
_MOST_LABELS = 64  # that fit along one side of a page


@dataclass(frozen=True, eq=False)
class Alignment:
    """The tokens of a candidate and a reference, each with its best match on the other side.

    `precision`, `recall` and `f1` are the row's scores, as `score` gives them. With several
    references, the tokens are those of the one with the highest F1, number `reference_index`.
    `similarity` has a row per candidate token and a column per reference token, start and end
    tokens included: those are `candidate_tokens` and `reference_tokens`. `reference_count`,
    `rescaled` and `hash` say how the row was scored. From `scorer.worst`, `row` says which it is.
    """

    candidate: str
    reference: str
    precision: float
    recall: float
    f1: float
    reference_index: int
    reference_count: int = field(repr=False)
    candidate_tokens: tuple[Unit, ...] = field(repr=False)
    reference_tokens: tuple[Unit, ...] = field(repr=False)
    similarity: Matrix = field(repr=False)
    rescaled: bool = field(repr=False)
    hash: str = field(repr=False)
    row: Any = None

    @property
    def candidate_words(self) -> tuple[Unit, ...]:
        return merged(self.candidate, self.candidate_tokens, self.reference, self.reference_tokens)

    @property
    def reference_words(self) -> tuple[Unit, ...]:
        return merged(self.reference, self.reference_tokens, self.candidate, self.candidate_tokens)

    def to_frame(self, level: str = "token") -> "DataFrame":
        """A row for each token, or with `level="word"` each word, of both texts."""
        import pandas as pd

        view = view_of(self, level)
        sides = {"candidate": view.candidate_units, "reference": view.reference_units}
        columns = "side position text start end special weight similarity match match_text".split()
        rows = [
            [side, i, u.text, *(u.span or (None, None)), *(getattr(u, c) for c in columns[5:])]
            for side, units in sides.items()
            for i, u in enumerate(units)
        ]
        whole: Any = dict.fromkeys(["start", "end", "match"], "Int64")
        return pd.DataFrame(rows, columns=columns).astype(whole)

    def plot(
        self,
        fname: "Target" = "",
        *,
        ax: "Axes | None" = None,
        level: str | None = None,
        show: bool = False,
        vmin: float | None = None,
        vmax: float | None = None,
    ) -> "Figure":
        """The heatmap, drawn on `ax` or a figure of its own. `fname` saves it: PNG, SVG or PDF.

        `level` is "token", "word" or "sentence". The default is the finest one whose labels fit.
        `show` also displays the figure. `vmin` and `vmax` fix the ends of the colour scale, so
        that several heatmaps can be compared.
        """
        from bertscore.explain import figures

        for tried in _LEVELS if level is None else [level]:
            view = view_of(self, tried, character_groups)
            if max(view.similarity.shape) <= _MOST_LABELS:
                break
        if level is None and max(view.similarity.shape) == 1:  # Each text is one long sentence.
            view = view_of(self, "word")
        return figures.heatmap_figure(view, fname, ax, show, vmin, vmax)

    def to_html(self, path: str | os.PathLike[str] | None = None, *, level: str = "word") -> str:
        """A self-contained page, tinted by word or token (`level`), also written to `path`."""
        views = [("", view_of(self, level))]
        document = page.alignments_page(views, self.hash, "BERTScore alignment")
        if path is not None:
            write_text(path, document)
        return document

    def to_text(self, *, color: bool = False, level: str = "word") -> str:
        """Both texts by word or token (`level`): in `color`, or with weak matches in brackets."""
        return terminal.render(view_of(self, level), color)

    def _repr_html_(self) -> str:
        return page.alignments_page([("", view_of(self, "word"))], self.hash)


class Alignments(list[Alignment]):
    """A list that a notebook shows as tinted texts, each under its row."""

    def _repr_html_(self) -> str | None:
        views = [(f"Row {own.row}", view_of(own, "word")) for own in self]
        return page.alignments_page(views, self[0].hash) if views else None


def view_of(alignment: Alignment, level: str, token_grouping: Grouping | None = None) -> View:
    """The units of a `level`, and their similarities, for whatever draws them."""
    if choice("level", level, _LEVELS) == "sentence":
        return by_sentence(view_of(alignment, "token"))
    is_by_word = level == "word"
    ours = alignment.candidate, alignment.candidate_tokens
    theirs = alignment.reference, alignment.reference_tokens
    rows, columns = ours[1], theirs[1]
    matrix = alignment.similarity
    if grouping := word_groups if is_by_word else token_grouping:
        # Two groups are as similar as their two most similar tokens.
        for axis, side in enumerate([ours, theirs]):
            starts = np.array([group[0] for group in grouping(*side)], dtype=np.intp)
            matrix = np.maximum.reduceat(matrix, starts, axis)
        rows, columns = merged(*ours, *theirs, grouping), merged(*theirs, *ours, grouping)
    scores = f"P {alignment.precision:.3f}   R {alignment.recall:.3f}   F1 {alignment.f1:.3f}"
    notes = ["rescaled"] if alignment.rescaled else []
    if alignment.reference_count > 1:
        notes.append(
            f"showing reference {alignment.reference_index + 1} of {alignment.reference_count}, "
            "which has the highest F1"
        )
    return View(
        candidate=alignment.candidate,
        reference=alignment.reference,
        candidate_units=rows,
        reference_units=columns,
        similarity=matrix,
        scores=scores.replace("-0.000", "0.000"),
        note="; ".join(notes),
        level=level,
        rescaled=alignment.rescaled,
    )
