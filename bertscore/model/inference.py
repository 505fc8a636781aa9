"""Keep the caller's torch state from moving a score, and leave that state as it was found."""

import logging
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from bertscore.locks import new_lock

# While it loads, transformers changes process-wide state, and holds the locks of its imports.
_LOADING_LOCK = new_lock(fork_waits=60)
_MPS_LOCK = new_lock()  # two threads on one MPS device abort the process
_ATTENTION_KERNELS = [
    kernel
    for name, kernel in SDPBackend.__members__.items()
    if name not in ("ERROR", "CUDNN_ATTENTION")
]


@contextmanager
def inference_context(device: torch.device | None = None) -> Iterator[None]:
    """Full float32 precision, new tensors on the CPU, no autocast and no gradients."""
    with ExitStack() as stack:
        if device is not None and device.type == "mps":
            stack.enter_context(_MPS_LOCK)
        stack.enter_context(_FULL_PRECISION.use())
        for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps", "xpu")):
            stack.callback(torch.set_autocast_enabled, kind, True)
            torch.set_autocast_enabled(kind, False)
        if torch.empty(0).device.type != "cpu":  # The caller has set a default device.
            stack.enter_context(torch._C.DisableTorchFunction())  # type: ignore[arg-type]
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.no_grad())
        yield


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """Yield transformers, without its logs, warnings or progress bars."""
    with _LOADING_LOCK, warnings.catch_warnings(), ExitStack() as stack:
        import transformers

        warnings.simplefilter("ignore")
        for logger in map(logging.getLogger, ("transformers", "huggingface_hub")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        # The public switch would also hide download bars, and overwrite the hub's own setting.
        _set_until_exit(stack, transformers.utils.logging, "_tqdm_active", False)
        yield transformers


@contextmanager
def isolated_loading() -> Iterator[None]:
    """Load a model quietly, and whole on every rank, even inside a DeepSpeed or FSDP job."""
    with quiet_transformers(), inference_context(), ExitStack() as stack:
        from transformers.integrations import deepspeed

        stack.callback(torch.set_rng_state, torch.get_rng_state())
        _set_until_exit(stack, deepspeed, "_hf_deepspeed_config_weak_ref", None)
        if sharded := os.environ.pop("FSDP_CPU_RAM_EFFICIENT_LOADING", None):
            stack.callback(os.environ.update, FSDP_CPU_RAM_EFFICIENT_LOADING=sharded)
        yield


class _FullPrecision:
    """torch's precision flags hold for all threads: the first sets them, the last restores them."""

    def __init__(self) -> None:
        self._lock = new_lock()
        self._users: list[tuple[int, object]] = []  # each with its thread
        self._restore = ExitStack()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget_other_threads)

    @contextmanager
    def use(self) -> Iterator[None]:
        user = threading.get_ident(), object()
        try:
            with self._lock:
                self._users.append(user)
                if len(self._users) == 1:
                    _use_full_precision(self._restore)
            yield
        finally:
            with self._lock:
                if user in self._users:
                    self._users.remove(user)
                if not self._users:
                    self._restore.close()

    def _forget_other_threads(self) -> None:
        self._users = [user for user in self._users if user[0] == threading.get_ident()]
        if not self._users:
            self._restore.close()


def _use_full_precision(stack: ExitStack) -> None:
    """From torch 2.9 on, each backend has flags that inherit from a parent unless they are set."""
    has_flags = hasattr(torch._C, "_set_fp32_precision_setter")

    def set_flag(backend: str, operation: str, value: str) -> None:
        old = torch._C._get_fp32_precision_getter(backend, operation)
        if old != value or operation == "matmul":  # restoring the older flag overwrites that one
            stack.callback(torch._C._set_fp32_precision_setter, backend, operation, old)
            torch._C._set_fp32_precision_setter(backend, operation, value)

    stack.callback(torch.set_default_dtype, torch.get_default_dtype())
    torch.set_default_dtype(torch.float32)
    if has_flags:
        for backend in ("generic", "cuda", "mkldnn"):  # so that a child shows its own value
            set_flag(backend, "all", "none")
        for backend in ("cuda", "mkldnn"):
            set_flag(backend, "matmul", "ieee")
    if (older := torch.get_float32_matmul_precision()) != "highest":
        stack.callback(torch.set_float32_matmul_precision, older)
        torch.set_float32_matmul_precision("highest")
    _use_usual_kernels(stack)
    if has_flags:
        set_flag("generic", "all", "ieee")
        for backend in ("cuda", "mkldnn"):
            set_flag(backend, "conv", "ieee")
    else:
        _set_until_exit(stack, torch.backends.cudnn, "allow_tf32", False)


def _use_usual_kernels(stack: ExitStack) -> None:
    """Half precision sums as it does by default. cuDNN's attention plans each shape too slowly."""
    stack.enter_context(sdpa_kernel(_ATTENTION_KERNELS))
    matmul = torch.backends.cuda.matmul
    if getattr(matmul, "allow_fp16_accumulation", False):
        _set_until_exit(stack, matmul, "allow_fp16_accumulation", False)
    if torch.backends.cuda.fp16_bf16_reduction_math_sdp_allowed():
        stack.callback(torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp, True)
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(False)
    for dtype in ("fp16", "bf16"):
        if not getattr(matmul, name := f"allow_{dtype}_reduced_precision_reduction"):
            splits = getattr(matmul, f"{name}_split_k", True)
            stack.callback(setattr, matmul, name, False if splits else (False, False))
            setattr(matmul, name, True)


def _set_until_exit(stack: ExitStack, owner: Any, name: str, value: object) -> None:
    stack.callback(setattr, owner, name, getattr(owner, name, None))
    setattr(owner, name, value)


_FULL_PRECISION = _FullPrecision()
