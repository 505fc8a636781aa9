"""Choose the device, and keep the caller's torch modes from moving a score."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from numpy.typing import NDArray

from bertscore.errors import InputError


def find_device(name: str | None) -> torch.device:
    if name is None:
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise InputError(
            f"device={name!r} cannot be used here ({reason}). Leave it out, or use 'cpu'."
        ) from None
    return device


def send(array: NDArray[Any], device: torch.device) -> torch.Tensor:
    """Copy to the device without waiting for the work that is queued there."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def is_out_of_memory(error: RuntimeError) -> bool:
    """CUDA has an error class for it; MPS and the CPU only have their messages."""
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def release_free_memory() -> None:
    """Hand the heap's free pages back to the system, where the C library has a call for it.

    Cached vectors pin the gaps that torch's buffers leave in glibc's heap. Left alone, those gaps
    add up to several times the cache.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def exact_arithmetic(device: torch.device) -> Iterator[None]:
    """Inside a training loop, autocast or TF32 would round our products too."""
    with torch.no_grad(), torch.autocast(device.type, enabled=False), _FULL_PRECISION:
        yield


class _FullPrecision:
    """The setting is process-wide, so the last thread to leave restores it."""

    def __init__(self) -> None:
        self._lock, self._users, self._previous = threading.Lock(), 0, "highest"

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._previous = "highest"
                with suppress(RuntimeError):  # set per backend, which this call cannot report
                    self._previous = torch.get_float32_matmul_precision()
                if self._previous != "highest":
                    torch.set_float32_matmul_precision("highest")

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0 and self._previous != "highest":
                torch.set_float32_matmul_precision(self._previous)


_FULL_PRECISION = _FullPrecision()
