"""How well probabilities match the share of right rows, and how to make them match."""

from typing import Any

import numpy as np
from scipy import optimize, special


def calibration_error(probability: Any, human: Any) -> float:
    """The expected calibration error, over five bins of equal width."""
    bins = np.minimum(probability * 5, 4).astype(int)
    return float(np.abs(np.bincount(bins, probability - human)).sum() / len(human))


def platt_scaling(sets: list[tuple[Any, Any]]) -> str:
    """The change to a head's recipe that would calibrate it. Each set counts equally.

    A set is its probabilities and its labels. Verdicts that are certain play no part.
    """
    uncertain = [(p[(p > 0) & (p < 1)], human[(p > 0) & (p < 1)]) for p, human in sets]

    def log_loss(parameters: Any) -> float:
        scale, shift = parameters
        total = 0.0
        for probability, human in uncertain:
            logit_of_failing = -special.logit(probability) * scale + shift
            total += np.logaddexp(0, np.where(human, 1, -1) * logit_of_failing).mean()
        return total

    scale, shift = optimize.minimize(log_loss, [1.0, 0.0]).x
    return f"To calibrate, multiply the scale and the shift by {scale:.2f}, then add {shift:.2f}"
