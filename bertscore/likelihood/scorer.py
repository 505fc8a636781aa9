"""What the two kinds of language model share: texts in, each token's log-probability out."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bertscore.errors import InputError, brief
from bertscore.metric.chunks import blocks, refuse_long
from bertscore.metric.note_warnings import NoteCounter
from bertscore.metric.signature import Signature
from bertscore.model.batching import in_input_order
from bertscore.model.embedder import Embedder
from bertscore.model.inference import inference_context
from bertscore.model.loading.checkpoints import Head
from bertscore.model.ragged import Ids, Ragged
from bertscore.model.tokenizing.tokens import TokenBatch
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, Texts
from bertscore.options.settings import Settings
from bertscore.options.validation import choice
from bertscore.progress import Progress
from bertscore.prose.rewriting import Span
from bertscore.tables.nbest import hypotheses

_CHUNK_TEXTS = 128

# For some texts: the spans of each one's scored tokens, and all their log-probabilities in order.
Predictor = Callable[[TokenBatch], tuple[list[list[Span]], Tensor]]


class TokenScore(NamedTuple):
    text: str
    span: tuple[int, int]  # in the user's string
    log_probability: float


class Perplexity(NamedTuple):
    """exp(-log-likelihood / count), pooled over all the texts. White space separates words."""

    per_token: float
    per_word: float

    @classmethod
    def of(cls, texts: Sequence[str], scores: Sequence[Sequence[TokenScore]]) -> "Perplexity":
        tokens = sum(map(len, scores))
        words = sum(len(text.split()) for text, own in zip(texts, scores, strict=True) if own)
        if not tokens:
            raise InputError("The texts are all blank, so they have no perplexity.")
        surprise = -sum(map(total, scores))
        return cls(
            *(math.exp(s) if s < 700 else math.inf for s in (surprise / tokens, surprise / words))
        )


def total(scores: Sequence[TokenScore]) -> float:
    return math.fsum(score.log_probability for score in scores)


class LanguageModelScorer:
    """A subclass gives the `Predictor`, and the public methods with the names of its field."""

    measure: str  # the name of a text's summed log-probability

    def __init__(self, head: Head, example: str, options: dict[str, Any]) -> None:
        if options["model_type"] is None and options["model"] is None:
            raise InputError(f"No model was chosen. Give one, such as {example!r}.")
        choice("long_text", options["long_text"], ("error", "window"))
        fixed: dict[str, Any] = {"all_layers": True, "use_fast_tokenizer": True, "clean": "none"}
        settings = Settings(**options, **fixed).completed()
        self._model = Embedder.load(settings, head)
        self.batch_size = settings.batch_size

    @property
    def signature(self) -> str:
        """Scores can be compared only under one signature."""
        parts = self._model.describe() | {"long_text": self._model.settings.long_text}
        del parts["layer"], parts["leading_space"]
        parts["tokenizer"] = f"{self._model.tokenizer.spec.class_name}-{parts['tokenizer']}"
        return str(Signature({"metric": self.measure, **parts}))

    def _totals(self, texts: Texts, predict: Predictor, verbose: bool) -> Tensor:
        totals = list(map(total, self._scores(texts, predict, verbose)))
        return torch.tensor(totals, dtype=torch.float32, device="cpu")

    def _perplexity(self, texts: Texts, predict: Predictor, verbose: bool) -> Perplexity:
        strings = inputs.texts(texts, "texts")
        return Perplexity.of(strings, list(self._scores(strings, predict, verbose)))

    def _rescored(
        self, nbest: Mapping[str, Any], weight: float, predict: Predictor, verbose: bool
    ) -> dict[str, Any]:
        if not isinstance(weight, int | float) or not math.isfinite(weight):
            raise InputError(f"weight={brief(weight)} must be a finite number, such as 0.5.")
        listed = hypotheses(nbest)
        names = [f"{hypothesis.key} of {hypothesis.utterance!r}" for hypothesis in listed]
        texts = [inputs.text(each.text, name) for each, name in zip(listed, names, strict=True)]
        totals = map(total, self._scores(texts, predict, verbose, names.__getitem__))
        scored = zip(listed, totals, strict=True)
        result = {name: dict(copy.deepcopy(entries)) for name, entries in nbest.items()}
        for hypothesis, own in sorted(scored, key=lambda p: -p[0].score - weight * p[1]):
            entries = result[hypothesis.utterance]
            entries[hypothesis.key] = {
                **entries.pop(hypothesis.key),
                "score": hypothesis.score + weight * own,
                "first_pass_score": hypothesis.score,
                self.measure: own,
            }
        return result

    def _scores(
        self, given: Texts, predict: Predictor, verbose: bool, place: Place = ROW
    ) -> Iterator[list[TokenScore]]:
        texts, tokenizer = inputs.texts(given, "texts"), self._model.tokenizer
        if self._model.settings.long_text == "error":  # Fail before the work, not hours into it.
            lengths = Ragged.of([tokenizer(block, False).lengths for block in blocks(texts, len)])
            refuse_long(lengths.values, tokenizer.max_length, lambda n: f"The text in {place(n)}")
        with NoteCounter(place) as counter, Progress(verbose, len(texts)) as bar:
            for chunk in blocks(texts, len, _CHUNK_TEXTS):
                numbers = {text: number for number, text in enumerate(dict.fromkeys(chunk))}
                tokens = tokenizer(list(numbers), False, True)
                with bar.step(len(chunk)):
                    spans, values = predict(tokens)
                self._model.check_finite(values)
                remaining = iter(values.tolist())
                scores = [
                    [TokenScore(text[slice(*span)], span, next(remaining)) for span in own]
                    for text, own in zip(numbers, spans, strict=True)
                ]
                for text in chunk:
                    counter.add([tokens[numbers[text]].notes])
                    yield list(scores[numbers[text]])

    def _in_batches(
        self, lengths: Sequence[int] | Ids, run: Callable[[Ids], tuple[Ids, Tensor]]
    ) -> Tensor:
        """`run` gives some values for a batch of sequences, and their places in the result."""
        encoder, results = self._model.encoder, []
        for attempt in encoder.batches(lengths, self.batch_size):
            with attempt as batch:
                results.append(run(batch))
        with inference_context(encoder.device):
            return in_input_order(results, 0).cpu() if results else torch.zeros(0)
