"""Choose the device, send arrays to it, and look after its memory."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bertscore.errors import InputError, warn


def find_device(name: str | None) -> torch.device:
    """With its index, so that a later `torch.cuda.set_device` does not part ids from weights."""
    is_automatic = name is None
    if name is None:
        has_mps = torch.backends.mps.is_available()
        name = "cuda" if torch.cuda.is_available() else "mps" if has_mps else "cpu"
    try:
        # With arithmetic, since filling and copying work even where torch has no kernels.
        probe = torch.zeros(1, device=name).add(1)
        probe.cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:120]
        if is_automatic:
            warn(f"The device {name!r} cannot be used here ({reason}), so the CPU is used.")
            return torch.device("cpu")
        raise InputError(
            f"device={name!r} cannot be used here ({reason}). Leave it out, or use 'cpu'."
        ) from None
    return torch.device(name) if probe.is_cpu else probe.device


def send(array: NDArray[Any], device: torch.device) -> torch.Tensor:
    """Copy to the device without waiting for the work that is queued there."""
    # NumPy 1 counts in 32 bits on Windows, and torch wants its indices in 64.
    tensor = torch.from_numpy(array.astype(np.int64) if array.dtype == np.int32 else array)
    if device.type == "cuda":
        tensor = tensor.pin_memory()
    # MPS may read the array after it has been freed, unless the copy blocks.
    return tensor.to(device, non_blocking=device.type != "mps")


def receive(tensor: torch.Tensor) -> Callable[[], torch.Tensor]:
    """Ask for a copy on the host. The function that is returned waits for it.

    On CUDA it waits only for the work that is queued now, and not for what is queued later.
    """
    if tensor.device.type != "cuda":
        return lambda: tensor.cpu()
    on_host = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu", pin_memory=True)
    on_host.copy_(tensor, non_blocking=True)
    arrival = torch.cuda.current_stream(tensor.device).record_event()

    def wait() -> torch.Tensor:
        arrival.synchronize()
        return on_host

    return wait


def is_out_of_memory(error: RuntimeError) -> bool:
    """Only the CUDA allocator has an error class for it. The others have their messages."""
    signs = (
        "out of memory",
        "can't allocate memory",
        "not enough memory",
        "Invalid buffer size",
        "_STATUS_ALLOC_FAILED",
    )
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def release_free_memory() -> None:
    """Hand the heap's free pages back to the system, where the C library has a call for it.

    Cached vectors pin the gaps that torch's buffers leave in glibc's heap. Left alone, those gaps
    add up to several times the cache.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
