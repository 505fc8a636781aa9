"""Make, save and show figures, without leaking any or changing matplotlib's settings."""

import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from bertscore.errors import InputError
from bertscore.explain import heatmap
from bertscore.explain.units import View
from bertscore.storage import writing

Target = str | os.PathLike[str] | IO[bytes]

_DPI = 200
_NO_WINDOW = {"agg", "cairo", "pdf", "pgf", "ps", "svg", "template"}
_with_pyplot: list[Figure] = []


class FreeFigure(Figure):
    """pyplot holds at most the latest one, so a loop leaks none. Notebooks can show it."""

    _shown_in_cell: int | None = None

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _saving():
            super().savefig(*arguments, **options)

    def _ipython_display_(self) -> None:
        """Once per cell: `plot_example` shows its figure, which may be the cell's value too."""
        from IPython.display import display

        cell = _notebook().execution_count if _notebook() else None
        if cell is not None and self._shown_in_cell == cell:
            self._shown_in_cell = None
            return
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=_DPI)
        cast(Any, display)({"image/png": picture.getvalue(), "text/plain": repr(self)}, raw=True)


def new_figure(size: tuple[float, float]) -> Figure:
    figure = FreeFigure(figsize=size, dpi=_DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def heatmap_figure(
    view: View,
    fname: Target,
    ax: Axes | None,
    show: bool,
    vmin: float | None,
    vmax: float | None,
) -> Figure:
    if ax is None:
        figure = new_figure(heatmap.figure_size(view))
        axes = figure.add_subplot()
        # About where the layout will put it, so that the labels are sized for that.
        width, height = figure.get_size_inches()
        across, down = heatmap.margins(view)
        axes.set_position(
            (0.6 * across / width, 0.7 * down / height, 1 - across / width, 1 - down / height)
        )
        axes.set_in_layout(True)
    else:
        figure, axes = ax.figure.figure, ax
    heatmap.draw(view, axes, vmin, vmax)
    if fname:
        save(figure, fname)
    if show and isinstance(figure, FreeFigure) and ax is None:
        figure.sca(axes)
        _show(figure, open_window=not fname)
    return figure


def check_format(fname: str | os.PathLike[str]) -> str:
    kind = Path(fname).suffix.lower().lstrip(".") or "png"
    if kind not in FigureCanvasAgg.get_supported_filetypes():
        raise InputError(f"Cannot save a picture as {os.fspath(fname)!r}. Use .png, .svg or .pdf.")
    return kind


def save(figure: Figure, fname: Target) -> None:
    if not isinstance(fname, str | os.PathLike):
        with _saving():
            return figure.savefig(fname, format="png", dpi=_DPI)
    kind = check_format(fname)
    target = fname if Path(fname).suffix else f"{os.fspath(fname)}.png"
    writing.check_target(target)
    with _saving():
        writing.save(target, lambda draft: figure.savefig(draft, format=kind, dpi=_DPI))


def _show(figure: FreeFigure, open_window: bool) -> None:
    if shell := _notebook():
        figure._ipython_display_()
        figure._shown_in_cell = shell.execution_count
    elif threading.current_thread() is threading.main_thread():  # pyplot allows no other.
        from matplotlib import pyplot

        # It becomes the current figure, for `plt.title` and `plt.savefig`, in place of the last.
        while _with_pyplot:
            pyplot.close(_with_pyplot.pop())
        _with_pyplot.append(pyplot.figure(FigureClass=lambda **_: figure))  # type: ignore[arg-type]
        if open_window and matplotlib.get_backend().lower() not in _NO_WINDOW:
            pyplot.show()


def _notebook() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


@contextmanager
def _saving() -> Iterator[None]:
    """With TrueType fonts, since publishers refuse Type 3, and without warnings about glyphs.

    We have warned already, naming a font. matplotlib would warn again for every character.
    """
    with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield
