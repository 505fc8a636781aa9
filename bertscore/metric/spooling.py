"""Match texts whose vectors are too many for the memory, through temporary files."""

import tempfile
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from bertscore import progress
from bertscore.metric.matching import best_cosines


class Spool:
    """A text's vectors (layers, tokens, width), a part at a time. It is a context manager."""

    def __init__(self, parts: Iterable[Tensor]) -> None:
        self._file = tempfile.TemporaryFile(prefix="bertscore-")  # noqa: SIM115
        self._offsets: list[int] = []
        self.tokens = 0
        for part in parts:
            self._offsets.append(self._file.tell())
            np.save(self._file, part.cpu().numpy())
            self.layers = len(part)
            self.device = part.device
            self.tokens += part.shape[1]

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[tuple[slice, Tensor]]:
        """Each part's place among the tokens, and its vectors."""
        start = 0
        for offset in self._offsets:
            self._file.seek(offset)
            part = torch.from_numpy(np.load(self._file)).to(self.device)
            yield slice(start, start := start + part.shape[1]), part


def best_matches(candidate: Spool, reference: Spool) -> list[Tensor]:
    """For each of the two, its tokens' best cosines with the other's: (layers, tokens)."""
    sides = candidate, reference
    best = [torch.full((s.layers, s.tokens), -torch.inf, device=s.device) for s in sides]
    for rows, ours in candidate:
        for columns, theirs in reference:
            for whole, place, found in zip(
                best, (rows, columns), best_cosines(ours, theirs), strict=True
            ):
                whole[:, place] = torch.maximum(whole[:, place], found)
        progress.report(ours.shape[1] / candidate.tokens)
    return best
