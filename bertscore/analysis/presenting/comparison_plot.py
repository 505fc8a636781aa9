"""A comparison as a figure: each system's mean, and its difference from the baseline."""

import math
import os
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bertscore.analysis.presenting.columns import LEVEL, Record, ResultsTable
from bertscore.explain import figures
from bertscore.explain.fonts import families_for
from bertscore.explain.units import visible

_WIDTH = 6.3  # inches: the text of an A4 page
_ROW_HEIGHT, _MOST_PANELS_ACROSS = 0.24, 4
_BLUE, _VERMILION = "#0072b2", "#d55e00"
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 8}


def plot_comparison(
    frame: Any, fname: str | os.PathLike[str] = "", *, ax: Axes | None = None
) -> Figure:
    """Plot the result of `compare`, with the best system at the top.

    The left panel has each system's mean. The right one has its paired difference from the
    baseline, whose interval tells whether the two differ. A table with subsets gets a panel of
    differences for each subset.

    Args:
        frame: The result of `compare`.
        fname: Save the figure here, as PNG, SVG or PDF.
        ax: Draw only the means, over all segments, on these matplotlib axes.
    """
    table = ResultsTable(frame)
    table.checked([table.measure, "interval"])
    # Where every pair was tested, a system's first row is the one against the baseline.
    groups = {
        name: {record["system"]: record for record in reversed(records)}
        for name, records in table.groups().items()
    }
    overall = groups.get("all") or next(iter(groups.values()))
    ranked = sorted(overall, key=lambda system: overall[system][table.measure])
    unranked = [record["system"] for record in table.records if record["system"] not in overall]
    systems = [*dict.fromkeys(unranked), *ranked]
    has_deltas = {"delta", "delta_low", "delta_high"} <= table.records[0].keys()
    has_deltas = has_deltas and len(systems) > 1
    if ax is not None:
        figure = ax.figure.figure
        _draw_means(table, ax, systems, overall)
        _name_systems(table, ax, systems, overall)
    elif table.is_grouped:
        figure = _by_subset(table, systems, groups, has_deltas)
    else:
        figure = figures.new_figure((_WIDTH if has_deltas else _WIDTH / 2, _height(systems) + 0.3))
        means, *others = figure.subplots(1, 1 + has_deltas, sharey=True, squeeze=False)[0]
        _draw_means(table, means, systems, overall)
        _name_systems(table, means, systems, overall)
        for axes in others:
            _draw_deltas(table, axes, systems, overall, names_p_values=True)
            axes.set_xlabel(_axis_title(table, is_delta=True), **_LITERAL)
    if fname:
        figures.save(figure, fname)
    return figure


def _by_subset(
    table: ResultsTable, systems: list[Any], groups: dict[Any, dict[Any, Record]], has_deltas: bool
) -> Figure:
    down = math.ceil(len(groups) / _MOST_PANELS_ACROSS)
    across = math.ceil(len(groups) / down)
    figure = figures.new_figure((_WIDTH, down * _height(systems) + 0.5))
    panels = list(figure.subplots(down, across, sharex=has_deltas, sharey=True, squeeze=False).flat)
    for axes, (name, records) in zip(panels, groups.items(), strict=False):
        (_draw_deltas if has_deltas else _draw_means)(table, axes, systems, records)
        title = _shortened(name, 24)
        axes.set_title(title, family=families_for([title]), **_LITERAL)
        axes.set_xlabel("")
        axes.tick_params(labelbottom=True)
    for axes in panels[len(groups) :]:
        axes.remove()
    _name_systems(table, panels[0], systems, next(iter(groups.values())))
    figure.supxlabel(_axis_title(table, has_deltas), **_LITERAL)
    if has_deltas and "p_value" in table.records[0]:
        marks = [Line2D([], [], **_marker(is_significant)) for is_significant in (True, False)]
        labels = [f"p < {LEVEL} after Holm's correction", "not significant"]
        figure.legend(marks, labels, loc="outside upper center", ncols=2, fontsize=8, frameon=False)
    return figure


def _draw_means(
    table: ResultsTable, axes: Axes, systems: Sequence[Any], records: dict[Any, Record]
) -> None:
    for place, system in enumerate(systems):
        if record := records.get(system):
            mean, low, high = (record[table.measure + end] for end in ("", "_low", "_high"))
            axes.hlines(place, low, high, color=_BLUE, linewidth=1.5)
            axes.plot(mean, place, "o", color=_BLUE, markersize=4)
    axes.set_xlabel(_axis_title(table, is_delta=False), **_LITERAL)
    _style(axes)


def _draw_deltas(
    table: ResultsTable,
    axes: Axes,
    systems: Sequence[Any],
    records: dict[Any, Record],
    names_p_values: bool = False,
) -> None:
    axes.axvline(0, color="grey", linestyle="--", linewidth=0.8)
    for place, system in enumerate(systems):
        record = records.get(system)
        if record is None or table.is_baseline(record):
            continue
        axes.hlines(place, record["delta_low"], record["delta_high"], _VERMILION, linewidth=1.5)
        axes.plot(record["delta"], place, **_marker(record.get("p_value", 1) < LEVEL))
        if names_p_values and "p_value" in record:
            p_value = record["p_value"]
            words = "p > 0.99" if p_value > 0.99 else table.p_in_words(record, 2 + (p_value < 0.1))
            beside = axes.get_yaxis_transform()
            axes.text(1.03, place, words, transform=beside, va="center", **_LITERAL)
    _style(axes)


def _marker(is_significant: bool) -> dict[str, Any]:
    fill = _VERMILION if is_significant else "white"
    return {"marker": "o", "linestyle": "", "color": _VERMILION, "mfc": fill, "markersize": 4}


def _name_systems(
    table: ResultsTable, axes: Axes, systems: Sequence[Any], records: dict[Any, Record]
) -> None:
    labels = []
    for system in systems:
        is_baseline = system in records and table.is_baseline(records[system])
        labels.append(_shortened(system, 26) + (" (baseline)" if is_baseline else ""))
    axes.set_yticks(range(len(systems)), labels)
    axes.set_ylim(-0.6, len(systems) - 0.4)
    style = {"family": families_for(labels), **_LITERAL}
    for shared in axes.get_shared_y_axes().get_siblings(axes):
        for label in shared.get_yticklabels():
            label.set(**style)


def _style(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)


def _axis_title(table: ResultsTable, is_delta: bool) -> str:
    name = table.title(table.measure)
    if table.measure != "pass_rate" and table.about.get("is_bertscore", True):
        name = f"BERTScore {'F1' if table.measure == 'f1' else table.measure}"
    if is_delta:
        name = (
            f"{name} minus the baseline's" if table.is_grouped else "Difference from the baseline"
        )
    return f"{name} ({100 * table.confidence:g}% interval)"


def _height(systems: Sequence[Any]) -> float:
    return min(0.55 + _ROW_HEIGHT * len(systems), 20.0)


def _shortened(label: Any, most: int) -> str:
    text = visible(str(label))
    return text if len(text) <= most else f"{text[: most // 2]}\u2026{text[1 - most // 2 :]}"
