"""A forward pass for BERT-shaped encoders and DeBERTa that spends nothing on padding.

The real tokens of a batch form one matrix, so every linear layer is one large product.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bertscore.model import families
from bertscore.model.arithmetic import Product, Weights
from bertscore.model.attention import Attention, Distances, Heads
from bertscore.model.onednn import padded_rows


@dataclass(frozen=True)
class _Layer:
    distances: Tensor | None
    qkv: Product
    output: Product
    up: Product
    down: Product
    attention_norm: Any
    final_norm: Any


def supports(encoder: Any) -> bool:
    """True only for the plain network: no adapters, quantization, causal mask or pruned heads."""
    config, layout = encoder.config, families.LAYOUTS.get(encoder.config.model_type)
    return (
        layout is not None
        and families.is_known(encoder)
        and families.has_plain_layers(config)
        and not any(module._forward_pre_hooks for module in encoder.modules())
        and all(
            type(layer.get_submodule(path)) is nn.Linear
            for layer in _stack(encoder)
            for path in (*layout.qkv, *layout.products)
        )
    )


def _stack(encoder: Any) -> Any:
    return (encoder.transformer if hasattr(encoder, "transformer") else encoder.encoder).layer


class PackedForward:
    def __init__(self, encoder: Any, weights: Weights) -> None:
        config, layout = encoder.config, families.LAYOUTS[encoder.config.model_type]
        self._relative = encoder.encoder if config.model_type.startswith("deberta") else None
        self._convolution = getattr(self._relative, "conv", None)  # DeBERTa v2, after layer 1
        self._embeddings = encoder.embeddings
        self._projection = getattr(encoder, "embeddings_project", nn.Identity())  # ELECTRA
        width = config.hidden_size // config.num_attention_heads * (3 if self._relative else 1)
        self._heads = Heads(config.num_attention_heads, width**-0.5, len(layout.qkv) == 1)
        self._layers = []
        for number, layer in enumerate(_stack(encoder)):
            part, table = layer.get_submodule, None
            if self._relative:
                table = weights.table(f"{number}.distances", partial(self._distances, layer))
            bias = families.fused_bias(layer) if self._heads.interleaved else None
            qkv = weights.product(f"{number}.qkv", *map(part, layout.qkv), bias=bias)
            products = [weights.product(f"{number}.{path}", part(path)) for path in layout.products]
            self._layers.append(_Layer(table, qkv, *products, *map(part, layout.norms)))

    def __call__(
        self,
        ids: Tensor,
        real: Tensor,
        lengths: Sequence[int],
        layers: Sequence[int],
        select: Tensor | None = None,
    ) -> Tensor:
        """Vectors (layers, tokens, width) of the `real` places in the flattened, padded `ids`.

        With `select`, only those of the real tokens are finished, in the last layer asked for.
        """
        tokens, places = len(real), F.pad(real, (0, padded_rows(len(real)) - len(real)))
        distances = self._relative and Distances(self._relative, ids.shape[1], ids.device)
        attend = Attention(self._heads, lengths, ids.shape, places, distances)
        x = self._projection(self._embeddings(input_ids=ids).flatten(0, 1)[places])
        found = [x] if 0 in layers else []
        for number, layer in enumerate(self._layers[: layers[-1]], 1):
            context, before = attend(layer.qkv(x), layer.distances), x
            convolves = number == 1 and self._convolution is not None
            if select is not None and number == layers[-1] and not convolves:
                x, context, tokens, select = x[select], context[select], len(select), None
            x = _normed(layer.attention_norm, layer.output(context), x)
            x = _normed(layer.final_norm, layer.down(torch.ops.aten.gelu_(layer.up(x))), x)
            if convolves:
                x = self._convolve(before, x, real, ids)[places]
            if number in layers:
                found.append(x)
        return torch.stack([x[:tokens] if select is None else x[select] for x in found])

    def _distances(self, layer: Any) -> Tensor:
        """They never change, so they are projected once and not in every batch."""
        embedded = self._relative.get_rel_embedding()  # type: ignore[union-attr]
        both = torch.stack([project(embedded) for project in families.distance_projections(layer)])
        by_head = both.view(2, len(embedded), self._heads.number, -1).transpose(1, 2)
        return by_head * self._heads.scale

    def _convolve(self, before: Tensor, after: Tensor, real: Tensor, ids: Tensor) -> Tensor:
        def padded(x: Tensor) -> Tensor:
            empty = x.new_zeros(ids.numel(), x.shape[1])
            return empty.index_copy_(0, real, x[: len(real)]).view(*ids.shape, -1)

        mask = padded(before.new_ones(len(real), 1))[..., 0]
        mixed: Tensor = self._convolution(padded(before), padded(after), mask)  # type: ignore[misc]
        return mixed.flatten(0, 1)


def _normed(norm: Any, update: Tensor, residual: Tensor) -> Tensor:
    """The residual stream stays in float32, whatever the products use."""
    total = update.add_(residual) if update.dtype == residual.dtype else residual + update
    epsilon = norm.eps if hasattr(norm, "eps") else norm.variance_epsilon
    return F.layer_norm(total, total.shape[-1:], norm.weight, norm.bias, epsilon)
