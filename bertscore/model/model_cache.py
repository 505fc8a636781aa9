"""The models that stay loaded between calls of `score` and of all that builds on it."""

import gc
from collections.abc import Hashable
from typing import NamedTuple

import torch

from bertscore.locks import new_lock
from bertscore.model.embedder import Embedder
from bertscore.model.loading.checkpoints import Head, folder_state
from bertscore.options.settings import Settings


class _Entry(NamedTuple):
    state: object  # of the folder or the object that it was loaded from
    embedder: Embedder


class ModelCache:
    """Holds up to `size` models, and drops the least recently used one first."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: dict[Hashable, _Entry] = {}
        self._lock = new_lock()

    def get_or_load(self, settings: Settings, head: Head | None = None) -> Embedder:
        if settings.model is not None or settings.tokenizer is not None:
            return Embedder.load(settings, head)  # The user may have trained it since.
        # With a head, all the layers are loaded, whichever of them is matched by.
        key = head, (settings.changed(num_layers=None) if head else settings).loading_key()
        embedder = self.get_or_load_by_key(key, folder_state(settings.name), settings, head)
        return embedder.with_settings(settings)

    def get_or_load_by_key(
        self, key: Hashable, state: object, settings: Settings, head: Head | None = None
    ) -> Embedder:
        """The model under this `key`. It is loaded again when its `state` has changed."""
        with self._lock:
            entry = self._entries.pop(key, None)
            if entry is None or entry.state != state:
                del entry  # Room is made first, so that the old and the new are never both held.
                if len(self._entries) >= self._size:
                    del self._entries[next(iter(self._entries))]
                entry = _Entry(state, Embedder.load(settings, head))
            self._entries[key] = entry
            return entry.embedder

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


LAST_MODEL = ModelCache(1)
RECENT_MODELS = ModelCache(4)


def clear_cache() -> None:
    """Free the models and the vectors that the library keeps between calls."""
    LAST_MODEL.clear()
    RECENT_MODELS.clear()
    gc.collect()
    torch.cuda.empty_cache()
