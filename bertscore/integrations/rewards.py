"""Rewards for TRL, from a scorer or from a check."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bertscore.errors import InputError
from bertscore.notes import Note
from bertscore.options import inputs
from bertscore.options.chats import unwrapped
from bertscore.prose.cleaning import SPECIAL_TOKENS, cleaned
from bertscore.scorer import BERTScorer

if TYPE_CHECKING:
    from bertscore.checks.checker import Checker

# The format that many training prompts ask for. A text with words outside the tags stays whole.
_TAGGED_ANSWER = re.compile(r"<(answer|final_answer)>((?:(?!</?\1>).)*)</\1>", re.DOTALL)
_BELOW_THE_LOWEST = 0.01


def _final_text(text: str) -> str:
    """What follows the reasoning, without a pair of answer tags around all of it."""
    answer = SPECIAL_TOKENS.sub("", cleaned(text, "safe").words.text).strip()
    tagged = _TAGGED_ANSWER.fullmatch(answer)
    return tagged[2].strip() if tagged else answer


@dataclass(kw_only=True)
class Reward(ABC):
    reference: str  # the names of the dataset's columns
    questions: str | None
    measure: str

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        for argument, name in [("reference", self.reference), ("questions", self.questions)]:
            if name is not None and name not in columns:
                raise InputError(
                    f"The dataset has no column {name!r}. The reward was given: "
                    f"{', '.join(columns)}. Name the right one with reward(scorer, {argument}=...)."
                )
        answers = inputs.texts([unwrapped(value) or "" for value in completions], "completions")
        references = list(map(self._reference, columns[self.reference]))
        if len(references) != len(answers):
            raise InputError(
                f"There are {len(answers)} completions but {len(references)} references."
            )
        # Empty completions are routine in training, and not worth a warning at every step.
        rows = [
            row
            for row, answer in enumerate(answers)
            if _final_text(answer) and references[row] is not None
        ]
        asked = self._asked(columns)
        values = self._values(
            [answers[row] for row in rows],
            [references[row] for row in rows],
            questions=asked and [inputs.question(asked[row] or "", "A question") for row in rows],
            place=lambda number: f"completion {rows[number]}",
        )
        given = {row: value for row, value in zip(rows, values, strict=True) if value is not None}
        lowest = min(given.values(), default=0.0)
        empty = 0.0 if lowest >= 0 else lowest - _BELOW_THE_LOWEST
        return [
            None if own is None else given.get(row, empty) for row, own in enumerate(references)
        ]

    @abstractmethod
    def _values(
        self, answers: list[str], references: list[Any], **how: Any
    ) -> Sequence[float | None]:
        """None for an answer that turns out to be blank."""

    def _reference(self, value: Any) -> Any:
        return unwrapped(value)

    def _asked(self, columns: dict[str, Any]) -> Any:
        return list(columns[self.questions]) if self.questions else None


@dataclass(kw_only=True)
class ScoreReward(Reward):
    scorer: BERTScorer

    @property
    def __name__(self) -> str:
        """TRL logs a reward under this."""
        return f"bertscore_{self.measure}"

    def _values(
        self, answers: list[str], references: list[Any], **how: Any
    ) -> Sequence[float | None]:
        pairs = [
            (_final_text(row.candidate), list(map(_final_text, row.references)))
            for row in inputs.rows(answers, references)
        ]
        result = self.scorer.evaluate(pairs, **how)
        values = zip(result.measures[self.measure].tolist(), result.notes, strict=True)
        return [None if Note.BLANK in notes else value for value, notes in values]


@dataclass(kw_only=True)
class CheckReward(Reward):
    checker: "Checker"
    check: str
    threshold: float

    @property
    def __name__(self) -> str:
        return f"bertscore_{self.check}"

    def _values(self, answers: list[str], references: list[Any], **how: Any) -> list[float]:
        method = getattr(self.checker, self.check)
        verdicts = method(answers, references, threshold=self.threshold, **how)
        values: list[float] = getattr(verdicts, self.measure).double().tolist()
        if self.check == "answers":
            return values
        # A text without a claim gets 0, or a model would learn to say nothing.
        return [value * bool(verdicts.row(number).claims()) for number, value in enumerate(values)]

    def _reference(self, value: Any) -> Any:
        """A source's dicts are records, and never chats."""
        return value if self.check == "support" else unwrapped(value)

    def _asked(self, columns: dict[str, Any]) -> Any:
        name = self.questions or ("question" if "question" in columns else "prompts")
        return list(columns[name]) if name in columns else None
