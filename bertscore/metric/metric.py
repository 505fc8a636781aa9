"""`Metric`: a loaded model and its settings, and the steps from texts to scores."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import torch
from torch import Tensor

from bertscore.digests import digest
from bertscore.errors import InputError, warn
from bertscore.metric import rescaling
from bertscore.metric.bertscore import weighted_mean
from bertscore.metric.long_texts import VectorFile, bertscore_from_files
from bertscore.metric.matching import Embedded, match_grid, match_pairs
from bertscore.metric.pairs import Grid, Pairs
from bertscore.metric.signature import Signature, short_hash, versions
from bertscore.metric.weights import TokenWeights
from bertscore.model.devices import send
from bertscore.model.embedder import Embedder
from bertscore.model.inference import inference_context
from bertscore.model.loading import Head
from bertscore.model.model_cache import ModelCache
from bertscore.model.tokenizing.tokens import Tokenizer, Tokens
from bertscore.notes import Note, Notes
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import Cleaned, cleaned
from bertscore.storage.store import Store

QUESTIONS_IGNORED = (
    "This scorer would ignore the questions. Leave them out, or use preset='long_answer'."
)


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
    ) -> list[Tokens]:
        """Clean and tokenize. `questions` has that of each text, if there are any."""
        clean = [cleaned(text, self.settings.clean) for text in texts]
        truncate = self.settings.long_text != "window"
        tokenized = self.embedder.tokenizer([each.words.text for each in clean], truncate, spans)
        return list(map(_as_users_text, tokenized, clean))

    def score(self, pairs: Pairs) -> Tensor:
        """The scores of the rows that `pairs` come from: (measures, layers, rows)."""
        by_pair = []
        with inference_context(self.embedder.encoder.device):
            for batch in pairs.batches(self.embedder.chunk_tokens):
                if self.can_use_disk and batch.longest > self.embedder.chunk_tokens:
                    by_pair.append(self._match_on_disk(batch))
                else:
                    by_pair.append(self.match(batch, self.embed(batch)))
            return self.by_row(pairs, by_pair)

    def embed(self, pairs: Pairs) -> dict[Tokens, Embedded]:
        """A unit vector for each token, from one layer of the model, and the token's weight."""
        vectors = self.embedder.embed(pairs.candidates, pairs.references, self.settings.batch_size)
        return {
            text: Embedded(self.transform(own), self.weights.of(text))
            for text, own in vectors.items()
        }

    def match(self, pairs: Pairs, texts: Mapping[Tokens, Embedded]) -> Tensor:
        """The raw scores of each pair, on the host: (measures, layers, pairs)."""
        candidates = [texts[text] for text in pairs.candidates]
        references = [texts[text] for text in pairs.references]
        return self._finished(pairs, match_pairs(candidates, references, self.pool))

    def by_row(self, pairs: Pairs, by_pair: Sequence[Tensor]) -> Tensor:
        """Combine the raw scores of each row's references, and rescale the result."""
        none = torch.zeros(len(self.measures), len(self.embedder.layers), 0)
        raw = pairs.combine(torch.cat([none, *by_pair], 2), self.settings.multi_ref)
        return rescaling.rescale(raw, self.baseline)

    def transform(self, vectors: Tensor) -> Tensor:
        """The vectors that are matched. In plain BERTScore, they are the model's own."""
        return vectors

    def pool(self, cosines: Tensor, weights: Tensor) -> Tensor:
        return weighted_mean(cosines, weights)

    def credit(self, cosines: Tensor) -> Tensor:
        """What one match adds to the pooled score, for an alignment to show."""
        return cosines

    def finish(self, pairs: Pairs, scores: Tensor) -> Tensor:
        """From precision, recall and F1 to the values that `measures` names."""
        return scores

    def score_grid(self, grid: Grid) -> Tensor:
        """As `score`, for every candidate against every reference."""
        with inference_context(self.embedder.encoder.device):
            if not len(grid.owners):
                return self.by_row(grid, [])
            texts = self.embed(grid)
            candidates = [texts[text] for text in grid.candidates]
            references = [texts[text] for text in grid.references]
            scores = match_grid(candidates, references, self.pool).flatten(2)
            return self.by_row(grid, [self._finished(grid, scores)])

    def _match_on_disk(self, pairs: Pairs) -> Tensor:
        device = self.embedder.encoder.device
        files = {}
        scores = []
        with ExitStack() as stack:
            for text in dict.fromkeys([*pairs.candidates, *pairs.references]):
                parts = self.embedder.embed_in_parts(text, self.settings.batch_size)
                files[text] = stack.enter_context(VectorFile(map(self.transform, parts)))
            for candidate, reference in pairs:
                weights = [send(self.weights.of(text), device) for text in (candidate, reference)]
                sides = files[candidate], files[reference], weights[0], weights[1]
                scores.append(bertscore_from_files(*sides, self.pool))
        return self._finished(pairs, torch.stack(scores, 2))

    def _finished(self, pairs: Pairs, scores: Tensor) -> Tensor:
        scores = scores.cpu()
        self.embedder.check_finite(scores)
        return self.finish(pairs, scores.clamp(max=1.0))  # Rounding can lift a copy above 1.

    @classmethod
    def load(cls, settings: Settings, cache: ModelCache | None = None, **fields: Any) -> "Metric":
        """Check the settings, then load the model, or take it from the `cache`.

        `fields` are those that a variant adds to this class.
        """
        settings = cls.check(settings)
        if cache is None:
            return cls.with_embedder(settings, Embedder.load(settings, cls.head), **fields)
        return cls.with_embedder(settings, cache.get_or_load(settings, cls.head), **fields)

    @classmethod
    def check(cls, settings: Settings) -> Settings:
        """Make every check that needs no model, and return the completed settings."""
        settings = cls.complete(settings)
        if settings.store:
            Store(settings.store)
        if settings.rescale_with_baseline:
            rescaling.find_baseline(settings)
        return settings

    @classmethod
    def with_embedder(cls, settings: Settings, embedder: Embedder, **fields: Any) -> "Metric":
        """For `settings` that have passed `check`, and a model that was loaded with them."""
        baseline = idf = None
        if settings.rescale_with_baseline:
            table = rescaling.find_baseline(settings)
            baseline = cls.baseline_from(rescaling.at_layers(table, embedder.layers, settings))
        elif settings.baseline_path is not None:
            warn("baseline_path has no effect without rescale_with_baseline=True: scores are raw.")
        if settings.idf_table is not None:
            idf = TokenWeights.from_mapping(settings.idf_table, embedder.tokenizer)
        weights = cls.default_weights(settings, embedder.tokenizer)
        return cls(settings.without_user_objects(), embedder, weights, baseline, idf=idf, **fields)

    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        """Fill in the defaults, and refuse what this metric cannot do."""
        return settings.completed()

    @classmethod
    def default_weights(cls, settings: Settings, tokenizer: Tokenizer) -> TokenWeights:
        return TokenWeights.equal(tokenizer)

    @classmethod
    def baseline_from(cls, table: Tensor) -> Tensor:
        """A row for each measure, given the rows of precision, recall and F1."""
        return table

    def with_questions(self) -> "Metric":
        """The metric for rows that have questions."""
        raise InputError(QUESTIONS_IGNORED)

    @property
    def needs_idf(self) -> bool:
        return self.settings.idf and self.idf is None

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

    def notes(self, text: Tokens) -> Notes:
        has_no_weight = self.settings.idf and not text.blank and self.weights.are_all_zero(text)
        return text.notes | {Note.EQUAL_WEIGHTS} if has_no_weight else text.notes

    @property
    def hash(self) -> str:
        return short_hash(self.settings, self.embedder)

    @property
    def signature(self) -> Signature:
        return Signature(self.describe())

    def describe(self) -> dict[str, object]:
        """All that can move a score. A variant adds its own parts."""
        settings, baseline = self.settings, self.baseline
        return self.embedder.describe() | {
            "clean": settings.clean,
            **(versions("marko") if settings.clean == "chat" else {}),
            "long_text": settings.long_text,
            "multi_ref": settings.multi_ref,
            "idf": (self.idf.digest if self.idf else "pending") if settings.idf else "no",
            "baseline": "no" if baseline is None else digest([baseline.contiguous().numpy()]),
            "preset": settings.preset or "no",
        }


def _as_users_text(tokens: Tokens, clean: Cleaned) -> Tokens:
    """With spans in the string that the user gave, and with what cleaning noticed in it."""
    if not (clean.words.steps or clean.notes):
        return tokens
    spans = [span and clean.words.origin(*span) for span in tokens.spans]
    return replace(tokens, spans=spans, notes=tokens.notes | clean.notes)
