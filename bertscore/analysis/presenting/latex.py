"""A comparison as LaTeX: a bare tabular, or a finished table for a paper."""

import re
from collections.abc import Iterable, Sequence

from bertscore.analysis.presenting import grid, wording
from bertscore.analysis.presenting.columns import Record, ResultsTable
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
_STARS = "$^{*}p < 0.05$, $^{**}p < 0.01$, $^{***}p < 0.001$."
_LONGEST_NAME = 11  # characters that fit beside the default columns
# The characters of a row that fit one column of a paper, and a whole page, at \small.
_COLUMN_WIDTH, _PAGE_WIDTH = 50, 104


def tabular(table: ResultsTable, rows: Sequence[Sequence[str]], note: str, labels: int) -> str:
    escaped = [[cell.translate(_ESCAPES) for cell in row] for row in rows]
    comments = [f"% {comment}" for comment in [note, *table.cautions, *table.signatures()]]
    return "\n".join([*comments, format_table(escaped, "latex_raw", labels)])


def booktabs(table: ResultsTable, columns: Sequence[str], digits: int) -> str:
    """The systems in rows, under a heading for each subset."""
    names = ["system", *columns]
    header = [_title(table, name) for name in names]
    blocks = {
        subset: [
            [_cell(table, r, name, digits, records, columns) for name in names] for r in records
        ]
        for subset, records in table.groups().items()
    }
    starred = [name for name in columns if _starred_score(table, name, columns)]
    caption = _caption(table, columns, bool(starred))
    plain = [row[table.is_grouped :] for row in table.rows(columns, digits)[1:]]
    width = _width(plain) + 2 * len(starred)
    return _float(table, header, blocks, 1 + ("against" in columns), caption, width)


def wide_booktabs(table: ResultsTable, columns: Sequence[str], digits: int) -> str:
    """The systems in rows and the subsets in columns, under a heading for each score."""
    subsets = table.groups()
    header = ["System", *(rf"\multicolumn{{1}}{{c}}{{{_text(one_line(s))}}}" for s in subsets)]
    blocks = {}
    for name in columns:
        rows = []
        for system, records in grid.grid(table):
            cells = [
                _cell(table, record, name, digits, rivals, [name]) if record else ""
                for record, rivals in zip(records, subsets.values(), strict=True)
            ]
            rows.append([_text(system), *cells])
        blocks[table.title(name) if len(columns) > 1 else None] = rows
    has_stars = any(_starred_score(table, name, [name]) for name in columns)
    width = _width([row[1:] for row in grid.rows(table, columns, digits)])
    return _float(table, header, blocks, 1, _caption(table, columns, has_stars), width)


def _float(
    table: ResultsTable,
    header: list[str],
    blocks: dict[str | None, list[list[str]]],
    labels: int,
    caption: str,
    width: int,
) -> str:
    """`blocks` has the rows under each heading. `width` is the table's, in characters."""
    rows = [row for block in blocks.values() for row in block]
    _, _, head, _, *lines, _, _ = format_table([header, *rows], "latex_raw", labels).splitlines()
    body = []
    for heading, block in blocks.items():
        body.append(r"\midrule")
        if heading is not None:
            title = rf"\textit{{{_text(one_line(heading))}}}"
            body.append(rf" \multicolumn{{{len(header)}}}{{@{{}}l}}{{{title}}} \\")
        body += [lines.pop(0) for _ in block]
    environment = "table*" if width > _COLUMN_WIDTH else "table"
    is_long = max(len(str(record["system"])) for record in table.records) > _LONGEST_NAME
    label = r"p{0.28\columnwidth}" if is_long and environment == "table" else "l"
    alignment = f"@{{}}{label * labels}{'r' * (len(header) - labels)}@{{}}"
    content = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, *body]
    content += [r"\bottomrule", r"\end{tabular}"]
    packages = "booktabs"
    if width > _PAGE_WIDTH:
        content = [r"\resizebox{\textwidth}{!}{%", *content, "}"]
        packages += ",graphicx"
    return "\n".join(
        [
            rf"% Needs \usepackage{{{packages}}}.",
            *(f"% {comment}" for comment in [*table.cautions, *table.signatures()]),
            rf"\begin{{{environment}}}[t]",
            r"\centering\small\setlength{\tabcolsep}{3pt}",
            *content,
            rf"\caption{{{caption}}}",
            rf"\end{{{environment}}}",
        ]
    )


def _width(rows: Iterable[Sequence[str]]) -> int:
    """A long name counts as short, since it can be wrapped."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return min(first, _LONGEST_NAME) + sum(width + 2 for width in others)


def _caption(table: ResultsTable, columns: Sequence[str], has_stars: bool) -> str:
    metrics = [table.title(name) for name in table.metrics if name in map(table.metric_of, columns)]
    has_ours = any(table.metric_of(name) is None and name != "against" for name in columns)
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
        best if any(map(table.is_score, columns)) else "",
    ]
    return " ".join(filter(None, sentences))


def _title(table: ResultsTable, name: str) -> str:
    interval = rf"{100 * table.confidence:g}\% CI of $\Delta$"
    own = {"delta": r"$\Delta$", "p_value": "$p$", "delta_interval": interval}
    return own.get(table.part(name)) or table.title(name).translate(_ESCAPES)


def _starred_score(table: ResultsTable, name: str, columns: Sequence[str]) -> str | None:
    """The score whose stars this column carries: a delta's own, or a score without its delta."""
    score = table.metric_of(name) or table.measure
    is_carrier = table.part(name) == "delta" or (
        name == score and table.column_of(score, "delta") not in columns
    )
    return score if is_carrier and table.column_of(score, "p_value") else None


def _cell(
    table: ResultsTable,
    record: Record,
    name: str,
    digits: int,
    rivals: Sequence[Record],
    columns: Sequence[str],
) -> str:
    text = table.cell(record, name, digits)
    if name in ("system", "against") or not _NUMBERS.fullmatch(text):
        return _text(text)
    if table.is_score(name):
        shown = (table.cell(other, name, digits) for other in rivals)
        if float(text) == max(map(float, filter(None, shown))):
            text = rf"\mathbf{{{text}}}"
    if score := _starred_score(table, name, columns):
        stars = table.stars(record, score)
        text += rf"^{{{stars}\phantom{{{'*' * (3 - len(stars))}}}}}"
    return f"${text}$"


def _text(text: str) -> str:
    """A long name may break after its punctuation."""
    parts = re.split(r"(?<=[_/.])", text) if len(text) > _LONGEST_NAME else [text]
    return r"\allowbreak{}".join(part.translate(_ESCAPES) for part in parts)
