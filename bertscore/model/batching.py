"""Group work of similar size under a budget, which shrinks for one run if memory runs out."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from bertscore.model.cache import drop_cached_vectors
from bertscore.model.devices import is_out_of_memory, send

T = TypeVar("T")


class Batcher:
    """Cuts items into batches of at most `budget` padded tokens, longest first.

    `min_fill` is how short an item may be, as a share of its batch's longest: 1 allows only
    equal lengths, 0 any mix.
    """

    def __init__(self, budget: int, min_fill: float) -> None:
        self.budget, self._min_fill = budget, min_fill

    def run(
        self, work: Callable[[list[int]], T], lengths: Sequence[int], max_rows: int
    ) -> Iterator[tuple[list[int], T]]:
        """Yield each batch's indices with `work(indices)`."""
        order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
        done = 0
        budget = self.budget
        while done < len(order):
            longest = max(lengths[order[done]], 1)
            batch = order[done : done + max(1, min(max_rows, budget // longest))]
            batch = batch[:1] + [i for i in batch[1:] if lengths[i] >= self._min_fill * longest]
            try:
                result = work(batch)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if drop_cached_vectors():
                    continue
                if len(batch) == 1:
                    raise MemoryError(
                        f"Out of memory on a single item of {longest} tokens. Lower max_length, "
                        "or use a smaller model or another device."
                    ) from error
                budget = longest * (len(batch) // 2)
                continue
            done += len(batch)
            yield batch, result


def in_input_order(batches: list[tuple[list[int], Tensor]], axis: int) -> Tensor:
    """Join the results of `Batcher.run` along `axis`, and undo its sorting."""
    joined = torch.cat([result for _, result in batches], axis)
    order = np.argsort(np.concatenate([batch for batch, _ in batches]))
    return joined.index_select(axis, send(order, joined.device))


def coarse(size: int) -> int:
    """The next of 8, 12, 16, 24, 32, 48 and so on. Accelerators plan, and keep, each new shape."""
    return max(8, size + -size % 2 ** max(size.bit_length() - 2, 0))
