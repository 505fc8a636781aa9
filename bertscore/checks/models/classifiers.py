"""Three kinds of model, each of which gives logits to the tokens of a text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from bertscore.checks.models import lettucedetect
from bertscore.checks.models.encoding import Encoded, InputIds, encode
from bertscore.checks.models.head import TrainedHead, head_logits, pooled, shipped_head
from bertscore.checks.models.passes import Limits, Pass
from bertscore.errors import ModelError, warn
from bertscore.model.devices import send
from bertscore.model.embedder import Embedder
from bertscore.model.entailment import EntailmentModel, PairFormat

# (tokens, 3): the logits that each is unsupported, is contradicted, and claims nothing.
TokenLogits = NDArray[np.float32]
Encode = Callable[[Embedder, Sequence[InputIds], Sequence[int]], list[Encoded]]

_NEVER = -100.0  # a logit
_MAX_TOKENS = 4096  # in one pass. Attention's time grows with the square of it.
_TEMPERATURE = 2.0  # Entailment models are overconfident.


class ModelInput(NamedTuple):
    ids: InputIds
    # For a head that gives the whole text one verdict:
    pooled_tokens: int = 0  # how many of the text's last tokens it averages
    features: Sequence[float] = ()  # what the parsers have found


@dataclass(frozen=True)
class HeadClassifier:
    """A default model with our trained head. Its positions are relative, and set no limit."""

    embedder: Embedder
    head: TrainedHead
    encode: Encode = encode

    reads_sentences_alone: ClassVar[bool] = False

    def limits(self, wanted: Limits) -> Limits:
        is_limited = self.embedder.settings.max_length is not None
        return wanted.within(PairFormat(self.embedder.tokenizer).room) if is_limited else wanted

    def describe(self) -> str:
        return self.head.digest

    def input_for(self, model_pass: Pass) -> ModelInput:
        return ModelInput(model_pass.ids)

    def head_inputs(self, batch: Sequence[ModelInput]) -> list[Encoded]:
        device = self.embedder.encoder.device
        results = self.encode(self.embedder, [each.ids for each in batch], self.head.layers)
        for index, (_, pooled_tokens, features) in enumerate(batch):
            if pooled_tokens:
                on_device = send(np.array(features, np.float32), device)
                results[index] = pooled(results[index], pooled_tokens, on_device)
        return results

    def logits(self, inputs: Sequence[ModelInput]) -> list[TokenLogits]:
        device = self.embedder.encoder.device
        weights = {name: send(tensor.numpy(), device) for name, tensor in self.head.weights.items()}

        def of_batch(batch: list[ModelInput]) -> list[TokenLogits]:
            logits = [head_logits(weights, encoded) for encoded in self.head_inputs(batch)]
            return [own.numpy() for own in torch.cat(logits).cpu().split(list(map(len, logits)))]

        return _in_batches(self.embedder, of_batch, inputs)


@dataclass(frozen=True)
class TokenClassifier:
    """A model in LettuceDetect's format, whose label 1 marks an unsupported token."""

    embedder: Embedder

    reads_sentences_alone: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if len(labels := self.embedder.checkpoint.spec.labels) != 2:
            raise ModelError(
                f"{self.embedder.settings.name!r} gives each token one of the labels {labels[:5]}. "
                "Use a model with two, supported and unsupported, or an entailment model."
            )

    @property
    def _room(self) -> int:
        return min(PairFormat(self.embedder.tokenizer).room, _MAX_TOKENS)

    def limits(self, wanted: Limits) -> Limits:
        room = self._room - lettucedetect.overhead(self.embedder.tokenizer)
        if room < len(wanted):
            raise ModelError(
                f"{self.embedder.settings.name!r} reads {self._room} tokens at once, which leaves "
                "no room beside LettuceDetect's prompt. Raise max_length, or use another model."
            )
        return Limits(*(max(tokens * room // sum(wanted), 1) for tokens in wanted))

    def describe(self) -> str:
        return "tokens"

    def input_for(self, model_pass: Pass) -> ModelInput:
        return ModelInput(
            lettucedetect.with_prompt(model_pass, self.embedder.tokenizer, self._room)
        )

    def logits(self, inputs: Sequence[ModelInput]) -> list[TokenLogits]:
        pair_format = PairFormat(self.embedder.tokenizer)

        def of_batch(batch: list[ModelInput]) -> list[TokenLogits]:
            pairs = [each.ids.pair for each in batch]
            sequences = [pair_format.ids(*pair) for pair in pairs]
            logits = self.embedder.encoder.logits(sequences, [], pair_format.segments(pairs))
            unsupported = (logits[:, 1] - logits[:, 0]).cpu().numpy()
            ends = np.cumsum(list(map(len, sequences))) - pair_format.after
            return [
                _token_logits(unsupported[end - len(text) : end], False)
                for end, (_, text) in zip(ends, pairs, strict=True)
            ]

        return _in_batches(self.embedder, of_batch, inputs)


@dataclass(frozen=True)
class SentenceClassifier:
    """Any other entailment model. All the tokens of a sentence share its verdict."""

    embedder: Embedder

    reads_sentences_alone: ClassVar[bool] = True

    def __post_init__(self) -> None:
        EntailmentModel(self.embedder)  # refuses a model whose labels do not tell

    def limits(self, wanted: Limits) -> Limits:
        return wanted.within(min(PairFormat(self.embedder.tokenizer).room, 512))

    def describe(self) -> str:
        return "sentences"

    def input_for(self, model_pass: Pass) -> ModelInput:
        return ModelInput(model_pass.ids)

    def logits(self, inputs: Sequence[ModelInput]) -> list[TokenLogits]:
        pairs = [each.ids.pair for each in inputs]
        return [
            _token_logits(np.full(len(text), -strength / _TEMPERATURE), is_contradiction)
            for (_, text), (strength, is_contradiction) in zip(
                pairs, EntailmentModel(self.embedder).entailments(pairs), strict=True
            )
        ]


Classifier = HeadClassifier | TokenClassifier | SentenceClassifier


def classifier_for(embedder: Embedder, head_names: Sequence[str]) -> Classifier:
    """The model gets the one of those heads that was trained on its weights, if any."""
    if embedder.checkpoint.head == "token-classifier":
        return TokenClassifier(embedder)
    for head in map(shipped_head, head_names):
        if head.suits(embedder):
            return HeadClassifier(embedder, head)
        if embedder.settings.name == head.base.name:
            warn(
                f"Our head was trained on commit {head.base.commit[:12]} of {head.base.name}, so "
                "this revision gives the model's own, less accurate verdicts. Leave out `revision`."
            )
    return SentenceClassifier(embedder)


def _token_logits(unsupported: NDArray[np.floating], is_contradiction: bool) -> TokenLogits:
    others = [-_NEVER if is_contradiction else _NEVER, _NEVER]
    return np.column_stack([unsupported, np.tile(others, (len(unsupported), 1))]).astype(np.float32)


def _in_batches(
    embedder: Embedder,
    of_batch: Callable[[list[ModelInput]], list[TokenLogits]],
    inputs: Sequence[ModelInput],
) -> list[TokenLogits]:
    lengths = [sum(map(len, each.ids)) for each in inputs]
    results: dict[int, TokenLogits] = {}
    for attempt in embedder.encoder.batches(lengths, embedder.settings.batch_size):
        with attempt as batch:
            results.update(zip(batch, of_batch([inputs[index] for index in batch]), strict=True))
    for logits in results.values():
        embedder.check_finite(torch.from_numpy(logits))
    return [results[index] for index in range(len(inputs))]
