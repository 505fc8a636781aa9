"""A comparison as text, Markdown, LaTeX, CSV or JSON, with its signature."""

import io
import re
from collections.abc import Sequence
from typing import Any

from bertscore.analysis.presenting import grid, latex, wording
from bertscore.analysis.presenting.columns import ResultsTable
from bertscore.analysis.presenting.layout import format_table, to_json
from bertscore.options.validation import choice, whole_number
from bertscore.tables.csv_tables import write_rows

STYLES = ("text", "markdown", "latex", "booktabs", "csv", "json")
LAYOUTS = ("long", "wide")
_LATEX_COLUMNS = "against precision recall f1 pass_rate interval no_claim delta p_value".split()


def format_comparison(
    frame: Any,
    style: str = "text",
    *,
    columns: Sequence[str] | None = None,
    digits: int | None = None,
    layout: str = "long",
) -> str:
    """The result of `compare` as a string.

    Args:
        frame: That result. You may sort it, rename its systems, and drop or add rows and columns.
        style: "text", "markdown", "csv", "json", "latex" for a bare tabular, or "booktabs" for a
            finished table for a paper.
        columns: Those to show: any of the frame's, "interval" and "delta_interval".
        digits: After the decimal point. The default is 4, and 3 for "booktabs". BLEU and chrF,
            which are out of 100, get two fewer. CSV and JSON always have every column and digit.
        layout: For a table with subsets. "long" gives each subset a block of rows. "wide" puts
            the systems in rows and the subsets in columns, with a block for each of the `columns`.
    """
    choice("style", style, STYLES)
    is_wide = choice("layout", layout, LAYOUTS) == "wide"
    table = ResultsTable(frame)
    if style == "json":
        return to_json({**table.about, "systems": table.records})
    if style == "csv":
        return _csv(table)
    if digits is None:
        digits = 3 if style == "booktabs" else 4
    whole_number("digits", digits)
    if is_wide:
        shown = grid.score_columns(table, columns)
    else:
        shown = _usual_columns(table, style) if columns is None else table.checked(columns)
    if style == "booktabs":
        return (latex.wide_booktabs if is_wide else latex.booktabs)(table, shown, digits)
    rows = grid.rows(table, shown, digits) if is_wide else table.rows(shown, digits)
    labels = 2 if is_wide else 1 + table.is_grouped + ("against" in shown)
    note = wording.note(table, shown, has_stars=is_wide)
    if is_wide:
        note += " One, two and three stars mark p under 0.05, 0.01 and 0.001."
    if style == "latex":
        return latex.tabular(table, rows, note, labels)
    if style == "markdown":
        return _as_markdown(table, rows, note, labels)
    lines = [format_table(rows, labels=labels), "", note, *table.cautions, *table.signatures()]
    return "\n".join(lines).rstrip()


def _usual_columns(table: ResultsTable, style: str) -> list[str]:
    wanted = table.usual
    if style == "latex":
        wanted = [*_LATEX_COLUMNS, *filter(table.metric_of, table.usual), *table.added]
    elif style == "booktabs":
        beside = "against" if "against" in table.usual else "delta_interval"
        wanted = [table.measure, "delta", beside, *table.metrics, *table.added]
    return [name for name in table.usual if name in wanted]


def _as_markdown(table: ResultsTable, rows: list[list[str]], note: str, labels: int) -> str:
    rows = [
        [cell if re.fullmatch(r"\[[-\d., ]+\]", cell) else _markdown(cell) for cell in row]
        for row in rows
    ]
    parts = (
        format_table(rows, "pipe", labels),
        *map(_markdown, [note, *table.cautions]),
        *(f"`{signature}`" for signature in table.signatures()),
    )
    return "\n\n".join(filter(None, parts))


def _csv(table: ResultsTable) -> str:
    cautions = " ".join(table.about.get("cautions", ()))
    about = {"signature": "; ".join(table.signatures()), "cautions": cautions}
    records = [record | about for record in table.records]
    rows = [[cell if cell == cell else None for cell in r.values()] for r in records]  # NaN
    rows = [list(records[0]), *rows]
    write_rows(output := io.StringIO(), rows, ",", guard=True)
    return output.getvalue().replace("\r\n", "\n").rstrip("\n")


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", text).replace("&", "&amp;").replace("<", "&lt;")
