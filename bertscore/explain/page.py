"""An alignment as HTML: no scripts and no requests, so it also works in an untrusted notebook."""

import html
import re
from collections.abc import Sequence
from pathlib import Path

from bertscore.explain.tinting import Run, colour, runs, unrelated_level
from bertscore.explain.units import Unit, View, visible

_STYLE = Path(__file__).with_name("page.css").read_text("utf-8")
_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0e-\x1f\ud800-\udfff]")


def document(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
        f"<title>{title}</title></head><body>{body}</body></html>\n"
    )


def styled(body: str, more_style: str = "") -> str:
    # MathJax would typeset a user's $...$ in a notebook, but for the two "ignore" classes.
    style = f"<style>{_STYLE}{more_style}</style>"
    return f'<div class="bertscore tex2jax_ignore mathjax_ignore">{style}{body}</div>'


def fragment(view: View, configuration: str) -> str:
    floor = unrelated_level(view)
    stops = ",".join(f"rgb{colour(step / 5)}" for step in range(6))
    return styled(
        f'<span class="scores">{view.scores}</span> <span class="about">{view.note}</span>'
        f"{tinted_pair(view, floor)}"
        f'<div class="about">Similarity of the best match: 1.00 <span class="scale" '
        f'style="background:linear-gradient(to right,{stops})"></span> {floor:.2f}. '
        f"Hover over a {view.level} to see its partner.<br>{escape(configuration)}</div>",
        partner_style([view]),
    )


def tinted_pair(view: View, floor: float) -> str:
    """The candidate and the reference. `floor` is the similarity with the deepest tint."""
    sides = [
        ("c", "Candidate", "not in the reference", view.candidate, view.candidate_units),
        ("r", "Reference", "left out by the candidate", view.reference, view.reference_units),
    ]
    columns = []
    for key, title, meaning, text, units in sides:
        body = "".join(_span(run, units, key) for run in runs(text, units, floor))
        columns.append(
            f'<div class="side"><b>{title}</b> <span class="about">darker: {meaning}</span>'
            f'<div class="text {title.lower()}" dir="auto">{body}</div></div>'
        )
    return f'<div class="sides">{"".join(columns)}</div>'


def partner_style(views: Sequence[View]) -> str:
    """These rules depend on class names alone, so several alignments can share a page."""
    names = {
        f"{other}{unit.match}"
        for view in views
        for other, units in (("r", view.candidate_units), ("c", view.reference_units))
        for unit in units
        if unit.match is not None
    }
    hovers = ",".join(f".bertscore .sides:has(.to-{n}:hover) .{n}" for n in sorted(names))
    return hovers and f"{hovers}{{outline:2px dashed #0b5cad}}"


def _span(run: Run, units: Sequence[Unit], key: str) -> str:
    text = escape(run.text)
    if run.unit is None:
        return text if run.scored else f'<span class="unscored" title="Not scored">{text}</span>'
    unit = units[run.unit]
    other = "r" if key == "c" else "c"
    # U+2068 and U+2069 keep a right-to-left partner from reordering the rest of the tip.
    partner = f"\u2068{visible(unit.match_text)}\u2069  {unit.similarity:.2f}"
    tip = "no match" if unit.match is None else f"\u2192 {partner}"
    return (
        f'<span class="unit {key}{run.unit} to-{other}{unit.match}" data-match="{escape(tip)}" '
        f'style="background:rgb{colour(run.miss)}">{text}</span>'
    )


def escape(text: str) -> str:
    return html.escape(_UNPRINTABLE.sub("\ufffd", text))
