"""Cut a text that is too long for the model into windows that overlap by half."""

from itertools import pairwise
from typing import NamedTuple

from bertscore.model.tokenizing.tokens import Ids, Tokenizer


class Window(NamedTuple):
    ids: Ids  # wrapped in its own special tokens
    keep: slice  # the positions that stand for the text; together they cover it exactly once


def windows(ids: Ids, tokenizer: Tokenizer) -> list[Window]:
    """Each token is kept from the window where it is furthest from an edge."""
    if len(ids) <= tokenizer.max_length:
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
