"""A bounded store of texts' vectors. It holds them in blocks, so no text costs an operation."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import TypeVar
from weakref import WeakSet

import numpy as np
from torch import Tensor

from bertscore.locks import new_lock
from bertscore.model.devices import is_out_of_memory, send
from bertscore.model.ragged import Ids, Mask, Ragged, ranges

T = TypeVar("T")

# Charging at least this much bounds the number of texts too, and with it their bookkeeping.
_MIN_TEXT_BYTES = 16 * 1024
_BLOCKS = 16  # A block takes about this share of the cache, at most.


@dataclass(eq=False)
class Block:
    vectors: Tensor  # (layers, tokens, width), a text after another
    starts: dict[bytes, int]  # each text's first token
    cost: int
    is_reference: bool

    def read(self, keys: Sequence[bytes], lengths: Ids) -> Tensor:
        starts = np.fromiter(map(self.starts.__getitem__, keys), np.int64, len(keys))
        return self.vectors.index_select(1, send(ranges(starts, lengths), self.vectors.device))


class VectorCache:
    """Drops the least recently used block first, but any of candidates before any of references.

    References come back with every system and checkpoint. Most candidates never do.
    """

    def __init__(self, megabytes: float) -> None:
        self._capacity = int(megabytes * 2**20)
        self._candidates: OrderedDict[Block, None] = OrderedDict()
        self._references: OrderedDict[Block, None] = OrderedDict()
        self._block_of: dict[bytes, Block] = {}
        self._lock = new_lock()
        self.used = self._used_by_references = 0
        _ALL.add(self)

    def find(self, keys: Sequence[bytes]) -> dict[Block, list[int]]:
        """The blocks that hold any of the `keys`, each with the numbers of those that it holds."""
        found = defaultdict(list)
        with self._lock:
            for number, block in enumerate(map(self._block_of.get, keys)):
                if block is not None:
                    found[block].append(number)
            for block in found:
                self._queue(block).move_to_end(block)
        return found

    def put(self, keys: Sequence[bytes], vectors: Tensor, rows: Ragged, is_reference: Mask) -> None:
        """Copy as many texts as fit. `rows` has the places of each one's tokens in `vectors`."""
        token_bytes = vectors.nbytes // vectors.shape[1]
        costs = np.maximum(rows.lengths * token_bytes, _MIN_TEXT_BYTES)
        with self._lock:
            for kind in (True, False):
                room = self._capacity - (0 if kind else self._used_by_references)
                texts = np.flatnonzero((is_reference == kind) & (costs <= room))
                texts = texts[costs[texts].cumsum() <= room]
                if not len(texts):
                    continue
                self._make_room(int(costs[texts].sum()))
                numbers = costs[texts].cumsum() * _BLOCKS // self._capacity
                cuts = [0, *np.flatnonzero(np.diff(numbers)) + 1, len(texts)]
                for own in (texts[start:end] for start, end in pairwise(cuts)):
                    places = rows.take(own)
                    try:
                        copied = vectors.index_select(1, send(places.values, vectors.device))
                    except RuntimeError as error:
                        if not is_out_of_memory(error):
                            raise
                        return self.clear()  # The scores need the memory more.
                    own_keys = map(keys.__getitem__, own.tolist())
                    starts = dict(zip(own_keys, places.starts.tolist(), strict=True))
                    self._add(Block(copied, starts, int(costs[own].sum()), kind))

    def clear(self) -> None:
        with self._lock:
            self._block_of.clear()
            self._candidates.clear()
            self._references.clear()
            self.used = self._used_by_references = 0

    def _queue(self, block: Block) -> OrderedDict[Block, None]:
        return self._references if block.is_reference else self._candidates

    def _add(self, block: Block) -> None:
        self._queue(block)[block] = None
        self.used += block.cost
        self._used_by_references += block.cost * block.is_reference
        self._block_of.update(zip(block.starts, repeat(block)))

    def _make_room(self, cost: int) -> None:
        while self.used and self.used + cost > self._capacity:
            dropped, _ = (self._candidates or self._references).popitem(last=False)
            for key in dropped.starts:
                self._block_of.pop(key, None)
            self.used -= dropped.cost
            self._used_by_references -= dropped.cost * dropped.is_reference


_ALL: WeakSet[VectorCache] = WeakSet()


def drop_cached_vectors() -> bool:
    """Empty every cache in the process, and say whether that freed anything."""
    filled = [cache for cache in _ALL if cache.used]
    for cache in filled:
        cache.clear()
    return bool(filled)


def with_room(allocate: Callable[[], T], what: str) -> T:
    """If the memory runs out, the caches give way. `what` names the thing, for the error."""
    while True:
        try:
            return allocate()
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        if not drop_cached_vectors():
            raise MemoryError(
                f"There is not enough memory for {what}. Free some, or use a smaller model, "
                "dtype='fast' or another device."
            )
