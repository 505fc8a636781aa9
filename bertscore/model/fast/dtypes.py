"""Choose the dtype of the matrix multiplications, and convert a network's linear layers to it."""

from collections.abc import Callable, Sequence
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from bertscore.errors import InputError
from bertscore.model import families
from bertscore.model.devices import release_free_memory
from bertscore.model.fast import int8, onednn
from bertscore.model.fast.int8 import Int8Linear
from bertscore.model.fast.linear import FloatLinear
from bertscore.model.network import Batch, Network
from bertscore.model.ragged import Ids, Ragged
from bertscore.model.spec import ModelSpec
from bertscore.storage import derived

# Prepacking the weights takes about as long as it saves on this many tokens.
_PREPACK_TOKENS = 4000
_LEAST_TOKENS = 100  # that a call counts for, since small matrices gain most from prepacking


def choose_dtype(
    name: str,
    device: torch.device,
    spec: ModelSpec,
    has_head: bool = False,
    suits_int8: bool = False,
) -> str:
    """The logits of a head, for entailment or likelihood, move too much in int8."""
    if name != "fast":
        check_device(name, device)
        return name
    if device.type == "cpu":
        layout = families.LAYOUTS.get(spec.family)
        is_accurate = layout and layout.suits_int8 and spec.width >= families.NARROWEST_IN_INT8
        if (is_accurate or suits_int8) and not has_head and onednn.gains_from_int8():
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


class Prepacking:
    """Counts a network's work on a CPU, and reorders its weights for oneDNN once that pays.

    Prepacking takes a second, which a short script would not regain.
    """

    def __init__(self, dtype: str) -> None:
        self._dtype = dtype
        self._tokens = 0
        self._is_done = False

    def before(self, tokens: int, network: Network) -> None:
        """Each layer lets go of its part of the checkpoint's file, so none is held twice."""
        if self._is_done or network.device.type != "cpu":
            return
        self._tokens += max(tokens, _LEAST_TOKENS)
        # Without a quick routine for plain int8 weights, a token takes many times as long.
        is_slow = self._dtype == "int8" and not onednn.has_plain_int8()
        if self._tokens >= (_PREPACK_TOKENS // 20 if is_slow else _PREPACK_TOKENS):
            for linear in network.linears().values():
                linear.prepack()
            self._is_done = True
            release_free_memory()


def in_dtype(
    network: Network, dtype: str, encode: Callable[[list[str]], list[Ids]], commit: str | None
) -> Network:
    """`network` is in float32. int8 is calibrated on texts, once for each `commit` on the hub."""
    if dtype == "float32":
        return network
    if dtype != "int8":
        return network.with_linears(lambda _, linear: linear.in_dtype(getattr(torch, dtype)))
    names = list(network.linears())
    sample = [ids[: int8.CALIBRATION_TOKENS] for ids in encode(int8.CALIBRATION)]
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

    network.with_linears(calibrating).states(Batch.of(Ragged.of(sample)), [network.depth])
    return {
        name: linears.get(name) or Int8Linear.of(linear, None)
        for name, linear in network.linears().items()
    }
