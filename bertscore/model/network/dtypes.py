"""Choose the dtype of the matrix multiplications, and convert a network's linear layers to it."""

from collections.abc import Callable, Sequence
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from bertscore.errors import InputError
from bertscore.model import families
from bertscore.model.network import int8, onednn
from bertscore.model.network.batch import Batch, Ids
from bertscore.model.network.hf import HFNetwork
from bertscore.model.network.int8 import Int8Linear
from bertscore.model.network.linear import FloatLinear
from bertscore.model.network.packed import PackedNetwork
from bertscore.model.spec import ModelSpec
from bertscore.storage import derived

Network = PackedNetwork | HFNetwork
# Builds a network in float32, given the dtype that it is for.
NetworkFactory = Callable[[str], Network]

# Prepacking the weights takes about as long as it saves on this many tokens.
_PREPACK_TOKENS = 4000


def choose_dtype(name: str, device: torch.device, spec: ModelSpec, has_head: bool = False) -> str:
    """The logits of a head, for entailment or likelihood, move too much in int8."""
    if name != "fast":
        check_device(name, device)
        return name
    if device.type == "cpu":
        layout = families.LAYOUTS.get(spec.family)
        is_accurate = layout and layout.suits_int8 and spec.width >= families.NARROWEST_IN_INT8
        if is_accurate and not has_head and onednn.gains_from_int8():
            return "int8"
        return "bfloat16" if onednn.has_bfloat16() else "float32"
    generation = torch.cuda.get_device_capability(device)[0] if device.type == "cuda" else 0
    if generation >= 8:
        return "bfloat16"
    has_float16 = generation == 7 or device.type == "mps"
    return "float16" if has_float16 and spec.family in families.FITS_FLOAT16 else "float32"


def check_device(dtype: str, device: torch.device) -> None:
    if dtype == "int8" and device.type != "cpu":
        raise InputError(
            f"dtype='int8' is for the CPU. On {device}, it would be slower and less exact than "
            "float32. Make a scorer with dtype='fast' on that device, or pass device='cpu'."
        )


def tokens_worth_prepacking(dtype: str) -> int:
    """Without a quick routine for plain int8 weights, a token takes many times as long."""
    is_slow = dtype == "int8" and not onednn.has_plain_int8()
    return _PREPACK_TOKENS // 20 if is_slow else _PREPACK_TOKENS


def in_dtype(network: Network, dtype: str, sample: Sequence[Ids], commit: str | None) -> Network:
    """`network` is in float32. int8 is calibrated on the `sample`, once for each hub `commit`."""
    if dtype == "float32":
        return network
    if dtype != "int8":
        return network.with_linears(lambda _, linear: linear.in_dtype(getattr(torch, dtype)))
    names = list(network.linears())
    key = ["int8", int8.HADAMARD_BLOCK, commit, names, [ids.tolist() for ids in sample]]
    if commit and (file := derived.find(key)):
        saved: dict[str, dict[str, Tensor]] = {name: {} for name in names}
        for path, tensor in safetensors.torch.load_file(file).items():
            name, _, field = path.rpartition(".")
            saved[name][field] = tensor
        return network.with_linears(lambda name, _: Int8Linear(**saved[name]))
    linears = _calibrated(network, sample)
    if commit:
        tensors = {f"{n}.{field}": t for n in names for field, t in vars(linears[n]).items()}
        derived.keep(key, lambda draft: safetensors.torch.save_file(tensors, draft))
    return network.with_linears(lambda name, _: linears[name])


def _calibrated(network: Network, sample: Sequence[Ids]) -> dict[str, Int8Linear]:
    """Each layer is fitted to what the int8 layers before it give."""
    linears: dict[str, Int8Linear] = {}

    def calibrating(name: str, linear: FloatLinear) -> Any:
        def multiply(x: Tensor) -> Tensor:
            if name not in linears:
                linears[name] = Int8Linear.of(linear, x.flatten(0, -2))
            return linears[name](x)

        return multiply

    network.with_linears(calibrating).states(Batch.of(sample), [network.depth])
    return {
        name: linears.get(name) or Int8Linear.of(linear, None)
        for name, linear in network.linears().items()
    }
