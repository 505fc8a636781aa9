"""Attention over the texts of one batch, whose tokens lie one after another in one matrix."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.model.devices import send


def pads_attention(device: torch.device) -> bool:
    return device.type != "cpu"


class Distances:
    """DeBERTa's scores for how far apart two tokens are, for the texts of one batch."""

    def __init__(self, encoder: Any, longest: int, device: torch.device) -> None:
        span = len(encoder.rel_embeddings.weight) // 2
        relative = encoder.get_rel_pos(torch.empty(1, longest, 0))[0]
        self._rows, self._device = (relative + span).clamp(0, 2 * span - 1).numpy(), device
        self._by_length: dict[int, tuple[slice, Tensor]] = {}

    def scores(self, q: Tensor, k: Tensor, table: Tensor) -> Tensor:
        """`table` is (2, heads, distances, width): each distance as a key, then as a query."""
        length = q.shape[-2]
        if length not in self._by_length:  # a short text needs only the middle of the table
            rows = self._rows[:length, :length]
            used = slice(int(rows.min()), int(rows.max()) + 1)
            self._by_length[length] = used, send(rows - used.start, self._device)
        used, index = self._by_length[length]
        keys, queries = table[:, :, used]
        index = index.expand(*q.shape[:-1], length)
        # In one layout, so that a text's sums are the same alone as in a batch: int8 would
        # magnify a difference in their last bit.
        scores: Tensor = (q.contiguous() @ keys.mT.contiguous()).gather(-1, index)
        return scores.add_((queries.contiguous() @ k.mT.contiguous()).gather(-2, index))


class Heads(NamedTuple):
    number: int
    scale: float
    interleaved: bool  # each head's query, key and value lie together, as in DeBERTa v1

    def split(self, qkv: Tensor, texts: int, length: int) -> Tensor:
        """(3, texts, heads, length, width)."""
        if self.interleaved:
            return qkv.view(texts, length, self.number, 3, -1).permute(3, 0, 2, 1, 4)
        return qkv.view(texts, length, 3, self.number, -1).permute(2, 0, 3, 1, 4)


class Attention:
    """On a CPU, one call for each run of equally long texts, with no padding and no mask.

    On an accelerator, calls cost more than padding does, so there is one, of the given `shape`.
    """

    def __init__(
        self,
        heads: Heads,
        lengths: Sequence[int],
        shape: Sequence[int],
        real: Tensor,
        distances: Distances | None,
    ) -> None:
        self._heads, self._distances, self._real, self._shape = heads, distances, real, shape
        self._runs = [(len(list(same)), length) for length, same in groupby(lengths)]
        self._is_padded = pads_attention(real.device)
        if self._is_padded:
            own = np.pad(lengths, (0, shape[0] - len(lengths)), constant_values=1)[:, None]
            places = np.minimum(own.cumsum(0) - own + np.arange(shape[1]), sum(lengths) - 1)
            self._places = send(places.ravel(), real.device)
            self._mask = send(np.arange(shape[1]) < own, real.device)[:, None, None]

    def __call__(self, qkv: Tensor, table: Tensor | None) -> Tensor:
        """From (tokens, 3 * width) to (tokens, width). Rows past the last text are of no use."""
        if self._is_padded:
            return self._padded(qkv, table)
        context, start = qkv.new_empty(len(qkv), qkv.shape[1] // 3), 0
        for count, length in self._runs:
            run = slice(start, start := start + count * length)
            found = self._attend(self._heads.split(qkv[run], count, length), table, None)
            context[run].view_as(found).copy_(found)
        context[start:] = 0
        return context

    def _padded(self, qkv: Tensor, table: Tensor | None) -> Tensor:
        # Contiguous, since Apple's attention is wrong for short texts otherwise.
        parts = self._heads.split(qkv.index_select(0, self._places), *self._shape).contiguous()
        context = self._attend(parts, table, self._mask).reshape(len(self._places), -1)
        return context.index_select(0, self._real)

    def _attend(self, qkv: Tensor, table: Tensor | None, mask: Tensor | None) -> Tensor:
        q, k, v = qkv
        if self._distances and table is not None:
            q, k, v = qkv.float()  # DeBERTa's scores are too large for half precision
            scores = self._distances.scores(q, k, table)
            mask = scores if mask is None else scores.masked_fill_(~mask, -torch.inf)
        return F.scaled_dot_product_attention(q, k, v, mask, scale=self._heads.scale).transpose(
            1, 2
        )
