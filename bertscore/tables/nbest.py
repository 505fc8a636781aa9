"""N-best lists in the JSON of mlm-scoring: {utterance: {"ref": text, "hyp_1": {text, score}}}."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from bertscore.errors import InputError, brief

SHAPE = 'Use {utterance: {"ref": text, "hyp_1": {"text": text, "score": number}, ...}}.'


class Hypothesis(NamedTuple):
    utterance: str
    key: str
    text: str
    score: float


def hypotheses(nbest: Any) -> list[Hypothesis]:
    if not isinstance(nbest, Mapping):
        raise InputError(f"The n-best lists are {brief(nbest)}, not a mapping. {SHAPE}")
    listed = []
    for utterance, entries in nbest.items():
        keys = (
            [k for k in entries if str(k).startswith("hyp")] if isinstance(entries, Mapping) else []
        )
        if not keys:
            raise InputError(f"The utterance {utterance!r} has no hypotheses. {SHAPE}")
        for key in keys:
            entry = entries[key] if isinstance(entries[key], Mapping) else {}
            text, score = entry.get("text"), entry.get("score")
            if not (isinstance(text, str) and isinstance(score, Real) and math.isfinite(score)):
                raise InputError(f"{key} of {utterance!r} is {brief(entries[key])}. {SHAPE}")
            listed.append(Hypothesis(utterance, key, text, score=float(score)))
    return listed
