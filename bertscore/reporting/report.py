"""One system, or a comparison, as a self-contained page with the segments that are worth a look."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from bertscore.analysis.comparison import Comparison
from bertscore.analysis.scored_systems import ScoredSystems
from bertscore.errors import BERTScoreWarning, InputError
from bertscore.explain import page
from bertscore.explain.aligning import align
from bertscore.explain.alignment import view_of
from bertscore.explain.tinting import unrelated_level
from bertscore.explain.units import View, shortened
from bertscore.options.inputs import References
from bertscore.options.validation import StrPath, whole_number
from bertscore.options.validation import path as checked_path
from bertscore.reporting import plots, wording
from bertscore.reporting.comparing import Scorers, as_frame, comparison_of
from bertscore.reporting.formats import format_comparison
from bertscore.scorer import BERTScorer
from bertscore.storage.writing import check_targets, write_text
from bertscore.tables.cells import is_frame
from bertscore.tables.layout import number
from bertscore.templating import render

_LONGEST_TEXT = 1200  # characters


class _Side(NamedTuple):
    """One system's output: tinted, or as plain text, or as the HTML that explains its result."""

    title: str = ""
    pair: Sequence[page.TintedSide] = ()
    text: str = ""
    is_cut: bool = False
    html: str = ""


class _Example(NamedTuple):
    heading: str
    sides: list[_Side]


class _Section(NamedTuple):
    title: str
    examples: list[_Example]


def write_report(
    systems: Any,
    refs: References | None = None,
    scorer: Scorers = None,
    path: StrPath | None = None,
    *,
    examples: int = 5,
    **options: Any,
) -> pd.DataFrame:
    """Write one HTML page, and return the table of `compare`.

    For one system, the page has the spread of its scores, and its worst, middle and best pairs. For
    several, it says who won and in which subsets, and shows the largest losses and gains. For
    `Verdicts`, it shows every row that went from pass to fail. If it has the references and a
    scorer, it always shows what chance gets.

    Args:
        systems: As in `compare`. A list of texts is one system.
        refs: As in `compare`.
        scorer: As in `compare`.
        path: The file to write.
        examples: The most pairs to show of each kind.
        options: Those of `compare`, such as `by`, `documents` and `metrics`.
    """
    path = checked_path("path", path)
    used = vars(scorer.metric.settings) if isinstance(scorer, BERTScorer) else options
    check_targets([path], [used.get("baseline_path")], used.get("store"))
    whole_number("examples", examples)
    is_lone = (
        not (hasattr(systems, "keys") or is_frame(systems)) or getattr(systems, "ndim", 2) == 1
    )
    systems = {"system": systems} if is_lone else systems
    comparison = comparison_of(systems, refs, scorer, is_for_report=True, **options)
    write_text(path, report_page(comparison, examples))
    return as_frame(comparison.table)


def report_page(comparison: Comparison, examples: int = 5) -> str:
    table, systems = comparison.table_with_chance, comparison.systems
    others = [name for name in systems.values if name != table.baseline]
    pictures = {"The score of each system, with its interval": plots.plot_comparison(table)}
    chooser = _Examples(systems, examples)
    row_style = ""
    if outcomes := systems.inputs.outcomes:
        row_style = outcomes[table.baseline].style()
        sections = chooser.changed_outcomes(table.baseline, others)
    elif others:
        sections = chooser.largest_changes(table.baseline, others)
    else:
        spread = {"The spread of the scores": plots.plot_spread(table, systems)}
        pictures = spread | (pictures if table.is_grouped else {})
        sections = chooser.worst_middle_and_best(table.baseline)
    return render(
        "report.html",
        title="Comparison of systems" if others else "Report on one system",
        conclusion=wording.conclusion(table),
        outcomes=wording.wins_and_losses(table),
        table=format_comparison(table, "html"),
        row_style=row_style,
        pictures=[(description, _as_base64(figure)) for description, figure in pictures.items()],
        sections=list(sections),
        partners=page.partners(chooser.views),
        longest=f"{_LONGEST_TEXT:,}",
    )


class _Examples:
    def __init__(self, systems: ScoredSystems, most: int) -> None:
        self._systems, self._most = systems, most
        self._metric_for = lru_cache(1)(systems.inputs.metric_for)
        self.views: list[View] = []  # all that have been shown

    def changed_outcomes(self, baseline: Any, others: list[Any]) -> Iterator[_Section]:
        outcomes = self._systems.inputs.outcomes
        kinds = {
            "From pass to fail": (1, 0),
            "From fail to pass": (0, 1),
            "Failing in both": (0, 0),
        }
        for title, passed in kinds.items():
            for name in others:
                before, after = outcomes[baseline].passed, outcomes[name].passed
                rows = ((before == passed[0]) & (after == passed[1])).nonzero()[0].tolist()
                examples = [
                    _Example(
                        self._heading(row),
                        [_Side(html=outcomes[n].row_html(str(n), row)) for n in (name, baseline)],
                    )
                    for row in rows
                ]
                yield _Section(f"{title}, {baseline} to {name}: {len(rows):,}", examples)

    def largest_changes(self, baseline: Any, others: list[Any]) -> Iterator[_Section]:
        for name in others:
            gain, change = self._systems.gain(baseline, name), self._systems.change(baseline, name)
            for title, signed in [("losses", gain), ("gains", -gain)]:
                rows = [
                    row for row in signed.argsort(kind="stable")[: self._most] if signed[row] < 0
                ]
                examples = [
                    _Example(
                        f"{self._heading(row)}: {number(change[row], sign='+')}",
                        self._sides([baseline, name], row),
                    )
                    for row in rows
                ]
                yield _Section(f"Largest {title} of {name} against {baseline}", examples)

    def worst_middle_and_best(self, name: Any) -> Iterator[_Section]:
        order = self._systems.scores(name).argsort(kind="stable").tolist()
        order = order[::-1] if self._systems.lower_is_better else order
        size = min(self._most, max(len(order) // 3, 1))  # No pair is shown twice.
        worst, rest = order[:size], order[size:]
        best, rest = rest[::-1][:size], rest[: max(len(rest) - size, 0)]
        middle = rest[(len(rest) - size) // 2 :][:size]
        for title, rows in {"worst": worst, "middle": middle, "best": best}.items():
            examples = [_Example(self._heading(row), self._sides([name], row)) for row in rows]
            yield _Section(f"The {title} pairs", examples)

    def _heading(self, row: int) -> str:
        place = self._systems.inputs.place(row)
        return place[0].upper() + place[1:]

    def _sides(self, names: list[Any], row: int) -> list[_Side]:
        """All are tinted on one scale."""
        texts = {
            name: own[row] for name, own in self._systems.inputs.texts.items() if name in names
        }
        views = {name: view for name in texts if (view := self._view(name, row))}
        self.views += views.values()
        floor = min(map(unrelated_level, views.values()), default=0)
        sides = []
        for name in names:
            written = [texts[name].candidate, *texts[name].references] if name in texts else [""]
            side = _Side(
                title=f"{name}: {number(self._systems.scores(name)[row])}",
                pair=page.tinted_pair(views[name], floor) if name in views else (),
                text=written[0][:_LONGEST_TEXT],
                is_cut=max(map(len, written)) > _LONGEST_TEXT,
            )
            sides.append(side)
        return sides

    def _view(self, name: Any, row: int) -> View | None:
        inputs = self._systems.inputs
        assert inputs.metrics is not None
        metric, pair = self._metric_for(inputs.metrics.languages[row]), inputs.texts[name][row]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BERTScoreWarning)  # they are among the cautions
            try:
                alignment = align(metric.with_questions() if pair.question else metric, pair)
            except InputError:  # too long to align
                return None
        return shortened(view_of(alignment, "word"), _LONGEST_TEXT)


def _as_base64(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return base64.b64encode(picture.getvalue()).decode()
