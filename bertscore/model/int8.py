"""A linear layer in 8-bit integers that stays close to float32.

Nearly all of int8's error comes from a few huge input values. So each input channel is centred
and scaled, and each block of channels is multiplied by a Hadamard matrix, which spreads those
values out. The weights get the inverse once, so the product is unchanged. Each token has a scale
of its own, and so does not depend on its neighbours.
"""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor

from bertscore.model.onednn import FloatProduct, WholeProduct, in_few_shapes, padded_rows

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


class Int8Product:
    """It waits for its first input, which must be the calibration text, to take its weights."""

    def __init__(self, take: Callable[[], Tensor], bias: Tensor) -> None:
        self._take: Callable[[], Tensor] | None = take
        self._bias = bias

    @property
    def is_waiting(self) -> bool:
        return self._take is not None

    def __call__(self, x: Tensor) -> Tensor:
        if self._take:
            self.calibrate(x.flatten(0, -2))
        return in_few_shapes(self._multiply, x)

    def calibrate(self, sample: Tensor | None) -> None:
        assert self._take
        weight, self._take = self._take(), None
        centre, scale = torch.zeros_like(weight[0]), torch.ones_like(weight[0])
        if sample is not None:
            centre = sample.median(0).values
            scale = (_spread(sample - centre) / _spread(weight)).sqrt()
        self._gain, self._offset = 1 / scale, -centre / scale
        self._bias = self._bias + weight @ centre
        self._block = math.gcd(len(centre), _BLOCK)
        self._rotation = FloatProduct(
            _hadamard(self._block).to(weight), weight.new_zeros(self._block)
        )
        weight = self._rotate(weight.mul_(scale))
        # Without VNNI, a CPU adds two neighbouring products in 16 bits. They fit if the two
        # weights sum to 128 at most. That costs half a bit, and all CPUs share one set of weights.
        pairs = weight[:, :-1:2] + weight[:, 1::2]
        steps = torch.maximum(_peak(weight), _peak(pairs)) / _LARGEST
        self._whole = WholeProduct(weight.div_(steps).round_().to(torch.int8), steps[:, 0])

    def to(self, device: torch.device) -> "Int8Product":
        moved = copy.copy(self)
        vars(moved).update({k: v.to(device) for k, v in vars(self).items() if hasattr(v, "to")})
        return moved

    def _multiply(self, x: Tensor) -> Tensor:
        parts = map(self._rounded, x.split(padded_rows(_SLICE // x.shape[1])))
        whole, steps = map(torch.cat, zip(*parts, strict=True))
        product = self._whole(whole)
        return torch.addcmul(self._bias, product, steps, out=product)

    def _rounded(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Whole numbers, and the step that each row counts in."""
        x = self._rotate(torch.addcmul(self._offset, x, self._gain))
        steps = _peak(x) / _LARGEST
        return x.mul_(1 / steps).round_().to(torch.int8), steps

    def _rotate(self, x: Tensor) -> Tensor:
        return self._rotation(x.view(-1, self._block)).view_as(x)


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
