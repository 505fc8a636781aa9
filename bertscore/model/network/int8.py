"""A linear layer in 8-bit integers that stays close to float32.

Nearly all of int8's error comes from a few huge input values. So each input channel is centred
and scaled, and each block of channels is multiplied by a Hadamard matrix, which spreads those
values out. The weights get the inverse once, so the product is unchanged. Each token has a scale
of its own, and so does not depend on its neighbours.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import torch
from torch import Tensor

from bertscore.model.network import onednn
from bertscore.model.network.linear import FloatLinear

_BLOCK, _LARGEST = 64, 127
# Values rounded at a time. Larger buffers leave the cache, and glibc returns them to the system
# after every use, which can cost a third of the time.
_SLICE = 2**19

# The centres and scales of the channels come from these sentences, and from nothing else.
CALIBRATION = """\
The ferry left twenty minutes late because of fog.
Nobody on the committee could say where the 4.2 million euros had gone.
"We will appeal," her lawyer, Daniel Okafor, told reporters outside the court on Tuesday.
Preheat the oven, then whisk two eggs with a little sugar.
Why does the moon look larger when it is near the horizon?
Shares in the carmaker fell 7% after it cut its forecast for 2019.
i don't think that's what he meant, but okay
Patients who took the drug for six weeks slept longer than those on a placebo.
A dog is chasing a red ball across the wet grass.
Yes.
The treaty, signed in Vienna in 1815, redrew the borders of central Europe.
Lisbon won 3-1, although their goalkeeper was sent off in the first half.
Restart the server if the log shows a timeout (error 504).
She had never seen so many people in the square, and she never would again.
It is not true that the school will close; only the library is moving.
Der Zug nach Hamburg fällt heute wegen eines Sturms aus.
El ayuntamiento abrirá dos piscinas nuevas este verano.
Вчера вечером в городе отключили воду.
这家工厂去年生产了三万辆自行车。
आज सुबह बाज़ार में बहुत भीड़ थी।
""".splitlines()


@dataclass(frozen=True, eq=False)
class Int8Linear:
    """It never changes: each method gives another one."""

    weight: Tensor  # whole numbers, in the usual order or laid out
    scales: Tensor  # of its rows
    bias: Tensor
    gain: Tensor  # of each input channel
    offset: Tensor

    @classmethod
    def of(cls, linear: FloatLinear, sample: Tensor | None) -> "Int8Linear":
        """`sample` is the layer's input for the calibration text, if that passes through it."""
        weight = linear.weight
        centre = torch.zeros_like(weight[0])
        scale = torch.ones_like(weight[0])
        if sample is not None:
            centre = sample.median(0).values
            scale = (_spread(sample - centre) / _spread(weight)).sqrt()
        bias = linear.bias + weight @ centre
        weight = _rotated(weight.mul_(scale))
        # Without VNNI, a CPU adds two neighbouring products in 16 bits. They fit if the two
        # weights sum to 128 at most. That costs half a bit, and all CPUs share one set of weights.
        pairs = weight[:, :-1:2] + weight[:, 1::2]
        scales = torch.maximum(_peak(weight), _peak(pairs)) / _LARGEST
        quantized = weight.div_(scales).round_().to(torch.int8)
        return cls(quantized, scales[:, 0], bias, gain=1 / scale, offset=-centre / scale)

    def __call__(self, x: Tensor) -> Tensor:
        return onednn.in_few_shapes(self._multiply, x)

    def tensors(self) -> dict[str, Tensor]:
        """Copies of its fields, for a file or a pickle."""
        return {name: onednn.plain(tensor) for name, tensor in vars(self).items()}

    def laid_out(self) -> "Int8Linear":
        if self.weight.is_mkldnn or not (self.weight.is_cpu and onednn.has_int8()):
            return self
        small = {name: t.clone() for name, t in vars(self).items() if t is not self.weight}
        return replace(self, weight=onednn.laid_out(self.weight), **small)

    def to(self, device: torch.device) -> "Int8Linear":
        if self.bias.device.type == device.type == "cpu":
            return self
        return Int8Linear(**{name: tensor.to(device) for name, tensor in self.tensors().items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return Int8Linear, tuple(self.tensors().values())

    def _multiply(self, x: Tensor) -> Tensor:
        quantized, token_scales = x.new_empty(x.shape, dtype=torch.uint8), x.new_empty(len(x), 1)
        middle = torch.full_like(self.gain, onednn.INT8_ZERO + 0.5)  # so that cutting off rounds
        size = onednn.padded_rows(_SLICE // x.shape[1])
        for start in range(0, len(x), size):
            rows = slice(start, start + size)
            rotated = _rotated(torch.addcmul(self.offset, x[rows], self.gain))
            torch.div(_peak(rotated), _LARGEST, out=token_scales[rows])
            torch.addcmul(middle, rotated, 1 / token_scales[rows], out=rotated)
            quantized[rows] = rotated.to(torch.int16)  # Straight to uint8 takes four times as long.
        product = onednn.multiply_int8(quantized, self.weight, self.scales)
        return torch.addcmul(self.bias, product, token_scales, out=product)


def _rotated(x: Tensor) -> Tensor:
    size = math.gcd(x.shape[1], _BLOCK)
    return _rotation(size, x.device)(x.view(-1, size)).view_as(x)


@cache
def _rotation(size: int, device: torch.device) -> FloatLinear:
    return FloatLinear((_hadamard(size),), torch.zeros(size)).laid_out().to(device)


def _peak(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp_(min=1e-20)


def _spread(rows: Tensor) -> Tensor:
    """Each column's root mean square, with a floor: one quiet in the sample may not stay so."""
    squares = rows.square().mean(0)
    return (squares + squares.mean() / 2 + 1e-24).sqrt()


def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(size)
