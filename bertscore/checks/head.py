"""The small heads and adapters of our own, which give each token of a text its log-odds."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import safetensors
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.checks.observing import Observation
from bertscore.digests import digest
from bertscore.model.embedder import Embedder
from bertscore.model.network.adapters import adapted_states
from bertscore.model.network.packed import PackedNetwork
from bertscore.options import catalog


class Learned(NamedTuple):
    """What a script in benchmarks/ has fitted for one model."""

    tensors: Mapping[str, Tensor]
    names: Sequence[str]  # the model's on the hub, and the digest of a local copy of it
    digest: str

    def suits(self, embedder: Embedder) -> bool:
        is_named = embedder.settings.name in self.names and embedder.checkpoint.commit is not None
        return embedder.encoder.is_packed and (
            is_named or embedder.checkpoint.revision in self.names
        )


@cache
def learned(name: str) -> Learned:
    with safetensors.safe_open(catalog.data_folder() / f"{name}.safetensors", "pt") as file:
        tensors = {key: file.get_tensor(key).float() for key in sorted(file.keys())}
        names = json.loads(file.metadata()["names"])
    return Learned(tensors, names, digest(tensor.numpy() for tensor in tensors.values()))


def token_log_odds(
    network: PackedNetwork,
    tensors: Mapping[str, Tensor],
    observations: Sequence[Observation],
    features: Sequence[Tensor],
    dropout: Callable[[Tensor], Tensor] = lambda states: states,
) -> list[Tensor]:
    """For each observation, (its text's tokens, outputs). `features` has a row for each token."""
    frozen = [observation.frozen for observation in observations]
    states = adapted_states(network, tensors, frozen).split([own.adapting for own in frozen])
    results = []
    for own, observation, known in zip(states, observations, features, strict=True):
        text = slice(1, 1 + len(known))
        verdicts = F.log_softmax(network.head(own), -1) / 4  # the classifier's, at every token
        evidence = [
            verdicts[text],
            verdicts[:1].expand(len(known), -1),
            observation.max_cosine[text],
        ]
        plain = torch.cat([*evidence, known], -1)
        hidden = dropout(own[text]) @ tensors["token"] + dropout(own[:1]) @ tensors["whole"]
        hidden = F.gelu(hidden + plain @ tensors["evidence"] + tensors["hidden_bias"])
        results.append(torch.cat([hidden, plain], -1) @ tensors["output"] + tensors["output_bias"])
    return results
