"""The `compute_metrics` of a transformers `Trainer`."""

import sys
import traceback
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np
import torch

from bertscore.errors import InputError
from bertscore.options import inputs
from bertscore.scorer import BERTScorer

_PADDING = -100  # The trainer pads labels and predictions with it, and hides a prompt's labels.


@dataclass
class TrainerMetrics:
    tokenizer: Any
    scorer: BERTScorer
    held: list[list[inputs.Row]] = field(default_factory=list)  # the batches so far
    loop: FrameType | None = None  # that they came from

    def __call__(self, evaluation: Any, compute_result: bool = True) -> dict[str, float]:
        """With `batch_eval_metrics`, the trainer asks for the result only with the last batch."""
        predictions, labels = _sequences(evaluation[0]), _sequences(evaluation[1])
        predictions = self._without_prompts(
            predictions, labels, getattr(evaluation, "inputs", None)
        )
        batch = inputs.rows(self._decoded(predictions), self._decoded(labels))
        if (loop := _evaluation_loop()) is not self.loop:  # The one before it was interrupted.
            self.held = []
            self.loop = loop
        self.held.append(batch)
        if not compute_result:
            return {}
        batches = self.held
        self.held = []
        self.loop = None
        measures = self.scorer.evaluate([row for batch in batches for row in batch]).measures
        return {f"bertscore_{name}": values.mean().item() for name, values in measures.items()}

    def _without_prompts(self, predictions: list[Any], labels: list[Any], given: Any) -> list[Any]:
        """A decoder-only model gives back its prompt before its answer."""
        ids, answers = list(map(self._words, predictions)), list(map(self._words, labels))
        if given is not None:
            prompts = list(
                map(
                    self._words, _sequences(given["input_ids"] if hasattr(given, "keys") else given)
                )
            )
            pairs = list(zip(ids, prompts, strict=True))
            if self._is_for_a_decoder(labels) and all(whole[: len(p)] == p for whole, p in pairs):
                return [np.array(whole[len(prompt) :], np.int64) for whole, prompt in pairs]
        elif self._is_for_a_decoder(labels) and all(
            len(whole) > len(answer) + 1 for whole, answer in zip(ids, answers, strict=False)
        ):
            raise InputError(
                "These predictions seem to start with their prompts, as a decoder-only model's do. "
                'Set include_for_metrics=["inputs"], so that the prompts can be cut off.'
            )
        return predictions

    def _is_for_a_decoder(self, labels: list[Any]) -> bool:
        """An encoder-decoder's tokenizer adds an end token, and its labels hide nothing."""
        hides_prompts = any(len(row) and row[0] == _PADDING != row.max() for row in labels)
        return hides_prompts or self.tokenizer.encode("a")[-1] not in self.tokenizer.all_special_ids

    def _words(self, ids: Any) -> list[int]:
        return list(ids[(ids >= 0) & ~np.isin(ids, self.tokenizer.all_special_ids)].tolist())

    def _decoded(self, rows: list[Any]) -> list[str]:
        decode = self.tokenizer.decode
        return [decode(ids[ids >= 0].tolist(), skip_special_tokens=True) for ids in rows]


def _evaluation_loop() -> FrameType | None:
    """The trainer says when an evaluation ends, but not when one starts."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return next((frame for frame in frames if frame.f_code.co_name == "evaluation_loop"), None)


def _sequences(values: Any) -> list[Any]:
    """Rows of ids, from one array or from a list of batches (see `eval_do_concat_batches`)."""
    rows = []
    for part in values[0] if isinstance(values, tuple) else values:
        part = part[0] if isinstance(part, tuple) else part
        ids = np.asarray(part.cpu() if torch.is_tensor(part) else part)
        if ids.ndim not in (1, 2) or ids.dtype.kind not in "iu":
            raise InputError(
                "These predictions are logits, not ids. Set predict_with_generate=True."
            )
        rows += list(np.atleast_2d(ids))
    return rows
