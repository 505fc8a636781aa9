"""`Metric`: a loaded model and its settings, and the steps from texts to scores."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from bertscore.digests import digest
from bertscore.errors import InputError
from bertscore.metric import rescaling
from bertscore.metric.bertscore import weighted_mean
from bertscore.metric.long_texts import VectorFile, bertscore_from_files
from bertscore.metric.matching import Embedded, match_grid, match_pairs
from bertscore.metric.pairs import Grid, Pairs
from bertscore.metric.signature import Signature, short_hash, versions
from bertscore.metric.weights import TokenWeights
from bertscore.model.devices import receive, send
from bertscore.model.embedder import Embedder
from bertscore.model.inference import inference_context
from bertscore.model.loading.checkpoints import Head
from bertscore.model.ragged import Mask, Ragged
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.model.tokenizing.tokens import TokenBatch
from bertscore.notes import Note, Notes
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import cleaned_among
from bertscore.registry import questions_ignored


@dataclass(frozen=True)
class Metric:
    """Plain BERTScore. It is never changed, only replaced, so threads can share one.

    A variant changes the inputs of `bertscore` by overriding `tokenize`, `embed` or `transform`,
    and its pooling by overriding `pool`. `finish` can then discount the scores, or add a measure.
    """

    settings: Settings
    embedder: Embedder
    plain_weights: TokenWeights  # for use without IDF
    baseline: Tensor | None  # (measures, layers)
    idf: TokenWeights | None = field(default=None, kw_only=True)

    measures: ClassVar[tuple[str, ...]] = ("precision", "recall", "f1")
    head: ClassVar[Head | None] = None  # what to load on top of the encoder
    can_use_disk: ClassVar[bool] = True  # for the vectors of a huge text

    def tokenize(
        self, texts: Sequence[str], spans: bool = False, questions: Sequence[str] = ()
    ) -> TokenBatch:
        """Clean and tokenize. `questions` has that of each text, if there are any."""
        clean = cleaned_among(texts, self.settings.clean)
        strings = list(texts)
        for number, each in clean.items():
            strings[number] = each.words.text
        tokens = self.embedder.tokenizer(strings, self.settings.long_text != "window", spans)
        if spans:  # They point into the string that the user gave.
            located = list(tokens.spans)
            for number, each in clean.items():
                located[number] = [span and each.words.origin(*span) for span in located[number]]
            tokens = replace(tokens, spans=located)
        return tokens.with_notes({number: each.notes for number, each in clean.items()})

    def start(self, pairs: Pairs) -> Callable[[], Tensor]:
        """Queue the work on the device. The function that is returned waits for it.

        That function gives the scores of the rows that `pairs` come from: (measures, layers, rows).
        """
        device = self.embedder.encoder.device
        with inference_context(device):
            parts = [(p, receive(self._match_part(p))) for p in pairs.parts(self.chunk_tokens)]

        def scores() -> Tensor:
            with inference_context(device):
                return self.by_row(pairs, [self.finished(part, wait()) for part, wait in parts])

        return scores

    def embed(self, texts: TokenBatch, is_used: Mask, is_reference: Mask) -> Embedded:
        """A unit vector and a weight for each token of those texts that are used."""
        ids = texts.ids.only(is_used)
        vectors, rows = self.embedder.embed(
            ids, is_reference, self.encoded_layers, self.settings.batch_size
        )
        if texts.is_scored is not None:
            is_scored = texts.is_scored[np.repeat(is_used, texts.ids.lengths)]
            ids, rows = ids.where(is_scored), rows.where(is_scored)
        return Embedded(self.transform(vectors), rows, self.weights.of(ids))

    def match(self, pairs: Pairs, texts: Embedded) -> Tensor:
        """Precision, recall and F1 of each pair, on the device: (3, layers, pairs)."""
        return match_pairs(texts, pairs.candidates, pairs.references, self.pool)

    def finished(self, pairs: Pairs, scores: Tensor) -> Tensor:
        """From what `match` gave, on the host, to each pair's raw scores in every measure."""
        self.embedder.check_finite(scores)
        return self.finish(pairs, scores.clamp(max=1.0))  # Rounding can lift a copy above 1.

    def by_row(self, pairs: Pairs, by_pair: Sequence[Tensor]) -> Tensor:
        """Combine the raw scores of each row's references, and rescale the result."""
        none = torch.zeros(len(self.measures), len(self.embedder.layers), 0)
        raw = pairs.combine(torch.cat([none, *by_pair], 2), self.settings.multi_ref)
        return rescaling.rescale(raw, self.baseline)

    def transform(self, vectors: Tensor) -> Tensor:
        """The vectors that are matched, which may be changed in place. By default, the model's."""
        return vectors

    def pool(self, cosines: Tensor, weights: Tensor) -> Tensor:
        return weighted_mean(cosines, weights)

    def credit(self, cosines: Tensor) -> Tensor:
        """What one match adds to the pooled score, for an alignment to show."""
        return cosines

    def finish(self, pairs: Pairs, scores: Tensor) -> Tensor:
        """From precision, recall and F1 to the values that `measures` names."""
        return scores

    def score_grids(self, grids: Sequence[Grid]) -> list[Tensor]:
        """The scores of each grid's cells: (measures, layers, cells). They share their texts."""
        filled = [grid for grid in grids if len(grid.owners)]
        by_pair = {}
        with inference_context(self.embedder.encoder.device):
            if filled:
                is_used, is_reference = np.any([grid.roles() for grid in filled], 0)
                texts = self.embed(filled[0].texts, is_used, is_reference)
                matched = [match_grid(texts, g.candidates, g.references, self.pool) for g in filled]
                scores = torch.cat([each.flatten(2) for each in matched], 2).cpu()
                parts = scores.split([len(grid.owners) for grid in filled], 2)
                by_pair = {g: [self.finished(g, p)] for g, p in zip(filled, parts, strict=True)}
            return [self.by_row(grid, by_pair.get(grid, [])) for grid in grids]

    def _match_part(self, pairs: Pairs) -> Tensor:
        if self.can_use_disk and pairs.longest > self.chunk_tokens:
            return self._match_on_disk(pairs)
        return self.match(pairs, self.embed(pairs.texts, *pairs.roles()))

    def _match_on_disk(self, pairs: Pairs) -> Tensor:
        device, size = self.embedder.encoder.device, self.settings.batch_size
        files, weights = {}, {}
        with ExitStack() as stack:
            for text in np.union1d(*pairs.sides()):
                ids = pairs.texts.ids[text]
                parts = self.embedder.embed_in_parts(ids, self.encoded_layers, size)
                files[text] = stack.enter_context(VectorFile(map(self.transform, parts)))
                weights[text] = send(self.weights.of(Ragged.of([ids])), device)
            scores = [
                bertscore_from_files(files[c], files[r], weights[c], weights[r], self.pool)
                for c, r in zip(*pairs.sides(), strict=True)
            ]
        return torch.stack(scores, 2)

    @property
    def encoded_layers(self) -> Sequence[int]:
        """The layers whose vectors `transform` is given."""
        return self.embedder.layers

    @property
    def chunk_tokens(self) -> int:
        """How many tokens' vectors are held at once."""
        return self.embedder.chunk_tokens(self.encoded_layers)

    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        """Fill in the defaults, and refuse what this metric cannot do."""
        return settings.completed()

    @classmethod
    def default_weights(cls, settings: Settings, tokenizer: Tokenizer) -> TokenWeights:
        return TokenWeights.equal(tokenizer)

    @classmethod
    def default_baseline(cls, settings: Settings) -> Tensor | None:
        """The one that applies if the user asks for none."""
        return None

    @classmethod
    def baseline_from(cls, table: Tensor) -> Tensor:
        """A row for each measure, given the rows of precision, recall and F1."""
        return table

    def with_questions(self) -> "Metric":
        """The metric for rows that have questions."""
        raise InputError(questions_ignored())

    @property
    def needs_idf(self) -> bool:
        return self.settings.idf and self.idf is None

    @property
    def needs_baseline(self) -> bool:
        return self.settings.rescales_by_references and self.baseline is None

    @property
    def needs_references(self) -> bool:
        """Whether it cannot score before something has been derived from all the references."""
        return self.needs_idf or self.needs_baseline

    def raw(self) -> "Metric":
        """The same without rescaling."""
        settings = self.settings.changed(rescale_with_baseline=False, baseline_path=None)
        return replace(self, settings=settings, baseline=None)

    @property
    def weights(self) -> TokenWeights:
        return self.idf_table() if self.settings.idf else self.plain_weights

    def idf_table(self) -> TokenWeights:
        if self.idf is None:
            raise InputError(
                "This scorer has no IDF weights yet. Pass idf_sents, or call "
                "compute_idf(references) or load_idf(path) first."
            )
        return self.idf

    def notes(self, texts: TokenBatch) -> Mapping[int, Notes]:
        """Those of the few texts that have any."""
        if not self.settings.idf:
            return texts.notes
        has_no_weight = self.weights.are_all_zero(texts.scored_ids) & ~texts.is_blank
        numbers = np.flatnonzero(has_no_weight).tolist()
        return texts.with_notes(dict.fromkeys(numbers, frozenset([Note.EQUAL_WEIGHTS]))).notes

    @property
    def hash(self) -> str:
        return short_hash(self.settings, self.embedder)

    @property
    def signature(self) -> Signature:
        return Signature(self.describe())

    def describe(self) -> dict[str, object]:
        """All that can move a score. A variant adds its own parts."""
        settings = self.settings
        baseline = "pending" if self.needs_baseline else "no"
        if self.baseline is not None:
            kind = "references-" if settings.rescales_by_references else ""
            baseline = kind + digest([self.baseline.contiguous().numpy()])
        return self.embedder.describe() | {
            "clean": settings.clean,
            **(versions("marko") if settings.clean == "chat" else {}),
            "long_text": settings.long_text,
            "multi_ref": settings.multi_ref,
            "idf": (self.idf.digest if self.idf else "pending") if settings.idf else "no",
            "baseline": baseline,
            "preset": settings.preset or "no",
        }
