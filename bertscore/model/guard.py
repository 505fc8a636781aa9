"""Keep the caller's torch state from moving a score, and leave that state as it was found.

These are functions that take the work, and not context managers: a Ctrl-C that arrives as a
manager's `__exit__` is called skips it, and no code in the manager can make up for that.
"""

import logging
import os
import threading
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

import torch

T = TypeVar("T")
Undo = list[Callable[[], object]]  # Each is added before its change, and does no harm twice.

_LOADING = threading.RLock()  # transformers changes process-wide state while it loads
_APPLE = threading.RLock()  # two threads on one MPS device abort the process


def neutrally(work: Callable[[], T], device: torch.device | None = None) -> T:
    """In full float32 precision and on the CPU by default, with no autocast and no gradients."""

    def changed(undo: Undo) -> T:
        undo.append(partial(_PROCESS.leave, user := object()))
        _PROCESS.enter(user)
        undo.append(partial(torch._C._set_grad_enabled, torch.is_grad_enabled()))
        for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps", "xpu")):
            undo.append(partial(torch.set_autocast_enabled, kind, True))
            torch.set_autocast_enabled(kind, False)
        # The managers that follow are written in C, and so cannot be interrupted.
        has_default = torch.empty(0).device.type != "cpu"
        on_cpu: Any = torch._C.DisableTorchFunction() if has_default else nullcontext()
        with on_cpu, torch._C._InferenceMode(False):
            torch._C._set_grad_enabled(False)
            return work()

    with _APPLE if device and device.type == "mps" else nullcontext():
        return _undone(changed)


def quietly(work: Callable[[], T]) -> T:
    """Without the logs, warnings or bars of transformers."""
    import transformers

    def changed(undo: Undo) -> T:
        _set(undo, warnings, "filters", list(warnings.filters))
        warnings.simplefilter("ignore")
        for logger in map(logging.getLogger, ("transformers", "huggingface_hub")):
            undo.append(partial(logger.setLevel, logger.level))
            logger.setLevel(logging.CRITICAL)
        # The public switch would also hide download bars, and overwrite the hub's own setting.
        _set(undo, transformers.utils.logging, "_tqdm_active", False)
        return work()

    with _LOADING:
        return _undone(changed)


def loaded_neutrally(load: Callable[[], T]) -> T:
    """As `neutrally` and `quietly`. Weights also load whole on every rank."""
    from transformers.integrations import deepspeed

    def changed(undo: Undo) -> T:
        undo.append(partial(torch.set_rng_state, torch.get_rng_state()))
        _set(undo, deepspeed, "_hf_deepspeed_config_weak_ref", None)
        if sharded := os.environ.get("FSDP_CPU_RAM_EFFICIENT_LOADING"):
            undo.append(partial(os.environ.update, FSDP_CPU_RAM_EFFICIENT_LOADING=sharded))
            del os.environ["FSDP_CPU_RAM_EFFICIENT_LOADING"]
        return load()

    return quietly(partial(neutrally, partial(_undone, changed)))


def _undone(changed: Callable[[Undo], T]) -> T:
    undo: Undo = []
    try:
        try:
            return changed(undo)
        finally:
            _run(undo)
    except BaseException:
        _run(undo)  # what is left, if the first try was itself interrupted
        raise


def _run(undo: Undo) -> None:
    while undo:
        undo[-1]()
        undo.pop()


class _ProcessSettings:
    """These hold for all threads, so the first to enter sets them and the last restores them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users: set[object] = set()
        self._undo: Undo = []
        self._are_set = False

    def enter(self, user: object) -> None:
        with self._lock:
            self._users.add(user)
            if not self._are_set:
                self._undo.append(partial(torch.set_default_dtype, torch.get_default_dtype()))
                torch.set_default_dtype(torch.float32)
                _full_precision(self._undo)
                self._are_set = True

    def leave(self, user: object) -> None:
        with self._lock:
            self._users.discard(user)
            if not self._users:
                self._are_set = False
                _run(self._undo)


def _full_precision(undo: Undo) -> None:
    """From torch 2.9 on, each backend has flags that inherit from a parent unless they are set."""
    has_flags = hasattr(torch._C, "_set_fp32_precision_setter")

    def set_flag(backend: str, operation: str, value: str) -> None:
        old = torch._C._get_fp32_precision_getter(backend, operation)
        if old != value or operation == "matmul":  # restoring the older flag overwrites that one
            undo.append(partial(torch._C._set_fp32_precision_setter, backend, operation, old))
            torch._C._set_fp32_precision_setter(backend, operation, value)

    if has_flags:
        for backend in ("generic", "cuda", "mkldnn"):  # so that a child shows its own value
            set_flag(backend, "all", "none")
        for backend in ("cuda", "mkldnn"):
            set_flag(backend, "matmul", "ieee")
    if (older := torch.get_float32_matmul_precision()) != "highest":
        undo.append(partial(torch.set_float32_matmul_precision, older))
        torch.set_float32_matmul_precision("highest")
    if has_flags:
        set_flag("generic", "all", "ieee")
        for backend in ("cuda", "mkldnn"):
            set_flag(backend, "conv", "ieee")
    else:
        _set(undo, torch.backends.cudnn, "allow_tf32", False)


def _set(undo: Undo, owner: Any, name: str, value: object) -> None:
    undo.append(partial(setattr, owner, name, getattr(owner, name, None)))
    setattr(owner, name, value)


_PROCESS = _ProcessSettings()
