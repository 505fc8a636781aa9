"""An alignment as text for a terminal."""

import re
from collections.abc import Sequence

from bertscore.explain.tinting import Run, colour, runs, unrelated_level
from bertscore.explain.units import Unit, View, visible

_WEAK = 0.5  # the miss from which a match counts as weak
_LISTED = 5
# A text must not steer the terminal.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def render(view: View, color: bool) -> str:
    floor = unrelated_level(view)
    lines = [f"{view.scores}   {view.note}".rstrip()]
    for title, text, units in [
        ("Candidate", view.candidate, view.candidate_units),
        ("Reference", view.reference, view.reference_units),
    ]:
        parts = list(runs(text, units, floor))
        lines += ["", f"{title}:", "".join(_styled(run, color) for run in parts)]
        lines += _weakest(parts, units)
    key = (
        "The darker the tint, the weaker the match." if color else "Weak matches are in [brackets]."
    )
    return "\n".join([*lines, "", key])


def _styled(run: Run, color: bool) -> str:
    text = _CONTROL.sub("\ufffd", run.text.replace("\r\n", "\n"))
    if not run.scored:
        return f" <not scored: {len(run.text):,} characters> "
    if not color:
        return f"[{text}]" if run.miss >= _WEAK else text
    red, green, blue = (round(channel / 51) for channel in colour(run.miss))
    if (red, green, blue) == (5, 5, 5):
        return text
    return f"\x1b[38;5;16;48;5;{16 + 36 * red + 6 * green + blue}m{text}\x1b[0m"


def _weakest(parts: Sequence[Run], units: Sequence[Unit]) -> list[str]:
    weak = [units[run.unit] for run in parts if run.unit is not None and run.miss >= _WEAK]
    return [
        f"  {unit.similarity:5.2f}  {visible(unit.text)} -> {visible(unit.match_text)}"
        for unit in sorted(weak, key=lambda unit: unit.similarity)[:_LISTED]
        if unit.match is not None
    ]
