"""What surrounds a metric's steps: its model, its tokens, its weights and its two names."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from torch import Tensor

from bertscore.digests import digest
from bertscore.errors import InputError, ModelError
from bertscore.metric.signature import Signature, short_hash, versions
from bertscore.metric.weights import TokenWeights
from bertscore.model.embedder import Embedder
from bertscore.model.loading import Head
from bertscore.model.tokenizing.tokens import Tokenizer, Tokens
from bertscore.notes import Note, Notes
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import Cleaned, cleaned

QUESTIONS_IGNORED = (
    "This scorer would ignore the questions. Leave them out, or use preset='long_answer'."
)


@dataclass(frozen=True)
class Metric:
    """It is never changed, only replaced, so threads can share one."""

    settings: Settings
    embedder: Embedder
    plain_weights: TokenWeights  # for use without IDF
    baseline: Tensor | None  # (measures, layers)
    idf: TokenWeights | None = field(default=None, kw_only=True)

    measures: ClassVar[tuple[str, ...]] = ("precision", "recall", "f1")
    head: ClassVar[Head | None] = None  # what to load on top of the encoder
    is_preset: ClassVar[bool] = False  # whether `preset=` offers it

    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        """Fill in the defaults, and refuse what this metric cannot do. It loads nothing."""
        return settings.completed()

    @classmethod
    def default_weights(cls, settings: Settings, tokenizer: Tokenizer) -> TokenWeights:
        return TokenWeights.equal(tokenizer)

    @classmethod
    def baseline_from(cls, table: Tensor) -> Tensor:
        """A row for each measure, given the rows of precision, recall and F1."""
        return table

    def with_questions(self) -> Any:
        """The metric for rows that have questions."""
        raise InputError(QUESTIONS_IGNORED)

    def tokenize(
        self, texts: Sequence[str], spans: bool = False, questions: Sequence[str] = ()
    ) -> list[Tokens]:
        """`questions` has that of each text, if there are any."""
        clean = [cleaned(text, self.settings.clean) for text in texts]
        truncate = self.settings.long_text != "window"
        tokenized = self.embedder.tokenizer([each.words.text for each in clean], truncate, spans)
        return list(map(_as_users_text, tokenized, clean))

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

    def checked(self, scores: Tensor) -> Tensor:
        if not scores.isfinite().all():
            raise ModelError(
                f"{self.settings.name!r} gave values that are not finite, in "
                f"{self.embedder.encoder.dtype_name}. Use dtype='float32', and check the weights."
            )
        return scores

    @property
    def hash(self) -> str:
        return short_hash(self.settings, self.embedder)

    @property
    def signature(self) -> Signature:
        return Signature(self.describe())

    @property
    def names(self) -> dict[str, str]:
        return {"hash": self.hash, "signature": str(self.signature)}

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
