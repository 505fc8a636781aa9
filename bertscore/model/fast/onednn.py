"""Matrix multiplications through oneDNN, where torch has the operators.

They are private to torch, so each is tried on a small case first. Without them, the plain
routine gives the same results more slowly.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_TYPICAL_ROWS = 512  # tells oneDNN which layout to choose
INT8_ZERO = 128  # oneDNN takes its 8-bit inputs without a sign


def padded_rows(rows: int) -> int:
    """oneDNN keeps a kernel for every shape that it has seen, so it is shown only a few."""
    step = 8 if rows <= 32 else 16 if rows <= 128 else max(32, 2 ** (rows.bit_length() - 5))
    return rows + -rows % step


def in_few_shapes(multiply: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    flat = x.reshape(-1, x.shape[-1])
    extra = padded_rows(len(flat)) - len(flat)
    product = multiply(F.pad(flat, (0, 0, 0, extra)) if extra else flat.contiguous())
    return product[: len(flat)].view(*x.shape[:-1], -1)


def prepacked(weight: Tensor) -> Tensor:
    """A copy in the order in which oneDNN reads it."""
    if weight.dtype == torch.int8:
        copy: Tensor = torch.ops.onednn.qlinear_prepack(weight, [_TYPICAL_ROWS, weight.shape[1]])
    else:
        copy = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    return copy


def plain(weight: Tensor) -> Tensor:
    """A copy in the usual order, which shares no file or buffer with another tensor."""
    if not weight.is_mkldnn:
        return weight.clone()
    return weight.to_dense().T.contiguous() if weight.dtype == torch.int8 else weight.to_dense()


def multiply(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return product


def multiply_int8(unsigned: Tensor, weight: Tensor, scales: Tensor) -> Tensor:
    """(unsigned - INT8_ZERO) @ (weight * scales).T in float32, prepacked or not.

    The sums are of whole numbers, so they are the same by every routine.
    """
    if weight.is_mkldnn:
        weights = weight, scales, torch.zeros(len(scales), dtype=torch.long)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, INT8_ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product
    signed = unsigned.bitwise_xor(INT8_ZERO).view(torch.int8)
    if has_plain_int8():
        return torch._int_mm(signed, weight.T).float().mul_(scales)
    return F.linear(signed.float(), weight.float()).mul_(scales)


def gains_from_int8() -> bool:
    """AVX-512 without VNNI multiplies float32 about as fast as int8 with its rotation."""
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    limit = _setting("MAX_CPU_ISA")
    lacks_vnni = not torch.cpu._is_vnni_supported() or limit == "AVX512_CORE"
    return has_int8() and not (is_wide and lacks_vnni and not limit.startswith("AVX2"))


def _setting(name: str) -> str:
    return (os.environ.get(f"ONEDNN_{name}") or os.environ.get(f"DNNL_{name}", "")).upper()


def _tried(check: Callable[..., bool]) -> Callable[..., bool]:
    @cache
    def tried(*arguments: Any) -> bool:
        is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        try:
            return is_x86 and check(*arguments)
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
def can_multiply(dtype: torch.dtype) -> bool:
    if dtype != torch.float32 and not (dtype == torch.bfloat16 and has_bfloat16()):
        return False
    if dtype == torch.float32 and _setting("DEFAULT_FPMATH_MODE") not in ("", "STRICT"):
        return False  # oneDNN would round the inputs to fewer bits
    weight = (torch.arange(64 * 32).view(32, 64) % 3).to(dtype)
    copy = prepacked(weight)
    bias = weight[:, 0].contiguous()
    is_right = torch.equal(multiply(weight, copy, bias), F.linear(weight, weight, bias))
    return is_right and torch.equal(plain(copy), weight)


def _extreme_case() -> tuple[Tensor, Tensor, Tensor]:
    """The largest values that we use, which would show a sum that saturates, and their product."""
    weight = torch.tensor([127, 1, -64, -64, 64, 64, -1, -127], dtype=torch.int8).repeat(64, 32)
    x = torch.full((32, 256), 127, dtype=torch.int8).tril(100)
    return x, weight, F.linear(x.float(), weight.float())


@_tried
def has_int8() -> bool:
    x, weight, expected = _extreme_case()
    copy = prepacked(weight)
    unsigned = x.view(torch.uint8).bitwise_xor(INT8_ZERO)
    product = multiply_int8(unsigned, copy, torch.ones(len(weight)))
    return torch.equal(product, expected) and torch.equal(plain(copy), weight)


@_tried
def has_plain_int8() -> bool:
    """Without VNNI, torch's product of plain int8 matrices is a slow loop."""
    x, weight, expected = _extreme_case()
    is_unlimited = torch.cpu._is_vnni_supported() and _setting("MAX_CPU_ISA") in ("", "ALL")
    return is_unlimited and torch.equal(torch._int_mm(x, weight.T).float(), expected)
