"""Which candidate meets which reference. A blank text meets none, so its row scores 0."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor

from bertscore.model.tokenizing.tokens import Tokens

TokenRow = tuple[Tokens, Sequence[Tokens]]  # a candidate and its references


@dataclass(frozen=True)
class Pairs:
    """Each candidate with the reference at the same index."""

    candidates: list[Tokens]
    references: list[Tokens]
    owners: Tensor  # the row that each pair counts towards
    rows: int

    @staticmethod
    def of_rows(rows: Sequence[TokenRow]) -> "Pairs":
        pairs = [
            (number, candidate, reference)
            for number, (candidate, references) in enumerate(rows)
            for reference in references
            if not (candidate.blank or reference.blank)
        ]
        owners = torch.from_numpy(np.array([pair[0] for pair in pairs], dtype=np.int64))
        return Pairs(
            candidates=[pair[1] for pair in pairs],
            references=[pair[2] for pair in pairs],
            owners=owners,
            rows=len(rows),
        )

    def __iter__(self) -> Iterator[tuple[Tokens, Tokens]]:
        return zip(self.candidates, self.references, strict=True)

    def batches(self, tokens: int) -> Iterable["Pairs"]:
        """Usually all the pairs at once. Rows with far more than `tokens` tokens are divided.

        A row's pairs in which one text alone has more are a batch of their own.
        """
        runs = [
            owner if max(len(text.ids) for text in pair) > tokens else None
            for owner, pair in zip(self.owners.tolist(), self, strict=True)
        ]
        start = 0
        size = 0
        seen = set[Tokens]()
        for end, pair in enumerate(self, 1):
            size += sum(len(text.ids) for text in {*pair} - seen)
            seen.update(pair)
            ends_run = end == len(self.candidates) or runs[end] != runs[end - 1]
            if ends_run or (size > 3 * tokens and runs[end - 1] is None):
                sides = self.candidates[start:end], self.references[start:end]
                yield Pairs(*sides, self.owners[start:end], self.rows)
                start = end
                size = 0
                seen = set()

    @property
    def longest(self) -> int:
        """The number of tokens in the longest text."""
        return max(len(text.ids) for text in (*self.candidates, *self.references))

    def combine(self, scores: Tensor, rule: str) -> Tensor:
        """From (measures, layers, pairs) to (measures, layers, rows), by the `multi_ref` rule."""
        index = self.owners.expand_as(scores)
        empty = scores.new_zeros(*scores.shape[:2], self.rows)
        reduction = "mean" if rule == "mean" else "amax"
        by_row = empty.scatter_reduce(2, index, scores, reduction, include_self=False)
        if rule != "best":
            return by_row
        # The first pair that reaches its row's highest F1, or else a column of zeros past the end.
        count = len(self.owners)
        numbers = torch.where(scores[2] == by_row[2][:, self.owners], torch.arange(count), count)
        first = torch.full(empty.shape[1:], count).scatter_reduce(1, index[0], numbers, "amin")
        return torch.nn.functional.pad(scores, (0, 1)).gather(2, first.expand_as(empty))


class Grid(Pairs):
    """Each candidate with every reference. Each cell is a row of the result."""

    @staticmethod
    def of_texts(candidates: Sequence[Tokens], references: Sequence[Tokens]) -> "Grid":
        down, across = (np.flatnonzero([not t.blank for t in s]) for s in (candidates, references))
        cells = torch.from_numpy((down[:, None] * len(references) + across).ravel()).long()
        sides = [candidates[i] for i in down.tolist()], [references[i] for i in across.tolist()]
        return Grid(*sides, cells, len(candidates) * len(references))

    def __iter__(self) -> Iterator[tuple[Tokens, Tokens]]:
        return product(self.candidates, self.references)
