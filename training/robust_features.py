"""The inputs of the robust preset's formula, kept on disk, so that any recipe scores at once."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

import bertscore
from bertscore.digests import digest
from bertscore.metric.bertscore import f_measure
from bertscore.metric.matching import match_pairs
from bertscore.metric.pairs import Pairs
from bertscore.metric.presets import read_moments
from bertscore.metric.robust import Recipe
from training import rated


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
        lengths = torch.tensor([len(text.ids) for text in self._pairs(rows).references])
        return Features(values[0:2], values[2:4], values[4:6], lengths)

    def moments(self, texts: list[str]) -> Tensor:
        """The mean and the deviation of each dimension of the tokens' unit vectors: (2, width)."""
        tokenized = self._metric.tokenize(texts)
        vectors = self._metric.embedder.embed(tokenized, [], None).values()
        tokens = torch.cat([text[0, 1:-1] for text in vectors]).float().cpu()
        return torch.stack([tokens.mean(0), tokens.std(0)])

    def _pairs(self, rows: rated.Rows) -> Pairs:
        candidates, references = map(self._metric.tokenize, rated.sides(rows))
        return Pairs(candidates, references, torch.arange(len(rows)), len(rows))

    def _compute(self, rows: rated.Rows) -> Tensor:
        """(pairs, 6)"""
        pairs = self._pairs(rows)
        texts = self._metric.embed(pairs)
        sides = ([texts[text] for text in side] for side in (pairs.candidates, pairs.references))
        candidates, references = sides
        similarity = match_pairs(candidates, references, self._metric.pool)[:2, 0].cpu()
        return torch.cat([similarity.clamp(max=1), *self._metric.log_probabilities(pairs)]).T
