"""Run sequences of token ids through a model, in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from bertscore import progress
from bertscore.model import attention, families, packed
from bertscore.model.arithmetic import Weights, choose_dtype
from bertscore.model.batching import Batcher, coarse, in_input_order, pad
from bertscore.model.devices import move_module, release_free_memory, send
from bertscore.model.guard import neutral_torch
from bertscore.model.int8 import CALIBRATION
from bertscore.model.loading import Checkpoint
from bertscore.model.stock import StockForward
from bertscore.model.tokens import Ids

T = TypeVar("T")

# Tokens in a batch. A CPU multiplies at full rate from a few hundred rows on, and larger
# activations only fall out of its caches.
_CPU_BUDGET, _ACCELERATOR_BUDGET = 768, 32_768
# On a CPU, padding costs as much as real tokens do; elsewhere, more batches cost more.
_CPU_FILL, _ACCELERATOR_FILL = 0.8, 0.5


class Encoder:
    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: str) -> None:
        """A checkpoint that has been used before keeps the number format that it was given."""
        is_known = families.is_known(network := families.encoder_of(checkpoint.model))
        if checkpoint.weights is None:
            checkpoint.revision  # noqa: B018 (a digest needs the weights while they are there)
            dtype = choose_dtype(dtype, device, network.config, bool(checkpoint.head))
            checkpoint.weights = Weights(dtype, is_known, is_mapped=checkpoint.commit is not None)
        checkpoint.weights.move(device)
        move_module(checkpoint.model, device)
        self.device, self.dtype_name = device, checkpoint.weights.dtype
        classifies = checkpoint.head == "classifier"
        self._head = families.first_token_head(checkpoint.model) if classifies else None
        whole = checkpoint.model if classifies and not self._head else None
        self.is_packed = packed.supports(network) and not whole
        self.width = int(network.config.hidden_size)
        self._depth, self._pad_id = checkpoint.depth, checkpoint.tokenizer.pad_token_id or 0
        self._longest = families.max_length(network, None)
        kind = packed.PackedForward if self.is_packed else partial(StockForward, classifier=whole)
        self._forward = kind(network, checkpoint.weights)
        on_cpu = device.type == "cpu"
        self._is_coarse = is_known and attention.pads_attention(device)
        fill = _ACCELERATOR_FILL if not on_cpu else 0.0 if self.is_packed else _CPU_FILL
        # An unknown family may read its padding, as ConvBERT's convolutions do.
        self._batcher = Batcher(
            _CPU_BUDGET if on_cpu else _ACCELERATOR_BUDGET, fill if is_known else 1.0
        )
        if checkpoint.weights.needing_calibration():
            texts = checkpoint.tokenizer(CALIBRATION)["input_ids"]
            sample = [np.array(ids[: min(self._longest, 48)], dtype=np.int64) for ids in texts]
            self._run(sample, [families.depth(network.config)])
            for unused in checkpoint.weights.needing_calibration():
                unused.calibrate(None)
        release_free_memory()

    def vectors(
        self, sequences: Sequence[Ids], layers: Sequence[int], batch_size: int, unit: bool = True
    ) -> Iterator[tuple[int, Tensor]]:
        """Each sequence's index and its float32 vectors (layers, tokens, width), in any order.

        They are views of their batch. Copies made between batches would fragment the heap.
        """

        def work(batch: list[int]) -> list[Tensor]:
            with neutral_torch(self.device):
                states = self._run([sequences[i] for i in batch], layers)
                states = torch.nn.functional.normalize(states, dim=-1) if unit else states
            return list(states.split([lengths[i] for i in batch], 1))

        lengths = [len(ids) for ids in sequences]
        for batch, vectors in self._batches(work, lengths, batch_size):
            yield from zip(batch, vectors, strict=True)

    def gather(
        self, work: Callable[[list[int]], Tensor], lengths: Sequence[int], batch_size: int
    ) -> Tensor:
        """What `work` gives for each batch of indices, joined in the order of `lengths`.

        The result is on the host. Nothing waits for the device before the last batch.
        """
        with neutral_torch(self.device):
            return in_input_order(list(self._batches(work, lengths, batch_size)), 0).cpu()

    def states_at(self, sequences: Sequence[Ids], positions: Sequence[int]) -> Tensor:
        """The last layer's state at one position of each sequence of one batch: (rows, width)."""
        starts = np.cumsum([0, *map(len, sequences[:-1])])
        return self._run(sequences, [self._depth], send(starts + positions, self.device))[0]

    def logits(self, sequences: Sequence[Ids], segments: Sequence[Ids]) -> Tensor:
        """The classifier's output for one batch: (rows, labels)."""
        if self._head:
            logits: Tensor = self._head(self.states_at(sequences, [0] * len(sequences))[:, None])
            return logits
        assert isinstance(self._forward, StockForward)
        shape = len(sequences), max(map(len, sequences))
        (ids, mask), (types, _) = pad(sequences, self._pad_id, *shape), pad(segments, 0, *shape)
        return self._forward.classify(*(send(a, self.device) for a in (ids, mask * 1, types)))

    def _batches(
        self, work: Callable[[list[int]], T], lengths: Sequence[int], batch_size: int
    ) -> Iterator[tuple[list[int], T]]:
        total = sum(lengths)
        for batch, result in self._batcher.run(work, lengths, batch_size):
            progress.report(sum(lengths[index] for index in batch) / total)
            yield batch, result

    def _run(
        self, sequences: Sequence[Ids], layers: Sequence[int], select: Tensor | None = None
    ) -> Tensor:
        lengths = [len(sequence) for sequence in sequences]
        rows, width = len(lengths), max(lengths)
        if self._is_coarse:
            rows = coarse(rows) if self.is_packed and rows > 8 else rows
            width = max(width, min(coarse(width), self._longest))
        ids, mask = pad(sequences, self._pad_id, rows, width)
        # Indices from the host: a mask applied on the device would make the host wait for it.
        real = send(np.flatnonzero(mask), self.device)
        return self._forward(send(ids, self.device), real, lengths, layers, select)
