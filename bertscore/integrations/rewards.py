"""Rewards for TRL, from a scorer or from a check."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bertscore.checks.checker import Checker
from bertscore.checks.outcome import NO_CLAIM
from bertscore.corpus.result import Scores
from bertscore.errors import InputError
from bertscore.metric.rescaling import rescale
from bertscore.options import inputs
from bertscore.options.chats import read_chat
from bertscore.options.inputs import Place
from bertscore.prose.cleaning import SPECIAL_TOKENS, cleaned
from bertscore.scorer import BERTScorer


@dataclass
class Reward(ABC):
    reference: str
    questions: str | None
    measure: str

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        for argument, name in [("reference", self.reference), ("questions", self.questions)]:
            if name is not None and name not in columns:
                raise InputError(
                    f"The dataset has no column {name!r}. The reward was given: "
                    f"{', '.join(columns)}. Name the right one with reward(scorer, {argument}=...)."
                )
        answers = [
            inputs.text(_alone(value) or "", f"completions[{i}]")
            for i, value in enumerate(completions)
        ]
        references = [self._reference(value) for value in columns[self.reference]]
        if len(references) != len(answers):
            raise InputError(
                f"There are {len(answers)} completions but {len(references)} references."
            )
        rewards = [None if reference is None else self._floor() for reference in references]
        # Empty completions are routine in training, and not worth a warning at every step.
        rows = [
            row
            for row, answer in enumerate(answers)
            if SPECIAL_TOKENS.sub("", cleaned(answer, "safe").words.text).strip()
            and references[row] is not None
        ]
        asked = self._asked(columns)
        values = self._values(
            [answers[row] for row in rows],
            [references[row] for row in rows],
            None
            if asked is None
            else [inputs.question(asked[row] or "", "A question") for row in rows],
            lambda number: f"completion {rows[number]}",
        )
        for row, value in zip(rows, values, strict=True):
            rewards[row] = max(value, self._floor())
        return rewards

    @abstractmethod
    def _values(
        self, answers: list[str], references: list[Any], questions: list[str] | None, place: Place
    ) -> list[float]: ...

    def _floor(self) -> float:
        return 0.0

    def _reference(self, value: Any) -> Any:
        return _alone(value)

    def _asked(self, columns: dict[str, Any]) -> Any:
        return columns[self.questions] if self.questions else None


@dataclass
class ScoreReward(Reward):
    scorer: BERTScorer

    @property
    def __name__(self) -> str:
        """TRL logs a reward under this."""
        return f"bertscore_{self.measure}"

    def _values(
        self, answers: list[str], references: list[Any], questions: list[str] | None, place: Place
    ) -> list[float]:
        result = self.scorer.evaluate(
            inputs.rows(answers, references), questions=questions, place=place
        )
        return result.measures[self.measure].tolist()

    def _floor(self) -> float:
        if not self.scorer.rescale_with_baseline:
            return 0.0
        baseline = self.scorer.baseline_vals[Scores._fields.index(self.measure)]
        return float(rescale(baseline * 0, baseline))


@dataclass
class CheckReward(Reward):
    checker: Checker
    check: str
    threshold: float

    @property
    def __name__(self) -> str:
        return f"bertscore_{self.check}"

    def _values(
        self, answers: list[str], references: list[Any], questions: list[str] | None, place: Place
    ) -> list[float]:
        how = {"questions": questions, "threshold": self.threshold, "place": place}
        verdicts = getattr(self.checker, self.check)(answers, references, **how)
        values: list[float] = getattr(verdicts, self.measure).double().tolist()
        for row in range(len(values)) if self.check == "support" else ():
            if all(sentence.verdict == NO_CLAIM for sentence in verdicts.outcome(row).sentences()):
                values[row] = 0.0  # or a model would learn to say nothing
        return values

    def _reference(self, value: Any) -> Any:
        """An empty list is a question without an answer, and a source's dicts are records."""
        is_as_it_is = self.check == "support" or (isinstance(value, list) and not value)
        return value if is_as_it_is else _alone(value)

    def _asked(self, columns: dict[str, Any]) -> Any:
        return (
            columns[self.questions]
            if self.questions
            else columns.get("question", columns.get("prompts"))
        )


def _alone(value: Any) -> Any:
    """A chat's answer, the one item of a list, or else the `value`."""
    if chat := read_chat(value):
        return chat.answer
    return value[0] if isinstance(value, list) and len(value) == 1 else value
