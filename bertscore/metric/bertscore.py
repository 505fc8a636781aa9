"""BERTScore, as Zhang et al. (2020) define it. A variant overrides some of these steps."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from bertscore import progress
from bertscore.metric.base import Metric
from bertscore.metric.matching import Embedded
from bertscore.metric.pairs import Pairs
from bertscore.metric.rescaling import rescale
from bertscore.metric.spooling import Spool, best_matches
from bertscore.model.devices import send
from bertscore.model.guard import neutrally
from bertscore.model.tokenizing.tokens import Tokens

EmbeddedTexts = dict[Tokens, Embedded]
Observer = Callable[[Pairs, EmbeddedTexts, Tensor], None]


@dataclass(frozen=True)
class BERTScoreMetric(Metric):
    spools: ClassVar[bool] = True  # whether a huge text's vectors may wait on disk

    def score(self, pairs: Pairs, observe: Observer | None = None) -> Tensor:
        """The scores of the rows that `pairs` come from: (measures, layers, rows).

        `observe` is shown each batch of pairs, with its texts' vectors and its raw scores.
        """
        return neutrally(lambda: self._score(pairs, observe), self.embedder.encoder.device)

    def _score(self, pairs: Pairs, observe: Observer | None) -> Tensor:
        by_pair = [torch.zeros(len(self.measures), len(self.embedder.layers), 0)]
        for batch in pairs.batches(self.embedder.chunk_tokens):
            is_huge = self.spools and not observe and batch.exceed(self.embedder.chunk_tokens)
            texts = {} if is_huge else self.weigh(self.embed(batch))
            precision, recall = self.match(batch, texts)
            by_pair.append(self.measure(precision, recall))
            if observe:
                observe(batch, texts, by_pair[-1])
            del texts  # before the next batch's vectors arrive
        by_row = pairs.combine(torch.cat(by_pair, 2), self.settings.multi_ref)
        return rescale(by_row, self.baseline)

    def embed(self, pairs: Pairs) -> dict[Tokens, Tensor]:
        """A unit vector for each token, from one layer of the model."""
        found = self.embedder.embed(
            pairs.candidates, pairs.references, self.settings.max_batch_rows
        )
        return {text: self.adjust(vectors) for text, vectors in found.items()}

    def adjust(self, vectors: Tensor) -> Tensor:
        """The vectors that are matched: the model's own."""
        return vectors

    def weigh(self, vectors: dict[Tokens, Tensor]) -> EmbeddedTexts:
        """A weight for each token: equal, or by IDF. Those of one text sum to 1."""
        return {
            text: Embedded(text_vectors, self.weights.of(text))
            for text, text_vectors in vectors.items()
        }

    def match(self, pairs: Pairs, texts: EmbeddedTexts) -> Tensor:
        """Every token takes its highest cosine with a token of the other text.

        Pooled over the candidate's tokens, that is precision. Over the reference's, it is recall.
        Without `texts`, they are too long for the memory, and are embedded here a part at a time.
        """
        matched = pairs.match(texts, self.pool) if texts else self._match_spooled(pairs)
        return self.checked(matched.cpu())

    def pool(self, cosines: Tensor, weights: Tensor) -> Tensor:
        """The weighted mean."""
        return (self.credit(cosines) * weights).sum(-1)

    def credit(self, cosines: Tensor) -> Tensor:
        """What a match earns: its cosine."""
        return cosines

    def measure(self, precision: Tensor, recall: Tensor) -> Tensor:
        """The values that `measures` names."""
        return torch.stack([precision, recall, f_measure(precision, recall)])

    def _match_spooled(self, pairs: Pairs) -> Tensor:
        lengths = {text: len(text.ids) for pair in pairs for text in pair}
        spools = {}
        scores = []
        with ExitStack() as files:
            for text, length in lengths.items():
                parts = self.embedder.in_parts(text, self.settings.max_batch_rows)
                with progress.part(0.9 * length / sum(lengths.values())):
                    spools[text] = files.enter_context(Spool(map(self.adjust, parts)))
            for candidate, reference in pairs:
                with progress.part(0.1 / len(pairs.candidates)):
                    best = best_matches(spools[candidate], spools[reference])
                weights = (
                    send(self.weights.of(text), best[0].device) for text in (candidate, reference)
                )
                scores.append(torch.stack(list(map(self.pool, best, weights))))
        return torch.stack(scores, 2).clamp(max=1.0)


def f_measure(precision: Tensor, recall: Tensor, beta: float = 1.0) -> Tensor:
    """The weighted harmonic mean. It has a pole between opposite signs, so those give 0."""
    product = precision * recall
    return torch.where(product <= 0, 0.0, (1 + beta**2) * product / (beta**2 * precision + recall))
