"""The "light" preset: a small sentence embedder, with standardized vectors and fixed weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.digests import digest
from bertscore.errors import InputError
from bertscore.metric.metric import Metric
from bertscore.metric.variants import presets
from bertscore.metric.weights import TokenWeights
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.options import languages
from bertscore.options.settings import Settings


class LightRecipe(NamedTuple):
    """The model and the constants in docs/methods.md. training/light.py measures them."""

    model: str
    commit: str | None
    layers: tuple[int, ...]  # A cosine is the mean of the cosines in these.
    moments: str  # the file with the mean and deviation of each dimension of the unit vectors
    power: float  # of the mean that pools the tokens' misses
    floor: float  # the raw score of unrelated sentences, which becomes 0


RECIPE = LightRecipe(
    model="intfloat/e5-small-v2",
    commit="ffb93f3bd4047442299a41ebb6fa998a38507c52",
    layers=(8, 11),
    moments="light-moments.csv",
    power=1.5,
    floor=0.191,
)
# BERT's vocabulary has single characters first, and then its words by frequency.
_COMMONEST_ID = 1994
_DIGIT_IDS, _DIGIT_RANK = slice(1014, 1024), 1000


@dataclass(frozen=True)
class Light(Metric):
    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        presets.refuse_own_model(settings, "revision")
        if (lang := settings.lang or "en") not in ("en", "en-sci"):
            raise InputError(
                f"preset='light' is for English, not lang={lang!r}. Leave the preset out, to get "
                f"that language's default model, {languages.default_model(lang)}."
            )
        return settings.changed(
            model_type=RECIPE.model, revision=RECIPE.commit, num_layers=RECIPE.layers[-1], lang=lang
        )

    @classmethod
    def default_weights(cls, settings: Settings, tokenizer: Tokenizer) -> TokenWeights:
        ranks = np.arange(tokenizer.size) - _COMMONEST_ID
        ranks[_DIGIT_IDS] = _DIGIT_RANK
        return presets.weights_by_rank(ranks, tokenizer)

    @classmethod
    def default_baseline(cls) -> Tensor:
        return torch.full((3, 1), RECIPE.floor, dtype=torch.float32, device="cpu")

    @property
    def encoded_layers(self) -> Sequence[int]:
        return RECIPE.layers

    def transform(self, vectors: Tensor) -> Tensor:
        """Each token's standardized vectors, side by side in one of unit length."""
        by_layer = presets.standardize(vectors, RECIPE.moments).mul_(len(vectors) ** -0.5)
        return by_layer.transpose(0, 1).flatten(1)[None]

    def pool(self, cosines: Tensor, weights: Tensor) -> Tensor:
        return presets.power_mean(cosines, weights, RECIPE.power)

    @property
    def hash(self) -> str:
        return super().hash.replace(f"_revision-{RECIPE.commit}", "") + "_light"

    def describe(self) -> dict[str, object]:
        data = presets.read_moments(RECIPE.moments).numpy(), self.plain_weights.digest
        return super().describe() | {"recipe": digest([repr(RECIPE)], data)}
