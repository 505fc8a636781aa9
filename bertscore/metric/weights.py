"""How much each token counts: equally, or by inverse document frequency."""

import math
import numbers
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bertscore.digests import digest
from bertscore.errors import InputError, brief
from bertscore.model.ragged import Ids, Mask, Ragged
from bertscore.model.tokenizing.tokenizer import Tokenizer, among


class Frequencies(NamedTuple):
    by_id: NDArray[np.int64]  # the number of documents that hold each token
    documents: int


def documents_with_each(documents: Ragged, vocabulary: int) -> Ids:
    """For each token of the vocabulary, the number of documents that hold it."""
    cells = np.sort(documents.owners * vocabulary + documents.values)
    return np.bincount(cells[np.diff(cells, prepend=-1) > 0] % vocabulary, minlength=vocabulary)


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
    def of_array(cls, by_id: NDArray[np.float64], tokenizer: Tokenizer) -> "TokenWeights":
        """A preset's fixed weights, which are never saved."""
        weights = cls({}, 0.0, tokenizer)
        weights._by_id = by_id
        return weights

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

    def of(self, texts: Ragged) -> NDArray[np.float32]:
        """Beside each id, its weight. A text's sum to 1. If all are 0, they become equal."""
        weights = self._by_id[texts.values]
        sums = texts.sums(weights)
        if (has_none := (sums == 0) & (texts.lengths > 0)).any():
            is_word = ~among(texts.values, self._unweighted)
            weights = np.where(np.repeat(has_none, texts.lengths), is_word, weights)
            sums = texts.sums(weights)
        return np.asarray(weights / np.repeat(np.where(sums, sums, 1), texts.lengths), np.float32)

    def are_all_zero(self, texts: Ragged) -> Mask:
        return np.logical_not(texts.counts(self._by_id[texts.values] > 0))

    @cached_property
    def digest(self) -> str:
        return digest([self._by_id.astype("<f4")])


def _checked(weight: Any, whose: str) -> float:
    value = weight.item() if getattr(weight, "ndim", None) == 0 else weight
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"The IDF weight {whose} is {brief(weight)}. Use a number, 0 or more.")
    return float(value)
