"""A comparison as LaTeX: a bare tabular, or a finished table for one column of a paper."""

import re
from collections.abc import Sequence
from typing import Any

from bertscore.analysis.presenting.columns import Comparison
from bertscore.analysis.presenting.layout import format_table, one_line

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
        **{"[": "{[}", "]": "{]}", "*": "{*}"},  # each would be read as part of the \\ before it
    }
)
_NUMBERS = re.compile(r"(< )?[+-]?\d+\.?\d*|\[[-\d., ]+\]")
_MARKS = {"*": 0.05, "**": 0.01, "***": 0.001}
_LONGEST_NAME = 11  # characters that fit beside the default columns


def tabular(table: Comparison, columns: Sequence[str], digits: int) -> str:
    rows = [[cell.translate(_ESCAPES) for cell in row] for row in table.rows(columns, digits)]
    comments = [table.note(), *table.cautions, one_line(table.signature)]
    return "\n".join([*(f"% {comment}" for comment in comments), format_table(rows, "latex_raw")])


def booktabs(table: Comparison, columns: Sequence[str], digits: int) -> str:
    names = ["system", *columns]
    labels = 1 + ("against" in columns)
    titles = {"delta": r"$\Delta$", "p_value": "$p$"}
    titles["delta_interval"] = rf"{100 * table.confidence:g}\% CI of $\Delta$"
    header = [titles.get(name) or table.title(name).translate(_ESCAPES) for name in names]
    body = [[_cell(table, record, name, digits) for name in names] for record in table.records]
    _, _, head, _, *lines, _, _ = format_table([header, *body], "latex_raw", labels).splitlines()
    is_long = max(len(str(r["system"])) for r in table.records) > _LONGEST_NAME
    label = r"p{0.28\columnwidth}" if is_long else "l"
    marks = ", ".join(f"$^{{{mark}}}p < {level}$" for mark, level in _MARKS.items())
    method = one_line(table.method()).translate(_ESCAPES)
    metric = f"{method} on " if "count" in table.about else f"{method}. "
    note = table.note().translate(_ESCAPES).replace("Delta", r"$\Delta$", 1)
    note = note.replace(" and p are", " and $p$ are" if "p_value" in columns else " is", 1)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            *(f"% {comment}" for comment in [*table.cautions, one_line(table.signature)]),
            r"\begin{table}[t]",
            r"\centering\small\setlength{\tabcolsep}{3pt}",
            rf"\begin{{tabular}}{{@{{}}{label * labels}{'r' * (len(names) - labels)}@{{}}}}",
            *[r"\toprule", head, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}"],
            rf"\caption{{{metric}{note} {marks}. The best is in bold.}}",
            r"\end{table}",
        ]
    )


def _cell(table: Comparison, record: dict[Any, Any], name: str, digits: int) -> str:
    text = table.cell(record, name, digits)
    if name in ("system", "against") or not _NUMBERS.fullmatch(text):
        # A long name may break after its punctuation.
        parts = re.split(r"(?<=[_/.])", text) if len(text) > _LONGEST_NAME else [text]
        return r"\allowbreak{}".join(part.translate(_ESCAPES) for part in parts)
    if name in ("precision", "recall", "f1", "pass_rate"):
        shown = (table.cell(other, name, digits) for other in table.records)
        if float(text) == max(map(float, filter(None, shown))):
            text = rf"\mathbf{{{text}}}"
    if name == "delta" and "p_value" in record:
        mark = "*" * sum(record["p_value"] < level for level in _MARKS.values())
        text += rf"^{{{mark}\phantom{{{'*' * (3 - len(mark))}}}}}"
    return f"${text}$"
