"""The overall score of a system."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from bertscore.analysis.statistics import Estimate, Resampling
from bertscore.errors import InputError, brief


class Summary(NamedTuple):
    """The precision, recall and f1 of a system, each as its `mean`, `low` and `high`."""

    precision: Estimate
    recall: Estimate
    f1: Estimate


def summarize(
    scores: Sequence[Any], *, confidence: float = 0.95, resamples: int = 2000, seed: int = 0
) -> Summary:
    """The mean precision, recall and F1 of `scores`, each with a bootstrap interval.

    The interval has the level `confidence`, and comes from `resamples` draws with this `seed`.
    """
    resampling = Resampling(confidence, resamples, seed)
    try:
        values = np.stack(
            [torch.as_tensor(measure).double().cpu().numpy() for measure in scores[:3]]
        )
    except (TypeError, ValueError, RuntimeError, KeyError):
        values = np.zeros(0)
    if values.ndim != 2 or len(values) != 3 or not values.size or not np.isfinite(values).all():
        raise InputError(
            f"Cannot summarize {brief(scores)}. Pass what `score` returns for one layer and at "
            "least one pair: precision, recall and F1, each a finite number per pair."
        )
    return Summary(*map(resampling.estimate, values))
