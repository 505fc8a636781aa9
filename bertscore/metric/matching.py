"""Run `bertscore` on many texts at once, by padding them into batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from bertscore.metric.bertscore import Pool, bertscore
from bertscore.metric.long_texts import MAX_COSINES, bertscore_in_blocks, max_cosines, pair_shape
from bertscore.model import fast
from bertscore.model.batching import Attempt, Batches, bucket_size, in_input_order
from bertscore.model.devices import send
from bertscore.model.ragged import Ids, Ragged

_GRID_TOKENS = 2048


class Embedded(NamedTuple):
    """Texts that are ready to be matched. They are known by their numbers in `rows`."""

    vectors: Tensor  # (layers, tokens, width), each of unit length
    rows: Ragged  # for each text, the places of its tokens in `vectors`
    weights: NDArray[np.float32]  # beside the values of `rows`. Each text's sum to 1.

    def text(self, number: int) -> tuple[Tensor, NDArray[np.float32]]:
        """One text's vectors (layers, tokens, width) and weights."""
        places = self.rows.places(np.array([number]))
        rows = send(self.rows.values[places], self.vectors.device)
        return self.vectors.index_select(1, rows), self.weights[places]


class _Padded(NamedTuple):
    vectors: Tensor  # (layers, ..., tokens, width)
    weights: Tensor  # (..., tokens)


def match_pairs(texts: Embedded, candidates: Ids, references: Ids, pool: Pool) -> Tensor:
    """Precision, recall and F1 of each candidate against its own reference: (3, layers, pairs)."""
    results = []
    for attempt in _pair_batches(texts, candidates, references):
        with attempt as batch:
            sides = _pad(texts, candidates[batch]), _pad(texts, references[batch])
            results.append((batch, _match(*sides, pool)))
    return in_input_order(results, axis=2)


def best_cosines(texts: Embedded, candidates: Ids, references: Ids) -> Tensor:
    """For each token of each candidate, its best cosine in that reference: (layers, tokens)."""
    tokens = texts.rows.take(candidates)
    results = []
    for attempt in _pair_batches(texts, candidates, references):
        with attempt as batch:
            sides = (_pad(texts, side[batch]).vectors for side in (candidates, references))
            best, _ = max_cosines(*sides)
            real = np.flatnonzero(np.arange(best.shape[-1]) < tokens.lengths[batch, None])
            results.append((tokens.places(batch), best.flatten(1)[:, send(real, best.device)]))
    return in_input_order(results, axis=1)


def match_grid(texts: Embedded, candidates: Ids, references: Ids, pool: Pool) -> Tensor:
    """Every candidate against every reference: (3, layers, candidates, references)."""
    bands = []
    for attempt in _grid_batches(texts, candidates):
        with attempt as rows:
            padded = _pad(texts, candidates[rows])
            down = _Padded(padded.vectors[:, :, None], padded.weights[:, None])
            bands.append((rows, _match_band(down, texts, references, pool)))
    return in_input_order(bands, axis=2)


def _match_band(candidates: _Padded, texts: Embedded, references: Ids, pool: Pool) -> Tensor:
    tiles = []
    for attempt in _grid_batches(texts, references):
        with attempt as columns:
            padded = _pad(texts, references[columns])
            across = _Padded(padded.vectors[:, None], padded.weights[None])
            tiles.append((columns, _match(candidates, across, pool)))
    return in_input_order(tiles, axis=3)


def _pair_batches(texts: Embedded, candidates: Ids, references: Ids) -> Iterator[Attempt]:
    layers, _, width = texts.vectors.shape
    lengths = np.maximum(texts.rows.lengths[candidates], texts.rows.lengths[references])
    budget = fast.match_tokens(width, texts.vectors.device) // layers
    return iter(Batches(lengths, budget, min_fill=0.5))


def _grid_batches(texts: Embedded, chosen: Ids) -> Batches:
    return Batches(texts.rows.lengths[chosen], _GRID_TOKENS // len(texts.vectors), min_fill=0.75)


def _match(candidate: _Padded, reference: _Padded, pool: Pool) -> Tensor:
    sides = candidate.vectors, reference.vectors, candidate.weights, reference.weights
    pairs = pair_shape(candidate.vectors, reference.vectors).numel()
    if pairs * candidate.weights.shape[-1] * reference.weights.shape[-1] > MAX_COSINES:
        return bertscore_in_blocks(*sides, pool)
    return bertscore(*sides, pool)


def _pad(texts: Embedded, chosen: Ids) -> _Padded:
    """Pad with weightless copies of a text's last token: a copy cannot change any maximum."""
    device = texts.vectors.device
    lengths = texts.rows.lengths[chosen, None]
    longest = int(lengths.max())
    is_exact = device.type == "cpu" or len(chosen) == 1
    positions = np.arange(longest if is_exact else bucket_size(longest))
    places = texts.rows.offsets[chosen, None] + np.minimum(positions, lengths - 1)
    rows = texts.rows.values[places.ravel()]
    if len(chosen) == 1 and (np.diff(rows) == 1).all():  # A long text is not worth a copy.
        vectors = texts.vectors[:, rows[0] : rows[-1] + 1]
    else:
        vectors = texts.vectors.index_select(1, send(rows, device))
    weights = texts.weights[places] * (positions < lengths)
    return _Padded(vectors.unflatten(1, places.shape), send(weights, device))
