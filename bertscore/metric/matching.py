"""Greedy matching: every token takes its most similar token on the other side."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bertscore.model.batching import Batcher, coarse, in_input_order
from bertscore.model.devices import send

_BLOCK_CELLS = 2**23  # similarities held at once, so that memory grows in line with length
_CPU_TOKENS, _ACCELERATOR_TOKENS = 2048, 32_768  # on each side of a batch of pairs
_GRID_TOKENS = 2048

Pool = Callable[[Tensor, Tensor], Tensor]  # from the tokens' best cosines and weights to a score


class Embedded(NamedTuple):
    vectors: Tensor  # (layers, tokens, width), each of unit length
    weights: NDArray[np.float32]  # (tokens,), summing to 1


class _Padded(NamedTuple):
    vectors: Tensor  # (layers, ..., tokens, width)
    weights: Tensor  # (..., tokens)


def similarity(candidate: Tensor, reference: Tensor) -> Tensor:
    """Cosines (..., candidate tokens, reference tokens) of unit vectors. Leading axes broadcast."""
    return torch.einsum("...nd,...md->...nm", candidate, reference)


def match_pairs(
    candidates: Sequence[Embedded], references: Sequence[Embedded], pool: Pool
) -> Tensor:
    """Precision and recall of each candidate against its own reference: (2, layers, pairs)."""

    def work(batch: list[int]) -> Tensor:
        return _greedy(_pad(candidates, batch), _pad(references, batch), pool)

    first = candidates[0].vectors
    budget = _CPU_TOKENS if first.device.type == "cpu" else _ACCELERATOR_TOKENS
    lengths = [
        max(len(c.weights), len(r.weights)) for c, r in zip(candidates, references, strict=True)
    ]
    batches = list(Batcher(budget // len(first), 0.5).run(work, lengths, len(lengths)))
    return in_input_order(batches, axis=2)


def match_grid(
    candidates: Sequence[Embedded], references: Sequence[Embedded], pool: Pool
) -> Tensor:
    """Every candidate against every reference: (2, layers, candidates, references)."""

    def blocks(texts: Sequence[Embedded], work: Callable[..., Tensor], axis: int) -> Tensor:
        batcher = Batcher(_GRID_TOKENS // len(texts[0].vectors), 0.75)
        lengths = [len(text.weights) for text in texts]
        return in_input_order(list(batcher.run(work, lengths, len(texts))), axis)

    def tile(rows: _Padded, columns: list[int]) -> Tensor:
        others = _pad(references, columns)
        return _greedy(
            _Padded(rows.vectors[:, :, None], rows.weights[:, None]),
            _Padded(others.vectors[:, None], others.weights[None]),
            pool,
        )

    def band(rows: list[int]) -> Tensor:
        return blocks(references, partial(tile, _pad(candidates, rows)), axis=3)

    return blocks(candidates, band, axis=2)


def best_cosines(candidate: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
    """From vectors (..., tokens, width), each side's best matches in the other: (..., tokens)."""
    # By NumPy, since torch's own function imports SymPy, which takes half a second.
    pairs = torch.Size(np.broadcast_shapes(candidate.shape[:-2], reference.shape[:-2]))
    step = max(1, _BLOCK_CELLS // (pairs.numel() * reference.shape[-2]))
    # Filled in place: a small result kept from each block would pin that block's gap in the heap.
    candidate_best = candidate.new_empty(*pairs, candidate.shape[-2])
    reference_best = reference.new_full((*pairs, reference.shape[-2]), -torch.inf)
    for block, best in zip(candidate.split(step, -2), candidate_best.split(step, -1), strict=True):
        cosines = similarity(block, reference)
        best.copy_(cosines.amax(-1))
        torch.maximum(reference_best, cosines.amax(-2), out=reference_best)
        del cosines
    return candidate_best, reference_best


def _greedy(candidate: _Padded, reference: _Padded, pool: Pool) -> Tensor:
    candidate_best, reference_best = best_cosines(candidate.vectors, reference.vectors)
    precision = pool(candidate_best, candidate.weights)
    recall = pool(reference_best, reference.weights)
    return torch.stack([precision, recall]).clamp(max=1.0)


def _pad(texts: Sequence[Embedded], batch: list[int]) -> _Padded:
    """Pad with weightless copies of a text's last token: a copy cannot change any maximum."""
    chosen = [texts[index] for index in batch]
    device = chosen[0].vectors.device
    if len(chosen) == 1:
        return _Padded(chosen[0].vectors[:, None], send(chosen[0].weights[None], device))
    lengths = np.array([len(text.weights) for text in chosen])[:, None]
    longest = int(lengths.max())
    positions = np.arange(longest if device.type == "cpu" else coarse(longest))
    places = lengths.cumsum(0) - lengths + np.minimum(positions, lengths - 1)
    weights = np.concatenate([text.weights for text in chosen])[places] * (positions < lengths)
    vectors = torch.cat([text.vectors for text in chosen], 1)
    vectors = vectors.index_select(1, send(places.ravel(), device)).unflatten(1, places.shape)
    return _Padded(vectors, send(weights, device))
