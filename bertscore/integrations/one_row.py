"""Scores and verdicts for tools that ask about one row at a time, from many threads.

Nothing here imports torch before the first row.
"""

from functools import cached_property
from typing import Any

import bertscore
from bertscore.checks.settings import CheckSettings
from bertscore.locks import new_lock
from bertscore.options.settings import Settings
from bertscore.options.validation import share
from bertscore.registry import PRESETS

# A model already uses every core, and dozens of passes at once would only fill the memory.
_TURN = new_lock()


class Similarity:
    """The `options` are those of `BERTScorer`."""

    def __init__(self, options: dict[str, Any]) -> None:
        names_a_model = options.keys() & {"lang", "model_type", "model", "preset"}
        self._options = options if names_a_model else {"lang": "en", **options}
        Settings(**self._options)

    def __call__(self, text: Any, references: Any, question: Any) -> "bertscore.Result":
        preset = PRESETS.get(self._options.get("preset", ""))
        asked = [question] if question and preset and preset.takes_questions else None
        with _TURN:
            return self._scorer.evaluate([(text, references)], questions=asked)

    @cached_property
    def _scorer(self) -> "bertscore.BERTScorer":
        """IDF from one row's references would mean nothing, so this demands a table."""
        return bertscore.BERTScorer(**self._options).for_references(None)


class Check:
    """`name` is "answers" or "support". The `options` are those of `Checker`."""

    def __init__(self, name: str, threshold: float, options: dict[str, Any]) -> None:
        self._name = name
        self._threshold = share("threshold", threshold)
        self._options = options
        CheckSettings.of(options)

    def __call__(self, text: Any, references: Any, question: Any) -> "bertscore.Verdicts":
        with _TURN:
            verdicts: bertscore.Verdicts = self._method(
                [text], [references], questions=[question], threshold=self._threshold
            )
        return verdicts

    @cached_property
    def _method(self) -> Any:
        return getattr(bertscore.Checker(**self._options), self._name)
