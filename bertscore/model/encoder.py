"""Run sequences of token ids through a model, in batches of similar length."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from bertscore import progress
from bertscore.model.batching import Attempt, Batches, bucket_size
from bertscore.model.devices import release_free_memory
from bertscore.model.inference import inference_context
from bertscore.model.loading import Checkpoint
from bertscore.model.network import attention, dtypes
from bertscore.model.network.batch import Batch, Ids
from bertscore.model.network.dtypes import Network, NetworkFactory

# Tokens in a batch. A CPU multiplies at full rate from a few hundred rows on, and larger
# activations only fall out of its caches.
_CPU_BUDGET, _ACCELERATOR_BUDGET = 768, 32_768
# On a CPU, padding costs as much as real tokens do; elsewhere, more batches cost more.
_CPU_FILL, _ACCELERATOR_FILL = 0.8, 0.5
_LEAST_TOKENS = 100  # that a call counts for, since small matrices gain most from prepacking


class Encoder:
    """A network on a device and in a dtype. The network is built on first use."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        network: NetworkFactory | Network,
        device: torch.device,
        dtype: str,
    ) -> None:
        """A `network` that is built already must be in that `dtype` and on that `device`."""
        self._checkpoint = checkpoint
        self._network = network
        self.device = device
        self.dtype_name = dtype
        self.is_packed = checkpoint.spec.is_packed
        self.width = checkpoint.spec.width
        self._tokens_seen = 0
        self._is_prepacked = False
        self._lock = threading.RLock()

    @property
    def network(self) -> Network:
        """A run that finds all its rows in the store never builds it."""
        if isinstance(self._network, Network):
            return self._network
        with inference_context(self.device), self._lock:
            if not isinstance(self._network, Network):
                self._network = self._build(self._network)
                release_free_memory()
            return self._network

    def moved_to(self, device: torch.device, dtype: str) -> "Encoder":
        """A network that has been built keeps the dtype that it has."""
        if not isinstance(self._network, Network):
            return Encoder(self._checkpoint, self._network, device, dtype)
        dtypes.check_device(self.dtype_name, device)
        with inference_context(device):
            return Encoder(self._checkpoint, self._network.to(device), device, self.dtype_name)

    def vectors(
        self,
        sequences: Sequence[Ids],
        layers: Sequence[int],
        batch_size: int | None,
        normalize: bool = True,
    ) -> Iterator[tuple[int, Tensor]]:
        """Each sequence's index and its float32 vectors (layers, tokens, width), in any order.

        They are views of their batch. Copies made between batches would fragment the heap.
        """
        lengths = [len(ids) for ids in sequences]
        for attempt in self.batches(lengths, batch_size):
            encoded = []
            with attempt as batch:
                states = self.states([sequences[index] for index in batch], layers)
                if normalize:
                    states = torch.nn.functional.normalize(states, dim=-1)
                by_text = states.split([lengths[index] for index in batch], 1)
                encoded = list(zip(batch, by_text, strict=True))
            yield from encoded

    def batches(self, lengths: Sequence[int], batch_size: int | None) -> Iterator[Attempt]:
        """`Batches` that suit this model and device. Each runs in the `inference_context`."""
        if not lengths:
            return
        self._prepack_if_worthwhile(sum(lengths))
        budget, min_fill = _ACCELERATOR_BUDGET, _ACCELERATOR_FILL
        if self.device.type == "cpu":
            budget, min_fill = _CPU_BUDGET, 0.0 if self.is_packed else _CPU_FILL
        if not self._checkpoint.spec.ignores_padding:  # as ConvBERT's convolutions do not
            min_fill = 1.0

        @contextmanager
        def running(attempt: Attempt) -> Iterator[list[int]]:
            with attempt as batch, inference_context(self.device):
                yield batch
                count_tokens(sum(lengths[index] for index in batch))

        with progress.batch_bar(sum(lengths)) as count_tokens:
            yield from map(running, Batches(lengths, budget, min_fill, batch_size))

    def states(self, sequences: Sequence[Ids], layers: Sequence[int]) -> Tensor:
        """The hidden states of one batch, a sequence after another: (layers, tokens, width)."""
        return self.network.states(self._as_batch(sequences), layers)

    def logits(
        self,
        sequences: Sequence[Ids],
        positions: Sequence[int],
        segments: Sequence[Ids] | None = None,
    ) -> Tensor:
        """The head's output at one position of each sequence of one batch: (rows, outputs)."""
        return self.network.logits(self._as_batch(sequences, segments), positions)

    def _build(self, factory: NetworkFactory) -> Network:
        checkpoint = self._checkpoint
        sample = checkpoint.vocabulary.calibration_sample(checkpoint.spec.max_length(None))
        network = factory(self.dtype_name)
        return dtypes.in_dtype(network, self.dtype_name, sample, checkpoint.commit).to(self.device)

    def _prepack_if_worthwhile(self, tokens: int) -> None:
        """Decide before the work. Prepacking takes a second, which a short script would not regain.

        Each layer lets go of its part of the checkpoint's file as soon as it is packed, so the
        weights are never held twice.
        """
        if self._is_prepacked or self.device.type != "cpu":
            return
        with inference_context(), self._lock:
            self._tokens_seen += max(tokens, _LEAST_TOKENS)
            if self._tokens_seen >= dtypes.tokens_worth_prepacking(self.dtype_name):
                for linear in self.network.linears().values():
                    linear.prepack()
                self._is_prepacked = True
                release_free_memory()

    def _as_batch(self, sequences: Sequence[Ids], segments: Sequence[Ids] | None = None) -> Batch:
        spec = self._checkpoint.spec
        rows, width = Batch.of(sequences).shape
        if spec.ignores_padding and attention.pads_attention(self.device):
            rows = bucket_size(rows) if self.is_packed and rows > 8 else rows
            width = max(width, min(bucket_size(width), spec.max_length(None)))
        pad_id = self._checkpoint.vocabulary.spec.ids["pad"] or 0
        return Batch(sequences, shape=(rows, width), pad_id=pad_id, segments=segments)
