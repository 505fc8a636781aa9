"""The "robust" preset: similarity, discounted by what an entailment model doubts or denies."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.digests import digest
from bertscore.metric.bertscore import f_measure
from bertscore.metric.metric import Metric
from bertscore.metric.pairs import Pairs
from bertscore.metric.variants import presets
from bertscore.metric.weights import TokenWeights
from bertscore.model.entailment import EntailmentModel
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.options import languages
from bertscore.options.settings import Settings


class Recipe(NamedTuple):
    """The model and the constants of the formula in docs/methods.md."""

    model: str
    layer: int
    moments: str  # the file with the mean and deviation of each dimension of the unit vectors
    power: float  # of the mean that pools the tokens' misses
    entailment_weight: float  # of the log-probability of entailment
    contradiction_weight: float  # of that of contradiction, as far as it exceeds `negligible`
    negligible: float  # the log-probability of contradiction between texts that mean the same
    length_power: float

    floor: float = 0.0  # the similarity of unrelated sentences, which becomes 0
    commonest_id: int = 0  # tokens are numbered by frequency from here on

    def discount(
        self,
        similarity: Tensor,
        log_entailment: Tensor,
        log_contradiction: Tensor,
        reference_tokens: Tensor,
    ) -> Tensor:
        """At the same similarity a long text has more errors, but one fact is less of it."""
        tokens = reference_tokens.clamp(_SHORT_SENTENCE, _LONG_SENTENCE)
        length = (tokens / _USUAL_SENTENCE) ** self.length_power
        spread = ((similarity - self.floor) / (1 - self.floor)).clamp(min=0)
        contradiction = (log_contradiction - self.negligible).clamp(min=0)
        penalty = (
            self.contradiction_weight * contradiction - self.entailment_weight * log_entailment
        )
        return spread.pow(length) * torch.exp(-penalty / length)

    def pool(self, cosines: Tensor, weights: Tensor) -> Tensor:
        return presets.power_mean(cosines, weights, self.power)


# Fitted by robust.py and robust_languages.py in training.
ENGLISH = Recipe(
    model="FacebookAI/roberta-large-mnli",
    layer=17,
    moments="robust-moments.csv",
    power=1.5,
    entailment_weight=0.09,
    contradiction_weight=0.075,
    negligible=-7,
    length_power=0.4,
)
MULTILINGUAL = Recipe(
    model="MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    layer=8,
    moments="robust-moments-multilingual.csv",
    power=1.5,
    entailment_weight=0.06,
    contradiction_weight=0.12,
    negligible=-6,
    length_power=0.55,
    floor=0.15,
    commonest_id=258,  # the special tokens and the 256 bytes come first
)
_SHORT_SENTENCE, _USUAL_SENTENCE, _LONG_SENTENCE = 10, 25, 100  # in tokens


@dataclass(frozen=True)
class Robust(Metric):
    head = "classifier"

    @property
    def recipe(self) -> Recipe:
        return recipe_for(self.settings.lang)

    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        presets.refuse_own_model(settings)
        lang = settings.lang or "en"
        languages.default_model(lang)  # raises for a script that our model lacks too
        recipe = recipe_for(lang)
        return settings.changed(model_type=recipe.model, num_layers=recipe.layer, lang=lang)

    @classmethod
    def default_weights(cls, settings: Settings, tokenizer: Tokenizer) -> TokenWeights:
        ranks = np.arange(tokenizer.size) - recipe_for(settings.lang).commonest_id
        return presets.weights_by_rank(ranks, tokenizer)

    def transform(self, vectors: Tensor) -> Tensor:
        return presets.standardize(vectors, self.recipe.moments)

    def pool(self, cosines: Tensor, weights: Tensor) -> Tensor:
        return self.recipe.pool(cosines, weights)

    def finish(self, pairs: Pairs, scores: Tensor) -> Tensor:
        lengths = torch.from_numpy(pairs.texts.ids.lengths[pairs.sides()[1]])
        entailment, contradiction = self.log_probabilities(pairs)[:, :, None]
        precision, recall = self.recipe.discount(scores[:2], entailment, contradiction, lengths)
        return torch.stack([precision, recall, f_measure(precision, recall)])

    def log_probabilities(self, pairs: Pairs) -> Tensor:
        """Those of entailment and of contradiction, in both directions: (2, 2, pairs).

        The first direction is that of precision: does the reference entail the candidate?
        """
        bodies = list(self.embedder.tokenizer.bodies(pairs.texts.ids))
        asked = [(bodies[right], bodies[left]) for left, right in zip(*pairs.sides(), strict=True)]
        asked += [(hypothesis, premise) for premise, hypothesis in asked]
        model = EntailmentModel(self.embedder.with_settings(self.settings))
        log_p = model.log_probabilities(asked)
        # A text entails itself, although the model is unsure of that for a name or a number.
        is_copy = [np.array_equal(premise, hypothesis) for premise, hypothesis in asked]
        log_p[is_copy] = torch.tensor([0, -torch.inf], device="cpu")
        return log_p.T.reshape(2, 2, -1)

    @property
    def hash(self) -> str:
        return super().hash + "_robust"

    def describe(self) -> dict[str, object]:
        data = presets.read_moments(self.recipe.moments).numpy(), self.plain_weights.digest
        return super().describe() | {"recipe": digest([repr(self.recipe)], data)}


def recipe_for(lang: str | None) -> Recipe:
    return ENGLISH if lang in ("en", "en-sci") else MULTILINGUAL
