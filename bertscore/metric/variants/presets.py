"""What the presets share: a model that is fixed, and standardized vectors."""

from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor

from bertscore.errors import InputError
from bertscore.metric.weights import TokenWeights
from bertscore.model.encoder import unit_vectors
from bertscore.model.ragged import Ids
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.options import catalog
from bertscore.options.settings import Settings

_FIXED = "model_type model tokenizer num_layers all_layers use_fast_tokenizer".split()


def refuse_own_model(settings: Settings, *also_fixed: str) -> None:
    given = [n for n in (*_FIXED, *also_fixed) if vars(settings)[n] is not vars(Settings)[n]]
    given += ["rescale_with_baseline"] * (settings.rescale_with_baseline is True)
    if given:
        raise InputError(
            f"preset={settings.preset!r} is fitted to its own model, tokenizer, layer and scale. "
            f"Leave out {' and '.join(given)}, or the preset."
        )


def weights_by_rank(ranks: Ids, tokenizer: Tokenizer) -> TokenWeights:
    """The log of each token's rank by frequency, which is an IDF that needs no corpus."""
    weights = np.log(ranks.clip(min=2))
    weights[tokenizer.unweighted] = 0
    return TokenWeights.of_array(weights, tokenizer)


def power_mean(cosines: Tensor, weights: Tensor, power: float) -> Tensor:
    """Pool the misses so that a bad one counts for more than several slight ones."""
    misses = (1 - cosines).clamp(min=0)
    return 1 - (misses.pow(power) * weights).sum(-1).pow(1 / power)


def standardize(vectors: Tensor, moments_file: str) -> Tensor:
    """Z-score each dimension, then L2-normalize. Otherwise a few large ones decide each cosine.

    The `vectors` (layers, tokens, width) are changed in place.
    """
    moments = _on_device(read_moments(moments_file), vectors.device)
    mean, deviation = moments.view(2, len(vectors), 1, -1)
    return unit_vectors(vectors.sub_(mean).div_(deviation))


@lru_cache(maxsize=8)
def _on_device(moments: Tensor, device: torch.device) -> Tensor:
    return moments.to(device)


@cache
def read_moments(name: str) -> Tensor:
    """The mean and the deviation of each dimension of the unit vectors: (2, layers * width)."""
    table = np.loadtxt(catalog.data_folder() / name, np.float32, delimiter=",", skiprows=1)
    return torch.from_numpy(table.T.copy())
