"""A forward pass for BERT-shaped encoders that spends nothing on padding.

The real tokens of a batch form one matrix, so every linear layer is one large product. Attention
runs on each run of equally long texts, where it needs no mask.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bertscore.model import families
from bertscore.model.arithmetic import Linear, linear

# Where a layer keeps its query, key, value, output, up and down products, then its two norms.
_BERT = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "intermediate.dense", "output.dense"),
    *("attention.output.LayerNorm", "output.LayerNorm"),
)
_DISTILBERT = (
    *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "ffn.lin1", "ffn.lin2"),
    *("sa_layer_norm", "output_layer_norm"),
)
_LAYOUTS = {
    **dict.fromkeys(["bert", "camembert", "electra", "roberta", "xlm-roberta"], _BERT),
    "distilbert": _DISTILBERT,
}


@dataclass(frozen=True)
class _Layer:
    query: Linear
    key: Linear
    value: Linear
    output: Linear
    up: Linear
    down: Linear
    attention_norm: Callable[[Tensor], Tensor]
    final_norm: Callable[[Tensor], Tensor]


def supports(encoder: Any) -> bool:
    """True only for the plain network: no adapters, quantization, causal mask or pruned heads."""
    config = encoder.config
    return (
        families.is_known(encoder)
        and config.model_type in _LAYOUTS
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and getattr(config, "hidden_act", getattr(config, "activation", None)) == "gelu"
        and not getattr(config, "is_decoder", False)
        and not getattr(config, "pruned_heads", None)
        and not any(module._forward_pre_hooks for module in encoder.modules())
        and all(
            type(layer.get_submodule(path)) is nn.Linear
            for layer in _stack(encoder)
            for path in _LAYOUTS[config.model_type][:6]
        )
    )


def _stack(encoder: Any) -> Any:
    return (encoder.transformer if hasattr(encoder, "transformer") else encoder.encoder).layer


class PackedForward:
    def __init__(self, encoder: Any, dtype: torch.dtype) -> None:
        self._dtype, self._heads = dtype, encoder.config.num_attention_heads
        self._embeddings = encoder.embeddings
        self._projection = getattr(encoder, "embeddings_project", nn.Identity())  # ELECTRA
        self._layers = []
        for layer in _stack(encoder):
            parts = [layer.get_submodule(path) for path in _LAYOUTS[encoder.config.model_type]]
            self._layers.append(_Layer(*[linear(part, dtype) for part in parts[:6]], *parts[6:]))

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
        runs = [(length, len(list(same))) for length, same in groupby(lengths)]
        x = self._projection(self._embeddings(input_ids=ids).flatten(0, 1)[real])
        found = [x] if 0 in layers else []
        for number, layer in enumerate(self._layers[: layers[-1]], 1):
            context = self._attend(layer, x.to(self._dtype), runs)
            if select is not None and number == layers[-1]:
                x, context = x[select], context[select]
            x = layer.attention_norm(_add(layer.output(context), x))
            hidden = torch.ops.aten.gelu_(layer.up(x.to(self._dtype)))
            x = layer.final_norm(_add(layer.down(hidden), x))
            if number in layers:
                found.append(x)
        return torch.stack(found)

    def _attend(self, layer: _Layer, x: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        sizes = [length * count for length, count in runs]
        parts = [product(x).split(sizes) for product in (layer.query, layer.key, layer.value)]
        contexts = []
        for (length, count), *qkv in zip(runs, *parts, strict=True):
            q, k, v = (part.view(count, length, self._heads, -1).transpose(1, 2) for part in qkv)
            context = F.scaled_dot_product_attention(q, k, v)
            contexts.append(context.transpose(1, 2).reshape(count * length, -1))
        return contexts[0] if len(contexts) == 1 else torch.cat(contexts)


def _add(update: Tensor, residual: Tensor) -> Tensor:
    """The residual stream stays in float32, whatever the products use."""
    return update.add_(residual) if update.dtype == residual.dtype else residual + update
