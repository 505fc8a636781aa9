"""Callables for training loops: a metric for `Seq2SeqTrainer`, and a reward for TRL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from bertscore.corpus.result import Scores
from bertscore.errors import InputError
from bertscore.metric.rescaling import rescale
from bertscore.options import inputs
from bertscore.options.values import choice
from bertscore.scorer import BERTScorer, checked_scorer


def compute_metrics(tokenizer: Any, scorer: BERTScorer) -> "_Metrics":
    """For `Seq2SeqTrainer(compute_metrics=...)`, with `predict_with_generate=True`.

    The trainer's `tokenizer` decodes the ids, and the `scorer` scores the texts. It reports the
    means bertscore_precision, bertscore_recall and bertscore_f1.
    """
    return _Metrics(tokenizer, checked_scorer(scorer))


def reward(scorer: BERTScorer, reference: str = "reference", *, measure: str = "f1") -> "_Reward":
    """For TRL's `reward_funcs`. The reward is the `scorer`'s `measure`: precision, recall or f1.

    `reference` names the dataset's column of references.
    An empty completion gets the reward of a raw 0, and no other completion gets less.
    A row whose reference is None gets None, which TRL leaves out.
    """
    # IDF from each batch would make a reward depend on its neighbours, so this demands a table.
    checked_scorer(scorer).for_references(None)
    return _Reward(scorer, reference, choice("measure", measure, Scores._fields))


@dataclass
class _Metrics:
    tokenizer: Any
    scorer: BERTScorer
    held: list[inputs.Row] = field(default_factory=list)

    def __call__(self, evaluation: Any, compute_result: bool = True) -> dict[str, float]:
        """With `batch_eval_metrics`, the trainer asks for the result only with the last batch."""
        predictions, labels = evaluation[0], evaluation[1]
        predictions = predictions[0] if isinstance(predictions, tuple) else predictions
        self.held += inputs.rows(self._decode(predictions), self._decode(labels))
        if not compute_result:
            return {}
        rows, self.held = self.held, []
        measures = self.scorer.evaluate(rows).measures
        return {f"bertscore_{name}": values.mean().item() for name, values in measures.items()}

    def _decode(self, batch: Any) -> list[str]:
        rows = [np.asarray(ids.cpu() if torch.is_tensor(ids) else ids) for ids in batch]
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

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        if self.reference not in columns:
            raise InputError(
                f"The dataset has no column {self.reference!r}. The reward was given: "
                f"{', '.join(columns)}. Name the right one with reward(scorer, reference=...)."
            )
        references = [_text(value) for value in columns[self.reference]]
        texts = [_text(value) or "" for value in completions]
        rows = inputs.rows(texts, ["" if one is None else one for one in references])
        floor = 0.0
        if self.scorer.rescale_with_baseline:
            baseline = self.scorer.baseline_vals[Scores._fields.index(self.measure)]
            floor = float(rescale(baseline * 0, baseline))
        # Empty completions are routine in training, and not worth a warning at every step.
        tokenized = self.scorer.metric.tokenize([row.candidate for row in rows])
        real = [i for i, one in enumerate(tokenized) if not one.blank and references[i] is not None]
        scored = self.scorer.evaluate(
            [rows[i] for i in real], place=lambda i: f"completion {real[i]}"
        )
        rewards = np.full(len(rows), floor)
        rewards[real] = np.maximum(scored.measures[self.measure].numpy(), floor)
        return [None if r is None else v for r, v in zip(references, rewards.tolist(), strict=True)]


def _text(value: Any) -> Any:
    """The assistant's last words, if `value` is a chat; otherwise `value` as it is."""
    if isinstance(value, Mapping) and "content" in value:  # one message, whatever its role
        value = [{"content": value["content"]}]
    if not isinstance(value, list) or not all(isinstance(message, Mapping) for message in value):
        return value
    for message in reversed(value):
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        if message.get("role", "assistant") == "assistant" and content:
            return content
    return ""
