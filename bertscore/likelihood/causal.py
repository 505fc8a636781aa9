"""`CausalLMScorer`: the log-probability of each token, given those before it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bertscore.likelihood.scorer import LanguageModelScorer, Perplexity, TokenScore
from bertscore.model.ragged import Ids, Ragged
from bertscore.model.tokenizing.tokens import TokenBatch
from bertscore.options.inputs import ROW, Place, Texts
from bertscore.options.settings import documents_options
from bertscore.options.validation import StrPath
from bertscore.prose.rewriting import Span


@documents_options
class CausalLMScorer(LanguageModelScorer):
    """The log-likelihood and the perplexity of texts, under a model such as GPT-2.

    A start token comes before each text, so that its first token is scored too. No end token
    follows it. A blank text scores 0, with a warning.

    Args:
        model_type: A hub name or a folder, with a trained causal-LM head.
        long_text: "window" slides the model's window along a long text, by half its size at a
            time. "error" refuses such a text.
    """

    measure = "log_likelihood"

    def __init__(
        self,
        model_type: StrPath | None = None,
        *,
        batch_size: int | None = None,
        long_text: str = "window",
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
        super().__init__("causal-lm", "gpt2", options)

    def log_likelihood(self, texts: Texts, *, verbose: bool = False) -> Tensor:
        """The summed log-probability of each of the `texts`, in nats: a CPU float32 tensor.

        `verbose` shows a progress bar.
        """
        return self._totals(texts, self._predict, verbose)

    def token_scores(
        self, texts: Texts, *, verbose: bool = False, place: Place = ROW
    ) -> list[list[TokenScore]]:
        """For each of the `texts`, its tokens with their spans and log-probabilities.

        `verbose` shows a progress bar. `place` names a text in messages, by its number.
        """
        return list(self._scores(texts, self._predict, verbose, place))

    def perplexity(self, texts: Texts, *, verbose: bool = False) -> Perplexity:
        """One figure for all `texts`: lower is better. `verbose` shows a progress bar."""
        return self._perplexity(texts, self._predict, verbose)

    def rescore(
        self, nbest: Mapping[str, Any], weight: float = 1.0, *, verbose: bool = False
    ) -> dict[str, Any]:
        """A copy of the `nbest` lists, with `score` += `weight` * the log-likelihood.

        Hypotheses keep their keys, come best first, and gain `log_likelihood` and
        `first_pass_score`. `verbose` shows a progress bar.
        """
        return self._rescored(nbest, weight, self._predict, verbose)

    def _predict(self, texts: TokenBatch) -> tuple[list[list[Span]], Tensor]:
        tokenizer = self._model.tokenizer
        bodies = tokenizer.bodies(texts.ids).only(~texts.is_blank)
        places, is_scored = _sliding_windows(bodies, tokenizer.longest)
        windows = Ragged(bodies.values[places.values], places.lengths)
        sequences = windows.wrapped(tokenizer.start, tokenizer.start[:0])

        def run(batch: Ids) -> tuple[Ids, Tensor]:
            own, ids = places.places(batch), sequences.take(batch)
            targets = np.flatnonzero(ids.positions >= len(tokenizer.start))[is_scored[own]]
            values = self._model.encoder.log_probabilities(ids, targets)
            return places.values[own[is_scored[own]]], values

        spans = [[span for span in text.spans if span and not text.blank] for text in texts]
        return spans, self._in_batches(sequences.lengths, run)


def _sliding_windows(texts: Ragged, size: int) -> tuple[Ragged, Any]:
    """The places of each window's tokens, and for each of those whether it is scored there.

    A window scores the tokens that the one before did not reach, after half a window of context.
    """
    starts, lengths, contexts = [], [], []
    for first, length in zip(texts.starts.tolist(), texts.lengths.tolist(), strict=True):
        done = 0
        while done < length:
            end = min(done + max(size // 2, 1) if done else size, length)
            start = max(end - size, 0)
            starts.append(first + start)
            lengths.append(end - start)
            contexts.append(done - start)
            done = end
    places = Ragged.of_ranges(np.array(starts, np.int64), np.array(lengths, np.int64))
    return places, places.positions >= np.repeat(contexts, places.lengths)
