"""What a default model, as it is, makes of a question, a source and a text in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.model.embedder import Embedder
from bertscore.model.entailment import PairFormat
from bertscore.model.network.adapters import Frozen
from bertscore.model.tokenizing.tokens import Ids


class Sides(NamedTuple):
    """The ids of one pass, without special tokens."""

    question: Ids
    source: Ids
    text: Ids

    @property
    def pair(self) -> tuple[Ids, Ids]:
        return np.concatenate([self.question, self.source]), self.text


class Observation(NamedTuple):
    frozen: Frozen
    max_cosine: Tensor  # each adapting token's best cosine with the source, in two layers


def top_layers(depth: int) -> range:
    """Those that have adapters: a third of all."""
    return range(depth - max(depth // 3, 1) + 1, depth + 1)


def observed(embedder: Embedder, batch: Sequence[Sides]) -> list[Observation]:
    pair_format = PairFormat(embedder.tokenizer)
    sequences = [pair_format.ids(*sides.pair) for sides in batch]
    inputs = [number - 1 for number in top_layers(embedder.checkpoint.depth)]
    states = embedder.encoder.states(sequences, [inputs[0] // 2, *inputs])
    observations = []
    for sides, own in zip(batch, states.split(list(map(len, sequences)), 1), strict=True):
        frozen = Frozen(own[1:], own.shape[1] - pair_format.after - len(sides.text))
        unit = F.normalize(own[:2], dim=-1)
        source = unit[:, pair_format.before + len(sides.question) : frozen.start]
        max_cosine = torch.amax(unit[:, frozen.positions[: frozen.adapting]] @ source.mT, -1)
        observations.append(Observation(frozen, max_cosine.T))
    return observations
