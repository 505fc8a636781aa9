"""One score for a row from the scores of its candidate against each reference."""

import torch
from torch import Tensor


def combine(pairs: Tensor, owners: Tensor, rows: int, rule: str) -> Tensor:
    """(measures, layers, pairs) to (..., rows), by each pair's owner. A row with none is 0."""
    index = owners.expand_as(pairs)
    empty = pairs.new_zeros(*pairs.shape[:2], rows)
    if rule == "mean":
        return empty.scatter_reduce(2, index, pairs, "mean", include_self=False)
    highest = empty.scatter_reduce(2, index, pairs, "amax", include_self=False)
    if rule == "max":
        return highest
    # The first pair that reaches its row's highest F1, or else a column of zeros past the end.
    count = len(owners)
    numbers = torch.where(pairs[2] == highest[2][:, owners], torch.arange(count), count)
    first = torch.full(empty.shape[1:], count).scatter_reduce(1, index[0], numbers, "amin")
    return torch.nn.functional.pad(pairs, (0, 1)).gather(2, first.expand_as(empty))
