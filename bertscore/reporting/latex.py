"""A comparison as LaTeX: a bare tabular, or a finished table for a paper."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from bertscore.analysis.results_table import Column, Line, Measure, ResultsTable
from bertscore.reporting import cells, grid, wording
from bertscore.tables.layout import format_table, one_line
from bertscore.templating import render

Blocks = list[tuple[Any, list[list[str]]]]  # the rows between two rules, each with its heading

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
        **{"[": "{[}", "]": "{]}", "*": "{*}"},  # each would be read as part of the \\ before it
    }
)
_NUMBERS = re.compile(r"(< )?[+-]?\d+\.?\d*|\[[-\d., ]+\]")
_STARS = "$^{*}p < 0.05$, $^{**}p < 0.01$, $^{***}p < 0.001$."
_LONGEST_NAME = 11  # characters that fit beside the default columns
# The characters of a row that fit one column of a paper, and a whole page, at \small.
_COLUMN_WIDTH, _PAGE_WIDTH = 50, 104


def tabular(rows: Sequence[Sequence[str]], comments: Sequence[str], labels: int) -> str:
    escaped = [[cell.translate(_ESCAPES) for cell in row] for row in rows]
    return "\n".join([*map("% {}".format, comments), format_table(escaped, "latex_raw", labels)])


def booktabs(table: ResultsTable, columns: Sequence[Column], digits: int) -> str:
    """The systems in rows, under a heading for each subset."""
    titles = [_title(table, column) for column in columns]
    blocks: Blocks = []
    for subset, lines in table.groups().items():
        for is_control, own in groupby(lines, lambda line: line.role == "control"):
            rows = [
                [
                    _text(one_line(line.system)),
                    *(_cell(table, line, c, digits, lines, columns) for c in columns),
                ]
                for line in own
            ]
            if table.is_grouped and is_control and blocks and blocks[-1][0] == subset:
                blocks[-1][1].extend(rows)
            else:
                blocks.append((subset, rows))
    starred = [column for column in columns if _starred_measure(table, column, columns)]
    plain = [row[table.is_grouped :] for row in cells.rows(table, columns, digits)]
    plain[0] = ["", *(t if c.part == "score" else "" for t, c in zip(titles, columns, strict=True))]
    labels = 1 + any(column.part == "against" for column in columns)
    caption = _caption(table, columns, bool(starred))
    return _float(
        table, ["System", *titles], blocks, labels, caption, _width(plain) + 2 * len(starred)
    )


def wide_booktabs(table: ResultsTable, columns: Sequence[Column], digits: int) -> str:
    """The systems in rows and the subsets in columns, under a heading for each score."""
    subsets = table.groups()
    header = ["System", *(rf"\multicolumn{{1}}{{c}}{{{_text(one_line(s))}}}" for s in subsets)]
    blocks: Blocks = []
    for column in columns:
        rows = []
        for system, lines in grid.grid(table):
            own = [
                _cell(table, line, column, digits, rivals, [column]) if line else ""
                for line, rivals in zip(lines, subsets.values(), strict=True)
            ]
            rows.append([_text(system), *own])
        blocks.append((_plain_title(table, column) if len(columns) > 1 else None, rows))
    has_stars = any(_starred_measure(table, column, [column]) for column in columns)
    width = _width([row[1:] for row in grid.rows(table, columns, digits)])
    return _float(table, header, blocks, 1, _caption(table, columns, has_stars), width)


def _float(
    table: ResultsTable, header: list[str], blocks: Blocks, labels: int, caption: str, width: int
) -> str:
    """`width` is the table's, in characters."""
    environment = "table*" if width > _COLUMN_WIDTH else "table"
    is_long = max(len(str(line.system)) for line in table.lines) > _LONGEST_NAME
    label = r"p{0.28\columnwidth}" if is_long and environment == "table" else "l"
    every = [header, *(row for _, rows in blocks for row in rows)]
    sizes = [max(map(len, column)) for column in zip(*every, strict=True)]

    def aligned(row: list[str]) -> list[str]:
        return [
            (cell.ljust if n < labels else cell.rjust)(sizes[n] + 1) for n, cell in enumerate(row)
        ]

    return render(
        "booktabs.tex",
        comments=[*wording.cautions(table), *wording.signatures(table)],
        environment=environment,
        is_resized=width > _PAGE_WIDTH,
        alignment=label * labels + "r" * (len(header) - labels),
        header=aligned(header),
        blocks=[
            (None if heading is None else _text(one_line(heading)), list(map(aligned, rows)))
            for heading, rows in blocks
        ],
        caption=caption,
    )


def _width(rows: Iterable[Sequence[str]]) -> int:
    """A long name counts as short, since it can be wrapped."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return min(first, _LONGEST_NAME) + sum(width + 2 for width in others)


def _caption(table: ResultsTable, columns: Sequence[Column], has_stars: bool) -> str:
    shown = [column.measure for column in columns]
    metrics = [metric.title for metric in table.metrics if metric in shown]
    has_ours = any(c.measure not in table.metrics and c.part != "against" for c in columns)
    subject = ", ".join([wording.method(table), *metrics] if has_ours else metrics)
    size = wording.segment_count(table)
    explanation = wording.explanation(table, columns, has_stars).translate(_ESCAPES)
    explanation = re.sub(r"\bp (is|are)\b", r"$p$ \1", explanation.replace("Delta", r"$\Delta$", 1))
    explanation = re.sub(r"'(all|mean)'", r"`\1'", explanation)
    best = "The best in each subset is in bold." if table.is_grouped else "The best is in bold."
    sentences = [
        one_line(f"{subject} on {size}." if size else f"{subject}.").translate(_ESCAPES),
        explanation,
        _STARS if has_stars else "",
        best if any(column.part == "score" for column in columns) else "",
    ]
    return " ".join(filter(None, sentences))


def _plain_title(table: ResultsTable, column: Column) -> str:
    """Beside other metrics, ours is named in full."""
    if table.metrics and column.measure and column.part == "score":
        return cells.full_title(table, column.measure)
    return cells.title(table, column)


def _title(table: ResultsTable, column: Column) -> str:
    interval = rf"{100 * table.about.confidence:g}\% CI of $\Delta$"
    own = {"delta": r"$\Delta$", "p_value": "$p$", "delta_interval": interval}
    return own.get(column.part) or one_line(_plain_title(table, column)).translate(_ESCAPES)


def _starred_measure(
    table: ResultsTable, column: Column, columns: Sequence[Column]
) -> Measure | None:
    """The measure whose stars this column carries: a delta's own, or a score without its delta."""
    _, part, measure = column
    shows_delta = any(other.measure is measure and other.part == "delta" for other in columns)
    is_carrier = part == "delta" or (part == "score" and not shows_delta)
    return measure if measure and is_carrier and table.has(measure, "p_value") else None


def _cell(
    table: ResultsTable,
    line: Line,
    column: Column,
    digits: int,
    rivals: Sequence[Line],
    columns: Sequence[Column],
) -> str:
    text = cells.cell(table, line, column, digits)
    if column.part == "against" or not _NUMBERS.fullmatch(text):
        return _text(text)
    if cells.is_best(table, line, column, rivals, digits):
        text = rf"\mathbf{{{text}}}"
    if measure := _starred_measure(table, column, columns):
        stars = cells.stars(table, line, measure)
        text += rf"^{{{stars}\phantom{{{'*' * (3 - len(stars))}}}}}"
    return f"${text}$"


def _text(text: str) -> str:
    """A long name may break after its punctuation."""
    parts = re.split(r"(?<=[_/.])", text) if len(text) > _LONGEST_NAME else [text]
    return r"\allowbreak{}".join(part.translate(_ESCAPES) for part in parts)
