"""The inputs of the robust preset's formula, kept on disk, so that any recipe scores at once."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

import bertscore
from bertscore.digests import digest
from bertscore.metric.bertscore import f_measure
from bertscore.metric.pairs import Pairs
from bertscore.metric.variants.presets import read_moments
from bertscore.metric.variants.robust import Recipe
from training import rated
from training.moments import moments_of


class Features(NamedTuple):
    """The first three are (2, pairs): for precision, and for recall."""

    similarity: Tensor
    log_entailment: Tensor
    log_contradiction: Tensor
    reference_tokens: Tensor

    def f1(self, recipe: Recipe) -> Any:
        return f_measure(*recipe.discount(*self)).numpy()


class FeatureExtractor:
    def __init__(self, lang: str, dtype: str, saved: Path) -> None:
        self._metric: Any = bertscore.BERTScorer(preset="robust", lang=lang, dtype=dtype).metric
        self._saved = saved

    def __call__(self, rows: rated.Rows) -> Features:
        recipe = self._metric.recipe
        moments = digest([read_moments(recipe.moments).numpy()])
        name = repr([self._metric.embedder.describe(), recipe.power, moments])
        values = torch.from_numpy(rated.saved(self._saved, name, rows, self._compute)).T
        lengths = torch.from_numpy(self._metric.tokenize(rated.sides(rows)[1]).ids.lengths)
        return Features(values[0:2], values[2:4], values[4:6], lengths)

    def moments(self, texts: list[str]) -> Tensor:
        return moments_of(self._metric, self._metric.tokenize(texts))

    def _compute(self, rows: rated.Rows) -> Tensor:
        metric = self._metric
        candidates, references = rated.sides(rows)
        numbers = np.arange(len(rows))
        texts = metric.tokenize([*candidates, *references])
        pairs = Pairs(texts, numbers, numbers + len(rows), numbers, len(rows))
        similarity = metric.match(pairs, metric.embed(texts, *pairs.roles()))[:2, 0].cpu()
        return torch.cat([similarity.clamp(max=1), *metric.log_probabilities(pairs)]).T
