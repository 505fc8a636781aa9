"""The "robust" preset: similarity, less what an entailment model doubts or denies."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from bertscore.core.tokens import Tokenizer
from bertscore.core.weights import Weights


class Constants(NamedTuple):
    """A margin is the entailment logit minus the contradiction logit, from about -9 to 7."""

    certain: float  # the margin from which nothing is taken off
    doubt_cost: float  # for each unit of margin below that
    contradicted: float  # the margin below which a contradiction is clear
    contradiction_cost: float  # further, for each unit below that


FITTED = Constants(7.0, 0.009, -5.0, 0.07)  # by benchmarks/robust_fit.py


def revise(similarity: Tensor, margin: Tensor, constants: Constants = FITTED) -> Tensor:
    doubt = constants.doubt_cost * (constants.certain - margin).clamp(min=0)
    denial = constants.contradiction_cost * (constants.contradicted - margin).clamp(min=0)
    return (similarity - doubt - denial).clamp(0, 1)


def rarity_weights(tokenizer: Tokenizer) -> Weights:
    """IDF without a corpus: RoBERTa numbers its tokens by frequency, so ln(id) stands in for it."""
    rarity = dict(enumerate(np.log(np.arange(tokenizer.size).clip(min=2)).tolist()))
    return Weights(rarity | dict.fromkeys(tokenizer.unweighted, 0.0), 0.0, tokenizer)
