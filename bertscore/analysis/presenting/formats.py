"""A comparison as text, Markdown, LaTeX, CSV or JSON, with its signature."""

import io
import re
from collections.abc import Sequence
from typing import Any

from bertscore.analysis.presenting import latex
from bertscore.analysis.presenting.columns import Comparison
from bertscore.analysis.presenting.layout import format_table, to_json
from bertscore.options.validation import choice, whole_number
from bertscore.tables.csv_tables import write_rows

STYLES = ("text", "markdown", "latex", "booktabs", "csv", "json")


def format_comparison(
    frame: Any,
    style: str = "text",
    *,
    columns: Sequence[str] | None = None,
    digits: int | None = None,
) -> str:
    """The result of `compare` as a string.

    Args:
        frame: That result. You may sort it, rename its systems, and drop or add rows and columns.
        style: "text", "markdown", "csv", "json", "latex" for a bare tabular, or "booktabs" for a
            finished table that fits one column of a paper.
        columns: Those to show: any of the frame's, "interval" and "delta_interval".
        digits: After the decimal point. The default is 4, and 3 for "booktabs". CSV and JSON
            always have every column and every digit.
    """
    choice("style", style, STYLES)
    table = Comparison(frame)
    if style == "json":
        return to_json({**table.about, "systems": table.records})
    if style == "csv":
        return _csv(table)
    wanted = {
        "latex": "against precision recall f1 pass_rate interval delta p_value".split(),
        "booktabs": [
            table.measure,
            "delta",
            "against" if "against" in table.usual else "delta_interval",
        ],
    }.get(style, table.usual)
    usual = [name for name in table.usual if name in wanted or name in table.added]
    shown = usual if columns is None else table.checked(columns)
    digits = whole_number("digits", 4 - (style == "booktabs") if digits is None else digits)
    if style in ("latex", "booktabs"):
        return (latex.tabular if style == "latex" else latex.booktabs)(table, shown, digits)
    rows = table.rows(shown, digits)
    labels = 1 + ("against" in shown)
    if style == "text":
        lines = [
            format_table(rows, labels=labels),
            "",
            table.note(),
            *table.cautions,
            table.signature,
        ]
        return "\n".join(lines).rstrip()
    rows = [
        [cell if re.fullmatch(r"\[[-\d., ]+\]", cell) else _markdown(cell) for cell in row]
        for row in rows
    ]
    parts = (
        format_table(rows, "pipe", labels),
        *map(_markdown, [table.note(), *table.cautions]),
        table.signature and f"`{table.signature}`",
    )
    return "\n\n".join(filter(None, parts))


def _csv(table: Comparison) -> str:
    about = {"signature": table.signature, "cautions": " ".join(table.about.get("cautions", ()))}
    records = [record | about for record in table.records]
    rows = [[cell if cell == cell else None for cell in r.values()] for r in records]  # NaN
    rows = [list(records[0]), *rows]
    write_rows(output := io.StringIO(), rows, ",", guard=True)
    return output.getvalue().replace("\r\n", "\n").rstrip("\n")


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", text).replace("&", "&amp;").replace("<", "&lt;")
