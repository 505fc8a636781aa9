"""The trained heads: small MLPs that read a frozen entailment model's hidden states."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import safetensors
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.checks.models.encoding import Encoded
from bertscore.digests import digest
from bertscore.model.embedder import Embedder
from bertscore.options import catalog


class BaseModel(NamedTuple):
    """The model that a head was trained on."""

    name: str
    commit: str
    weights_digest: str  # by which a local copy is known, whatever its config says


class TrainedHead(NamedTuple):
    base: BaseModel
    layers: list[int]  # whose hidden states it reads
    features: list[str]  # the names of its other inputs, in order
    weights: Mapping[str, Tensor]

    @property
    def digest(self) -> str:
        return digest(self.weights[name].numpy() for name in sorted(self.weights))

    def suits(self, embedder: Embedder) -> bool:
        checkpoint = embedder.checkpoint
        is_same_commit = checkpoint.commit == self.base.commit
        has_same_weights = checkpoint.weights_digest == self.base.weights_digest
        return embedder.encoder.is_packed and (is_same_commit or has_same_weights)


@cache
def shipped_head(name: str) -> TrainedHead:
    return read_head(catalog.data_folder() / f"{name}.safetensors")


def read_head(path: Path) -> TrainedHead:
    with safetensors.safe_open(path, "pt") as file:
        weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        about = json.loads(file.metadata()["head"])
    return TrainedHead(BaseModel(**about["base"]), about["layers"], about["features"], weights)


def pooled(encoded: Encoded, last_tokens: int, features: Tensor) -> Encoded:
    """For a head that judges the text as a whole: the mean of its last tokens, as one token."""
    means = encoded.features[-last_tokens:].mean(0)
    tokens = encoded.tokens[-last_tokens:].mean(0, keepdim=True)
    return Encoded(tokens, torch.cat([means, features])[None])


def head_logits(weights: Mapping[str, Tensor], encoded: Encoded) -> Tensor:
    """(tokens, outputs). The features also skip the hidden layer."""
    hidden = encoded.tokens @ weights["states"] + encoded.features @ weights["features"]
    hidden = F.gelu(hidden + weights["hidden_bias"])
    return torch.cat([hidden, encoded.features], -1) @ weights["output"] + weights["output_bias"]
