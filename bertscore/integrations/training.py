"""Callables for training loops: a metric for `Seq2SeqTrainer`, and a reward for TRL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bertscore.analysis.clients import pipeline_of
from bertscore.corpus.pipeline import Scores
from bertscore.errors import InputError
from bertscore.metric.rescaling import rescale
from bertscore.options import inputs
from bertscore.options.settings import choice
from bertscore.scorer import BERTScorer


def compute_metrics(tokenizer: Any, scorer: BERTScorer) -> "_Metrics":
    """For `Seq2SeqTrainer(compute_metrics=...)`, with `predict_with_generate=True`.

    It reports the means bertscore_precision, bertscore_recall and bertscore_f1.
    """
    pipeline_of(scorer, ())
    return _Metrics(tokenizer, scorer)


def reward(scorer: BERTScorer, reference: str = "reference", *, measure: str = "f1") -> "_Reward":
    """For TRL's `reward_funcs`. `reference` names the dataset's column of references.

    An empty completion gets the reward of a raw 0, and no other completion gets less.
    """
    pipeline_of(scorer, None)  # IDF from each batch would make a reward depend on its neighbours
    return _Reward(scorer, reference, choice("measure", measure, Scores._fields))


@dataclass
class _Metrics:
    tokenizer: Any
    scorer: BERTScorer

    def __call__(self, evaluation: Any) -> dict[str, float]:
        predictions, labels = evaluation[0], evaluation[1]
        predictions = predictions[0] if isinstance(predictions, tuple) else predictions
        rows = inputs.rows(self._decode(predictions), self._decode(labels))
        scored = pipeline_of(self.scorer, inputs.all_references(rows)).score(rows)
        means = scored.values[:, 0].mean(1).tolist()
        return {f"bertscore_{name}": mean for name, mean in zip(Scores._fields, means, strict=True)}

    def _decode(self, batch: Any) -> list[str]:
        rows = [np.asarray(ids) for ids in batch]
        if any(ids.ndim != 1 or ids.dtype.kind not in "iu" for ids in rows):
            raise InputError(
                "These predictions are logits, not ids. Set predict_with_generate=True."
            )
        # The trainer pads both labels and predictions with -100, which is no token.
        return [
            self.tokenizer.decode(ids[ids >= 0].tolist(), skip_special_tokens=True) for ids in rows
        ]


@dataclass
class _Reward:
    scorer: BERTScorer
    reference: str
    measure: str

    @property
    def __name__(self) -> str:
        """TRL logs a reward under this."""
        return f"bertscore_{self.measure}"

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float]:
        if self.reference not in columns:
            raise InputError(
                f"The dataset has no column {self.reference!r}. The reward was given: "
                f"{', '.join(columns)}. Name the right one with reward(scorer, reference=...)."
            )
        references = [_text(value) for value in columns[self.reference]]
        rows = inputs.rows([_text(value) or "" for value in completions], references)
        pipeline, index = pipeline_of(self.scorer, None), Scores._fields.index(self.measure)
        floor = float(rescale(pipeline.zeros(), pipeline.baseline)[index, 0])
        # Empty completions are routine in training, and not worth a warning at every step.
        tokenized = pipeline.tokenize([row.candidate for row in rows])
        real = [number for number, tokens in enumerate(tokenized) if not tokens.blank]
        scored = pipeline.score([rows[i] for i in real], place=lambda i: f"completion {real[i]}")
        rewards = np.full(len(rows), floor)
        rewards[real] = np.maximum(scored.values[index, 0].numpy(), floor)
        return list(rewards.tolist())


def _text(value: Any) -> Any:
    """The assistant's last words, if `value` is a chat; otherwise `value` as it is."""
    if not isinstance(value, list) or not all(isinstance(message, Mapping) for message in value):
        return value
    for message in reversed(value):
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        if message.get("role", "assistant") == "assistant" and content:
            return content
    return ""
