"""What the robust preset is made of, for several layers and powers, so that it can be fitted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

import bertscore
from bertscore.digests import digest
from bertscore.metric import robust
from bertscore.metric.bertscore import f_measure
from bertscore.metric.pairs import Pairs
from bertscore.model.tokenizing.tokens import Tokens
from training import rated

POWERS = [1.0, 1.5, 2.0]


class Parts(NamedTuple):
    layers: list[int]
    similarity: Tensor  # (powers, precision and recall, layers, pairs)
    margins: Tensor  # (2, pairs)
    reference_tokens: Tensor

    def f1(self, recipe: robust.Recipe) -> Any:
        chosen = self.similarity[POWERS.index(recipe.power), :, self.layers.index(recipe.layer)]
        return f_measure(*recipe.discount(chosen, self.margins, self.reference_tokens)).numpy()


class Features:
    """The vectors are standardized by the tokens of `typical` texts."""

    def __init__(self, lang: str, layers: list[int], typical: list[str], saved: Path) -> None:
        self.metric: Any = bertscore.BERTScorer(preset="robust", lang=lang).metric
        self.layers, self.saved = layers, saved
        vectors = self._vectors(self.metric.tokenize(typical)).values()
        tokens = torch.cat([text[:, 1:-1] for text in vectors], 1)
        self.moments = torch.stack([tokens.mean(1), tokens.std(1)])[:, :, None]

    def of(self, rows: rated.Rows, with_margins: bool = True) -> Parts:
        def saved(compute: Any, *depends_on: object) -> Tensor:
            name = f"{self.metric.settings.name} {compute.__name__} {depends_on}"
            found = rated.saved(self.saved, name, rows, lambda block: compute(self._pairs(block)))
            return torch.from_numpy(found).movedim(0, -1)

        margins = saved(self._margins) if with_margins else torch.full((2, len(rows)), torch.inf)
        lengths = torch.tensor([len(text.ids) for text in self._pairs(rows).references])
        return Parts(
            self.layers,
            saved(self._similarities, self.layers, POWERS, digest([self.moments.numpy()])),
            margins,
            lengths,
        )

    def write_moments(self, recipe: robust.Recipe, folder: Path) -> None:
        moments = self.moments[:, self.layers.index(recipe.layer), 0]
        rated.write_moments(folder / recipe.moments, moments)
        print(f"{recipe}\nIts moments are in {folder / recipe.moments}")

    def _pairs(self, rows: rated.Rows) -> Pairs:
        candidates, references = map(self.metric.tokenize, rated.sides(rows))
        return Pairs(candidates, references, torch.arange(len(rows)), len(rows))

    def _vectors(self, texts: Sequence[Tokens]) -> dict[Tokens, Tensor]:
        found = self.metric.embedder.encoder.vectors([t.ids for t in texts], self.layers, 64)
        return {texts[index]: vectors.cpu() for index, vectors in found}

    def _similarities(self, pairs: Pairs) -> Tensor:
        found = self._vectors([*pairs.candidates, *pairs.references])
        texts = self.metric.weigh(
            {t: robust.standardize(v, self.moments) for t, v in found.items()}
        )
        pools = (self.metric.recipe._replace(power=power).pool for power in POWERS)
        return torch.stack([pairs.match(texts, pool) for pool in pools]).movedim(-1, 0)

    def _margins(self, pairs: Pairs) -> Any:
        return self.metric.margins(pairs).T
