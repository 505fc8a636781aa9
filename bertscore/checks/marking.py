"""Verdicts as HTML: each sentence with its verdict and its unsupported words, and its evidence."""

from collections.abc import Sequence
from pathlib import Path

from bertscore.checks.row_verdicts import NO_CLAIM, RowVerdict, SentenceVerdict
from bertscore.explain.page import escape, styled
from bertscore.notes import in_words
from bertscore.prose.reasoning import find_reasoning

STYLE = Path(__file__).with_name("verdicts.css").read_text("utf-8")
KEY = (
    '<div class="about"><span class="supported">supported</span> &middot; '
    '<mark class="key">unsupported</mark> &middot; <mark class="contradicted">contradicted</mark> '
    "&middot; <mark><b>the words in doubt</b></mark> "
    '&middot; <span class="no-claim">no claim</span> &middot; '
    '<span class="unchecked">reasoning, not checked</span></div>'
)


def rows_html(rows: Sequence[str], tally: str, count: int, check: str, signature: str) -> str:
    shown = f"The {len(rows)} least likely are shown." if len(rows) < count else ""
    key = KEY if check == "support" else ""
    return styled(
        f'<span class="scores">{tally}.</span> {shown}{key}{"".join(rows)}'
        f'<div class="about">{escape(signature)}</div>',
        STYLE,
    )


def row_html(title: str, row: RowVerdict) -> str:
    text, references, question = row.row
    score = row.score
    verdict = "passes" if row.passed else "fails"
    wording = "claims nothing" if row.claims_nothing else verdict
    parts = [
        f'<b class="{verdict}">{escape(title)} {wording}: '
        f"{row.shown(row.probability)}</b> "
        f'<span class="about">{in_words(score.notes)}</span>'
    ]
    if question:
        parts.append(f'<div><span class="about">Question:</span> {_text(question)}</div>')
    sentences = list(row.sentences())
    parts.append(f'<div class="text" dir="auto">{_marked(text, sentences)}</div>')
    if score.reason:
        if score.judged != text.strip():
            parts.append(_labelled("Judged:", _text(score.judged)))
        parts.append(_labelled("Gold:", _text(" | ".join(references)) or "There is no answer."))
        parts.append(_labelled("Reason:", _text(score.reason)))
    claims = row.claims()
    blocks = [_evidence(number, claim, row) for number, claim in enumerate(claims, 1)]
    parts += [block for block, claim in zip(blocks, claims, strict=True) if not claim.passed]
    if passing := [block for block, claim in zip(blocks, claims, strict=True) if claim.passed]:
        summary = f'<summary class="about">Evidence for {len(passing)} supported</summary>'
        parts.append(f"<details>{summary}{''.join(passing)}</details>")
    return f'<div class="verdict">{"".join(parts)}</div>'


def _marked(text: str, sentences: Sequence[SentenceVerdict]) -> str:
    marks = []
    end = find_reasoning(text).end
    if end and all(sentence.start >= end for sentence in sentences):  # not with clean="none"
        marks.append((0, end, f'<span class="unchecked">{escape(text[:end])}</span>'))
    number = 0
    for sentence in sentences:
        form = '<span class="no-claim">{}</span>'
        if sentence.verdict != NO_CLAIM:
            number += 1
            form = {
                "supported": '<span class="supported">{}</span>',
                "unsupported": "<mark>{}</mark>",
                "contradicted": '<mark class="contradicted">{}</mark>',
            }[sentence.verdict] + f"<sup>{number}</sup>"
        words = [(span.start, span.end, f"<b>{escape(span.text)}</b>") for span in sentence.spans]
        inner = _spliced(text, sentence.start, sentence.end, words)
        marks.append((sentence.start, sentence.end, form.format(inner)))
    return _spliced(text, 0, len(text), marks)


def _spliced(text: str, cursor: int, last: int, marks: list[tuple[int, int, str]]) -> str:
    """`text[cursor:last]` as HTML, with each mark in place of its span."""
    parts = []
    for start, end, html in sorted(marks):
        if start >= cursor:
            parts += [escape(text[cursor:start]), html]
            cursor = end
    return "".join([*parts, escape(text[cursor:last])])


def _evidence(number: int, claim: SentenceVerdict, row: RowVerdict) -> str:
    has_passages = len(row.row.references) > 1
    items = [
        f"<li>{_text(piece.text)}"
        + (f' <span class="about">passage {piece.passage}</span>' if has_passages else "")
        for piece in claim.evidence
    ]
    label = f"{number}. {claim.verdict.capitalize()}, {row.shown(claim.probability)}."
    if not items:
        return _labelled(label, "There is no evidence.")
    return _labelled(f"{label} The closest sentences of the source:", f"<ul>{''.join(items)}</ul>")


def _labelled(label: str, html: str) -> str:
    return f'<div class="evidence"><span class="about">{label}</span> {html}</div>'


def _text(text: str) -> str:
    return text and f'<bdi class="text">{escape(text)}</bdi>'
