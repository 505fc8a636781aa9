"""A comparison as a picture: each system's mean, and its paired difference from the baseline."""

import os
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bertscore.analysis.presenting.columns import Comparison
from bertscore.explain import figures
from bertscore.explain.fonts import families_for
from bertscore.explain.units import visible


def plot_comparison(
    frame: Any, fname: str | os.PathLike[str] = "", *, ax: Axes | None = None
) -> Figure:
    """`frame` is the result of `compare`. The best system is at the top.

    Under each system's own interval is that of its difference, drawn from the baseline's mean. It
    is the one that tells whether the two differ. `fname` saves the picture, and `ax` takes
    matplotlib axes to draw on.
    """
    table = Comparison(frame)
    measure = table.measure
    table.checked([measure, "interval"])
    # Where every pair was tested, a system's first row is the one against the baseline.
    records = {record["system"]: record for record in reversed(table.records)}
    ranked = sorted(records.values(), key=lambda record: record[measure])
    figure, axes = figures.axes_for(ax, (7.5, min(1.9 + 0.45 * len(ranked), 20.0)))
    places = range(len(ranked))
    labels = []
    means, lows, highs = ([r[measure + end] for r in ranked] for end in ("", "_low", "_high"))
    axes.hlines(places, lows, highs, color="#0072b2", linewidth=2, label="Its own interval")
    axes.plot(means, places, "o", color="#0072b2")
    _draw_differences(table, ranked, axes)
    for record in ranked:
        remark = ""
        if table.is_baseline(record):
            axes.axvline(record[measure], color="grey", linestyle="--", linewidth=1)
            remark = " (baseline)"
        elif "p_value" in record:
            remark = f" ({table.p_in_words(record)})"
        name = visible(str(record["system"]))
        labels.append((name if len(name) <= 40 else f"{name[:19]}\u2026{name[-20:]}") + remark)
    literal: dict[str, Any] = {"parse_math": False, "usetex": False}
    axes.set_yticks(places, labels, family=families_for(labels), **literal)
    axes.set_ylim(-0.6, len(ranked) - 0.4)
    name = "F1" if measure == "f1" else measure
    name = f"BERTScore {name}" if table.about.get("is_bertscore", True) else "Score"
    name = "Pass rate" if measure == "pass_rate" else name
    axes.set_xlabel(f"{name}, with {100 * table.confidence:g}% interval", **literal)
    # Flush right, so that it can reach over the labels and not over the figure's edge.
    title = textwrap.fill(table.about.get("hash", ""), 80)
    axes.set_title(title, fontsize=7, x=1, ha="right", **literal)
    if fname:
        figures.save(figure, fname)
    return figure


def _draw_differences(table: Comparison, ranked: list[dict[Any, Any]], axes: Axes) -> None:
    bars = [
        (place - 0.22, origin + record["delta_low"], origin + record["delta_high"])
        for place, record in enumerate(ranked)
        if {"delta", "delta_low", "delta_high"} <= record.keys() and not table.is_baseline(record)
        for origin in [record[table.measure] - record["delta"]]
    ]
    if bars:
        label = "Its paired difference from the baseline"
        axes.hlines(*zip(*bars, strict=True), color="#d55e00", linewidth=2, label=label)
        below: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5}
        axes.legend(ncols=2, fontsize=8, frameon=False, **below)
