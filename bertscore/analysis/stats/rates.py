"""Intervals and a paired test for yes/no results, which stay honest near 0 and 1."""

import math

import numpy as np
from scipy import stats

from bertscore.analysis.stats.statistics import Estimate, Floats


def is_yes_or_no(values: Floats) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def rate(passed: Floats, confidence: float) -> Estimate:
    """With Clopper and Pearson's exact interval."""
    low, high = stats.binomtest(int(passed.sum()), len(passed)).proportion_ci(confidence)
    return Estimate(float(passed.mean()), float(low), float(high))


def change_of_rate(changes: Floats, confidence: float) -> Estimate:
    """`changes` are -1, 0 or 1. The interval is Bonett and Price's (2012), for paired rates."""
    count = len(changes) + 2
    gained, lost = (((changes == sign).sum() + 1) / count for sign in (1, -1))
    spread = math.sqrt((gained + lost - (gained - lost) ** 2) / count)
    reach = stats.norm.ppf((1 + confidence) / 2) * spread
    low, high = np.clip([gained - lost - reach, gained - lost + reach], -1, 1).tolist()
    return Estimate(float(changes.mean()), low, high)


def p_value(changes: Floats) -> float:
    """McNemar's exact test. It is the randomization test of scores, with no need to sample."""
    changed = int(np.count_nonzero(changes))
    return float(stats.binomtest(int((changes > 0).sum()), changed).pvalue) if changed else 1.0
