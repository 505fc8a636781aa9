"""Run sequences of token ids through a model, in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from bertscore import progress
from bertscore.model import families, packed
from bertscore.model.arithmetic import choose_dtype
from bertscore.model.batching import Batcher, in_input_order, pad
from bertscore.model.devices import send
from bertscore.model.guard import neutral_torch
from bertscore.model.loading import Checkpoint
from bertscore.model.stock import StockForward
from bertscore.model.tokens import Ids

T = TypeVar("T")

# Tokens in a batch. A CPU multiplies at full rate from about a thousand rows on, and larger
# activations only fall out of its caches.
_CPU_BUDGET, _ACCELERATOR_BUDGET = 1536, 32_768
# On a CPU, padding costs as much as real tokens do; elsewhere, more batches cost more.
_CPU_FILL, _ACCELERATOR_FILL = 0.8, 0.5


class Encoder:
    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: str) -> None:
        network = families.encoder_of(checkpoint.model.to(device))
        self.is_packed = packed.supports(network)
        self.device = device
        self.dtype = choose_dtype(dtype, device, fits_float16=self.is_packed)
        self.width = int(network.config.hidden_size)
        self._depth = checkpoint.depth
        self._pad_id = checkpoint.tokenizer.pad_token_id or 0
        self._forward = (packed.PackedForward if self.is_packed else StockForward)(
            network, self.dtype
        )
        on_cpu = device.type == "cpu"
        if self.is_packed:
            fill = 0.0
        elif families.is_known(network):
            fill = _CPU_FILL if on_cpu else _ACCELERATOR_FILL
        else:
            fill = 1.0  # it may read its padding, as ConvBERT's convolutions do
        self._batcher = Batcher(_CPU_BUDGET if on_cpu else _ACCELERATOR_BUDGET, fill)

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    def vectors(
        self, sequences: Sequence[Ids], layers: Sequence[int], batch_size: int, unit: bool = True
    ) -> Iterator[tuple[int, Tensor]]:
        """Each sequence's index and its float32 vectors (layers, tokens, width), in any order."""

        def work(batch: list[int]) -> list[Tensor]:
            with neutral_torch(self.device):
                states = self._run([sequences[i] for i in batch], layers)
                states = torch.nn.functional.normalize(states, dim=-1) if unit else states
            # Copies, not views: a view that stayed in the cache would keep its whole batch alive.
            return [part.clone() for part in states.split([lengths[i] for i in batch], 1)]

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
        ids, mask = pad(sequences, self._pad_id)
        # Indices from the host: a mask applied on the device would make the host wait for it.
        real = send(np.flatnonzero(mask), self.device)
        lengths = [len(sequence) for sequence in sequences]
        return self._forward(send(ids, self.device), real, lengths, layers, select)
