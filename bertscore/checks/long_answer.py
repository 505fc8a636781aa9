"""The "long_answer" preset: how correct and how complete an answer of some paragraphs is.

Each sentence is encoded alone. A token counts by its rarity and its distance from the question.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bertscore.checks.text.sentences import split
from bertscore.checks.text.words import words
from bertscore.digests import digest
from bertscore.errors import InputError
from bertscore.metric import presets, signature
from bertscore.metric.bertscore import cosine_similarity, weighted_mean
from bertscore.metric.matching import Embedded
from bertscore.metric.metric import Metric
from bertscore.metric.pairs import Pairs
from bertscore.metric.weights import TokenWeights
from bertscore.model.tokenizing.tokens import Tokenizer, Tokens
from bertscore.notes import Note
from bertscore.options.settings import Settings
from bertscore.prose.citations import citation_spans
from bertscore.prose.cleaning import cleaned
from bertscore.prose.rewriting import Rewritten


class LongAnswerRecipe(NamedTuple):
    """training/long_answer.py chooses it."""

    model: str
    layer: int
    common: float  # the log of the rank, by frequency, up to which a token has no weight
    floor: float  # the cosine up to which a match earns nothing
    moments: str = "long-answer-moments.csv"


RECIPE = LongAnswerRecipe(
    model="MoritzLaurer/deberta-v3-base-zeroshot-v2.0", layer=4, common=2.0, floor=0.3
)
_COMMONEST_ID = 259  # the special tokens and the 256 bytes come first
_LEAST_WEIGHT = 1e-6  # so that a text of common words, or of the question's, has weights at all


@dataclass(frozen=True, slots=True, eq=False)
class Claims(Tokens):
    """A text's ids are those of its claims, one after another and without special tokens."""

    claims: Sequence[Tokens] = ()
    question: Tokens | None = None


@dataclass(frozen=True)
class LongAnswer(Metric):
    recipe: LongAnswerRecipe = RECIPE
    has_questions: bool = False

    can_use_disk = False

    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        presets.refuse_own_model(settings)
        if settings.lang not in (None, "en", "en-sci"):
            raise InputError(
                f"preset='long_answer' is for English, not lang={settings.lang!r}. Use "
                "preset='robust', or check_support with the gold answer as the source."
            )
        model = RECIPE.model
        return replace(
            settings, model_type=model, num_layers=RECIPE.layer, lang="en", long_text="window"
        )

    @classmethod
    def default_weights(cls, settings: Settings, tokenizer: Tokenizer) -> TokenWeights:
        return rarity(tokenizer, RECIPE.common)

    def with_questions(self) -> "LongAnswer":
        return replace(self, has_questions=True)

    def tokenize(
        self, texts: Sequence[str], spans: bool = False, questions: Sequence[str] = ()
    ) -> list[Tokens]:
        questions = questions or [""] * len(texts)
        tokenizer = self.embedder.tokenizer
        clean = [cleaned(text, self.settings.clean, keeps_markdown=True) for text in texts]
        by_text = [
            _distinct_sentences(each.words, q) for each, q in zip(clean, questions, strict=True)
        ]
        pieces = list({sentence.text for own in by_text for sentence in own} | set(questions))
        tokens = dict(zip(pieces, tokenizer(pieces, False, spans), strict=True))
        results: list[Tokens] = []
        for (text, noticed), question, sentences in zip(clean, questions, by_text, strict=True):
            sentences = [sentence for sentence in sentences if not tokens[sentence.text].blank]
            parts = [tokens[sentence.text] for sentence in sentences]
            ids = np.concatenate(
                [tokenizer.body(part.ids) for part in parts] or [np.zeros(0, np.int64)]
            )
            notes = {note for part in parts for note in part.notes} | noticed
            if not parts:
                notes.add(Note.BLANK)
                if _without_question(text, question).text != text.text:
                    notes.add(Note.ONLY_QUESTION)
            places = [s.origin(*span) for s in sentences for span in tokens[s.text].spans if span]
            asked = None if tokens[question].blank else tokens[question]
            results.append(
                Claims(
                    ids,
                    length=len(ids),
                    notes=frozenset(notes),
                    spans=places,
                    claims=parts,
                    question=asked,
                )
            )
        return results

    def embed(self, pairs: Pairs) -> dict[Tokens, Embedded]:
        candidates = [text for text in pairs.candidates if isinstance(text, Claims)]
        references = [text for text in pairs.references if isinstance(text, Claims)]
        texts = list(dict.fromkeys([*candidates, *references]))
        questions = {text.question for text in texts if text.question}
        by_claim = self.embedder.embed(
            [claim for text in candidates for claim in text.claims],
            [*(claim for text in references for claim in text.claims), *questions],
            self.settings.batch_size,
        )

        def joined(claims: Sequence[Tokens]) -> Tensor:
            bodies = [self.embedder.tokenizer.body(by_claim[claim][0]) for claim in claims]
            return presets.standardize(torch.cat(bodies), self.recipe.moments)

        vectors = [joined(text.claims) for text in texts]
        echoes = [  # each token's best cosine with the question
            cosine_similarity(own, joined([text.question])).amax(1)
            if text.question
            else own.new_zeros(len(own))
            for text, own in zip(texts, vectors, strict=True)
        ]
        on_host = torch.cat(echoes).clamp(0, 1).cpu().split(list(map(len, echoes)))
        return {
            text: Embedded(own[None], self._weights_of(text, echo.numpy()))
            for text, own, echo in zip(texts, vectors, on_host, strict=True)
        }

    def _weights_of(self, text: Claims, echo: NDArray[np.float32]) -> NDArray[np.float32]:
        _, kinds, counts = np.unique(text.ids, return_inverse=True, return_counts=True)
        weights = self.weights.of(text) / counts[kinds]  # A repeated token counts once.
        weights = weights * (1 - echo) + _LEAST_WEIGHT / len(weights)
        return np.asarray(weights / weights.sum(), np.float32)

    def pool(self, cosines: Tensor, weights: Tensor) -> Tensor:
        return weighted_mean(self.credit(cosines), weights)

    def credit(self, cosines: Tensor) -> Tensor:
        return ((cosines - self.recipe.floor) / (1 - self.recipe.floor)).clamp(min=0)

    @property
    def hash(self) -> str:
        return super().hash + ("_long-answer_questions" if self.has_questions else "_long-answer")

    def describe(self) -> dict[str, object]:
        data = presets.read_moments(self.recipe.moments).numpy(), self.plain_weights.digest
        recipe = digest([repr(self.recipe)], data)
        questions = "yes" if self.has_questions else "no"
        return super().describe() | {
            "recipe": recipe,
            "questions": questions,
            **signature.versions("marko", "sentencex"),
        }


def rarity(tokenizer: Tokenizer, common: float) -> TokenWeights:
    ranks = np.arange(tokenizer.size) - _COMMONEST_ID
    weights = (np.log(ranks.clip(min=1)) - common).clip(min=0)
    weights[ranks <= 0] = weights.max()  # bytes spell what is too rare to have a token
    return TokenWeights(dict(enumerate(weights.tolist())), 0.0, tokenizer)


def _distinct_sentences(text: Rewritten, question: str) -> list[Rewritten]:
    """Without markup, citations and repeats, and without the question."""
    distinct: dict[tuple[str, ...], Rewritten] = {}
    for sentence in split(_without_question(text, question), hidden=citation_spans):
        distinct.setdefault(tuple(words(sentence.text)), sentence.words)
    return list(distinct.values())


def _without_question(text: Rewritten, question: str) -> Rewritten:
    asked = question.strip(" ?")
    echo = re.compile(rf"(?<!\w){re.escape(asked)}(?!\w)\??", re.IGNORECASE)
    return text.replaced(echo, "\n\n") if " " in asked else text
