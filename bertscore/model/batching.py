"""Group items of similar length into batches, which shrink if the memory runs out."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import torch
from torch import Tensor

from bertscore.model.devices import is_out_of_memory, send
from bertscore.model.ragged import Ids
from bertscore.model.vector_cache import drop_cached_vectors

Attempt = AbstractContextManager[Ids]


class Batches:
    """Batches of at most `budget` padded tokens, the longest items first.

    If the memory runs out inside the `with` block, that batch's items come again, in smaller
    batches:

        for attempt in Batches(lengths, budget, min_fill):
            with attempt as indices:
                ...

    Args:
        lengths: The number of tokens in each item.
        budget: The most tokens in a batch, padding included.
        min_fill: How short an item may be, as a share of its batch's longest. 1 allows only equal
            lengths, and 0 any mix.
        batch_size: The most items in a batch, if that is limited too.
    """

    def __init__(
        self, lengths: Ids, budget: int, min_fill: float, batch_size: int | None = None
    ) -> None:
        self._budget = budget
        self._min_fill = min_fill
        self._batch_size = batch_size or len(lengths)
        self._order = np.argsort(-lengths, kind="stable")
        self._lengths = lengths[self._order]
        self._done = 0

    def __iter__(self) -> Iterator[Attempt]:
        while self._done < len(self._order):
            yield self._attempt()

    @contextmanager
    def _attempt(self) -> Iterator[Ids]:
        longest = max(int(self._lengths[self._done]), 1)
        lengths = self._lengths[self._done :][: min(self._batch_size, self._budget // longest)]
        size = int(np.count_nonzero(lengths >= self._min_fill * longest)) or 1
        batch = self._order[self._done : self._done + size]
        try:
            yield batch
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if drop_cached_vectors():
                return
            if len(batch) == 1:
                raise MemoryError(
                    f"Out of memory on a single item of {longest} tokens. Lower max_length, "
                    "or use a smaller model or another device."
                ) from error
            self._budget = longest * (len(batch) // 2)
        else:
            self._done += len(batch)


def in_input_order(results: list[tuple[Ids, Tensor]], axis: int) -> Tensor:
    """Join the batches' results along `axis`, and undo the sorting of `Batches`."""
    joined = torch.cat([result for _, result in results], axis)
    order = np.argsort(np.concatenate([batch for batch, _ in results]))
    return joined.index_select(axis, send(order, joined.device))


def bucket_size(size: int) -> int:
    """The next of 8, 12, 16, 24, 32, 48 and so on. Accelerators plan, and keep, each new shape."""
    return max(8, size + -size % 2 ** max(size.bit_length() - 2, 0))
