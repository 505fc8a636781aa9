"""A forward pass for BERT-shaped encoders and DeBERTa that spends nothing on padding.

The real tokens of a batch form one matrix, so every linear layer is one large matrix
multiplication.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.model import families
from bertscore.model.devices import send
from bertscore.model.families import Config
from bertscore.model.fast.attention import Distances, Heads, attention_for
from bertscore.model.fast.linear import FloatLinear
from bertscore.model.fast.onednn import padded_rows
from bertscore.model.network import Batch, Network
from bertscore.model.ragged import Ids, Ragged

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": F.gelu,
    "tanh": torch.tanh,
    "relu": torch.relu,
}
_WORDS = "embeddings.word_embeddings.weight"


class PackedNetwork(Network):
    def __init__(self, config: Config, tensors: Mapping[str, Tensor], head: str | None) -> None:
        """`tensors` have the names of a checkpoint, and may map its file."""
        self._config = config
        self._layout = layout = families.LAYOUTS[config["model_type"]]
        self._kind_of_head = head
        self._tensors = dict(tensors)
        self.device = torch.device("cpu")
        self.depth = config[layout.depth]
        width, _, heads = (config[name] for name in layout.sizes)
        scale = (width // heads * (3 if layout.is_relative else 1)) ** -0.5
        self.heads = Heads(heads, scale, interleaved=len(layout.qkv) == 1)
        self._epsilon = 1e-12 if config["model_type"] == "distilbert" else config["layer_norm_eps"]
        self._linears: dict[str, Any] = {}
        for number in range(1, self.depth + 1):
            layer = self._prefix(number)
            if layout.is_relative:
                self._tensors[layer + "distances"] = self._distance_table(layer)
            parts = [layout.qkv, *([name] for name in layout.linears)]
            for role, names in zip(("qkv", "output", "up", "down"), parts, strict=True):
                self._linears[f"{number}.{role}"] = self._taken([layer + name for name in names])
        # Only the linear layers go on mapping the file, so it is let go when they are replaced.
        # The words have a mapping of their own, of which only the rows in use are ever read.
        as_stored = {_WORDS} if head != "masked-lm" else set()
        self._tensors = {
            name: tensor if name in as_stored else tensor.to(torch.float32, copy=True)
            for name, tensor in self._tensors.items()
        }

    def linears(self) -> dict[str, Any]:
        """By a layer's number, from 1, and their role in it, such as "1.qkv"."""
        return dict(self._linears)

    def with_linears(self, change: Callable[[str, Any], Any]) -> "PackedNetwork":
        other = copy.copy(self)
        other._linears = {name: change(name, linear) for name, linear in self._linears.items()}
        return other

    def to(self, device: torch.device) -> "PackedNetwork":
        moved = self.with_linears(lambda _, linear: linear.to(device))
        moved.device = device
        moved._tensors = {name: tensor.to(device) for name, tensor in self._tensors.items()}
        return moved

    def states(self, batch: Batch, layers: Sequence[int], select: Tensor | None = None) -> Tensor:
        """With `select`, only those tokens are finished, in the last layer asked for."""
        tokens = len(batch.ids.values)
        x = self._embedded(batch, padded_rows(tokens))
        attend = None
        states = [x] if 0 in layers else []
        for number in range(1, layers[-1] + 1):
            qkv = self.linear(number, "qkv")(x)
            attend = attend or attention_for(self.heads, batch, self.distances(batch.shape[1]), qkv)
            context = attend(qkv, self.distance_table(number))
            del qkv
            before = x
            convolves = number == 1 and "encoder.conv.conv.weight" in self._tensors
            if select is not None and number == layers[-1] and not convolves:
                x = x[select]
                context = context[select]
                tokens = len(select)
                select = None
            x = self.after_attention(number, x, context)
            if convolves:
                x = self._normed("encoder.conv.LayerNorm", self._convolved(before, batch), x)
            if number in layers:
                states.append(x)
        return torch.stack([x[:tokens] if select is None else x[select] for x in states])

    def linear(self, number: int, role: str) -> Callable[[Tensor], Tensor]:
        linear: Callable[[Tensor], Tensor] = self._linears[f"{number}.{role}"]
        return linear

    def after_attention(self, number: int, x: Tensor, context: Tensor) -> Tensor:
        """The output of that layer, given its input and what its attention found."""
        first, second = (self._prefix(number) + name for name in self._layout.norms)
        x = self._normed(first, self.linear(number, "output")(context), x)
        inner = torch.ops.aten.gelu_(self.linear(number, "up")(x))
        return self._normed(second, self.linear(number, "down")(inner), x)

    def distances(self, longest: int) -> Distances | None:
        if not self._layout.is_relative:
            return None
        rows = len(self._tensors["encoder.rel_embeddings.weight"])
        return Distances(self._config, rows, longest, self.device)

    def distance_table(self, number: int) -> Tensor | None:
        return self._tensors.get(self._prefix(number) + "distances")

    def logits(self, batch: Batch, positions: Sequence[int]) -> Tensor:
        select = send(batch.ids.starts + positions, self.device)
        return self.head(self.states(batch, [self.depth], select)[0])

    def head(self, x: Tensor) -> Tensor:
        layout = self._layout
        head = layout.masked_lm if self._kind_of_head == "masked-lm" else None
        head = head or layout.classifier
        x = self._linear(head.dense.removeprefix(layout.prefix + "."), x)
        x = _ACTIVATIONS[head.activation](x)
        if head.norm is None:
            return self._linear(head.output, x)
        bias = self._tensors[head.bias or f"{head.output}.bias"]
        return F.linear(self._normed(head.norm, x), self._tensors[_WORDS], bias)

    def _prefix(self, number: int) -> str:
        return f"{self._layout.layer}.{number - 1}."

    def _embedded(self, batch: Batch, rows: int) -> Tensor:
        """(rows, width). Past the batch's tokens, the rows are of no use."""

        def looked_up(name: str, indices: Ids) -> Tensor:
            padded = np.zeros(rows, np.int64)
            padded[: len(indices)] = indices
            return self._tensors[name].index_select(0, send(padded, self.device)).float()

        x = looked_up(_WORDS, batch.ids.values)
        if (types := "embeddings.token_type_embeddings.weight") in self._tensors:
            segments = batch.segments
            x += looked_up(types, segments.values) if segments else self._tensors[types][0]
        if (positions := "embeddings.position_embeddings.weight") in self._tensors:
            x += looked_up(positions, self._positions(batch.ids))
        if "embeddings.embed_proj.weight" in self._tensors:  # DeBERTa
            x = self._linear("embeddings.embed_proj", x)
        x = self._normed("embeddings.LayerNorm", x)
        is_narrow = "embeddings_project.weight" in self._tensors  # as in a small ELECTRA
        return self._linear("embeddings_project", x) if is_narrow else x

    def _positions(self, ids: Ragged) -> Ids:
        if not self._layout.counts_from_padding:
            return ids.positions
        is_word = ids.values != self._config["pad_token_id"]
        words = np.append(0, is_word.cumsum())
        in_text = words[1:] - np.repeat(words[ids.starts], ids.lengths)
        positions: Ids = in_text * is_word + self._config["pad_token_id"]
        return positions

    def _linear(self, name: str, x: Tensor) -> Tensor:
        bias = self._tensors.get(f"{name}.bias")
        return F.linear(
            x, self._tensors[f"{name}.weight"].float(), None if bias is None else bias.float()
        )

    def _normed(self, name: str, x: Tensor, residual: Tensor | None = None) -> Tensor:
        """The residual stream stays in float32, whatever the dtype of the linear layers."""
        if residual is not None:
            x = x.add_(residual) if x.dtype == residual.dtype else residual + x
        weight, bias = (self._tensors[f"{name}.{part}"].float() for part in ("weight", "bias"))
        return F.layer_norm(x, x.shape[-1:], weight, bias, self._epsilon)

    def _convolved(self, x: Tensor, batch: Batch) -> Tensor:
        """DeBERTa v2 mixes each token's embedding with its neighbours', within its own text."""
        weight = self._tensors["encoder.conv.conv.weight"]
        mixed = self._tensors["encoder.conv.conv.bias"]
        texts = batch.ids.owners
        texts = np.pad(texts, (0, len(x) - len(texts)), constant_values=-1)
        for tap in range(weight.shape[2]):
            places = np.arange(len(x)) + tap - (weight.shape[2] - 1) // 2
            is_within = (places >= 0) & (places < len(x)) & (texts[places % len(x)] == texts)
            neighbours = x[send(places % len(x), self.device)] * send(
                is_within[:, None], self.device
            )
            mixed = mixed + F.linear(neighbours, weight[:, :, tap])
        return _ACTIVATIONS[self._config.get("conv_act", "tanh")](mixed)

    def _distance_table(self, layer: str) -> Tensor:
        """Each distance as a key, then as a query. They are projected only once."""
        embedded = self._tensors["encoder.rel_embeddings.weight"].float()
        if "encoder.LayerNorm.weight" in self._tensors:
            embedded = self._normed("encoder.LayerNorm", embedded)
        attention = layer + "attention.self."
        spellings = [
            ("pos_proj", "pos_q_proj"),
            ("pos_key_proj", "pos_query_proj"),
            ("key_proj", "query_proj"),
        ]
        names = next(pair for pair in spellings if f"{attention}{pair[0]}.weight" in self._tensors)
        both = torch.stack([self._linear(attention + name, embedded) for name in names])
        by_head = both.view(2, len(embedded), self.heads.number, -1).transpose(1, 2)
        return (by_head * self.heads.scale).contiguous()

    def _taken(self, layers: list[str]) -> FloatLinear:
        """One linear layer for all those named, with their outputs side by side."""
        weights = tuple(self._tensors.pop(f"{layer}.weight") for layer in layers)
        if layers[0].endswith("in_proj"):  # DeBERTa v1 keeps its two biases apart
            query, value = (
                self._tensors.pop(layers[0].replace("in_proj", f"{k}_bias")) for k in "qv"
            )
            biases = [bias.view(self.heads.number, -1) for bias in (query, query * 0, value)]
            bias = torch.stack(biases, 1).flatten()
        else:
            bias = torch.cat([self._tensors.pop(f"{layer}.bias") for layer in layers])
        return FloatLinear(weights, bias.float())
