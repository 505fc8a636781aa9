"""The "long_answer" preset: how correct and how complete an answer of some paragraphs is.

Each sentence is encoded alone. A token counts by its rarity and its distance from the question.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from bertscore.checks.text.sentences import split
from bertscore.checks.text.words import words
from bertscore.digests import digest
from bertscore.errors import InputError
from bertscore.metric import signature
from bertscore.metric.bertscore import weighted_mean
from bertscore.metric.matching import Embedded, best_cosines
from bertscore.metric.metric import Metric
from bertscore.metric.variants import presets
from bertscore.metric.weights import TokenWeights
from bertscore.model.ragged import Ids, Mask, Ragged, numbered
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.model.tokenizing.tokens import TokenBatch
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Claims(TokenBatch):
    """A text's ids are those of its sentences, one after another and without special tokens."""

    pieces: TokenBatch  # the distinct sentences and questions
    sentences: Ragged  # for each text, the numbers of its pieces
    questions: Ids  # for each text, the number of one, which may be blank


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
        return settings.changed(
            model_type=model, num_layers=RECIPE.layer, lang="en", long_text="window"
        )

    @classmethod
    def default_weights(cls, settings: Settings, tokenizer: Tokenizer) -> TokenWeights:
        return rarity(tokenizer, RECIPE.common)

    def with_questions(self) -> "LongAnswer":
        return replace(self, has_questions=True)

    def tokenize(
        self, texts: Sequence[str], spans: bool = False, questions: Sequence[str] = ()
    ) -> Claims:
        questions = questions or [""] * len(texts)
        tokenizer = self.embedder.tokenizer
        clean = [cleaned(text, self.settings.clean, keeps_markdown=True) for text in texts]
        by_text = [
            _distinct_sentences(each.words, q) for each, q in zip(clean, questions, strict=True)
        ]
        every = [sentence for own in by_text for sentence in own]
        distinct, numbers = numbered([*questions, *(sentence.text for sentence in every)])
        pieces = tokenizer(distinct, False, spans)
        sentences = Ragged(numbers[len(texts) :], np.array(list(map(len, by_text)), np.int64))
        has_words = ~pieces.is_blank[sentences.values]
        sentences = sentences.where(has_words)
        written = compress(every, has_words)
        notes, places = {}, []
        for number, ((text, noticed), own) in enumerate(zip(clean, sentences, strict=True)):
            notes[number] = noticed.union(*(pieces.notes.get(piece, ()) for piece in own.tolist()))
            if not len(own):
                notes[number] |= {Note.BLANK}
                if _without_question(text, questions[number]).text != text.text:
                    notes[number] |= {Note.ONLY_QUESTION}
            if spans:
                located = zip(own, written, strict=False)
                places.append([s.origin(*at) for n, s in located for at in pieces.spans[n] if at])
        ids = _joined(tokenizer.bodies(pieces.ids), sentences)
        return Claims(
            ids=ids,
            lengths=ids.lengths,
            notes={number: own for number, own in notes.items() if own},
            spans=places,
            pieces=pieces,
            sentences=sentences,
            questions=numbers[: len(texts)],
        )

    def embed(self, texts: TokenBatch, is_used: Mask, is_reference: Mask) -> Embedded:
        assert isinstance(texts, Claims)
        pieces, sentences = texts.pieces, texts.sentences.only(is_used)
        asked = np.flatnonzero(is_used & ~pieces.is_blank[texts.questions])
        is_needed, comes_again = np.zeros((2, len(pieces)), bool)
        comes_again[np.append(sentences.only(is_reference).values, texts.questions[asked])] = True
        is_needed[sentences.values] = True
        needed = pieces.ids.only(is_needed | comes_again)
        vectors, rows = self.embedder.embed(
            needed, comes_again, self.encoded_layers, self.settings.batch_size
        )
        vectors = presets.standardize(vectors, self.recipe.moments)
        bodies = self.embedder.tokenizer.bodies(rows)
        own = _joined(bodies, sentences)
        echo = np.zeros(len(own.values), np.float32)  # each token's best cosine with the question
        if len(asked):
            both = Ragged(
                np.append(own.values, bodies.values), np.append(own.lengths, bodies.lengths)
            )
            unweighted = Embedded(vectors, both, np.zeros(len(both.values), np.float32))
            best = best_cosines(unweighted, asked, len(own) + texts.questions[asked])
            echo[own.places(asked)] = best[0].clamp(0, 1).cpu().numpy()
        return Embedded(vectors, own, self._weights_of(texts.ids.only(is_used), echo))

    def _weights_of(self, ids: Ragged, echo: NDArray[np.float32]) -> NDArray[np.float32]:
        cells = ids.owners * self.embedder.tokenizer.size + ids.values
        _, kinds, counts = np.unique(cells, return_inverse=True, return_counts=True)
        weights = self.weights.of(ids) / counts[kinds]  # A repeated token counts once.
        weights = weights * (1 - echo) + _LEAST_WEIGHT / ids.lengths[ids.owners]
        return np.asarray(weights / ids.sums(weights)[ids.owners], np.float32)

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
    return TokenWeights.of_array(weights, tokenizer)


def _joined(pieces: Ragged, members: Ragged) -> Ragged:
    """For each sequence of `members`, the values of the `pieces` that it names, in one."""
    chosen = pieces.take(members.values)
    return Ragged(chosen.values, np.diff(chosen.offsets[members.offsets]))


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
