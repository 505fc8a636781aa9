"""Thin adapters to other libraries. Each module imports its own extra."""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name not in ("ray", "torchmetrics", "training"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
