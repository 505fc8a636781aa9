"""Verdicts as HTML, with each unsupported sentence marked beside its nearest evidence."""

from collections.abc import Sequence

from bertscore.checks.check import Finding
from bertscore.explain.page import escape, styled
from bertscore.notes import in_words
from bertscore.options.inputs import Row

_STYLE = """
.bertscore .verdict{border-top:1px solid #ddd;padding:8px 0;max-width:900px}
.bertscore .fails{color:#b03000}
.bertscore mark{background:#ffd9b8;color:#111;border-bottom:2px solid #d55e00}
.bertscore .evidence{margin:6px 0 0 12px;padding-inline-start:10px;border-left:3px solid #bbb}
"""


def rows_html(rows: Sequence[str], passed: int, count: int, signature: str) -> str:
    shown = f"The {len(rows)} least likely are shown." if len(rows) < count else ""
    return styled(
        f'<span class="scores">{passed:,} of {count:,} pass.</span> {shown}{"".join(rows)}'
        f'<div class="about">{escape(signature)}</div>',
        _STYLE,
    )


def row_html(number: int, row: Row, question: str | None, finding: Finding, cut: float) -> str:
    (text, passages), marked, below, cursor = row, "", list[str](), 0
    for start, end, probability, evidence in finding.sentences:
        if probability < cut:
            label = len(below) + 1
            marked += f"{escape(text[cursor:start])}<mark>{escape(text[start:end])}</mark>"
            marked, cursor = f"{marked}<sup>{label}</sup>", end
            nearest, where = "None.", ""
            for passage, first, last in evidence[:1]:
                nearest = passages[passage][first:last]
                where = f", in passage {passage}" * (len(passages) > 1)
            about = f"{label}. Probability {probability:.2f}. The nearest evidence{where}:"
            below.append(_labelled(about, nearest))
    if question is not None:
        below = [_labelled("Question:", question), _labelled("Gold:", " | ".join(passages))]
    verdict = "passes" if finding.probability >= cut else "fails"
    return (
        f'<div class="verdict"><b class="{verdict}">Row {number} {verdict}: '
        f'{finding.probability:.2f}</b> <span class="about">{in_words(finding.noted())}</span>'
        f'<div class="text" dir="auto">{marked}{escape(text[cursor:])}</div>{"".join(below)}</div>'
    )


def _labelled(label: str, text: str) -> str:
    return (
        f'<div class="evidence"><span class="about">{label}</span> '
        f'<bdi class="text">{escape(text)}</bdi></div>'
    )
