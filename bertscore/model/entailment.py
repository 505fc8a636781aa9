"""Ask a natural-language-inference model whether one text follows from another."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from bertscore.model.embedder import Embedder
from bertscore.model.tokens import Ids


def margins(embedder: Embedder, pairs: Sequence[tuple[Ids, Ids]], batch_size: int) -> Tensor:
    """The entailment logit minus the contradiction logit of each (premise, hypothesis).

    The texts are ids without special tokens, of any length. The result is on the host.
    """
    tokenizer, encoder, model = embedder.tokenizer, embedder.encoder, embedder.checkpoint.model
    labels = {name.lower(): int(index) for index, name in model.config.id2label.items()}
    separator = np.tile(tokenizer.suffix, 2)  # RoBERTa's, between premise and hypothesis
    numbers: dict[bytes, int] = {}
    questions = []
    for premise, hypothesis in pairs:
        parts, any_will_do = _pieces(premise, hypothesis, tokenizer.capacity - len(separator))
        keys = [tokenizer.wrap(np.concatenate([p, separator, h])).tobytes() for p, h in parts]
        questions.append(([numbers.setdefault(key, len(numbers)) for key in keys], any_will_do))
    sequences = [np.frombuffer(key, dtype=np.int64) for key in numbers]

    def work(batch: list[int]) -> Tensor:
        states = encoder.states_at([sequences[index] for index in batch], [0] * len(batch))
        logits: Tensor = model.classifier(states[:, None])
        return logits[:, labels["entailment"]] - logits[:, labels["contradiction"]]

    found = encoder.gather(work, [len(ids) for ids in sequences], batch_size).numpy()
    pooled = [
        found[own].max() if any_will_do else found[own].mean() for own, any_will_do in questions
    ]
    return torch.from_numpy(np.array(pooled))


def _pieces(premise: Ids, hypothesis: Ids, room: int) -> tuple[list[tuple[Ids, Ids]], bool]:
    """Pairs that fit the model, and whether support in any one of them is enough.

    A short text stays whole. Two long ones are cut into the same number of pieces, which are
    paired in order.
    """
    if len(hypothesis) <= min(len(premise), room // 2):
        count = math.ceil(len(premise) / (room - len(hypothesis)))
        return [(part, hypothesis) for part in np.array_split(premise, count)], True
    if len(premise) <= room // 2:
        count = math.ceil(len(hypothesis) / (room - len(premise)))
        return [(premise, part) for part in np.array_split(hypothesis, count)], False
    count = math.ceil((len(premise) + len(hypothesis)) / (room - 2))  # each side may round up
    cut = np.array_split(premise, count), np.array_split(hypothesis, count)
    return list(zip(*cut, strict=True)), False
