"""Run sequences of token ids through a model, in batches of similar length."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor

from bertscore import progress
from bertscore.locks import new_lock
from bertscore.model import fast
from bertscore.model.batching import Attempt, Batches
from bertscore.model.devices import release_free_memory
from bertscore.model.hf_network import HFNetwork
from bertscore.model.inference import inference_context
from bertscore.model.loading.checkpoints import Checkpoint
from bertscore.model.loading.interrupts import keeping_interrupts
from bertscore.model.network import Batch, Network, NetworkFactory
from bertscore.model.ragged import Ids, Ragged
from bertscore.model.vector_cache import with_room

Sequences = Ragged | Sequence[Ids]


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
        self.chunk_bytes = fast.chunk_bytes(device)
        self._prepacking = fast.Prepacking(dtype)
        self._lock = new_lock()

    @property
    def network(self) -> Network:
        """A run that finds all its rows in the store never builds it."""
        if isinstance(self._network, Network):
            return self._network
        with inference_context(self.device), self._lock:
            if not isinstance(self._network, Network):
                with keeping_interrupts():
                    self._network = self._build(self._network)
                release_free_memory()
            return self._network

    def moved_to(self, device: torch.device, dtype: str) -> "Encoder":
        """A network that has been built keeps the dtype that it has."""
        if not isinstance(self._network, Network):
            return Encoder(self._checkpoint, self._network, device, dtype)
        fast.check_device(self.dtype_name, device)
        with inference_context(device):
            return Encoder(self._checkpoint, _moved(self._network, device), device, self.dtype_name)

    def vectors(
        self,
        sequences: Ragged,
        layers: Sequence[int],
        batch_size: int | None,
        normalize: bool = True,
    ) -> Iterator[tuple[Ids, Tensor]]:
        """For each batch, its sequences' numbers and their vectors (layers, tokens, width)."""
        for attempt in self.batches(sequences.lengths, batch_size):
            encoded = []
            with attempt as batch:
                states = self.states(sequences.take(batch), layers)
                encoded.append((batch, unit_vectors(states) if normalize else states))
            yield from encoded

    def batches(self, lengths: Sequence[int] | Ids, batch_size: int | None) -> Iterator[Attempt]:
        """`Batches` that suit this model and device. Each runs in the `inference_context`."""
        if not len(lengths):
            return
        sizes = np.asarray(lengths, np.int64)
        network = self.network  # Smaller batches are no help if the weights do not fit.
        with inference_context(self.device), self._lock:
            self._prepacking.before(int(sizes.sum()), network)
        budget, min_fill = fast.batch_limits(self._checkpoint.spec, self.device, self.chunk_bytes)

        @contextmanager
        def running(attempt: Attempt) -> Iterator[Ids]:
            with attempt as batch, inference_context(self.device):
                yield batch
                count_tokens(int(sizes[batch].sum()))

        with progress.batch_bar(int(sizes.sum())) as count_tokens:
            yield from map(running, Batches(sizes, budget, min_fill, batch_size))

    def states(self, sequences: Sequences, layers: Sequence[int]) -> Tensor:
        """The hidden states of one batch, a sequence after another: (layers, tokens, width)."""
        return self.network.states(self._as_batch(sequences), layers)

    def logits(
        self, sequences: Sequences, positions: Sequence[int], segments: Sequences | None = None
    ) -> Tensor:
        """The head's output at one position of each sequence of one batch: (rows, outputs)."""
        return self.network.logits(self._as_batch(sequences, segments), positions)

    def log_probabilities(self, sequences: Ragged, targets: Ids) -> Tensor:
        """A decoder's, for the tokens at some places among all those of one batch."""
        network = self.network
        assert isinstance(network, HFNetwork)
        return network.log_probabilities(self._as_batch(sequences), targets)

    def _build(self, factory: NetworkFactory) -> Network:
        checkpoint = self._checkpoint
        encode = partial(checkpoint.vocabulary.encode, longest=checkpoint.spec.max_length(None))
        network = fast.in_dtype(
            factory(self.dtype_name), self.dtype_name, encode, checkpoint.commit
        )
        return _moved(network, self.device)

    def _as_batch(self, sequences: Sequences, segments: Sequences | None = None) -> Batch:
        ids = Ragged.of(sequences)
        shape = fast.padded_shape(self._checkpoint.spec, self.device, *Batch.of(ids).shape)
        pad_id = self._checkpoint.vocabulary.spec.ids["pad"] or 0
        return Batch(ids, shape, pad_id, Ragged.of(segments) if segments else None)


def unit_vectors(vectors: Tensor) -> Tensor:
    """Divide each vector by its length, in place."""
    lengths = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors.div_(lengths.clamp_(min=1e-12))


def _moved(network: Network, device: torch.device) -> Network:
    return with_room(partial(network.to, device), f"the model's weights on {device}")
