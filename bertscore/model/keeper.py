"""Keeps the last model that a one-off function loaded, for its next call."""

import gc
import os
import threading

import torch

from bertscore.model.embedder import Embedder
from bertscore.model.loading import Head
from bertscore.options.settings import Settings

_kept: dict[object, Embedder] = {}  # at most one
_lock = threading.Lock()


def kept_or_loaded(settings: Settings, head: Head | None = None) -> Embedder:
    if settings.model is not None or settings.tokenizer is not None:
        return Embedder.load(settings, head)  # the user may have trained it since
    key = settings.loading_key(), head, _folder_state(settings.name)
    with _lock:
        if key not in _kept:
            _kept.clear()
            _kept[key] = Embedder.load(settings, head)
        return _kept[key].under(settings)


def clear_cache() -> None:
    """Free the model and the vectors that `score` and the other one-off functions keep."""
    with _lock:
        _kept.clear()
    gc.collect()
    torch.cuda.empty_cache()


def _folder_state(name: str) -> object:
    """Changes when a checkpoint is saved over, which training loops do."""
    if not os.path.isdir(name):
        return None
    files = [(file.name, file.stat()) for file in os.scandir(name) if file.is_file()]
    return frozenset((n, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in files)
