"""Cut a text that is too long for the model into windows that overlap by half."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bertscore.model.ragged import Ids, Ragged
from bertscore.model.tokenizing.tokenizer import Tokenizer

DROPPED = -1  # the place of a token that is only context


class Window(NamedTuple):
    ids: Ids  # wrapped in its own special tokens
    keep: slice  # the positions that stand for the text; together they cover it exactly once


def windows(ids: Ids, tokenizer: Tokenizer) -> list[Window]:
    """Each token is kept from the window where it is furthest from an edge."""
    if len(ids) <= tokenizer.longest:
        return [Window(ids, slice(None))]
    body = tokenizer.body(ids)
    size = tokenizer.capacity
    offset = len(tokenizer.prefix)
    # The last window ends with the text, rather than being a stub without context.
    starts = [*range(0, len(body) - size, size // 2), len(body) - size]
    middles = [(left + size + right) // 2 for left, right in pairwise(starts)]
    # The outer bounds reach past the text, to take in its first and last special tokens.
    bounds = pairwise([-offset, *middles, len(ids) - offset])
    return [
        Window(
            tokenizer.wrap(body[start : start + size]),
            slice(first - start + offset, end - start + offset),
        )
        for start, (first, end) in zip(starts, bounds, strict=True)
    ]


def model_inputs(ids: Ragged, places: Ragged, tokenizer: Tokenizer) -> tuple[Ragged, Ragged]:
    """The sequences that the model reads for some texts, and the place of each of their tokens.

    `places` has a place for each of the `ids`, such as a row of a matrix.
    """
    is_long = ids.lengths > tokenizer.longest
    if is_long.any():
        short = np.flatnonzero(~is_long)
        sequences, kept = [*ids.take(short)], [*places.take(short)]
        for text in np.flatnonzero(is_long):
            own = placed(windows(ids[text], tokenizer), places[text])
            sequences += own[0]
            kept += own[1]
        ids, places = Ragged.of(sequences), Ragged.of(kept)
    return ids, places


def placed(cut: list[Window], places: Ids) -> tuple[Ragged, Ragged]:
    """As `model_inputs`, for some windows in a row and the `places` of what they keep."""
    ids = Ragged.of([window.ids for window in cut])
    is_kept = np.zeros(len(ids.values), np.int64)
    for window, own in zip(cut, Ragged(is_kept, ids.lengths), strict=True):
        own[window.keep] = True
    return ids, Ragged(np.where(is_kept, places[is_kept.cumsum() - 1], DROPPED), ids.lengths)
