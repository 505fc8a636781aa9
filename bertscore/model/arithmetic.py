"""Which number format to multiply in, and a model's linear layers as products in that format."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from bertscore.model import families, onednn
from bertscore.model.devices import release_pages
from bertscore.model.int8 import Int8Product
from bertscore.model.onednn import FloatProduct

Product = FloatProduct | Int8Product


def choose_dtype(name: str, device: torch.device, config: Any, has_head: bool = False) -> str:
    """The logits of a head, for entailment or likelihood, move too much in int8."""
    if name != "fast":
        return name
    if device.type == "cpu":
        if families.keeps_accuracy_in_int8(config) and not has_head and onednn.has_int8():
            return "int8"
        return "bfloat16" if onednn.has_bfloat16() else "float32"
    generation = torch.cuda.get_device_capability(device)[0] if device.type == "cuda" else 0
    if generation >= 8:
        return "bfloat16"
    has_float16 = generation == 7 or device.type == "mps"
    return "float16" if has_float16 and config.model_type in families.FIT_FLOAT16 else "float32"


class Weights:
    """What a forward pass multiplies by. It takes the place of the model's own linear weights.

    Those are given up as it is filled, so the checkpoint keeps it for pickling and for moving.
    """

    def __init__(self, dtype: str, may_release: bool, is_mapped: bool) -> None:
        self.dtype, self._may_release, self._is_mapped = dtype, may_release, is_mapped
        self._parts: dict[str, Any] = {}

    @property
    def activations(self) -> torch.dtype:
        return torch.float32 if self.dtype == "int8" else getattr(torch, self.dtype)

    def move(self, device: torch.device) -> None:
        for name, part in self._parts.items():
            self._parts[name] = part.to(device)

    def table(self, name: str, make: Callable[[], Tensor]) -> Tensor:
        """Values that never change. Ask for them before the products that they are made from."""
        if name not in self._parts:
            self._parts[name] = make().contiguous()
        table: Tensor = self._parts[name]
        return table

    def product(self, name: str, *layers: nn.Linear, bias: Tensor | None = None) -> Product:
        """One product for all the `layers`, with their outputs side by side."""
        if name not in self._parts:
            weights = [layer.weight.data for layer in layers]
            if bias is None:
                own = zip(layers, weights, strict=True)
                bias = torch.cat(
                    [w.new_zeros(len(w)) if one.bias is None else one.bias for one, w in own]
                )
            take = partial(self._take, weights)
            if self.dtype == "int8":
                self._parts[name] = Int8Product(take, bias)
            else:
                self._parts[name] = FloatProduct(
                    take().to(self.activations), bias.to(self.activations)
                )
            for layer in layers if self._may_release else ():
                _hollow(layer)
        product: Product = self._parts[name]
        return product

    def needing_calibration(self) -> list[Int8Product]:
        return [p for p in self._parts.values() if isinstance(p, Int8Product) and p.is_waiting]

    def _take(self, weights: list[Tensor]) -> Tensor:
        joined = torch.cat(weights)
        for weight in weights if self._may_release and self._is_mapped else ():
            release_pages(weight)
        return joined


def _hollow(layer: nn.Linear) -> None:
    """Keep only its shape. Whatever uses it by mistake gets NaN, and so an error."""
    layer.weight = nn.Parameter(layer.weight.new_full((), torch.nan).expand_as(layer.weight), False)
    layer.forward = partial(_nothing, layer.out_features)  # type: ignore[method-assign]


def _nothing(width: int, x: Tensor) -> Tensor:
    return x.new_full((*x.shape[:-1], width), torch.nan)
