"""A comparison as text, Markdown, HTML, LaTeX, CSV or JSON, with its signature."""

import io
import re
from collections.abc import Sequence
from typing import Any

from bertscore.analysis.results_table import COUNTS, Column, ResultsTable
from bertscore.options.validation import choice, flag, whole_number
from bertscore.reporting import cells, grid, latex, wording
from bertscore.tables.files.csv_tables import write_rows
from bertscore.tables.layout import format_table, to_json
from bertscore.templating import render

STYLES = ("text", "markdown", "html", "latex", "booktabs", "csv", "json")
LAYOUTS = ("long", "wide")


def format_comparison(
    frame: Any,
    style: str = "text",
    *,
    columns: Sequence[str] | None = None,
    digits: int | None = None,
    layout: str = "long",
    percent: bool = False,
) -> str:
    """The result of `compare` as a string.

    Args:
        frame: That result. You may sort it, rename its systems, and drop or add rows and columns.
        style: "text", "markdown", "html", "csv", "json", "latex" for a bare tabular, or "booktabs"
            for a finished table for a paper.
        columns: Those to show: any of the frame's, "interval" and "delta_interval".
        digits: After the decimal point. The default is 4, and 3 for "booktabs". A score out of
            100 gets two fewer. CSV and JSON always have every column and digit.
        layout: For a table with subsets. "long" gives each subset a block of rows. "wide" puts
            the systems in rows and the subsets in columns, with a block for each of the `columns`.
        percent: Show BERTScore, pass rates, ROUGE and METEOR from 0 to 100, as BLEU is.
    """
    from bertscore.reporting.frames import attrs_of, from_frame  # `--help` needs no pandas.

    choice("style", style, STYLES)
    is_wide = choice("layout", layout, LAYOUTS) == "wide"
    table = frame if isinstance(frame, ResultsTable) else from_frame(frame)
    table = table.in_percent() if flag("percent", percent) else table
    if style == "json":
        return to_json({**attrs_of(table), "systems": _records(table)})
    if style == "csv":
        return _csv(table)
    digits = (3 if style == "booktabs" else 4) if digits is None else whole_number("digits", digits)
    if is_wide:
        shown = grid.score_columns(table, columns)
    else:
        shown = (
            _usual_columns(table, style)
            if columns is None
            else cells.chosen_columns(table, columns)
        )
    if style == "booktabs":
        return (latex.wide_booktabs if is_wide else latex.booktabs)(table, shown, digits)
    rows = (grid if is_wide else cells).rows(table, shown, digits)
    labels = 2 if is_wide else 1 + table.is_grouped + any(c.part == "against" for c in shown)
    note = wording.note(table, shown, has_stars=is_wide)
    if is_wide:
        note += " One, two and three stars mark p under 0.05, 0.01 and 0.001."
    cautions, signatures = wording.cautions(table), wording.signatures(table)
    if style == "latex":
        return latex.tabular(rows, [note, *cautions, *signatures], labels)
    if style == "markdown":
        return _as_markdown(rows, [note, *cautions], signatures, labels)
    if style == "html":
        marks = [] if is_wide else _marks(table, shown, digits, len(rows[0]) - len(shown))
        parts = {"note": note, "cautions": cautions, "signatures": signatures}
        return render("table.html", rows=rows, labels=labels, marks=marks, **parts)
    return "\n".join([format_table(rows, labels=labels), "", note, *cautions, *signatures]).rstrip()


def _usual_columns(table: ResultsTable, style: str) -> list[Column]:
    usual = cells.usual_columns(table)
    if not any(line.role == "tested" for line in table.lines) and style in ("booktabs", "html"):
        usual = [c for c in usual if c.part in ("score", "interval", "own") or c.name == "no_claim"]
    if style in ("latex", "html"):
        return [c for c in usual if c.name not in ("delta_interval", *COUNTS)]
    if style != "booktabs":
        return usual
    beside = "against" if "against" in table.columns else "delta_interval"
    names = [table.measure.name, "delta", beside, *(metric.name for metric in table.metrics)]
    return [column for column in usual if column.name in names or column.part == "own"]


def _marks(table: ResultsTable, columns: list[Column], digits: int, labels: int) -> list[list[str]]:
    """The CSS class of each cell below the header."""
    marks = []
    for lines in table.groups().values():
        has_rivals = sum(line.role != "control" for line in lines) > 1
        for line in lines:
            plain = "control" if line.role == "control" else ""
            is_best = [has_rivals and cells.is_best(table, line, c, lines, digits) for c in columns]
            marks.append([plain] * labels + ["best" if own else plain for own in is_best])
    return marks


def _as_markdown(
    rows: list[list[str]], notes: list[str], signatures: list[str], labels: int
) -> str:
    rows = [
        [cell if re.fullmatch(r"\[[-\d., ]+\]", cell) else _markdown(cell) for cell in row]
        for row in rows
    ]
    parts = (
        format_table(rows, "pipe", labels),
        *map(_markdown, notes),
        *map("`{}`".format, signatures),
    )
    return "\n\n".join(filter(None, parts))


def _records(table: ResultsTable) -> list[dict[Any, Any]]:
    return [
        ({"subset": line.subset} if table.is_grouped else {})
        | {"system": line.system}
        | line.values
        for line in table.lines
    ]


def _csv(table: ResultsTable) -> str:
    about = {"signature": "; ".join(wording.signatures(table))}
    about["cautions"] = " ".join(table.about.cautions)
    if lower := [m.name for m in (table.measure, *table.metrics) if m.lower_is_better]:
        about["lower_is_better"] = " ".join(lower)
    records = [record | about for record in _records(table)]
    rows = [[cell if cell == cell else None for cell in r.values()] for r in records]  # NaN
    write_rows(output := io.StringIO(), [list(records[0]), *rows], ",", guard=True)
    return output.getvalue().replace("\r\n", "\n").rstrip("\n")


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", text).replace("&", "&amp;").replace("<", "&lt;")
