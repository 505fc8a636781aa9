"""A linear layer in floating point."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.model.fast import onednn


@dataclass(eq=False)
class FloatLinear:
    """x @ weight.T + bias, in the bias's dtype, for the `weights` one under another."""

    weights: tuple[Tensor, ...]  # as the checkpoint stores them, or as one prepacked tensor
    bias: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self.bias.dtype)
        return onednn.in_few_shapes(self._multiply, x) if x.is_cpu else self._multiply(x)

    @property
    def weight(self) -> Tensor:
        """A copy of all the weights, in the bias's dtype."""
        parts = (weight.to_dense() if weight.is_mkldnn else weight for weight in self.weights)
        return torch.cat([part.to(self.bias.dtype) for part in parts])

    def prepack(self) -> "FloatLinear":
        """Reorder the weights as oneDNN reads them. One assignment, so other threads can go on."""
        first, *others = self.weights
        if first.is_mkldnn:
            return self
        if self.bias.is_cpu and onednn.can_multiply(self.bias.dtype):
            is_ready = not others and first.dtype == self.bias.dtype and first.is_contiguous()
            self.weights = (onednn.prepacked(first if is_ready else self.weight),)
        else:
            self.weights = (self.weight,)
        return self

    def in_dtype(self, dtype: torch.dtype) -> "FloatLinear":
        return FloatLinear(self.weights, self.bias.to(dtype)).prepack()

    def to(self, device: torch.device) -> "FloatLinear":
        if self.bias.device.type == device.type == "cpu":
            return self
        return FloatLinear((self.weight.to(device),), self.bias.to(device))

    def __reduce__(self) -> tuple[Any, ...]:
        return FloatLinear, ((self.weight,), self.bias)

    def _multiply(self, x: Tensor) -> Tensor:
        weights = self.weights
        if weights[0].is_mkldnn:
            return onednn.multiply(x, weights[0], self.bias)
        if len(weights) == 1:
            return _linear(x, weights[0].to(x.dtype), self.bias)
        biases = self.bias.split([len(weight) for weight in weights])
        parts = [
            _linear(x, weight.to(x.dtype), bias)
            for weight, bias in zip(weights, biases, strict=True)
        ]
        return torch.cat(parts, -1)


def _linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if not x.is_cpu:
        return F.linear(x, weight, bias)
    if onednn.can_multiply(x.dtype):
        return onednn.multiply(x, weight, bias)
    # As the hardware would sum. Emulated in a narrow dtype, it is far slower.
    return F.linear(x.float(), weight.float(), bias.float()).to(x.dtype)
