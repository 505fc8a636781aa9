"""`MaskedLMScorer`: mask each token in turn, and sum the log-probabilities."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.corpus.chunks import blocks
from bertscore.corpus.notices import Tally
from bertscore.errors import InputError, ModelError, brief
from bertscore.files.nbest import hypotheses
from bertscore.likelihood.head import OutputHead
from bertscore.likelihood.masking import MASKINGS, Copy, copies
from bertscore.metric import signature
from bertscore.model import loading
from bertscore.model.devices import find_device, send
from bertscore.model.encoder import Encoder
from bertscore.model.tokens import Tokenizer, Tokens
from bertscore.options import inputs, settings
from bertscore.options.inputs import Texts
from bertscore.options.settings import StrPath
from bertscore.progress import Share, progress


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
        words = sum(len(text.split()) for text, own in zip(texts, scores, strict=True) if own)
        if not tokens:
            raise InputError("The texts are all blank, so they have no pseudo-perplexity.")
        surprise = -sum(map(total, scores))
        return cls(
            *(math.exp(s) if s < 700 else math.inf for s in (surprise / tokens, surprise / words))
        )


def total(scores: Sequence[TokenScore]) -> float:
    return math.fsum(score.log_probability for score in scores)


class MaskedLMScorer:
    """Scores how fluent texts are. Higher is better; a blank text scores 0, with a warning.

    Args:
        model_type: A hub name or a folder, with a trained masked-LM head.
        batch_size: The most masked copies in one pass; a token budget caps them too.
        long_text: "error", or "window" to score each token with the context that fits.
        device, dtype, model, tokenizer, revision, trust_remote_code: As in `BERTScorer`.
    """

    def __init__(
        self,
        model_type: StrPath | None = None,
        *,
        batch_size: int = 256,
        long_text: str = "error",
        device: str | int | torch.device | None = None,
        dtype: str | torch.dtype = "float32",
        model: Any = None,
        tokenizer: Any = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        if model_type is None and model is None:
            raise InputError("No model was chosen. Give one, such as 'roberta-base'.")
        self._settings = chosen = settings.resolve(
            model_type=model_type,
            all_layers=True,
            device=device,
            dtype=dtype,
            long_text=settings.choice("long_text", long_text, ("error", "window")),
            model=model,
            revision=revision,
            trust_remote_code=trust_remote_code,
        )
        self.batch_size = settings.whole_number("batch_size", batch_size, 1)
        find_device(chosen.model.device)
        self._start(
            loading.load(chosen.model.source, head="masked-lm", model=model, tokenizer=tokenizer)
        )

    def pll(self, texts: Texts, masking: str = "original", *, verbose: bool = False) -> Tensor:
        """Each text's summed log-probability, in nats: a CPU float32 tensor.

        `masking="within_word_l2r"` also masks the later pieces of the scored token's word.
        """
        scores = self._scores(inputs.texts(texts, "texts"), masking, verbose)
        return torch.tensor(list(map(total, scores)), dtype=torch.float32)

    def token_scores(
        self, texts: Texts, masking: str = "original", *, verbose: bool = False
    ) -> list[list[TokenScore]]:
        """For each text, its tokens with their spans and log-probabilities."""
        return list(self._scores(inputs.texts(texts, "texts"), masking, verbose))

    def pseudo_perplexity(
        self, texts: Texts, masking: str = "original", *, verbose: bool = False
    ) -> PseudoPerplexity:
        """Lower is better."""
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
        """A copy of n-best lists in mlm-scoring's form, with `score` += `weight` * PLL.

        Hypotheses keep their keys, come best first, and gain `pll` and `first_pass_score`.
        """
        if not isinstance(weight, int | float) or not math.isfinite(weight):
            raise InputError(f"weight={brief(weight)} must be a finite number, such as 0.5.")
        found = hypotheses(nbest)
        names = [f"{one.key} of {one.utterance!r}" for one in found]
        texts = [inputs.text(one.text, name) for one, name in zip(found, names, strict=True)]
        plls = list(map(total, self._scores(texts, masking, verbose, names.__getitem__)))
        result = {name: dict(copy.deepcopy(entries)) for name, entries in nbest.items()}
        for one, pll in sorted(
            zip(found, plls, strict=True), key=lambda p: -p[0].score - weight * p[1]
        ):
            changes = {"score": one.score + weight * pll, "first_pass_score": one.score, "pll": pll}
            result[one.utterance][one.key] = {**result[one.utterance].pop(one.key), **changes}
        return result

    @property
    def signature(self) -> str:
        """Scores can be compared only under one signature and one masking."""
        return signature.join_signature(
            metric="pll",
            model=self._settings.model.source.name,
            revision=self._checkpoint.revision,
            tokenizer=f"{type(self._tokenizer.stock).__name__}-{self._tokenizer.digest}",
            max_length=self._tokenizer.max_length,
            dtype=self._encoder.dtype_name,
            long_text=self._settings.long_text,
        )

    def __getstate__(self) -> tuple[Any, ...]:
        return self._settings, self.batch_size, self._checkpoint

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._settings, self.batch_size, checkpoint = state
        self._start(checkpoint)

    def _start(self, checkpoint: loading.Checkpoint) -> None:
        chosen = self._settings.model
        self._checkpoint = checkpoint
        self._tokenizer = Tokenizer(checkpoint, published=False)
        self._mask_id = checkpoint.tokenizer.mask_token_id
        if self._mask_id is None:
            raise ModelError(f"The tokenizer of {chosen.source.name!r} has no mask token.")
        self._encoder = Encoder(checkpoint, find_device(chosen.device), chosen.dtype)
        self._head = OutputHead(checkpoint.model, self._mask_id)

    def _scores(
        self,
        texts: list[str],
        masking: str,
        verbose: bool,
        place: Callable[[int], str] = "row {}".format,
    ) -> Iterator[list[TokenScore]]:
        settings.choice("masking", masking, MASKINGS)
        if self._settings.long_text == "error":
            self._check_lengths(texts, place)
        tally = Tally(self._tokenizer.max_length, place)
        with progress(verbose, len(texts), "text") as advance:
            for block in blocks(texts, len):
                distinct = list(dict.fromkeys(block))
                tokens = dict(
                    zip(distinct, self._tokenizer(distinct, False, spans=True), strict=True)
                )
                share = Share(advance, len(block))
                scores = self._score_block(tokens, masking, share)
                share.finish()
                for text in block:
                    tally.add(tokens[text].notices)
                    yield list(scores[text])
        tally.warn()

    def _check_lengths(self, texts: list[str], place: Callable[[int], str]) -> None:
        tokenized = (t for block in blocks(texts, len) for t in self._tokenizer(block, True))
        for index, tokens in enumerate(tokenized):
            if tokens.length > self._tokenizer.max_length:
                raise InputError(
                    f"The text in {place(index)} has {tokens.length:,} tokens; the model's limit "
                    f"is {self._tokenizer.max_length}. Split it, or use long_text='window'."
                )

    def _score_block(
        self, texts: dict[str, Tokens], masking: str, share: Share
    ) -> dict[str, list[TokenScore]]:
        own = {text: list(copies(t, self._tokenizer, masking)) for text, t in texts.items()}
        jobs = [one for group in own.values() for one in group]
        lengths = [len(job.ids) for job in jobs]
        values, work = np.empty(len(jobs)), sum(lengths)
        batches = self._encoder.batcher.run(partial(self._predict, jobs), lengths, self.batch_size)
        for batch, found in batches:
            values[batch] = found.cpu().numpy()
            share(sum(lengths[index] for index in batch) / work)
        if not np.isfinite(values).all():
            raise ModelError("The model gave scores that are not finite. Use dtype='float32'.")
        remaining = iter(values.tolist())
        return {
            text: [
                TokenScore(text[slice(*span)], span, next(remaining))
                for one in group
                if (span := texts[text].spans[one.token])
            ]
            for text, group in own.items()
        }

    def _predict(self, jobs: list[Copy], batch: list[int]) -> Tensor:
        chosen = [jobs[index] for index in batch]
        masked = [job.masked(self._mask_id) for job in chosen]
        states = self._encoder.states_at(masked, [job.position for job in chosen])
        targets = send(np.array([[job.ids[job.position]] for job in chosen]), states.device)
        return self._head(states).gather(1, targets)[:, 0]
