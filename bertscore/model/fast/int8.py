"""A linear layer in 8-bit integers that stays close to float32.

Nearly all of int8's error comes from a few huge input values. So each input channel is centred
and scaled, and each block of channels is multiplied by a Hadamard matrix, which spreads those
values out. The weights get the inverse once, so the product is unchanged. Each token has a scale
of its own, and so does not depend on its neighbours.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from bertscore.model.fast import onednn
from bertscore.model.fast.linear import FloatLinear

HADAMARD_BLOCK, _LARGEST = 32, 127
# In a float32 of this size, the last bits count whole numbers. So adding it rounds a value, and
# leaves the result, moved by oneDNN's zero point, in the lowest byte.
_ROUNDER = 1.5 * 2**23 + onednn.INT8_ZERO
# Values rounded at a time. Larger buffers leave the cache, and glibc returns them to the system
# after every use, which can cost a third of the time.
_SLICE = 2**19

# The centres and scales of the channels come from these sentences, and from nothing else.
CALIBRATION_TOKENS = 48  # of each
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


@dataclass(eq=False)
class Int8Linear:
    """A linear layer with int8 weights, for the CPU."""

    weight: Tensor  # whole numbers, in the usual order or prepacked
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
        weight = _rotate(weight.mul_(scale), out=torch.empty_like(weight))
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

    def prepack(self) -> "Int8Linear":
        """Reorder the weights as oneDNN reads them, and let go of the file that they came from."""
        weight = self.weight  # read once, since another thread may replace it
        if not weight.is_mkldnn and onednn.has_int8():
            for name in ("scales", "bias", "gain", "offset"):
                setattr(self, name, getattr(self, name).clone())
            self.weight = onednn.prepacked(weight)
        return self

    def to(self, device: torch.device) -> "Int8Linear":
        """`dtypes.check_device` allows no device but the CPU."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Int8Linear, tuple(self.tensors().values())

    def _multiply(self, x: Tensor) -> Tensor:
        quantized, token_scales = x.new_empty(x.shape, dtype=torch.uint8), x.new_empty(len(x), 1)
        rounder = torch.full_like(self.gain, _ROUNDER)
        size = min(onednn.padded_rows(_SLICE // x.shape[1]), len(x))
        buffers = x.new_empty(2, size, x.shape[1])
        for start in range(0, len(x), size):
            rows = slice(start, start + size)
            scaled, rotated = buffers[:, : len(x) - start]
            _rotate(torch.addcmul(self.offset, x[rows], self.gain, out=scaled), out=rotated)
            torch.div(_peak(rotated), _LARGEST, out=token_scales[rows])
            torch.addcmul(rounder, rotated, 1 / token_scales[rows], out=rotated)
            quantized[rows] = rotated.view(torch.int32)
        product = onednn.multiply_int8(quantized, self.weight, self.scales)
        return torch.addcmul(self.bias, product, token_scales, out=product)


def _rotate(x: Tensor, out: Tensor) -> Tensor:
    size = math.gcd(x.shape[1], HADAMARD_BLOCK)
    torch.mm(x.view(-1, size), _hadamard(size), out=out.view(-1, size))
    return out


def _peak(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp_(min=1e-20)


def _spread(rows: Tensor) -> Tensor:
    """Each column's root mean square, with a floor: one quiet in the sample may not stay so."""
    squares = rows.square().mean(0)
    return (squares + squares.mean() / 2 + 1e-24).sqrt()


@cache
def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(size)
