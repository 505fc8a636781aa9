"""`bertscore` for texts whose cosines, or even whose vectors, are too many for the memory."""

import tempfile
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from bertscore.errors import using_temporary_folder
from bertscore.metric.bertscore import Pool, cosine_similarity, f_measure

MAX_COSINES = 2**23  # held at once, so that memory grows in line with a text's length


class VectorFile:
    """A text's vectors (layers, tokens, width) in a temporary file. It is a context manager."""

    def __init__(self, parts: Iterable[Tensor]) -> None:
        self._offsets: list[int] = []
        self.tokens = 0
        with using_temporary_folder():
            self._file = tempfile.TemporaryFile(prefix="bertscore-", buffering=0)  # noqa: SIM115
            for part in parts:
                self._offsets.append(self._file.tell())
                np.save(self._file, part.cpu().numpy())
                self.layers = len(part)
                self.device = part.device
                self.tokens += part.shape[1]

    def __enter__(self) -> "VectorFile":
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[tuple[slice, Tensor]]:
        """Each part's place among the tokens, and its vectors."""
        start = 0
        for offset in self._offsets:
            self._file.seek(offset)
            part = torch.from_numpy(np.load(self._file)).to(self.device)
            end = start + part.shape[1]
            yield slice(start, end), part
            start = end


def bertscore_in_blocks(
    candidate: Tensor,
    reference: Tensor,
    candidate_weights: Tensor,
    reference_weights: Tensor,
    pool: Pool,
) -> Tensor:
    """The result of `bertscore`, from one block of the cosines at a time."""
    candidate_best, reference_best = max_cosines(candidate, reference)
    precision = pool(candidate_best, candidate_weights)
    recall = pool(reference_best, reference_weights)
    return torch.stack([precision, recall, f_measure(precision, recall)])


def bertscore_from_files(
    candidate: VectorFile,
    reference: VectorFile,
    candidate_weights: Tensor,
    reference_weights: Tensor,
    pool: Pool,
) -> Tensor:
    """The result of `bertscore`, from one part of each text's vectors at a time."""
    candidate_best, reference_best = (
        torch.full((side.layers, side.tokens), -torch.inf, device=side.device)
        for side in (candidate, reference)
    )
    for rows, candidate_part in candidate:
        for columns, reference_part in reference:
            by_row, by_column = max_cosines(candidate_part, reference_part)
            candidate_best[:, rows] = torch.maximum(candidate_best[:, rows], by_row)
            reference_best[:, columns] = torch.maximum(reference_best[:, columns], by_column)
    precision = pool(candidate_best, candidate_weights)
    recall = pool(reference_best, reference_weights)
    return torch.stack([precision, recall, f_measure(precision, recall)])


def pair_shape(candidate: Tensor, reference: Tensor) -> torch.Size:
    """The leading axes of two sides' vectors, broadcast against each other."""
    # By NumPy, since torch's own function imports SymPy, which takes half a second.
    return torch.Size(np.broadcast_shapes(candidate.shape[:-2], reference.shape[:-2]))


def max_cosines(candidate: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
    """From vectors (..., tokens, width), each side's best matches in the other: (..., tokens)."""
    pairs = pair_shape(candidate, reference)
    step = max(1, MAX_COSINES // (pairs.numel() * reference.shape[-2]))
    # Filled in place: a small result kept from each block would pin that block's gap in the heap.
    candidate_best = candidate.new_empty(*pairs, candidate.shape[-2])
    reference_best = reference.new_full((*pairs, reference.shape[-2]), -torch.inf)
    for block, best in zip(candidate.split(step, -2), candidate_best.split(step, -1), strict=True):
        cosines = cosine_similarity(block, reference)
        best.copy_(cosines.amax(-1))
        torch.maximum(reference_best, cosines.amax(-2), out=reference_best)
        del cosines
    return candidate_best, reference_best
