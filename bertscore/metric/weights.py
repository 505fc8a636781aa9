"""How much each token counts: equally, or by inverse document frequency."""

import math
import numbers
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bertscore.digests import digest
from bertscore.errors import InputError, brief
from bertscore.model.tokenizing.tokens import Ids, Tokenizer, Tokens


class Frequencies(NamedTuple):
    by_id: NDArray[np.int64]  # the number of documents that hold each token
    documents: int


def count_documents(documents: Iterable[Ids], vocabulary: int) -> Frequencies:
    by_id = np.zeros(vocabulary, dtype=np.int64)
    count = 0
    for ids in documents:
        by_id[ids] += 1  # NumPy adds once for a repeated index, as a document frequency needs
        count += 1
    return Frequencies(by_id, count)


def idf_table(frequencies: Frequencies) -> tuple[dict[int, float], float]:
    """ln((M + 1) / (df + 1)) for each token that was seen, and for one that was not."""
    by_id, count = frequencies
    seen = np.flatnonzero(by_id).tolist()
    return {i: math.log((count + 1) / (by_id[i] + 1)) for i in seen}, math.log(count + 1)


class TokenWeights:
    """A weight for every token id. `listed` and `default` are the table as it is saved."""

    def __init__(self, listed: Mapping[int, float], default: float, tokenizer: Tokenizer) -> None:
        self.listed = dict(listed)
        self.default = default
        self._unweighted = tokenizer.unweighted
        self._by_id = np.full(tokenizer.size, default, dtype=np.float64)
        self._by_id[list(listed)] = list(listed.values())

    @classmethod
    def equal(cls, tokenizer: Tokenizer) -> "TokenWeights":
        return cls(dict.fromkeys(tokenizer.unweighted, 0.0), 1.0, tokenizer)

    @classmethod
    def from_mapping(cls, table: Mapping[Any, Any], tokenizer: Tokenizer) -> "TokenWeights":
        """A `defaultdict` keeps its default. Otherwise an unseen token is taken to be rare."""
        listed = {}
        for key, weight in table.items():
            if key is None:
                continue  # from table[tokenizer.cls_token_id] = 0, for a model without that token
            if not isinstance(key, numbers.Integral) or not 0 <= int(key) < tokenizer.size:
                raise InputError(
                    f"The IDF key {brief(key)} is not a token id of this model. Use whole numbers "
                    f"from 0 to {tokenizer.size - 1}, as the tokenizer gives them."
                )
            listed[int(key)] = _checked(weight, f"of token {key}")
        if isinstance(table, defaultdict) and table.default_factory:
            return cls(listed, _checked(table.default_factory(), "of unseen tokens"), tokenizer)
        highest = max(listed.values(), default=1.0)
        return cls({**dict.fromkeys(tokenizer.unweighted, 0.0), **listed}, highest, tokenizer)

    def of(self, text: Tokens) -> NDArray[np.float32]:
        """The weights of a text's scored tokens, summing to 1. If all are 0, they become equal."""
        weights = self._by_id[text.scored_ids]
        if not weights.any():
            weights = np.isin(text.scored_ids, self._unweighted, invert=True).astype(np.float64)
        return (weights / (weights.sum() or 1.0)).astype(np.float32)

    def are_all_zero(self, text: Tokens) -> bool:
        return not self._by_id[text.scored_ids].any()

    @cached_property
    def digest(self) -> str:
        return digest([self._by_id.astype("<f4")])


def _checked(weight: Any, whose: str) -> float:
    value = weight.item() if getattr(weight, "ndim", None) == 0 else weight
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"The IDF weight {whose} is {brief(weight)}. Use a number, 0 or more.")
    return float(value)
