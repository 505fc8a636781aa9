"""Three kinds of model, each of which gives log-odds to the tokens of a text in a pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray

from bertscore.checks.head import Learned, learned, token_log_odds
from bertscore.checks.observing import Observation, Sides, observed
from bertscore.checks.overlap import overlap
from bertscore.checks.passes import Limits, Pass
from bertscore.errors import ModelError
from bertscore.model.devices import send
from bertscore.model.embedder import Embedder
from bertscore.model.entailment import EntailmentModel, PairFormat
from bertscore.model.network.packed import PackedNetwork

# (tokens, 3): the log-odds that each is unsupported, is contradicted, and claims nothing.
TokenLogits = NDArray[np.float32]
_NEVER = -100.0
_LONGEST_PASS = 4096  # Attention's time grows with the square of it.
_STRENGTH_SCALE = 0.5  # Classifiers are surer than they have reason to be.


def features_of(model_pass: Pass) -> NDArray[np.float32]:
    shared = overlap(model_pass)
    return np.hstack([shared, np.tile(np.array(model_pass.evidence, np.float32), (len(shared), 1))])


@dataclass(frozen=True)
class LearnedReader:
    """A default model, with our head and adapters. Its positions are relative, and set no limit."""

    embedder: Embedder
    learned: Learned
    observe: Callable[[Embedder, Sequence[Sides]], list[Observation]] = observed

    reads_sentences_alone: ClassVar[bool] = False

    def limits(self, wanted: Limits) -> Limits:
        is_limited = self.embedder.settings.max_length is not None
        return wanted.within(PairFormat(self.embedder.tokenizer).room) if is_limited else wanted

    def describe(self) -> str:
        return self.learned.digest

    def read(self, passes: Sequence[Pass]) -> list[TokenLogits]:
        encoder = self.embedder.encoder
        sides = [model_pass.sides for model_pass in passes]
        tensors = {
            name: send(tensor.numpy(), encoder.device)
            for name, tensor in self.learned.tensors.items()
        }

        def work(batch: list[int]) -> list[TokenLogits]:
            observations = self.observe(self.embedder, [sides[index] for index in batch])
            known = [send(features_of(passes[i]), encoder.device) for i in batch]
            network = encoder.network
            assert isinstance(network, PackedNetwork)
            odds = token_log_odds(network, tensors, observations, known)
            return [own.numpy() for own in torch.cat(odds).cpu().split(list(map(len, odds)))]

        return _in_batches(self.embedder, work, sides)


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

    def limits(self, wanted: Limits) -> Limits:
        room = min(PairFormat(self.embedder.tokenizer).room, _LONGEST_PASS)
        return Limits(*(max(tokens * room // sum(wanted), 1) for tokens in wanted))

    def describe(self) -> str:
        return "tokens"

    def read(self, passes: Sequence[Pass]) -> list[TokenLogits]:
        pair_format = PairFormat(self.embedder.tokenizer)
        sides = [each.sides for each in passes]

        def work(batch: list[int]) -> list[TokenLogits]:
            pairs = [sides[index].pair for index in batch]
            sequences = [pair_format.ids(*pair) for pair in pairs]
            logits = self.embedder.encoder.logits(sequences, [], pair_format.segments(pairs))
            odds = (logits[:, 1] - logits[:, 0]).cpu().numpy()
            ends = np.cumsum(list(map(len, sequences))) - pair_format.after
            return [
                _marks(odds[end - len(text) : end], False)
                for end, (_, text) in zip(ends, pairs, strict=True)
            ]

        return _in_batches(self.embedder, work, sides)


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

    def read(self, passes: Sequence[Pass]) -> list[TokenLogits]:
        pairs = [model_pass.sides.pair for model_pass in passes]
        return [
            _marks(np.full(len(text), -_STRENGTH_SCALE * strength), is_contradiction)
            for (_, text), (strength, is_contradiction) in zip(
                pairs, EntailmentModel(self.embedder).entailments(pairs), strict=True
            )
        ]


Reader = LearnedReader | TokenClassifier | SentenceClassifier


def reader_for(embedder: Embedder, fitted: Sequence[str]) -> Reader:
    """`fitted` names the files of the heads that a check has."""
    if embedder.checkpoint.head == "token-classifier":
        return TokenClassifier(embedder)
    head = next((head for head in map(learned, fitted) if head.suits(embedder)), None)
    return LearnedReader(embedder, head) if head else SentenceClassifier(embedder)


def _marks(unsupported: NDArray[np.floating], is_contradiction: bool) -> TokenLogits:
    others = [-_NEVER if is_contradiction else _NEVER, _NEVER]
    return np.column_stack([unsupported, np.tile(others, (len(unsupported), 1))]).astype(np.float32)


def _in_batches(
    embedder: Embedder, work: Callable[[list[int]], list[TokenLogits]], sides: Sequence[Sides]
) -> list[TokenLogits]:
    lengths = [sum(map(len, each)) for each in sides]
    results: dict[int, TokenLogits] = {}
    for attempt in embedder.encoder.batches(lengths, embedder.settings.batch_size):
        with attempt as batch:
            results.update(zip(batch, work(batch), strict=True))
    for logits in results.values():
        embedder.check_finite(torch.from_numpy(logits))
    return [results[index] for index in range(len(sides))]
