"""The one cache of loaded models: for the one-off functions, the checks and the integrations."""

import gc
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch

from bertscore.model.embedder import Embedder
from bertscore.model.loading import Head, folder_state
from bertscore.options.settings import Settings


class _Entry(NamedTuple):
    state: object  # of the folder or the object that it was loaded from
    embedder: Embedder
    is_plain: bool


# A loop over models for `score` should not fill the memory, or drive out those of the presets and
# the checks.
_MOST_PLAIN, _MOST_OTHERS = 1, 4
_kept: dict[Hashable, _Entry] = {}  # those that were used longest ago come first
_lock = threading.RLock()


def kept_or_loaded(settings: Settings, head: Head | None = None) -> Embedder:
    load = partial(Embedder.load, settings, head)
    if settings.model is not None or settings.tokenizer is not None:
        return load()  # the user may have trained it since
    # With a head, all the layers are loaded, whichever of them is matched by.
    key = head, (replace(settings, num_layers=None) if head else settings).loading_key()
    is_plain = not (head or settings.preset)
    return kept(key, folder_state(settings.name), load, is_plain).with_settings(settings)


def kept(
    key: Hashable, state: object, load: Callable[[], Embedder], is_plain: bool = False
) -> Embedder:
    """The model under this `key`. It is loaded again when its `state` has changed."""
    with _lock:
        entry = _kept.pop(key, None)
        if entry is None or entry.state != state:
            entry = None  # Room is made first, so that the old and the new are never both held.
            alike = [other for other in _kept if _kept[other].is_plain == is_plain]
            if len(alike) >= (_MOST_PLAIN if is_plain else _MOST_OTHERS):
                del _kept[alike[0]]
            entry = _Entry(state, load(), is_plain)
        _kept[key] = entry
        return entry.embedder


def clear_cache() -> None:
    """Free the models and the vectors that `score`, the checks and the integrations keep."""
    with _lock:
        _kept.clear()
    gc.collect()
    torch.cuda.empty_cache()
