"""`MaskedLMScorer`: mask each token in turn, and sum the log-probabilities."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.corpus.chunks import refuse_long_texts, token_chunks
from bertscore.corpus.notices import Tally
from bertscore.corpus.pipeline import Job
from bertscore.errors import InputError, ModelError, brief
from bertscore.likelihood.masking import MASKINGS, Copy, copies
from bertscore.metric.base import Metric
from bertscore.metric.pairs import TokenRow
from bertscore.metric.signature import Signature
from bertscore.model.devices import send
from bertscore.model.embedder import Embedder
from bertscore.model.tokenizing.tokens import Tokens
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, Row, Texts
from bertscore.options.settings import Settings, documents_options
from bertscore.options.values import StrPath, choice
from bertscore.prose.rewriting import Span
from bertscore.tables.nbest import hypotheses

_BATCH_SIZE = 256


class TokenScore(NamedTuple):
    text: str
    span: tuple[int, int]  # in the user's string
    log_probability: float


class PseudoPerplexity(NamedTuple):
    """exp(-PLL / count), pooled over all the texts. Words are what white space separates."""

    per_token: float
    per_word: float

    @classmethod
    def of(cls, texts: Sequence[str], scores: Sequence[Sequence[TokenScore]]) -> "PseudoPerplexity":
        tokens = sum(map(len, scores))
        words = sum(
            len(text.split())
            for text, text_scores in zip(texts, scores, strict=True)
            if text_scores
        )
        if not tokens:
            raise InputError("The texts are all blank, so they have no pseudo-perplexity.")
        surprise = -sum(map(total, scores))
        return cls(
            *(math.exp(s) if s < 700 else math.inf for s in (surprise / tokens, surprise / words))
        )


def total(scores: Sequence[TokenScore]) -> float:
    return math.fsum(score.log_probability for score in scores)


@documents_options
class MaskedLMScorer:
    """Scores how fluent texts are. Higher is better; a blank text scores 0, with a warning.

    Args:
        model_type: A hub name or a folder, with a trained masked-LM head.
        batch_size: The most masked copies in one pass. At the default, a budget of tokens decides.
        long_text: "error", or "window" to score each token with the context that fits.
    """

    def __init__(
        self,
        model_type: StrPath | None = None,
        *,
        batch_size: int = _BATCH_SIZE,
        long_text: str = "error",
        device: str | int | torch.device | None = None,
        dtype: str | torch.dtype = "float32",
        model: Any = None,
        tokenizer: Any = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
        token: str | bool | None = None,
        cache_dir: StrPath | None = None,
    ) -> None:
        options = dict(locals())
        del options["self"]
        if model_type is None and model is None:
            raise InputError("No model was chosen. Give one, such as 'roberta-base'.")
        choice("long_text", long_text, ("error", "window"))
        fixed: dict[str, Any] = {"all_layers": True, "use_fast_tokenizer": True, "clean": "none"}
        settings = Settings(**options, **fixed).completed()
        self._model = Embedder.load(settings, "masked-lm")
        self.batch_size = settings.batch_size
        weights = Metric.default_weights(settings, self._model.tokenizer)
        self._metric = Metric(settings.without_user_objects(), self._model, weights, baseline=None)
        if self._model.tokenizer.spec.ids["mask"] is None:
            raise ModelError(f"The tokenizer of {settings.name!r} has no mask token.")

    def pll(self, texts: Texts, masking: str = "original", *, verbose: bool = False) -> Tensor:
        """The summed log-probability of each of the `texts`, in nats: a CPU float32 tensor.

        `masking="within_word_l2r"` also masks the later pieces of the scored token's word.
        `verbose` shows a progress bar.
        """
        scores = self._scores(inputs.texts(texts, "texts"), masking, verbose)
        return torch.tensor(list(map(total, scores)), dtype=torch.float32, device="cpu")

    def token_scores(
        self, texts: Texts, masking: str = "original", *, verbose: bool = False, place: Place = ROW
    ) -> list[list[TokenScore]]:
        """For each of the `texts`, its tokens with their spans and log-probabilities.

        `masking` and `verbose` are as in `pll`. `place` names a text in messages, by its number.
        """
        return list(self._scores(inputs.texts(texts, "texts"), masking, verbose, place))

    def pseudo_perplexity(
        self, texts: Texts, masking: str = "original", *, verbose: bool = False
    ) -> PseudoPerplexity:
        """One figure for all `texts`: lower is better. `masking` and `verbose` are as in `pll`."""
        strings = inputs.texts(texts, "texts")
        return PseudoPerplexity.of(strings, list(self._scores(strings, masking, verbose)))

    def rescore(
        self,
        nbest: Mapping[str, Any],
        weight: float = 1.0,
        masking: str = "original",
        *,
        verbose: bool = False,
    ) -> dict[str, Any]:
        """A copy of the `nbest` lists, in mlm-scoring's form, with `score` += `weight` * PLL.

        Hypotheses keep their keys, come best first, and gain `pll` and `first_pass_score`.
        `masking` and `verbose` are as in `pll`.
        """
        if not isinstance(weight, int | float) or not math.isfinite(weight):
            raise InputError(f"weight={brief(weight)} must be a finite number, such as 0.5.")
        listed = hypotheses(nbest)
        names = [f"{hypothesis.key} of {hypothesis.utterance!r}" for hypothesis in listed]
        texts = [
            inputs.text(hypothesis.text, name)
            for hypothesis, name in zip(listed, names, strict=True)
        ]
        plls = list(map(total, self._scores(texts, masking, verbose, names.__getitem__)))
        result = {name: dict(copy.deepcopy(entries)) for name, entries in nbest.items()}
        for hypothesis, pll in sorted(
            zip(listed, plls, strict=True), key=lambda p: -p[0].score - weight * p[1]
        ):
            changes = {
                "score": hypothesis.score + weight * pll,
                "first_pass_score": hypothesis.score,
                "pll": pll,
            }
            result[hypothesis.utterance][hypothesis.key] = {
                **result[hypothesis.utterance].pop(hypothesis.key),
                **changes,
            }
        return result

    @property
    def signature(self) -> str:
        """Scores can be compared only under one signature and one masking."""
        parts = self._model.describe() | {"long_text": self._model.settings.long_text}
        del parts["layer"], parts["leading_space"]
        parts["tokenizer"] = f"{self._model.tokenizer.spec.class_name}-{parts['tokenizer']}"
        return str(Signature({"metric": "pll", **parts}))

    def _scores(
        self, texts: list[str], masking: str, verbose: bool, place: Place = ROW
    ) -> Iterator[list[TokenScore]]:
        rows = [Row(text, references=()) for text in texts]
        job = Job(
            chunks=partial(token_chunks, self._metric, spans=True),
            compute=partial(self._by_token, choice("masking", masking, MASKINGS)),
        )
        refuse_long_texts(self._metric, rows, place)
        with Tally(place) as tally:
            results = chain.from_iterable(job.run(rows, verbose, len(rows), place))
            for text, (tokens, values) in zip(texts, results, strict=True):
                tally.add([tokens.notes])
                yield [TokenScore(text[slice(*span)], span, value) for span, value in values]

    def _by_token(
        self, masking: str, chunk: Sequence[TokenRow]
    ) -> list[tuple[Tokens, list[tuple[Span, float]]]]:
        """For each text, the span and the log-probability of each token that is scored."""
        texts = [tokens for tokens, _ in chunk]
        by_text = {t: list(copies(t, self._model.tokenizer, masking)) for t in dict.fromkeys(texts)}
        jobs = [masked for group in by_text.values() for masked in group]
        lengths = [len(job.ids) for job in jobs]
        most = len(jobs) if self.batch_size == _BATCH_SIZE else self.batch_size
        work = partial(self._predict, jobs)
        values = self._model.encoder.gather(work, lengths, most) if jobs else torch.zeros(0)
        remaining = iter(self._metric.checked(values).tolist())
        scored = {t: [(masked.span, next(remaining)) for masked in by_text[t]] for t in by_text}
        return [(tokens, scored[tokens]) for tokens in texts]

    def _predict(self, jobs: list[Copy], batch: list[int]) -> Tensor:
        chosen = [jobs[index] for index in batch]
        masked = [job.masked(self._model.tokenizer.spec.ids["mask"] or 0) for job in chosen]
        logits = self._model.encoder.logits(masked, [job.position for job in chosen])
        targets = send(np.array([[job.ids[job.position]] for job in chosen]), logits.device)
        return logits.log_softmax(-1).gather(1, targets)[:, 0]
