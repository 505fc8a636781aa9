"""Replies of several sentences that paraphrase and calculate, each also with one subtle fault.

In a model-written reply, {right|wrong} holds a faithful wording and an unfaithful one. If the
faithful one is empty, the other is an invention. Angle brackets hold words that claim nothing.
"""

import re
from collections.abc import Iterator
from typing import Any

from training import rated
from training.cases.support_cases import Piece, case

_MARKED = re.compile(r"(\{[^{}]*\}|<[^<>]*>)")


def scenarios() -> Iterator[dict[str, Any]]:
    for scenario in rated.read_cases("support_scenarios"):
        parts = _MARKED.split(scenario["reply"])
        slots = [index for index, part in enumerate(parts) if part.startswith("{")]
        for faulty in [None, *slots]:
            pieces = [_piece(part, index == faulty) for index, part in enumerate(parts)]
            yield case("scenarios", scenario["source"], scenario["question"], pieces)


def _piece(part: str, is_faulty: bool) -> Piece:
    if part.startswith("<"):
        return Piece(part[1:-1], "no claim")
    if not part.startswith("{"):
        return Piece(part)
    right, wrong = part[1:-1].split("|")
    if not is_faulty:
        return Piece(right)
    return Piece(wrong, "contradicted" if right else "unsupported")
