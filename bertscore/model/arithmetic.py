"""Which number format to multiply in, and linear layers that use it."""

from collections.abc import Callable
from contextlib import suppress

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Linear = Callable[[Tensor], Tensor]

_TYPICAL_ROWS = 1024  # tells oneDNN which layout to pack the weights in


def choose_dtype(name: str, device: torch.device, fits_float16: bool) -> torch.dtype:
    """`fits_float16` is false for a family whose activations may overflow it, such as T5."""
    if name != "fast":
        dtype: torch.dtype = getattr(torch, name)
        return dtype
    if device.type == "cpu":
        return torch.bfloat16 if cpu_has_bfloat16() else torch.float32
    generation = torch.cuda.get_device_capability(device)[0] if device.type == "cuda" else 0
    if generation >= 8:
        return torch.bfloat16
    has_float16 = generation == 7 or device.type == "mps"
    return torch.float16 if has_float16 and fits_float16 else torch.float32


def cpu_has_bfloat16() -> bool:
    """AVX-512 bfloat16, which every CPU with AMX also has. Emulated, it is slower than float32."""
    return bool(
        torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def linear(layer: nn.Linear, dtype: torch.dtype) -> Linear:
    """`layer` as a function from `dtype` to `dtype`. The layer itself is left alone."""
    if dtype == torch.float32:
        weight, bias = layer.weight, layer.bias
        return lambda x: F.linear(x, weight, bias)
    low_weight = layer.weight.to(dtype)
    low_bias = low_weight.new_zeros(len(low_weight)) if layer.bias is None else layer.bias.to(dtype)
    if low_weight.device.type != "cpu":
        return lambda x: F.linear(x, low_weight, low_bias)
    if dtype == torch.bfloat16 and cpu_has_bfloat16():
        with suppress(RuntimeError, AttributeError):  # the operators are private to torch
            return prepacked(low_weight, low_bias)
        return lambda x: F.linear(x, low_weight, low_bias)
    # The same rounding as the hardware's, which also sums in float32, at float32's speed.
    rounded_weight, rounded_bias = low_weight.float(), low_bias.float()
    return lambda x: F.linear(x.float(), rounded_weight, rounded_bias).to(dtype)


def reduce_products(model: nn.Module, dtype: torch.dtype) -> None:
    """Make a model's linear layers multiply in `dtype`, while all else stays in float32."""

    def in_float32(multiply: Linear) -> Linear:
        return lambda x: multiply(x.to(dtype).contiguous()).float()

    for module in model.modules():
        if type(module) is nn.Linear:
            module.forward = in_float32(linear(module, dtype))  # type: ignore[assignment]


def prepacked(weight: Tensor, bias: Tensor) -> Linear:
    """A oneDNN product whose weights are laid out once, not at every call."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)

    def multiply(x: Tensor) -> Tensor:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(x, packed, bias, "none", [], "")
        return product

    probe = weight[:2].contiguous()
    if not torch.allclose(multiply(probe), F.linear(probe, weight, bias), rtol=0.02, atol=0.02):
        raise RuntimeError("oneDNN's packed product differs from the plain one")
    return multiply
