"""A comparison as one self-contained page, with the segments on which the systems differ most."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from bertscore.analysis.comparison import ComparisonPlan
from bertscore.analysis.presenting.columns import Comparison
from bertscore.analysis.presenting.comparison_plot import plot_comparison
from bertscore.analysis.presenting.layout import format_table, number
from bertscore.analysis.statistics import Resampling
from bertscore.analysis.systems import Systems, named, score_systems
from bertscore.errors import BERTScoreWarning, InputError
from bertscore.explain import page
from bertscore.explain.alignment import view_of
from bertscore.explain.page import escape
from bertscore.explain.tinting import unrelated_level
from bertscore.explain.units import View, shortened
from bertscore.options.inputs import ROW, Place, References, Row, Texts
from bertscore.options.settings import Settings
from bertscore.options.validation import StrPath, whole_number
from bertscore.options.validation import path as checked_path
from bertscore.scorer import BERTScorer
from bertscore.storage.writing import check_targets, write_text

_LONGEST_TEXT = 1200  # characters
_STYLE = Path(__file__).with_name("report.css").read_text("utf-8")


def write_report(
    systems: Mapping[str, Any],
    refs: References | None = None,
    scorer: BERTScorer | None = None,
    path: StrPath | None = None,
    *,
    examples: int = 5,
    baseline: str | None = None,
    measure: str = "f1",
    pairs: str = "baseline",
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    questions: Texts | None = None,
    verbose: bool = False,
    place: Place = ROW,
) -> pd.DataFrame:
    """Write a comparison to `path` as one HTML page, and return the table of `compare`.

    The page shows up to `examples` losses and as many gains of each system. For `Verdicts`, it
    opens with every row that went from pass to fail. `systems`, `refs`, `scorer`, `baseline`,
    `measure`, `pairs`, `confidence`, `resamples`, `seed`, `questions`, `verbose` and `place` are as
    in `compare`.
    """
    systems = named(systems)
    path = checked_path("path", path)
    settings = scorer.metric.settings if isinstance(scorer, BERTScorer) else Settings()
    check_targets([path], [settings.baseline_path], settings.store)
    whole_number("examples", examples)
    plan = ComparisonPlan.of(
        systems, baseline, measure, pairs, Resampling(confidence, resamples, seed)
    )
    scored = score_systems(systems, refs, scorer, measure, questions, verbose, place)
    frame = plan.table(scored)
    write_text(path, _page(scored, frame, examples))
    return frame


def _page(systems: Systems, frame: pd.DataFrame, examples: int) -> str:
    table = Comparison(frame)
    picture = io.BytesIO()
    views = list[View]()
    plot_comparison(frame).savefig(picture, format="svg", metadata={"Date": None})
    parts = [
        "<h1>Comparison of systems</h1>",
        f'<p class="conclusion">{escape(table.conclusion())}</p>',
        *(f'<p class="caution">{escape(caution)}</p>' for caution in systems.cautions),
        f'<div class="table">{format_table(table.rows(table.usual, 4), "html")}</div>',
        f'<p class="about">{escape(table.note())}<br>{escape(table.signature)}</p>',
    ]
    plot = (
        '<img alt="The mean of each system, with its interval" src="data:image/svg+xml;base64,'
        f'{base64.b64encode(picture.getvalue()).decode()}">'
    )
    baseline = frame.attrs["baseline"]
    others = [name for name in systems.values if name != baseline]
    if systems.verdicts:
        parts += [*_changed_verdicts(systems, baseline, others), plot]
    else:
        parts += [plot, *_largest_changes(systems, baseline, others, examples, views)]
    body = page.styled("\n".join(parts), _STYLE + page.partner_style(views))
    return page.document("Comparison of systems", body)


def _changed_verdicts(systems: Systems, baseline: Any, others: list[Any]) -> Iterator[str]:
    yield systems.verdicts[baseline]._html_header()
    for title, passed in [
        ("From pass to fail", (1, 0)),
        ("From fail to pass", (0, 1)),
        ("Failing in both", (0, 0)),
    ]:
        for name in others:
            before, after = systems.scores(baseline), systems.scores(name)
            rows = ((before == passed[0]) & (after == passed[1])).nonzero()[0].tolist()
            yield f"<h2>{escape(f'{title}, {baseline} to {name}: {len(rows):,}')}</h2>"
            for row in rows:
                sides = (
                    systems.verdicts[side]._row_html(str(side), row) for side in (name, baseline)
                )
                yield _segment(systems.place(row), sides)


def _largest_changes(
    systems: Systems, baseline: Any, others: list[Any], examples: int, views: list[View]
) -> Iterator[str]:
    for name in others:
        change = systems.change(baseline, name)
        for title, signed in [("losses", change), ("gains", -change)]:
            rows = [row for row in signed.argsort(kind="stable")[:examples] if signed[row] < 0]
            yield f"<h2>{escape(f'Largest {title} of {name} against {baseline}')}</h2>"
            yield "" if rows else "<p>There are none.</p>"
            for row in rows:
                heading = f"{systems.place(row)}: {number(change[row], sign='+')}"
                yield _segment(heading, _sides(systems, (baseline, name), row, views))


def _segment(heading: str, sides: Iterator[str]) -> str:
    return (
        f'<div class="segment"><b>{escape(heading[0].upper() + heading[1:])}</b>'
        f'<div class="both">{"".join(sides)}</div></div>'
    )


def _sides(systems: Systems, names: tuple[Any, Any], row: int, shown: list[View]) -> Iterator[str]:
    """Both are tinted on one scale. Their views are added to `shown`."""
    views = {name: view for name in names if (view := _view(systems, name, row))}
    shown += views.values()
    for name in names:
        text = escape(_start_of(systems.rows[name][row].candidate)) if name in systems.rows else ""
        text = f'<div class="text" dir="auto">{text}</div>'
        if name in views:
            text = page.tinted_pair(views[name], min(map(unrelated_level, views.values())))
        title = escape(f"{name}: {number(systems.scores(name)[row])}")
        if name in systems.rows and max(map(len, _texts(systems.rows[name][row]))) > _LONGEST_TEXT:
            text += (
                f'<div class="about">Only the first {_LONGEST_TEXT:,} characters are shown.</div>'
            )
        yield f'<div><span class="name">{title}</span>{text}</div>'


def _texts(row: Row) -> list[str]:
    return [row.candidate, *row.references]


def _start_of(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "\u2026"


def _view(systems: Systems, name: Any, row: int) -> View | None:
    if name not in systems.rows or systems.scorer is None:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BERTScoreWarning)  # they are among the cautions
        try:
            candidate, references, question = systems.rows[name][row]
            alignment = systems.scorer.align(candidate, references, questions=question or None)
        except InputError:  # too long to align
            return None
    return shortened(view_of(alignment, "word"), _LONGEST_TEXT)
