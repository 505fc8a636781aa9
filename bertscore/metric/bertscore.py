"""BERTScore, as Zhang et al. (2020) define it."""

from collections.abc import Callable

import torch
from torch import Tensor

Pool = Callable[[Tensor, Tensor], Tensor]  # from the tokens' best cosines and weights to a score


def weighted_mean(cosines: Tensor, weights: Tensor) -> Tensor:
    return (cosines * weights).sum(-1)


def bertscore(
    candidate: Tensor,
    reference: Tensor,
    candidate_weights: Tensor,
    reference_weights: Tensor,
    pool: Pool = weighted_mean,
) -> Tensor:
    """Match each token to the most similar token of the other text, and pool the matches.

    Args:
        candidate: The unit vectors of the candidate's tokens: (..., tokens, width).
        reference: Those of the reference's tokens. The leading axes broadcast.
        candidate_weights: Equal or IDF weights that sum to 1 for each text: (..., tokens).
        reference_weights: The same for the reference.
        pool: A variant's replacement for the weighted mean.

    Returns:
        Precision, recall and F1: (3, ...).
    """
    cosines = cosine_similarity(candidate, reference)
    precision = pool(cosines.amax(-1), candidate_weights)
    recall = pool(cosines.amax(-2), reference_weights)
    return torch.stack([precision, recall, f_measure(precision, recall)])


def cosine_similarity(candidate: Tensor, reference: Tensor) -> Tensor:
    """The cosine of each pair of unit vectors: (..., candidate tokens, reference tokens)."""
    return torch.einsum("...nd,...md->...nm", candidate, reference)


def f_measure(precision: Tensor, recall: Tensor, beta: float = 1.0) -> Tensor:
    """The weighted harmonic mean. It has a pole between opposite signs, so those give 0."""
    product = precision * recall
    return torch.where(product <= 0, 0.0, (1 + beta**2) * product / (beta**2 * precision + recall))
