"""What the presets share: a model that is fixed, and standardized vectors."""

from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor

from bertscore.errors import InputError
from bertscore.model.encoder import unit_vectors
from bertscore.options import catalog
from bertscore.options.settings import Settings

_FIXED = (
    "model_type model tokenizer num_layers all_layers rescale_with_baseline use_fast_tokenizer"
).split()


def refuse_own_model(settings: Settings) -> None:
    if given := [name for name in _FIXED if vars(settings)[name] is not vars(Settings)[name]]:
        raise InputError(
            f"preset={settings.preset!r} is fitted to its own model, tokenizer, layer and scale. "
            f"Leave out {' and '.join(given)}, or the preset."
        )


def standardize(vectors: Tensor, moments_file: str) -> Tensor:
    """Z-score each dimension, then L2-normalize. Otherwise a few large ones decide each cosine.

    The `vectors` are changed in place.
    """
    mean, deviation = _on_device(read_moments(moments_file), vectors.device)
    return unit_vectors(vectors.sub_(mean).div_(deviation))


@lru_cache(maxsize=8)
def _on_device(moments: Tensor, device: torch.device) -> Tensor:
    return moments.to(device)


@cache
def read_moments(name: str) -> Tensor:
    """The mean and the deviation of each dimension of the unit vectors: (2, width)."""
    table = np.loadtxt(catalog.data_folder() / name, np.float32, delimiter=",", skiprows=1)
    return torch.from_numpy(table.T.copy())
