"""Ask a natural-language-inference model whether each text of a pair follows from the other."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from bertscore.model.devices import exact_arithmetic
from bertscore.model.embedder import Embedder
from bertscore.model.tokens import Ids, Tokens


def margins(
    embedder: Embedder,
    cands: Sequence[Tokens],
    refs: Sequence[Tokens],
    batch_size: int,
    advance: Callable[[float], object] | None = None,
) -> Tensor:
    """The entailment logit minus the contradiction logit, on the host: (2, pairs).

    The first row asks whether the reference supports the candidate, as precision does.
    """
    tokenizer, encoder, model = embedder.tokenizer, embedder.encoder, embedder.checkpoint.model
    labels = {name.lower(): int(index) for index, name in model.config.id2label.items()}
    separator = np.tile(tokenizer.suffix, 2)  # RoBERTa's, between premise and hypothesis
    numbers: dict[bytes, int] = {}
    questions = []
    for premise, hypothesis in [*zip(refs, cands, strict=True), *zip(cands, refs, strict=True)]:
        bodies = tokenizer.body(premise.ids), tokenizer.body(hypothesis.ids)
        parts, any_will_do = _pieces(*bodies, tokenizer.capacity - len(separator))
        keys = [tokenizer.wrap(np.concatenate([p, separator, h])).tobytes() for p, h in parts]
        questions.append(([numbers.setdefault(key, len(numbers)) for key in keys], any_will_do))
    sequences = [np.frombuffer(key, dtype=np.int64) for key in numbers]

    def work(batch: list[int]) -> Tensor:
        states = encoder.states_at([sequences[index] for index in batch], [0] * len(batch))
        with exact_arithmetic(encoder.device):
            logits: Tensor = model.classifier(states[:, None])
        return logits[:, labels["entailment"]] - logits[:, labels["contradiction"]]

    lengths, found = [len(ids) for ids in sequences], np.empty(len(sequences), dtype=np.float32)
    total = sum(lengths)
    for batch, values in encoder.batcher.run(work, lengths, batch_size):
        found[batch] = values.cpu().numpy()
        if advance:
            advance(sum(lengths[index] for index in batch) / total)
    pooled = [
        found[own].max() if any_will_do else found[own].mean() for own, any_will_do in questions
    ]
    return torch.from_numpy(np.array(pooled)).view(2, -1)


def _pieces(premise: Ids, hypothesis: Ids, room: int) -> tuple[list[tuple[Ids, Ids]], bool]:
    """Pairs that fit the model, and whether support in any one of them is enough.

    Two long texts are cut at the same shares of their length. A short one stays whole.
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
