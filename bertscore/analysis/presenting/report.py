"""A comparison as one self-contained page, with the segments on which the systems differ most."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from bertscore.analysis.comparison import Scorers, run_comparison
from bertscore.analysis.comparison_table import Comparison
from bertscore.analysis.presenting import wording
from bertscore.analysis.presenting.columns import ResultsTable
from bertscore.analysis.presenting.comparison_plot import plot_comparison
from bertscore.analysis.presenting.layout import format_table, number
from bertscore.analysis.systems import ScoredSystems
from bertscore.errors import BERTScoreWarning, InputError
from bertscore.explain import page
from bertscore.explain.alignment import view_of
from bertscore.explain.page import escape
from bertscore.explain.tinting import unrelated_level
from bertscore.explain.units import View, shortened
from bertscore.options.inputs import References, Row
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
    scorer: Scorers = None,
    path: StrPath | None = None,
    *,
    examples: int = 5,
    **options: Any,
) -> pd.DataFrame:
    """Write a comparison as one HTML page, and return the table of `compare`.

    The page opens with who won, and in which subsets. For `Verdicts`, it then shows every row that
    went from pass to fail.

    Args:
        systems: As in `compare`.
        refs: As in `compare`.
        scorer: As in `compare`.
        path: The file to write.
        examples: The most losses, and gains, to show for each system.
        options: Those of `compare`, such as `by`, `documents` and `metrics`.
    """
    path = checked_path("path", path)
    settings = scorer.metric.settings if isinstance(scorer, BERTScorer) else Settings()
    check_targets([path], [settings.baseline_path], settings.store)
    whole_number("examples", examples)
    comparison = run_comparison(systems, refs, scorer, **options)
    write_text(path, report_page(comparison, examples))
    return comparison.frame


def report_page(comparison: Comparison, examples: int = 5) -> str:
    table, systems = ResultsTable(comparison.frame), comparison.systems
    picture = io.BytesIO()
    views = list[View]()
    plot_comparison(comparison.frame).savefig(picture, format="svg", metadata={"Date": None})
    outcomes = "".join(f"<li>{escape(line)}</li>" for line in wording.wins_and_losses(table))
    rows = format_table(table.rows(table.usual, 4), "html", 1 + table.is_grouped)
    about = [wording.note(table, table.usual), *table.signatures()]
    parts = [
        "<h1>Comparison of systems</h1>",
        f'<p class="conclusion">{escape(wording.conclusion(table))}</p>',
        outcomes and f"<ul>{outcomes}</ul>",
        *(f'<p class="caution">{escape(caution)}</p>' for caution in table.about["cautions"]),
        f'<div class="table">{rows}</div>',
        f'<p class="about">{"<br>".join(map(escape, about))}</p>',
    ]
    plot = (
        '<img alt="The score of each system, with its interval" width="800" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}">'
    )
    baseline = table.about["baseline"]
    others = [name for name in systems.values if name != baseline]
    if systems.inputs.verdicts:
        parts += [*_changed_verdicts(systems, baseline, others), plot]
    else:
        parts += [plot, *_largest_changes(systems, baseline, others, examples, views)]
    body = page.styled("\n".join(filter(None, parts)), _STYLE + page.partner_style(views))
    return page.document("Comparison of systems", body)


def _changed_verdicts(systems: ScoredSystems, baseline: Any, others: list[Any]) -> Iterator[str]:
    yield systems.inputs.verdicts[baseline]._html_header()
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
                    systems.inputs.verdicts[side]._row_html(str(side), row)
                    for side in (name, baseline)
                )
                yield _segment(systems.inputs.place(row), sides)


def _largest_changes(
    systems: ScoredSystems, baseline: Any, others: list[Any], examples: int, views: list[View]
) -> Iterator[str]:
    for name in others:
        change = systems.change(baseline, name)
        for title, signed in [("losses", change), ("gains", -change)]:
            rows = [row for row in signed.argsort(kind="stable")[:examples] if signed[row] < 0]
            yield f"<h2>{escape(f'Largest {title} of {name} against {baseline}')}</h2>"
            yield "" if rows else "<p>There are none.</p>"
            for row in rows:
                heading = f"{systems.inputs.place(row)}: {number(change[row], sign='+')}"
                yield _segment(heading, _sides(systems, (baseline, name), row, views))


def _segment(heading: str, sides: Iterator[str]) -> str:
    return (
        f'<div class="segment"><b>{escape(heading[0].upper() + heading[1:])}</b>'
        f'<div class="both">{"".join(sides)}</div></div>'
    )


def _sides(
    systems: ScoredSystems, names: tuple[Any, Any], row: int, shown: list[View]
) -> Iterator[str]:
    """Both are tinted on one scale. Their views are added to `shown`."""
    views = {name: view for name in names if (view := _view(systems, name, row))}
    shown += views.values()
    for name in names:
        text = (
            escape(_start_of(systems.inputs.texts[name][row].candidate))
            if name in systems.inputs.texts
            else ""
        )
        text = f'<div class="text" dir="auto">{text}</div>'
        if name in views:
            text = page.tinted_pair(views[name], min(map(unrelated_level, views.values())))
        title = escape(f"{name}: {number(systems.scores(name)[row])}")
        if (
            name in systems.inputs.texts
            and max(map(len, _texts(systems.inputs.texts[name][row]))) > _LONGEST_TEXT
        ):
            text += (
                f'<div class="about">Only the first {_LONGEST_TEXT:,} characters are shown.</div>'
            )
        yield f'<div><span class="name">{title}</span>{text}</div>'


def _texts(row: Row) -> list[str]:
    return [row.candidate, *row.references]


def _start_of(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "\u2026"


def _view(systems: ScoredSystems, name: Any, row: int) -> View | None:
    if name not in systems.inputs.texts or (scorer := systems.inputs.scorer_of(row)) is None:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BERTScoreWarning)  # they are among the cautions
        try:
            candidate, references, question = systems.inputs.texts[name][row]
            alignment = scorer.align(candidate, references, questions=question or None)
        except InputError:  # too long to align
            return None
    return shortened(view_of(alignment, "word"), _LONGEST_TEXT)
