"""The "robust" preset: similarity, discounted by what an entailment model doubts or denies."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.metric.weights import Weights
from bertscore.model.tokens import Tokenizer
from bertscore.options import catalog


class Constants(NamedTuple):
    """A margin is the entailment logit minus the contradiction logit, from about -9 to 7."""

    power: float  # of the mean that pools the tokens' misses
    certain: float  # the margin from which nothing is taken off
    doubt_cost: float  # for each unit of margin below that
    contradicted: float  # the margin below which a contradiction is clear
    contradiction_cost: float  # further, for each unit below that


FITTED = Constants(1.5, 7.0, 0.035, -3.0, 0.16)  # by benchmarks/robust_fit.py
MOMENTS_FILE = "robust-moments.csv"


def revise(similarity: Tensor, margin: Tensor, constants: Constants = FITTED) -> Tensor:
    doubt = constants.doubt_cost * (constants.certain - margin).clamp(min=0)
    denial = constants.contradiction_cost * (constants.contradicted - margin).clamp(min=0)
    return similarity.clamp(min=0) * torch.exp(-doubt - denial)


def standardize(vectors: Tensor, moments: Tensor) -> Tensor:
    """Give every dimension an equal say. Left alone, a few large ones decide most of a cosine."""
    mean, deviation = moments
    return torch.nn.functional.normalize((vectors - mean) / deviation, dim=-1)


@cache
def shipped_moments() -> Tensor:
    """The mean and standard deviation of each dimension of the unit vectors: (2, width)."""
    path = catalog.data_folder() / MOMENTS_FILE
    return torch.from_numpy(np.loadtxt(path, np.float32, delimiter=",", skiprows=1).T)


def rarity_weights(tokenizer: Tokenizer) -> Weights:
    """IDF without a corpus: RoBERTa numbers its tokens by frequency, so ln(id) stands in for it."""
    rarity = dict(enumerate(np.log(np.arange(tokenizer.size).clip(min=2)).tolist()))
    return Weights(rarity | dict.fromkeys(tokenizer.unweighted, 0.0), 0.0, tokenizer)
