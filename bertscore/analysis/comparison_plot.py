"""A comparison as a picture: each system's F1, with its interval."""

import os
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bertscore.explain import figures
from bertscore.explain.fonts import families_for
from bertscore.explain.units import visible


def plot_comparison(
    frame: Any, fname: str | os.PathLike[str] = "", *, ax: Axes | None = None
) -> Figure:
    """`frame` is the result of `compare`. The best system is at the top.

    `fname` saves the picture, and `ax` takes matplotlib axes to draw on.
    """
    about, ranked = frame.attrs, frame.sort_values("f1")
    figure, axes = figures.axes_for(ax, (7.5, min(1.5 + 0.35 * len(frame), 20.0)))
    places = range(len(ranked))
    axes.hlines(places, ranked["f1_low"], ranked["f1_high"], color="#0072b2", linewidth=2)
    axes.plot(ranked["f1"], places, "o", color="#0072b2")
    if about["baseline"] in frame.index:
        axes.axvline(frame.loc[about["baseline"], "f1"], color="grey", linestyle="--", linewidth=1)
    labels = [
        visible(str(name))[:40]
        + (" (baseline)" if name == about["baseline"] else f" (p = {p:.2g})")
        for name, p in ranked["p_value"].items()
    ]
    literal: dict[str, Any] = {"parse_math": False, "usetex": False}
    axes.set_yticks(places, labels, family=families_for(labels), **literal)
    axes.set_ylim(-0.6, len(ranked) - 0.4)
    axes.set_xlabel(f"BERTScore F1, with {100 * about['confidence']:g}% interval", **literal)
    axes.set_title(about["hash"][-90:], fontsize=7, **literal)
    if fname:
        figures.save(figure, fname)
    return figure
