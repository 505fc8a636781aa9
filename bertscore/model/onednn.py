"""Matrix products whose weights are laid out once for oneDNN, where torch has the operators.

They are private to torch, so each is tried on a small case first. Without them, the plain
routine gives the same results more slowly.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_TYPICAL_ROWS = 512  # tells oneDNN which layout to choose


def padded_rows(rows: int) -> int:
    """oneDNN keeps a kernel for every shape that it has seen, so it is shown only a few."""
    step = 8 if rows <= 32 else 16 if rows <= 128 else max(32, 2 ** (rows.bit_length() - 5))
    return rows + -rows % step


def in_few_shapes(multiply: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    flat = x.reshape(-1, x.shape[-1])
    extra = padded_rows(len(flat)) - len(flat)
    product = multiply(F.pad(flat, (0, 0, 0, extra)) if extra else flat.contiguous())
    return product[: len(flat)].view(*x.shape[:-1], -1)


class FloatProduct:
    """x @ weight.T + bias, in the weight's dtype."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.dtype = weight.dtype
        if weight.is_cpu and _packs(self.dtype):
            weight = _pack(weight)
        elif weight.is_cpu and not (self.dtype == torch.bfloat16 and has_bfloat16()):
            bias = bias.float()  # as the hardware would sum; emulated, it is far slower
        self._weight, self._bias = weight, bias

    def __call__(self, x: Tensor) -> Tensor:
        x, summed = x.to(self.dtype), self._bias.dtype
        if self._weight.is_mkldnn:
            return in_few_shapes(lambda rows: _multiply(rows, self._weight, self._bias), x)
        return F.linear(x.to(summed), self._weight.to(summed), self._bias).to(self.dtype)

    def to(self, device: torch.device) -> "FloatProduct":
        if self._bias.device.type == device.type == "cpu":
            return self
        return FloatProduct(*(tensor.to(device) for tensor in self.__reduce__()[1]))

    def __reduce__(self) -> tuple[Any, ...]:
        return FloatProduct, (self._weight.to_dense(), self._bias.to(self.dtype))


class WholeProduct:
    """x @ (weight * scales).T for int8 weights. `x` holds whole numbers from -127 to 127."""

    def __init__(self, weight: Tensor, scales: Tensor, pack: bool | None = None) -> None:
        self._scales, self._zeros = scales, torch.zeros_like(scales, dtype=torch.long)
        if weight.is_cpu and (has_int8() if pack is None else pack):
            weight = torch.ops.onednn.qlinear_prepack(weight, [_TYPICAL_ROWS, weight.shape[1]])
        self._weight = weight

    def __call__(self, x: Tensor) -> Tensor:
        if not self._weight.is_mkldnn:
            return F.linear(x.float(), self._weight.float()).mul_(self._scales)
        unsigned = x.to(torch.int8).view(torch.uint8).bitwise_xor_(128)  # x + 128
        weights = self._weight, self._scales, self._zeros
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product

    def to(self, device: torch.device) -> "WholeProduct":
        return WholeProduct(*(tensor.to(device) for tensor in self.__reduce__()[1]))

    def __reduce__(self) -> tuple[Any, ...]:
        plain = self._weight.to_dense().T if self._weight.is_mkldnn else self._weight
        return WholeProduct, (plain.contiguous(), self._scales)


def _is_x86() -> bool:
    return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def _pack(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    return packed


def _multiply(x: Tensor, packed: Tensor, bias: Tensor) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")
    return product


def _tried(check: Callable[..., bool]) -> Callable[..., bool]:
    @cache
    def tried(*arguments: Any) -> bool:
        try:
            return _is_x86() and check(*arguments)
        except (RuntimeError, AttributeError, TypeError):
            return False

    return tried


@_tried
def has_bfloat16() -> bool:
    """AVX-512 bfloat16, which every CPU with AMX also has."""
    return bool(
        torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


@_tried
def _packs(dtype: torch.dtype) -> bool:
    if dtype != torch.float32 and not (dtype == torch.bfloat16 and has_bfloat16()):
        return False
    weight = (torch.arange(64 * 32).view(32, 64) % 3).to(dtype)
    packed, bias = _pack(weight), weight[:, 0].contiguous()
    is_right = torch.equal(_multiply(weight, packed, bias), F.linear(weight, weight, bias))
    return is_right and torch.equal(packed.to_dense(), weight)


@_tried
def has_int8() -> bool:
    """With the largest values that we use, which would show a sum that saturates."""
    weight = torch.tensor([127, 1, -64, -64, 64, 64, -1, -127], dtype=torch.int8).repeat(64, 32)
    x, scales = torch.full((32, 256), 127.0).tril(100), torch.ones(64)
    packed, plain = (WholeProduct(weight, scales, pack) for pack in (True, False))
    return torch.equal(packed(x), plain(x)) and torch.equal(packed.__reduce__()[1][0], weight)
