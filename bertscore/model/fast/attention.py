"""Attention over the texts of one batch, whose tokens lie one after another in one matrix."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.model.devices import send
from bertscore.model.families import Config
from bertscore.model.fast import varlen
from bertscore.model.network import Batch

_BLOCK = 64  # tokens whose scores for distance are computed together
_CPU_SCORES = 2**20  # attention scores held at once


def pads_attention(device: torch.device) -> bool:
    return device.type != "cpu"


def is_apple(device: torch.device) -> bool:
    return device.type == "mps"


class Distances:
    """DeBERTa's scores for how far apart two tokens are, for the texts of one batch."""

    def __init__(self, config: Config, table_rows: int, longest: int, device: torch.device) -> None:
        gaps = torch.arange(1 - longest, longest, device="cpu")
        middle = table_rows // 2
        if config["model_type"] == "deberta-v2" and config.get("position_buckets", -1) > 0:
            reach = config["max_relative_positions"]
            reach = reach if reach > 0 else config["max_position_embeddings"]
            # Near tokens have a row for each distance. Far ones share rows, on a log scale.
            near = middle // 2
            steps = (gaps.abs().clamp(min=near) / near).log() / torch.tensor(
                (reach - 1) / near
            ).log()
            far = gaps.sign() * ((steps * (near - 1)).ceil().long() + near)
            gaps = torch.where(gaps.abs() <= near, gaps, far)
        self._longest = longest
        rows = (gaps + middle).clamp(0, table_rows - 1).numpy()
        self._row_by_gap = send(rows, device)

    def scores(self, q: Tensor, k: Tensor, table: Tensor) -> Tensor:
        """(..., queries, keys). `table` is (2, heads, rows, width): as keys, then as queries."""
        length = q.shape[-2]
        rows = self._row_by_gap[self._longest - length : self._longest + length - 1]
        scores = q.new_empty(*q.shape[:-1], length)
        for block, by_query in _by_distance(k, table[1].index_select(1, rows)):
            scores[..., block] = by_query.mT
        for block, by_key in _by_distance(q, table[0].index_select(1, rows.flip(0))):
            scores[..., block, :] += by_key
        return scores


def _by_distance(x: Tensor, by_gap: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """For each block of tokens, x[i] @ by_gap[j - i + length - 1] at (i, j).

    A token's products with the gaps are one row, which only has to be shifted by its position.
    A view does that, and takes half the time of gathering them.
    """
    length = x.shape[-2]
    # In one layout, so that a text's sums are the same alone as in a batch: int8 would magnify a
    # difference in their last bit.
    by_gap = by_gap.mT.contiguous()
    for start in range(0, length, _BLOCK):
        end = min(start + _BLOCK, length)
        gaps = by_gap[..., length - end : 2 * length - 1 - start]
        products = x[..., start:end, :].contiguous() @ gaps
        strides = (*products.stride()[:-2], products.shape[-1] - 1, 1)
        shifted = products.as_strided((*products.shape[:-1], length), strides, end - start - 1)
        yield slice(start, end), shifted


class Heads(NamedTuple):
    number: int
    scale: float
    interleaved: bool  # each head's query, key and value lie together, as in DeBERTa v1

    def split(self, qkv: Tensor, texts: int, length: int) -> Tensor:
        """(3, texts, heads, length, width)."""
        width = qkv.shape[-1] // (3 * self.number)
        if self.interleaved:
            return qkv.view(texts, length, self.number, 3, width).permute(3, 0, 2, 1, 4)
        return qkv.view(texts, length, 3, self.number, width).permute(2, 0, 3, 1, 4)


class Attention(ABC):
    """The attention of one batch. What all its layers share is made once."""

    def __init__(self, heads: Heads, distances: Distances | None) -> None:
        self._heads, self._distances = heads, distances

    @abstractmethod
    def __call__(self, qkv: Tensor, table: Tensor | None) -> Tensor:
        """From (tokens, 3 * width) to (tokens, width). Rows past the last text are of no use."""

    def _attend(self, qkv: Tensor, table: Tensor | None, mask: Tensor | None) -> Tensor:
        """`mask` is added to the scores."""
        if self._distances and table is not None:
            q, k, v = qkv.float()  # DeBERTa's scores are too large for half precision
            scores = self._distances.scores(q, k, table)
            mask = scores if mask is None else scores.add_(mask)
        else:
            q, k, v = qkv
        scale = self._heads.scale
        if is_apple(qkv.device):  # Its attention keeps the first scale that it was ever given.
            q = q * scale
            scale = 1.0
        return F.scaled_dot_product_attention(q, k, v, mask, scale=scale).transpose(1, 2)


def attention_for(
    heads: Heads, batch: Batch, distances: Distances | None, qkv: Tensor
) -> Attention:
    """The routine that suits the device, the dtype and the shape of a layer's `qkv`."""
    if not pads_attention(qkv.device):
        return _ByRuns(heads, distances, batch)
    if distances is None and varlen.works(qkv.device, qkv.dtype, heads.number, qkv.shape[1] // 3):
        return _Unpadded(heads, batch, qkv)
    return _Padded(heads, distances, batch, qkv)


class _ByRuns(Attention):
    """For a CPU: one call for each run of equally long texts, with no padding and no mask."""

    def __init__(self, heads: Heads, distances: Distances | None, batch: Batch) -> None:
        super().__init__(heads, distances)
        lengths = batch.ids.lengths.tolist()
        self._runs = [(len(list(same)), length) for length, same in groupby(lengths)]

    def __call__(self, qkv: Tensor, table: Tensor | None) -> Tensor:
        context = qkv.new_empty(len(qkv), qkv.shape[1] // 3)
        start = 0
        for count, length in self._runs:
            run = slice(start, start := start + count * length)
            attended = self._attend_in_parts(self._heads.split(qkv[run], count, length), table)
            context[run].view_as(attended).copy_(attended)
        context[start:] = 0
        return context

    def _attend_in_parts(self, qkv: Tensor, table: Tensor | None) -> Tensor:
        """A few of DeBERTa's heads at a time, so that their scores stay in the CPU's cache."""
        is_large = qkv.shape[1:4].numel() * qkv.shape[3] > _CPU_SCORES
        if table is None or not is_large or qkv.shape[2] == 1:
            return self._attend(qkv, table, None)
        halves = zip(qkv.chunk(2, 2), table.chunk(2, 1), strict=True)
        return torch.cat([self._attend_in_parts(*half) for half in halves], 2)


class _Unpadded(Attention):
    """For an accelerator that has the kernel: one call, with no padding and no mask."""

    def __init__(self, heads: Heads, batch: Batch, qkv: Tensor) -> None:
        super().__init__(heads, None)
        spare = len(qkv) - len(batch.ids.values)  # These rows attend to themselves alone.
        lengths = np.append(batch.ids.lengths, np.ones(spare, np.int64))
        self._kernel = varlen.VarlenAttention(lengths, qkv.device)

    def __call__(self, qkv: Tensor, table: Tensor | None) -> Tensor:
        return self._kernel(qkv, self._heads.number)


class _Padded(Attention):
    """For any accelerator, where calls cost more than padding does: one, of the batch's shape."""

    def __init__(
        self, heads: Heads, distances: Distances | None, batch: Batch, qkv: Tensor
    ) -> None:
        super().__init__(heads, distances)
        self._shape = rows, width = batch.shape
        tokens, device = len(batch.ids.values), qkv.device
        sizes = np.pad(batch.ids.lengths, (0, rows - len(batch.ids)), constant_values=1)[:, None]
        places = np.minimum(sizes.cumsum(0) - sizes + np.arange(width), tokens - 1)
        self._places = send(places.ravel(), device)
        self._real = send(np.pad(np.flatnonzero(batch.mask), (0, len(qkv) - tokens)), device)
        mask = np.where(np.arange(width) < sizes, np.float32(0), np.float32(-np.inf))
        self._mask = send(mask[:, None, None], device).to(torch.float32 if distances else qkv.dtype)

    def __call__(self, qkv: Tensor, table: Tensor | None) -> Tensor:
        parts = self._heads.split(qkv.index_select(0, self._places), *self._shape)
        if is_apple(qkv.device):  # Its attention is wrong for short texts otherwise.
            parts = parts.contiguous()
        context = self._attend(parts, table, self._mask).reshape(len(self._places), -1)
        return context.index_select(0, self._real)
