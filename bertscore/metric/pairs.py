"""Which candidate meets which reference. A blank text meets none, so its row scores 0."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from bertscore.model.ragged import Ids, Mask, Ragged
from bertscore.model.tokenizing.tokens import TokenBatch


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each candidate with the reference at the same index. Both are numbers of `texts`."""

    texts: TokenBatch
    candidates: Ids
    references: Ids
    owners: Ids  # the row that each pair counts towards
    rows: int

    @staticmethod
    def of_rows(texts: TokenBatch, candidates: Ids, references: Ragged) -> "Pairs":
        owners, is_blank = references.owners, texts.is_blank
        left, right = candidates[owners], references.values
        is_met = ~(is_blank[left] | is_blank[right])
        return Pairs(texts, left[is_met], right[is_met], owners[is_met], len(candidates))

    def sides(self) -> tuple[Ids, Ids]:
        """The candidate and the reference of each pair."""
        return self.candidates, self.references

    def roles(self) -> tuple[Mask, Mask]:
        """For each text, whether it is in any pair, and whether it is a reference in one."""
        is_reference = np.zeros(len(self.texts), bool)
        is_reference[self.references] = True
        is_used = is_reference.copy()
        is_used[self.candidates] = True
        return is_used, is_reference

    def parts(self, tokens: int) -> Iterator["Pairs"]:
        """Runs of pairs whose distinct texts have at most so many `tokens`. Usually, all pairs.

        A row's pairs in which one text alone has more are a part of their own.
        """
        lengths = self.texts.ids.lengths
        if lengths.sum() <= tokens:
            yield from [self] if len(self.owners) else []
            return
        sides = np.stack(self.sides(), 1)
        runs = np.where(lengths[sides].max(1, initial=0) > tokens, self.owners, -1)
        start = 0
        for run_end in [*np.flatnonzero(np.diff(runs)) + 1, len(runs)]:
            while start < run_end:
                end = run_end
                if runs[start] < 0:
                    end = start + _pairs_within(sides[start:end], lengths, tokens)
                own = slice(start, start := end)
                own_sides = self.candidates[own], self.references[own]
                yield Pairs(self.texts, *own_sides, self.owners[own], self.rows)

    @property
    def longest(self) -> int:
        """The number of tokens in the longest text."""
        return int(self.texts.ids.lengths[np.append(self.candidates, self.references)].max())

    def combine(self, scores: Tensor, rule: str) -> Tensor:
        """From (measures, layers, pairs) to (measures, layers, rows), by the `multi_ref` rule."""
        owners = torch.from_numpy(self.owners)
        empty = scores.new_zeros(*scores.shape[:2], self.rows)
        if np.diff(self.owners).all():  # No row has several references.
            return empty.index_copy_(2, owners, scores)
        index = owners.expand_as(scores)
        reduction = "mean" if rule == "mean" else "amax"
        by_row = empty.scatter_reduce(2, index, scores, reduction, include_self=False)
        if rule != "best":
            return by_row
        # The first pair that reaches its row's highest F1, or else a column of zeros past the end.
        count = len(owners)
        numbers = torch.where(scores[2] == by_row[2][:, owners], torch.arange(count), count)
        first = torch.full(empty.shape[1:], count).scatter_reduce(1, index[0], numbers, "amin")
        return torch.nn.functional.pad(scores, (0, 1)).gather(2, first.expand_as(empty))


class Grid(Pairs):
    """Each candidate with every reference. Each cell is a row of the result."""

    @staticmethod
    def of_texts(texts: TokenBatch, candidates: Ids, references: Ids) -> "Grid":
        is_blank = texts.is_blank
        down, across = (np.flatnonzero(~is_blank[side]) for side in (candidates, references))
        cells = (down[:, None] * len(references) + across).ravel()
        rows = len(candidates) * len(references)
        return Grid(texts, candidates[down], references[across], cells, rows)

    def sides(self) -> tuple[Ids, Ids]:
        down, across = self.candidates, self.references
        return np.repeat(down, len(across)), np.tile(across, len(down))


def _pairs_within(sides: Ids, lengths: Ids, tokens: int) -> int:
    """How many of the first pairs (pairs, 2) fit, if each text counts once. At least one does."""
    texts, firsts = np.unique(sides, return_index=True)
    added = np.bincount(firsts // 2, lengths[texts], len(sides))
    return max(int(np.searchsorted(added.cumsum(), tokens, "right")), 1)
