"""Check that a folder holds the model that `copy_of` names, before its baseline is used."""

import numpy as np
from torch import Tensor

from bertscore.errors import InputError
from bertscore.model.spec import ModelSpec
from bertscore.options import catalog
from bertscore.options.settings import Settings

_SAMPLED_TOKENS = slice(1000, 1016)
_ROUNDING = 2**-8  # of a copy that was saved in bfloat16


def fingerprint(word_embeddings: Tensor) -> list[float]:
    """A few weights, which any further training would have moved."""
    return word_embeddings[_SAMPLED_TOKENS, 0].float().tolist()


def check_copy(settings: Settings, spec: ModelSpec, word_embeddings: Tensor) -> None:
    """By its weights where those are recorded, and else by its family and its depth."""
    name = settings.known_name
    known = next((row for row in catalog.table("layers.csv") if row["model"] == name), None)
    if known is None:
        raise InputError(f"copy_of={name!r} is not a known model. Give num_layers instead.")
    layers = catalog.built_in_baseline("en", name)
    weights = {row["model"]: row["weights"].split() for row in catalog.table("fingerprints.csv")}
    found = fingerprint(word_embeddings)
    expected = np.array(weights.get(name, found), float)
    if known["family"] and spec.family != known["family"]:
        difference = f"it is a {spec.family} model, and that is a {known['family']} model"
    elif layers and spec.depth != max(layers):
        difference = f"it has {spec.depth} layers, and that has {max(layers)}"
    elif len(found) != len(expected) or not np.allclose(found, expected, _ROUNDING, 1e-5):
        difference = "their weights differ"
    else:
        return
    raise InputError(
        f"{settings.name!r} is not a copy of {name!r}: {difference}. Leave copy_of out and give "
        "num_layers. To rescale, pass rescale_with_baseline='references'."
    )
