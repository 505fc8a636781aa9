"""`MaskedLMScorer`: mask each token in turn, and sum the log-probabilities."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.errors import InputError, ModelError, brief
from bertscore.likelihood.masking import MASKINGS, Copy, copies
from bertscore.metric.chunks import blocks, refuse_long
from bertscore.metric.note_warnings import NoteCounter
from bertscore.metric.signature import Signature
from bertscore.model.batching import in_input_order
from bertscore.model.devices import send
from bertscore.model.embedder import Embedder
from bertscore.model.inference import inference_context
from bertscore.model.ragged import Ragged
from bertscore.model.tokenizing.tokens import Tokens
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, Texts
from bertscore.options.settings import Settings, documents_options
from bertscore.options.validation import StrPath, choice
from bertscore.progress import Progress
from bertscore.tables.nbest import hypotheses

_CHUNK_TEXTS = 128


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
        batch_size: The most masked copies in one pass. By default, a budget of tokens decides.
        long_text: "error", or "window" to score each token with the context that fits.
    """

    def __init__(
        self,
        model_type: StrPath | None = None,
        *,
        batch_size: int | None = None,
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
        choice("masking", masking, MASKINGS)
        tokenizer = self._model.tokenizer
        if self._model.settings.long_text == "error":  # Fail before the work, not hours into it.
            lengths = [tokenizer(block, False).lengths for block in blocks(texts, len)]
            flat = Ragged.of(lengths).values
            refuse_long(flat, tokenizer.max_length, lambda row: f"The text in {place(row)}")
        with NoteCounter(place) as counter, Progress(verbose, len(texts)) as bar:
            for chunk in blocks(texts, len, _CHUNK_TEXTS):
                distinct = list(dict.fromkeys(chunk))
                tokens_of = dict(zip(distinct, tokenizer(distinct, False, True), strict=True))
                with bar.step(len(chunk)):
                    scores = self._by_token(tokens_of, masking)
                for text in chunk:
                    counter.add([tokens_of[text].notes])
                    yield list(scores[text])

    def _by_token(self, texts: Mapping[str, Tokens], masking: str) -> dict[str, list[TokenScore]]:
        tokenizer, encoder = self._model.tokenizer, self._model.encoder
        by_text = {text: list(copies(tokens, tokenizer, masking)) for text, tokens in texts.items()}
        masked = [each for group in by_text.values() for each in group]
        results = []
        for attempt in encoder.batches([len(each.ids) for each in masked], self.batch_size):
            with attempt as batch:
                results.append((batch, self._predict([masked[index] for index in batch])))
        with inference_context(encoder.device):
            values = in_input_order(results, 0).cpu() if results else torch.zeros(0)
        self._model.check_finite(values)
        remaining = iter(values.tolist())
        return {
            text: [
                TokenScore(text[slice(*each.span)], each.span, next(remaining)) for each in group
            ]
            for text, group in by_text.items()
        }

    def _predict(self, chosen: list[Copy]) -> Tensor:
        masked = [job.masked(self._model.tokenizer.spec.ids["mask"] or 0) for job in chosen]
        logits = self._model.encoder.logits(masked, [job.position for job in chosen])
        targets = send(np.array([[job.ids[job.position]] for job in chosen]), logits.device)
        return logits.log_softmax(-1).gather(1, targets)[:, 0]
