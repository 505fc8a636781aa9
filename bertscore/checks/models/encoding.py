"""Hidden states of the frozen encoder for (question, source, text)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.model.embedder import Embedder
from bertscore.model.entailment import PairFormat
from bertscore.model.fast import PackedNetwork
from bertscore.model.ragged import Ids


class InputIds(NamedTuple):
    """The token ids of one forward pass, without special tokens."""

    question: Ids
    source: Ids
    text: Ids

    @property
    def pair(self) -> tuple[Ids, Ids]:
        """The premise and the hypothesis."""
        return np.concatenate([self.question, self.source]), self.text


class Encoded(NamedTuple):
    """What a trained head reads of one forward pass. The states are layer-normalized."""

    tokens: Tensor  # the text's hidden states, layer beside layer: (tokens, layers * width)
    features: Tensor  # (tokens, features), in the order of `feature_names`


def feature_names(labels: Sequence[str]) -> list[str]:
    """The model's own log-probabilities at each token and for the whole text, and a cosine."""
    of_classifier = [f"{place}_log_p_{label}" for place in ("token", "text") for label in labels]
    return [*of_classifier, "max_cosine"]


def encode(embedder: Embedder, batch: Sequence[InputIds], layers: Sequence[int]) -> list[Encoded]:
    """`max_cosine` is with the source's tokens, in the first of the `layers`."""
    network, pair_format = embedder.encoder.network, PairFormat(embedder.tokenizer)
    assert isinstance(network, PackedNetwork)
    sequences = [pair_format.ids(*ids.pair) for ids in batch]
    states = embedder.encoder.states(sequences, sorted({*layers, network.depth}))
    results = []
    for ids, own in zip(batch, states.split(list(map(len, sequences)), 1), strict=True):
        text_start = own.shape[1] - pair_format.after - len(ids.text)
        source = own[0, pair_format.before + len(ids.question) : text_start]
        cls_and_text = torch.cat([own[:, :1], own[:, text_start:][:, : len(ids.text)]], 1)
        cosines = F.normalize(cls_and_text[0, 1:], dim=-1) @ F.normalize(source, dim=-1).T
        log_p = F.log_softmax(network.head(cls_and_text[-1]), -1) / 4  # of about unit size
        features = [log_p[1:], log_p[:1].expand(len(ids.text), -1), 2 * cosines.amax(1, True)]
        normed = F.layer_norm(cls_and_text[: len(layers), 1:], own.shape[-1:])
        results.append(Encoded(normed.transpose(0, 1).flatten(1), torch.cat(features, 1)))
    return results
