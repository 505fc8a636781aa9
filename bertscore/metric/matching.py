"""Run `bertscore` on many texts at once, by padding them into batches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bertscore.metric.bertscore import Pool, bertscore
from bertscore.metric.long_texts import MAX_COSINES, bertscore_in_blocks, pair_shape
from bertscore.model.batching import Batches, bucket_size, in_input_order
from bertscore.model.devices import send

_CPU_TOKENS, _ACCELERATOR_TOKENS = 2048, 32_768  # on each side of a batch of pairs
_GRID_TOKENS = 2048


class Embedded(NamedTuple):
    """One text, ready to be matched."""

    vectors: Tensor  # (layers, tokens, width), each of unit length
    weights: NDArray[np.float32]  # (tokens,), summing to 1


class _Padded(NamedTuple):
    vectors: Tensor  # (layers, ..., tokens, width)
    weights: Tensor  # (..., tokens)


def match_pairs(
    candidates: Sequence[Embedded], references: Sequence[Embedded], pool: Pool
) -> Tensor:
    """Precision, recall and F1 of each candidate against its own reference: (3, layers, pairs)."""
    first = candidates[0].vectors
    budget = _CPU_TOKENS if first.device.type == "cpu" else _ACCELERATOR_TOKENS
    lengths = [
        max(len(candidate.weights), len(reference.weights))
        for candidate, reference in zip(candidates, references, strict=True)
    ]
    results = []
    for attempt in Batches(lengths, budget // len(first), min_fill=0.5):
        with attempt as batch:
            results.append((batch, _match(_pad(candidates, batch), _pad(references, batch), pool)))
    return in_input_order(results, axis=2)


def match_grid(
    candidates: Sequence[Embedded], references: Sequence[Embedded], pool: Pool
) -> Tensor:
    """Every candidate against every reference: (3, layers, candidates, references)."""
    bands = []
    for attempt in _grid_batches(candidates):
        with attempt as rows:
            padded = _pad(candidates, rows)
            down = _Padded(padded.vectors[:, :, None], padded.weights[:, None])
            bands.append((rows, _match_band(down, references, pool)))
    return in_input_order(bands, axis=2)


def _match_band(candidates: _Padded, references: Sequence[Embedded], pool: Pool) -> Tensor:
    tiles = []
    for attempt in _grid_batches(references):
        with attempt as columns:
            padded = _pad(references, columns)
            across = _Padded(padded.vectors[:, None], padded.weights[None])
            tiles.append((columns, _match(candidates, across, pool)))
    return in_input_order(tiles, axis=3)


def _grid_batches(texts: Sequence[Embedded]) -> Batches:
    lengths = [len(text.weights) for text in texts]
    return Batches(lengths, _GRID_TOKENS // len(texts[0].vectors), min_fill=0.75)


def _match(candidate: _Padded, reference: _Padded, pool: Pool) -> Tensor:
    sides = candidate.vectors, reference.vectors, candidate.weights, reference.weights
    pairs = pair_shape(candidate.vectors, reference.vectors).numel()
    if pairs * candidate.weights.shape[-1] * reference.weights.shape[-1] > MAX_COSINES:
        return bertscore_in_blocks(*sides, pool)
    return bertscore(*sides, pool)


def _pad(texts: Sequence[Embedded], batch: list[int]) -> _Padded:
    """Pad with weightless copies of a text's last token: a copy cannot change any maximum."""
    chosen = [texts[index] for index in batch]
    device = chosen[0].vectors.device
    if len(chosen) == 1:
        return _Padded(chosen[0].vectors[:, None], send(chosen[0].weights[None], device))
    lengths = np.array([len(text.weights) for text in chosen])[:, None]
    longest = int(lengths.max())
    positions = np.arange(longest if device.type == "cpu" else bucket_size(longest))
    places = lengths.cumsum(0) - lengths + np.minimum(positions, lengths - 1)
    weights = np.concatenate([text.weights for text in chosen])[places] * (positions < lengths)
    vectors = torch.cat([text.vectors for text in chosen], 1)
    vectors = vectors.index_select(1, send(places.ravel(), device)).unflatten(1, places.shape)
    return _Padded(vectors, send(weights, device))
