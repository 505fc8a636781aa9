"""A comparison as text, Markdown, LaTeX, CSV or JSON, always with its signature."""

import io
import math
import re
from typing import Any

from bertscore.files import json_tables
from bertscore.files.csv_tables import write_rows
from bertscore.options.values import choice

STYLES = ("text", "markdown", "latex", "csv", "json")

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}"},  # either would be read as part of the \\ before it
}


def format_comparison(frame: Any, style: str = "text") -> str:
    """`frame` is the result of `compare`, and `style` is text, markdown, latex, csv or json."""
    choice("style", style, STYLES)
    about = frame.attrs
    records = frame.reset_index().to_dict("records")
    if style == "json":
        return to_json({**about, "systems": records})
    if style == "csv":
        rows = [
            [*json_tables.without_nan(record).values(), about["signature"]] for record in records
        ]
        write_rows(output := io.StringIO(), [[*records[0], "signature"], *rows], ",", guard=True)
        return output.getvalue().replace("\r\n", "\n").rstrip("\n")
    header = ["System", "P", "R", "F1", f"{100 * about['confidence']:g}% interval", "Delta", "p"]
    rows = [header, *(_cells(record, about["baseline"]) for record in records)]
    note = (
        f"{about['count']} segments. Delta and p are against {_one_line(about['baseline'])}: "
        "paired randomization test, with Holm's correction."
    )
    if style == "latex":
        return _latex(rows, note, about["signature"])
    if style == "markdown":
        lines = ["| " + " | ".join([_markdown(row[0]), *row[1:]]) + " |" for row in rows]
        lines.insert(1, "|:--|" + "--:|" * (len(header) - 1))
        return "\n".join([*lines, "", _markdown(note), "", f"`{about['signature']}`"])
    return "\n".join([aligned(rows), "", note, about["signature"]])


def aligned(rows: list[list[str]]) -> str:
    """Plain columns: the first flush left, the others flush right."""
    rows = [[_one_line(cell) for cell in row] for row in rows]
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], rest)]).rstrip() for row in rows
    )


def interval(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"[{low:.4f}, {high:.4f}]"


def to_json(value: Any) -> str:
    """For standard output, whatever its encoding."""
    return json_tables.to_json(value, ensure_ascii=True)


def _cells(record: dict[str, Any], baseline: object) -> list[str]:
    is_baseline = record["system"] == baseline
    return [
        _one_line(record["system"]),
        *(f"{record[measure]:.4f}" for measure in ("precision", "recall", "f1")),
        interval(record["f1_low"], record["f1_high"]),
        "" if is_baseline else f"{record['delta']:+.4f}",
        "" if is_baseline else f"{record['p_value']:.4f}",
    ]


def _latex(rows: list[list[str]], note: str, signature: str) -> str:
    table = str.maketrans(_LATEX)
    header, *body = (" & ".join(cell.translate(table) for cell in row) + r" \\" for row in rows)
    opening = [f"% {note}", f"% {_one_line(signature)}", r"\begin{tabular}{lrrrrrr}", r"\hline"]
    return "\n".join([*opening, header, r"\hline", *body, r"\hline", r"\end{tabular}"])


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|$~])", r"\\\1", text).replace("&", "&amp;").replace("<", "&lt;")


def _one_line(value: object) -> str:
    return re.sub("[\0-\x1f\x7f-\x9f\u2028\u2029]", " ", str(value))
