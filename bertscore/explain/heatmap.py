"""Draw an alignment's similarity matrix on matplotlib axes."""

import math
import textwrap
import unicodedata
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle

from bertscore.errors import InputError, brief
from bertscore.explain.fonts import families_for
from bertscore.explain.units import Matrix, Unit, View, continues_a_word, visible

# In inches: one column of a paper, a whole page, and the bounds of a cell.
_COLUMN, _PAGE = 3.4, 6.9
_SMALLEST_CELL, _LARGEST_CELL = 0.085, 0.32
_SMALLEST_FONT, _LARGEST_FONT = 5.0, 7.0
_LONGEST_LABEL, _LONGEST_SENTENCE = 18, 48  # characters
_VALUE_POINTS = 13  # a cell smaller than this has no room for a legible number
_MOST_CELLS_A_SIDE = 1000
_MARK = "#d55e00"  # vermilion, which colour-blind readers can tell from every blue


def shown(view: View) -> tuple[list[int], list[int]]:
    """The rows and columns to draw: a start or end token only where it takes part in the score."""

    def side(units: Sequence[Unit], others: Sequence[Unit]) -> list[int]:
        matched = {other.match for other in others if _counts(other)}
        return [index for index, unit in enumerate(units) if _counts(unit) or index in matched]

    ours, theirs = view.candidate_units, view.reference_units
    return side(ours, theirs), side(theirs, ours)


def margins(view: View) -> tuple[float, float]:
    """The inches that the labels, the title and the colour bar take: across, and down."""
    return (3.3, 2.5) if view.level == "sentence" else (1.2, 1.0)


def figure_size(view: View) -> tuple[float, float]:
    """In inches. It fits one column of a paper if every label stays legible, and else a page."""
    rows, columns = (max(len(side), 1) for side in shown(view))
    across, down = margins(view)
    width = min(max(_COLUMN, across + columns * _SMALLEST_CELL * 1.15), _PAGE)
    if view.level == "sentence":
        width = _PAGE
    elif across + columns * _SMALLEST_CELL <= _COLUMN:
        width = _COLUMN
    cell = min(max((width - across) / columns, _SMALLEST_CELL), _LARGEST_CELL)
    return width, min(max(down + rows * cell, 1.8), _PAGE * 1.3)


def draw(view: View, ax: Axes, vmin: float | None, vmax: float | None) -> None:
    rows, columns = shown(view)
    ax.set_title("\n".join([view.scores, *textwrap.wrap(view.note, 36)]), fontsize=8)
    ax.set_xlabel("Reference", fontsize=8)
    ax.set_ylabel("Candidate", fontsize=8)
    ax.grid(False)
    if not any(unit.match is not None for unit in view.candidate_units):
        ax.set(xticks=[], yticks=[])
        ax.text(
            0.5,
            0.5,
            "A blank text has nothing to match",
            ha="center",
            size=7,
            transform=ax.transAxes,
        )
        return
    matrix = view.similarity[np.ix_(rows, columns)]
    low, high = _colour_range(matrix, view, vmin, vmax)
    # "none" puts every cell into an SVG or PDF. Past the picture's own pixels, that adds only size.
    sampling = "none" if max(matrix.shape) <= _MOST_CELLS_A_SIDE else "nearest"
    layout: dict[str, Any] = {"aspect": "auto", "origin": "upper", "interpolation": sampling}
    image = ax.imshow(matrix, cmap="Blues", vmin=low, vmax=high, **layout)
    ends = "both" if matrix.max() > high else "min"
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.04, pad=0.02, aspect=40, extend=ends)
    what = "F1 of two sentences" if view.level == "sentence" else "Similarity"
    bar.set_label(f"{what} (best outlined)", fontsize=6)
    bar.ax.tick_params(labelsize=6)

    box = ax.get_window_extent()
    cell_width = box.width * 72 / ax.figure.dpi / len(columns)
    cell_height = box.height * 72 / ax.figure.dpi / len(rows)
    labels = (
        _labels(view.candidate, view.candidate_units, rows, view.level),
        _labels(view.reference, view.reference_units, columns, view.level),
    )
    font = {"family": families_for([*labels[0], *labels[1]]), "parse_math": False, "usetex": False}
    _ticks(ax.yaxis, labels[0], cell_height, font)
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    if cell_width <= (8 if view.level == "sentence" else 11):
        slant = {"rotation": 90}
    _ticks(ax.xaxis, labels[1], cell_width, font | (slant if max(map(len, labels[1])) > 1 else {}))
    _mark_matches(view, ax, rows, columns, min(cell_width, cell_height))
    if cell_width >= _VALUE_POINTS and cell_height >= _VALUE_POINTS / 2:
        for (row, column), value in np.ndenumerate(matrix):
            ink = "white" if value > low + 0.6 * (high - low) else "black"
            label = f"{value:.2f}".replace("-0.00", "0.00")
            ax.text(
                column,
                row,
                label,
                ha="center",
                va="center",
                fontsize=min(6.5, cell_width / 2.8),
                color=ink,
            )


def _colour_range(
    matrix: Matrix, view: View, vmin: float | None, vmax: float | None
) -> tuple[float, float]:
    """Raw similarities fill a narrow band, and a few outliers would flatten its colours."""
    if not all(
        end is None or (isinstance(end, Real) and math.isfinite(end)) for end in (vmin, vmax)
    ):
        raise InputError(f"vmin={brief(vmin)} and vmax={brief(vmax)} must be numbers, or None.")
    unrelated, highest = float(np.quantile(matrix, 0.05)), float(matrix.max())
    if view.level == "sentence":  # One copied sentence would leave all the others pale.
        highest = float(np.quantile(np.append(matrix.max(0), matrix.max(1)), 0.6))
    elif view.rescaled:
        unrelated = 0.0
    usual = min(unrelated, (1 if vmax is None else vmax) - 0.05)
    low = usual if vmin is None else vmin
    high = max(highest, low + 0.02) if vmax is None else vmax
    if low >= high:
        raise InputError(f"vmin={vmin} must be below vmax={vmax}.")
    return low, high


def _counts(unit: Unit) -> bool:
    return not unit.special or unit.weight > 0


def _labels(text: str, units: Sequence[Unit], indices: list[int], level: str) -> list[str]:
    """A dot stands on each side on which a piece's word goes on."""
    if level == "sentence":
        return [_shortened(visible(units[index].text), _LONGEST_SENTENCE) for index in indices]
    dots = ["\u00b7" * continues for continues in (*continues_a_word(text, units), False)]
    labels = [dots[index] + visible(units[index].text) + dots[index + 1] for index in indices]
    return [_shortened(label, _LONGEST_LABEL) for label in labels]


def _shortened(label: str, most: int) -> str:
    """`most` counts a wide character, as Chinese has them, twice."""
    widths = np.cumsum([1 + (unicodedata.east_asian_width(letter) == "W") for letter in label])
    return (
        label if not label or widths[-1] <= most else label[: widths.searchsorted(most)] + "\u2026"
    )


def _ticks(axis: Any, labels: list[str], cell_points: float, style: dict[str, Any]) -> None:
    """Every label while they fit, and then every second, third and so on."""
    step = math.ceil(1.15 * _SMALLEST_FONT / cell_points)
    size = min(_LARGEST_FONT, cell_points * step / 1.15)
    axis.set_ticks(range(0, len(labels), step), labels[::step], fontsize=size, **style)
    axis.set_tick_params(length=2, pad=2)


def _mark_matches(view: View, ax: Axes, rows: list[int], columns: list[int], points: float) -> None:
    ours, theirs = view.candidate_units, view.reference_units
    cells = {(i, ours[i].match) for i in rows if _counts(ours[i])}
    cells |= {(theirs[j].match, j) for j in columns if _counts(theirs[j])}  # type: ignore[misc]
    y: dict[Any, int] = {index: place for place, index in enumerate(rows)}
    x: dict[Any, int] = {index: place for place, index in enumerate(columns)}
    boxes = [Rectangle((x[j] - 0.5, y[i] - 0.5), 1, 1) for i, j in cells]
    width = min(1.2, max(0.5, points / 10))
    marks = PatchCollection(boxes, facecolor="none", edgecolor=_MARK, linewidth=width)
    marks.set_rasterized(len(boxes) > _MOST_CELLS_A_SIDE)
    ax.add_collection(marks, autolim=False)
