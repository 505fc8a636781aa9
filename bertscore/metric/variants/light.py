"""The "light" preset: a small sentence embedder, with standardized vectors and fixed weights."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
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
from bertscore.options import catalog, languages
from bertscore.options.settings import Settings


class LightRecipe(NamedTuple):
    """The model and the constants in docs/methods.md. The scripts in training/ measure them."""

    model: str
    commit: str | None
    layers: tuple[int, ...]  # A cosine is the mean of the cosines in these.
    moments: str  # the file with the mean and deviation of each dimension of the unit vectors
    power: float  # of the mean that pools the tokens' misses
    commonest_id: int  # Tokens are numbered by frequency from here on.
    digit_ids: tuple[int, ...] = ()  # They come earlier, but are not as common.


ENGLISH = LightRecipe(
    model="intfloat/e5-small-v2",
    commit="ffb93f3bd4047442299a41ebb6fa998a38507c52",
    layers=(8, 11),
    moments="light-moments.csv",
    power=1.5,
    commonest_id=1994,
    digit_ids=tuple(range(1014, 1024)),
)
MULTILINGUAL = LightRecipe(
    model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    commit="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    layers=(4, 12),
    moments="light-moments-multilingual.csv",
    power=1.5,
    commonest_id=0,
)
_DIGIT_RANK = 1000


def recipe_for(lang: str | None) -> LightRecipe:
    return ENGLISH if lang in (None, "en", "en-sci") else MULTILINGUAL


@cache
def floors() -> dict[str, float]:
    """For each language that the models know, the raw score of unrelated sentences."""
    lines = (catalog.data_folder() / "light-floors.csv").read_text("utf-8").splitlines()
    return {row["lang"]: float(row["floor"]) for row in csv.DictReader(lines)}


@dataclass(frozen=True)
class Light(Metric):
    @property
    def recipe(self) -> LightRecipe:
        return recipe_for(self.settings.lang)

    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        presets.refuse_own_model(settings, "revision")
        lang = settings.lang or "en"
        if lang not in floors():
            raise InputError(
                f"The model of preset='light' does not know lang={lang!r}. Leave the preset out, "
                f"to get that language's default model, {languages.default_model(lang)}."
            )
        recipe = recipe_for(lang)
        return settings.changed(
            suits_int8=recipe is ENGLISH,
            model_type=recipe.model,
            revision=recipe.commit,
            num_layers=recipe.layers[-1],
            lang=lang,
        )

    @classmethod
    def default_weights(cls, settings: Settings, tokenizer: Tokenizer) -> TokenWeights:
        recipe = recipe_for(settings.lang)
        ranks = np.arange(tokenizer.size) - recipe.commonest_id
        ranks[list(recipe.digit_ids)] = _DIGIT_RANK
        return presets.weights_by_rank(ranks, tokenizer)

    @classmethod
    def default_baseline(cls, settings: Settings) -> Tensor:
        floor = floors()[settings.lang or "en"]
        return torch.full((3, 1), floor, dtype=torch.float32, device="cpu")

    @property
    def encoded_layers(self) -> Sequence[int]:
        return self.recipe.layers

    def transform(self, vectors: Tensor) -> Tensor:
        """Each token's standardized vectors, side by side in one of unit length."""
        by_layer = presets.standardize(vectors, self.recipe.moments).mul_(len(vectors) ** -0.5)
        return by_layer.transpose(0, 1).flatten(1)[None]

    def pool(self, cosines: Tensor, weights: Tensor) -> Tensor:
        return presets.power_mean(cosines, weights, self.recipe.power)

    @property
    def hash(self) -> str:
        scale = "" if self.recipe is ENGLISH else f"-{self.settings.lang}"
        return super().hash.replace(f"_revision-{self.recipe.commit}", "") + f"_light{scale}"

    def describe(self) -> dict[str, object]:
        data = presets.read_moments(self.recipe.moments).numpy(), self.plain_weights.digest
        return super().describe() | {"recipe": digest([repr(self.recipe)], data)}
