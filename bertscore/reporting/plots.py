"""A comparison as a figure: each system's mean, and its difference from the baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bertscore.analysis.results_table import LEVEL, Line, Measure, ResultsTable
from bertscore.analysis.scored_systems import ScoredSystems
from bertscore.errors import InputError
from bertscore.explain import figures
from bertscore.explain.fonts import families_for
from bertscore.explain.units import visible
from bertscore.reporting import cells, grid
from bertscore.reporting.frames import from_frame

_WIDTH = 6.3  # inches: the text of an A4 page
_ROW_HEIGHT, _MOST_PANELS_ACROSS = 0.24, 4
_BLUE, _VERMILION = "#0072b2", "#d55e00"
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 8}
_CONTROL_STYLES = (":", "-.")


def plot_comparison(
    frame: Any, fname: figures.Target = "", *, metric: str | None = None, ax: Axes | None = None
) -> Figure:
    """Plot the result of `compare`, with the systems in the table's order.

    The left panel has each system's mean, and a line for each control. The right one has its paired
    difference from the baseline, whose interval tells whether the two differ. A table with subsets
    gets a panel of differences for each subset, or of means if it has controls.

    Args:
        frame: The result of `compare`.
        fname: Save the figure here, as PNG, SVG or PDF.
        metric: The column to plot, such as "bleu". The default is the measure that was tested.
        ax: Draw only the means, over all segments, on these matplotlib axes.
    """
    table = frame if isinstance(frame, ResultsTable) else from_frame(frame)
    (column,) = cells.chosen_columns(table, [metric or table.measure.name])
    if column.measure is None or column.part != "score":
        raise InputError(f"metric={metric!r} is not a column of scores, such as 'f1' or 'bleu'.")
    systems = list(grid.by_system([line for line in table.lines if line.role != "control"]))
    plot = _Plot(table, column.measure, systems)
    has_deltas = len(systems) > 1 and table.has(column.measure, "delta", "delta_interval")
    overall = table.overall()
    if ax is not None:
        figure = ax.figure.figure
        plot.draw_means(ax, overall)
        plot.name_systems(ax)
    elif table.is_grouped:
        figure = plot.by_subset(has_deltas and all(line.role != "control" for line in table.lines))
    else:
        figure = figures.new_figure((_WIDTH if has_deltas else _WIDTH / 2, plot.height + 0.3))
        means, *others = figure.subplots(1, 1 + has_deltas, sharey=True, squeeze=False)[0]
        plot.draw_means(means, overall)
        plot.name_systems(means)
        for axes in others:
            plot.draw_deltas(axes, overall, names_p_values=True)
            axes.set_xlabel(plot.axis_title(is_delta=True), **_LITERAL)
    if fname:
        figures.save(figure, fname)
    return figure


def plot_spread(table: ResultsTable, systems: ScoredSystems) -> Figure:
    """A histogram of one system's scores, beside those of the controls."""
    own = systems.scores(table.baseline)
    controls = {label: values[systems.measure] for label, values in systems.controls.items()}
    bins = np.histogram_bin_edges(np.concatenate([own, *controls.values()]), 40).tolist()
    figure = figures.new_figure((_WIDTH, 2.2))
    axes = figure.subplots()
    labels = [_shortened(table.baseline, 26), *controls]
    axes.hist(own, bins, color=_BLUE)
    marks: list[Any] = [axes.patches[0]]
    for values, style in zip(controls.values(), _CONTROL_STYLES, strict=False):
        axes.hist(values, bins, color="grey", alpha=0.25)
        marks.append(axes.axvline(values.mean(), color="dimgrey", linestyle=style, linewidth=1))
    for text in axes.legend(marks, labels, frameon=False).get_texts():
        text.set(family=families_for(labels), **_LITERAL)
    axes.set_xlabel(cells.full_title(table, table.measure), **_LITERAL)
    axes.set_ylabel("Segments", **_LITERAL)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    _style(axes, ticks=8)
    return figure


@dataclass(frozen=True)
class _Plot:
    table: ResultsTable
    measure: Measure
    systems: list[Any]  # from the top down

    @property
    def height(self) -> float:
        return min(0.55 + _ROW_HEIGHT * len(self.systems), 20.0)

    def by_subset(self, shows_deltas: bool) -> Figure:
        groups = self.table.groups()
        down = math.ceil(len(groups) / _MOST_PANELS_ACROSS)
        across = math.ceil(len(groups) / down)
        figure = figures.new_figure((_WIDTH, down * self.height + 0.5))
        panels = figure.subplots(
            down, across, sharex=shows_deltas, sharey=True, squeeze=False
        ).ravel()
        for axes, (name, lines) in zip(panels, groups.items(), strict=False):
            (self.draw_deltas if shows_deltas else self.draw_means)(axes, lines)
            title = _shortened(name, 24)
            axes.set_title(title, family=families_for([title]), **_LITERAL)
            axes.set_xlabel("")
            axes.tick_params(labelbottom=True)
        for axes in panels[len(groups) :]:
            axes.remove()
        self.name_systems(panels[0])
        figure.supxlabel(self.axis_title(shows_deltas), **_LITERAL)
        if shows_deltas and self.table.has(self.measure, "p_value"):
            marks = [Line2D([], [], **_marker(is_significant)) for is_significant in (True, False)]
            labels = [f"p < {LEVEL} after Holm's correction", "not significant"]
            figure.legend(
                marks, labels, loc="outside upper center", ncols=2, fontsize=8, frameon=False
            )
        return figure

    def draw_means(self, axes: Axes, lines: Sequence[Line]) -> None:
        for place, line in self._placed(lines):
            mean, low, high = (line.get(self.measure, part) for part in ("score", "low", "high"))
            axes.hlines(place, low, high, color=_BLUE, linewidth=1.5)
            axes.plot(mean, place, "o", color=_BLUE, markersize=4)
        controls = [line for line in lines if line.role == "control"]
        for line, style in zip(controls, _CONTROL_STYLES, strict=False):
            if not math.isnan(score := line.get(self.measure)):
                axes.axvline(score, color="dimgrey", linestyle=style, linewidth=1)
                how: dict[str, Any] = _LITERAL | {"fontsize": 6, "color": "dimgrey", "va": "top"}
                at_top = axes.get_xaxis_transform()
                label = _shortened(line.system, 16)
                axes.text(score, 1, label, transform=at_top, rotation=90, ha="right", **how)
                axes.margins(x=0.1)
        axes.set_xlabel(self.axis_title(is_delta=False), **_LITERAL)
        _style(axes)

    def draw_deltas(self, axes: Axes, lines: Sequence[Line], names_p_values: bool = False) -> None:
        axes.axvline(0, color="grey", linestyle="--", linewidth=0.8)
        for place, line in self._placed(lines):
            if line.role != "tested":
                continue
            parts = "delta", "delta_low", "delta_high", "p_value"
            delta, low, high, p_value = (line.get(self.measure, part) for part in parts)
            axes.hlines(place, low, high, _VERMILION, linewidth=1.5)
            axes.plot(delta, place, **_marker(p_value < LEVEL))
            if names_p_values and not math.isnan(p_value):
                words = cells.p_in_words(self.table, p_value, 2 + (p_value < 0.1))
                words = "p > 0.99" if p_value > 0.99 else words
                beside = axes.get_yaxis_transform()
                axes.text(1.03, place, words, transform=beside, va="center", **_LITERAL)
        _style(axes)

    def name_systems(self, axes: Axes) -> None:
        baseline = self.table.baseline if self.systems[1:] else None
        labels = [_shortened(own, 26) + " (baseline)" * (own == baseline) for own in self.systems]
        axes.set_yticks(range(len(self.systems)), labels)
        axes.set_ylim(len(self.systems) - 0.4, -0.6)
        style = {"family": families_for(labels), **_LITERAL}
        for shared in axes.get_shared_y_axes().get_siblings(axes):
            for label in shared.get_yticklabels():
                label.set(**style)

    def axis_title(self, is_delta: bool) -> str:
        name = cells.full_title(self.table, self.measure)
        if is_delta:
            is_grouped = self.table.is_grouped
            name = f"{name} minus the baseline's" if is_grouped else "Difference from the baseline"
        direction = "; lower is better" if self.measure.lower_is_better else ""
        return f"{name} ({100 * self.table.about.confidence:g}% interval{direction})"

    def _placed(self, lines: Sequence[Line]) -> list[tuple[int, Line]]:
        found = grid.by_system(lines)
        return [(place, found[own]) for place, own in enumerate(self.systems) if own in found]


def _marker(is_significant: bool) -> dict[str, Any]:
    fill = _VERMILION if is_significant else "white"
    return {"marker": "o", "linestyle": "", "color": _VERMILION, "mfc": fill, "markersize": 4}


def _style(axes: Axes, ticks: int = 4) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(ticks))
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)


def _shortened(label: Any, most: int) -> str:
    text = visible(str(label))
    return text if len(text) <= most else f"{text[: most // 2]}\u2026{text[1 - most // 2 :]}"
