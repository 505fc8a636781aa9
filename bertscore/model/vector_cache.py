"""A bounded store of vectors, keyed by token ids."""

import threading
from collections import OrderedDict
from weakref import WeakSet

from torch import Tensor

# Charging at least this much bounds the number of entries too, and with it their bookkeeping.
_MIN_ENTRY_BYTES = 16 * 1024


class VectorCache:
    """Drops the least recently used first, but any candidate before any reference.

    References come back with every system and checkpoint. Most candidates never do.
    """

    def __init__(self, megabytes: float) -> None:
        self._capacity = int(megabytes * 2**20)
        self._candidates: OrderedDict[bytes, Tensor] = OrderedDict()
        self._references: OrderedDict[bytes, Tensor] = OrderedDict()
        self._lock = threading.Lock()
        self.used = 0
        _ALL.add(self)

    def get(self, key: bytes) -> Tensor | None:
        with self._lock:
            return self._references.get(key, self._candidates.get(key))

    def put(self, key: bytes, vectors: Tensor, is_reference: bool) -> None:
        """Add an entry, or mark it as just used."""
        if _cost(vectors) > self._capacity:
            return
        with self._lock:
            is_reference = is_reference or key in self._references
            entry = self._references.pop(key, self._candidates.pop(key, None))
            if entry is None:
                keeps_its_batch_alive = vectors.untyped_storage().nbytes() > vectors.nbytes
                entry = vectors.clone() if keeps_its_batch_alive else vectors
                self.used += _cost(vectors)
            (self._references if is_reference else self._candidates)[key] = entry
            while self.used > self._capacity:
                _, dropped = (self._candidates or self._references).popitem(last=False)
                self.used -= _cost(dropped)

    def clear(self) -> None:
        with self._lock:
            self._candidates.clear()
            self._references.clear()
            self.used = 0


_ALL: WeakSet[VectorCache] = WeakSet()


def drop_cached_vectors() -> bool:
    """Empty every cache in the process, and say whether that freed anything."""
    filled = [cache for cache in _ALL if cache.used]
    for cache in filled:
        cache.clear()
    return bool(filled)


def _cost(vectors: Tensor) -> int:
    return max(vectors.nbytes, _MIN_ENTRY_BYTES)
