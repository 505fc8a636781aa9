"""Ask a natural-language-inference model whether one text follows from another."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.errors import InputError, ModelError
from bertscore.model.batching import in_input_order
from bertscore.model.embedder import Embedder
from bertscore.model.inference import inference_context
from bertscore.model.ragged import Ids
from bertscore.model.tokenizing.tokenizer import Tokenizer

# How checkpoints name the two labels, without case or punctuation. The first match counts.
_YES = "entailment entailed entails supports supported".split()
_CONTRADICTION = "contradiction contradicts refutes".split()
_NO = [*_CONTRADICTION, "notentailment", "nonentailment", "unsupported"]


class Entailment(NamedTuple):
    strength: float  # the mean of the margin and of the log-odds, which also heed "neutral"
    is_contradiction: bool  # never, for a model without such a label


class PairFormat:
    """How a model's tokenizer joins two texts, given as ids without special tokens."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        spec = tokenizer.spec
        if spec.pair is None:
            raise ModelError(f"Cannot tell how {spec.class_name} joins two texts.")
        self._special = [np.array(ids, np.int64) for ids in spec.pair]
        self._segments = spec.segments
        self.before, self.between, self.after = map(len, self._special)  # so many special tokens
        self.room = tokenizer.max_length - self.before - self.between - self.after  # for both texts
        if self.room < 4:
            raise InputError(
                f"max_length={tokenizer.max_length} has no room for two texts. Raise it."
            )

    def ids(self, first: Ids, second: Ids) -> Ids:
        before, between, after = self._special
        return np.concatenate([before, first, between, second, after])

    def segments(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[Ids] | None:
        """For each pair, the segment of each token. None for a model that has no use for them."""
        if not self._segments:
            return None
        opening, first, middle, second, closing = self._segments
        return [
            np.array(
                opening + first[:1] * len(a) + middle + second[:1] * len(b) + closing, np.int64
            )
            for a, b in pairs
        ]


class EntailmentModel:
    """It takes pairs (premise, hypothesis) of ids without special tokens, of any length."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        labels = embedder.checkpoint.spec.labels
        named = {re.sub("[^a-z]", "", name.lower()): i for i, name in enumerate(labels)}
        label_numbers = [[named[name] for name in names if name in named] for names in (_YES, _NO)]
        if not all(label_numbers):
            raise ModelError(
                f"{embedder.settings.name!r} has the labels {labels[:5]}, which do "
                "not say which is entailment and which is contradiction. Use an entailment (NLI) "
                "model, or name its labels under id2label in its config.json."
            )
        self._yes, self._no = label_numbers[0][0], label_numbers[1][0]
        self._tells_contradictions = any(name in named for name in _CONTRADICTION)
        self.format = PairFormat(embedder.tokenizer)

    def log_probabilities(self, pairs: Sequence[tuple[Ids, Ids]]) -> Tensor:
        """(pairs, 2), on the host: those of entailment, and of contradiction."""
        if not pairs:
            return torch.zeros(0, 2)
        return self._ask(
            pairs,
            lambda logits: torch.stack(
                [logits.log_softmax(1)[:, label] for label in (self._yes, self._no)], 1
            ),
        )

    def entailments(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[Entailment]:
        def measure(logits: Tensor) -> Tensor:
            others = torch.cat([logits[:, : self._yes], logits[:, self._yes + 1 :]], 1)
            strength = logits[:, self._yes] - (logits[:, self._no] + others.logsumexp(1)) / 2
            return torch.stack([strength, logits.softmax(1)[:, self._no]], 1)

        return [
            Entailment(strength, self._tells_contradictions and contradiction > 0.5)
            for strength, contradiction in self._ask(pairs, measure).tolist()
        ]

    def _ask(self, pairs: Sequence[tuple[Ids, Ids]], measure: Callable[[Tensor], Tensor]) -> Tensor:
        """(pairs, values). The first of the values that `measure` gives ranks a pair's pieces."""
        if not pairs:
            return torch.zeros(0, 1, dtype=torch.float32, device="cpu")
        numbers: dict[tuple[bytes, bytes], int] = {}
        distinct: list[tuple[Ids, Ids]] = []
        questions = []
        encoder = self._embedder.encoder
        for premise, hypothesis in pairs:
            parts, any_will_do = _pieces(premise, hypothesis, self.format.room)
            keys = [(first.tobytes(), second.tobytes()) for first, second in parts]
            for key, part in zip(keys, parts, strict=True):
                if numbers.setdefault(key, len(distinct)) == len(distinct):
                    distinct.append(part)
            questions.append(([numbers[key] for key in keys], any_will_do))
        joined = [self.format.ids(*part) for part in distinct]

        results = []
        for attempt in encoder.batches(list(map(len, joined)), self._embedder.settings.batch_size):
            with attempt as batch:
                segments = self.format.segments([distinct[index] for index in batch])
                logits = encoder.logits([joined[i] for i in batch], [0] * len(batch), segments)
                results.append((batch, measure(logits)))
        with inference_context(encoder.device):
            on_host = in_input_order(results, 0).cpu()
        self._embedder.check_finite(on_host)
        values = on_host.numpy()
        pooled = [
            values[pieces[values[pieces, 0].argmax()]] if any_will_do else values[pieces].mean(0)
            for pieces, any_will_do in questions
        ]
        return torch.from_numpy(np.array(pooled))


def _pieces(premise: Ids, hypothesis: Ids, room: int) -> tuple[list[tuple[Ids, Ids]], bool]:
    """Pairs that fit the model, and whether support in any one of them is enough.

    A short text stays whole. Two long ones are cut into the same number of pieces, which are
    paired in order.
    """
    if len(hypothesis) <= min(len(premise), room // 2):
        count = math.ceil(len(premise) / (room - len(hypothesis))) or 1
        return [(part, hypothesis) for part in np.array_split(premise, count)], True
    if len(premise) <= room // 2:
        count = math.ceil(len(hypothesis) / (room - len(premise)))
        return [(premise, part) for part in np.array_split(hypothesis, count)], False
    count = math.ceil((len(premise) + len(hypothesis)) / (room - 2))  # each side may round up
    cut = np.array_split(premise, count), np.array_split(hypothesis, count)
    return list(zip(*cut, strict=True)), False
