"""`MaskedLMScorer`: mask each token in turn, and sum the log-probabilities."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.errors import InputError, ModelError
from bertscore.likelihood.scorer import LanguageModelScorer, Perplexity, Predictor, TokenScore
from bertscore.model.devices import send
from bertscore.model.ragged import Ids
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.model.tokenizing.tokens import TokenBatch, Tokens
from bertscore.model.tokenizing.windows import windows
from bertscore.options.inputs import ROW, Place, Texts
from bertscore.options.settings import documents_options
from bertscore.options.validation import StrPath, choice
from bertscore.prose.rewriting import Span

MASKINGS = ("original", "within_word_l2r")


class Copy(NamedTuple):
    """Only a recipe: a long text's copies would be large if all were made at once."""

    ids: Ids  # the unmasked text, or one window of it
    position: int  # of the scored token, in `ids`
    end: int  # of the masked span
    span: Span  # of the scored token, in the user's string

    def masked(self, mask_id: int) -> Ids:
        ids = self.ids.copy()
        ids[self.position : self.end] = mask_id
        return ids


def copies(tokens: Tokens, tokenizer: Tokenizer, masking: str) -> Iterator[Copy]:
    within_word = masking == "within_word_l2r"
    if tokens.blank:
        return
    if within_word and not tokens.words:
        raise InputError(
            f"masking={masking!r} needs word boundaries, which {tokenizer.spec.class_name} "
            "does not report. Use masking='original'."
        )
    skipped = {*tokenizer.unweighted, tokenizer.spec.ids["pad"]}
    index = 0
    for window in windows(tokens.ids, tokenizer):
        last = len(window.ids) - len(tokenizer.suffix)
        for position in range(len(window.ids))[window.keep]:
            if (span := tokens.spans[index]) is not None and tokens.ids[index] not in skipped:
                size = 1
                while (
                    within_word
                    and position + size < last
                    and tokens.words[index + size] == tokens.words[index]
                ):
                    size += 1
                yield Copy(window.ids, position=position, end=position + size, span=span)
            index += 1


@documents_options
class MaskedLMScorer(LanguageModelScorer):
    """Scores how fluent texts are. Higher is better; a blank text scores 0, with a warning.

    Args:
        model_type: A hub name or a folder, with a trained masked-LM head.
        batch_size: The most masked copies in one pass. By default, a budget of tokens decides.
        long_text: "error", or "window" to score each token with the context that fits.
    """

    measure = "pll"

    def __init__(
        self,
        model_type: StrPath | None = None,
        *,
        batch_size: int | None = None,
        long_text: str = "error",
        max_length: int | None = None,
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
        del options["self"], options["__class__"]
        super().__init__("masked-lm", "roberta-base", options)
        if self._model.tokenizer.spec.ids["mask"] is None:
            raise ModelError(f"The tokenizer of {self._model.settings.name!r} has no mask token.")

    def pll(self, texts: Texts, masking: str = "original", *, verbose: bool = False) -> Tensor:
        """The summed log-probability of each of the `texts`, in nats: a CPU float32 tensor.

        `masking="within_word_l2r"` also masks the later pieces of the scored token's word.
        `verbose` shows a progress bar.
        """
        return self._totals(texts, self._predictor(masking), verbose)

    def token_scores(
        self, texts: Texts, masking: str = "original", *, verbose: bool = False, place: Place = ROW
    ) -> list[list[TokenScore]]:
        """For each of the `texts`, its tokens with their spans and log-probabilities.

        `masking` and `verbose` are as in `pll`. `place` names a text in messages, by its number.
        """
        return list(self._scores(texts, self._predictor(masking), verbose, place))

    def pseudo_perplexity(
        self, texts: Texts, masking: str = "original", *, verbose: bool = False
    ) -> Perplexity:
        """One figure for all `texts`: lower is better. `masking` and `verbose` are as in `pll`."""
        return self._perplexity(texts, self._predictor(masking), verbose)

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
        return self._rescored(nbest, weight, self._predictor(masking), verbose)

    def _predictor(self, masking: str) -> Predictor:
        return partial(self._predict, choice("masking", masking, MASKINGS))

    def _predict(self, masking: str, texts: TokenBatch) -> tuple[list[list[Span]], Tensor]:
        tokenizer = self._model.tokenizer
        by_text = [list(copies(tokens, tokenizer, masking)) for tokens in texts]
        every = [each for group in by_text for each in group]

        def run(batch: Ids) -> tuple[Ids, Tensor]:
            chosen = [every[index] for index in batch]
            masked = [each.masked(tokenizer.spec.ids["mask"] or 0) for each in chosen]
            logits = self._model.encoder.logits(masked, [each.position for each in chosen])
            targets = send(np.array([[each.ids[each.position]] for each in chosen]), logits.device)
            return batch, logits.log_softmax(-1).gather(1, targets)[:, 0]

        spans = [[each.span for each in group] for group in by_text]
        return spans, self._in_batches([len(each.ids) for each in every], run)
