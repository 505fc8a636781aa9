"""Scores and verdicts for tools that ask about one row at a time, from many threads.

Nothing here imports torch before the first row.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import bertscore
from bertscore.options.settings import Settings
from bertscore.options.values import share

# A model already uses every core, and dozens of passes at once would only fill the memory.
_TURN = threading.Lock()


class Judged(NamedTuple):
    passed: bool
    probability: float
    answer: str  # the words that were judged
    reasons: str
    signature: str


def similarity(options: dict[str, Any]) -> Callable[[str, Any, str], tuple[dict[str, float], str]]:
    """From a text, its references and its question, to its measures and their signature."""
    if not options.keys() & {"lang", "model_type", "model", "preset"}:
        options = {"lang": "en", **options}
    Settings(**options)
    scorers: list[Any] = []

    def score(text: str, references: Any, question: str) -> tuple[dict[str, float], str]:
        with _TURN:
            if not scorers:
                # IDF from one row's references would mean nothing, so this demands a table.
                scorers.append(bertscore.BERTScorer(**options).for_references(None))
            asked = [question] if question and options.get("preset") == "long_answer" else None
            result = scorers[0].evaluate([(text, references)], questions=asked)
        return {name: values.item() for name, values in result.measures.items()}, result.signature

    return score


def check(
    name: str, threshold: float, options: dict[str, Any]
) -> Callable[[str, Any, str], Judged]:
    """From a text, its gold answers or its source, and its question. `name` names the check."""
    share("threshold", threshold)
    Settings(**options)
    checkers: list[Any] = []

    def judge(text: str, references: Any, question: str) -> Judged:
        with _TURN:
            if not checkers:
                checkers.append(bertscore.Checker(**options))
            method = getattr(checkers[0], name)
            verdicts = method([text], [references], questions=[question], threshold=threshold)
        outcome = verdicts.outcome(0)
        reasons, judged = (
            "\n".join(outcome.reasons()),
            outcome.finding.judged or outcome.row.candidate,
        )
        return Judged(
            outcome.passed, verdicts.probability.item(), judged, reasons, verdicts.signature
        )

    return judge
