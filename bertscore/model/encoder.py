"""Run sequences of token ids through a model, in batches of similar length."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor

from bertscore import progress
from bertscore.model.batching import Batcher, coarse, in_input_order
from bertscore.model.devices import release_free_memory
from bertscore.model.guard import neutrally
from bertscore.model.loading import Checkpoint
from bertscore.model.network import arithmetic, attention
from bertscore.model.network.arithmetic import Network, Source
from bertscore.model.network.batch import Batch, Ids

T = TypeVar("T")

# Tokens in a batch. A CPU multiplies at full rate from a few hundred rows on, and larger
# activations only fall out of its caches.
_CPU_BUDGET, _ACCELERATOR_BUDGET = 768, 32_768
# On a CPU, padding costs as much as real tokens do; elsewhere, more batches cost more.
_CPU_FILL, _ACCELERATOR_FILL = 0.8, 0.5
_LEAST_TOKENS = 100  # that a call counts for, since small products gain most from a layout


class Encoder:
    """It builds its network on first use, and a quicker one once the work has earned that.

    Each is built aside and then swapped in whole, so an interrupt loses only time.
    """

    def __init__(
        self, checkpoint: Checkpoint, model: Source | Network, device: torch.device, dtype: str
    ) -> None:
        """A `model` that is a network is in that `dtype` and on that `device` already."""
        spec = checkpoint.spec
        self._checkpoint, self._model = checkpoint, model
        self.device, self.dtype_name = device, dtype
        self.is_packed, self.width = spec.is_packed, spec.width
        self._tokens, self._is_laid_out = 0, False
        self._building = threading.RLock()
        on_cpu = device.type == "cpu"
        fill = _ACCELERATOR_FILL if not on_cpu else 0.0 if self.is_packed else _CPU_FILL
        # A model may read its padding, as ConvBERT's convolutions and XLNet's classifier do.
        self._batcher = Batcher(
            _CPU_BUDGET if on_cpu else _ACCELERATOR_BUDGET, fill if spec.ignores_padding else 1.0
        )

    @property
    def network(self) -> Network:
        """A run that finds all its rows in the store never builds it."""
        with self._building:
            if not isinstance(self._model, Network):
                self._model = neutrally(partial(self._built, self._model), self.device)
                release_free_memory()
            return self._model

    def moved_to(self, device: torch.device, dtype: str) -> "Encoder":
        """A network that has been built keeps the number format that it has."""
        if not isinstance(model := self._model, Network):
            return Encoder(self._checkpoint, model, device, dtype)
        network: Network = model
        moved = neutrally(lambda: network.to(device), device)
        return Encoder(self._checkpoint, moved, device, self.dtype_name)

    def vectors(
        self, sequences: Sequence[Ids], layers: Sequence[int], batch_size: int, unit: bool = True
    ) -> Iterator[tuple[int, Tensor]]:
        """Each sequence's index and its float32 vectors (layers, tokens, width), in any order.

        They are views of their batch. Copies made between batches would fragment the heap.
        """

        def work(batch: list[int]) -> list[Tensor]:
            states = self.states([sequences[i] for i in batch], layers)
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
        batches = list(self._batches(work, lengths, batch_size))
        return neutrally(lambda: in_input_order(batches, 0).cpu(), self.device)

    def each(
        self, work: Callable[[list[int]], Sequence[T]], lengths: Sequence[int], batch_size: int
    ) -> list[T]:
        """As `gather`, where `work` gives a result of any kind for each index."""
        results: dict[int, T] = {}
        for batch, found in self._batches(work, lengths, batch_size):
            results.update(zip(batch, found, strict=True))
        return [results[index] for index in range(len(lengths))]

    def states(self, sequences: Sequence[Ids], layers: Sequence[int]) -> Tensor:
        """Of one batch, a sequence after another: (layers, tokens, width)."""
        return self._run(sequences, layers)

    def logits(
        self,
        sequences: Sequence[Ids],
        positions: Sequence[int],
        segments: Sequence[Ids] | None = None,
    ) -> Tensor:
        """The head's output at one position of each sequence of one batch: (rows, outputs)."""
        return self._run(sequences, None, positions, segments)

    def _built(self, source: Source) -> Network:
        checkpoint = self._checkpoint
        sample = checkpoint.vocabulary.calibration_sample(checkpoint.spec.max_length(None))
        stored = source(self.dtype_name)
        return arithmetic.in_dtype(stored, self.dtype_name, sample, checkpoint.commit).to(
            self.device
        )

    def _expect(self, tokens: int) -> None:
        with self._building:
            self._tokens += max(tokens, _LEAST_TOKENS)
            if self._is_laid_out or self.device.type != "cpu":
                return
            if self._tokens >= neutrally(
                partial(arithmetic.tokens_worth_a_layout, self.dtype_name)
            ):
                self._model = neutrally(
                    lambda: self.network.with_linears(lambda _, linear: linear.laid_out())
                )
                self._is_laid_out = True
                release_free_memory()

    def _batches(
        self, work: Callable[[list[int]], T], lengths: Sequence[int], batch_size: int
    ) -> Iterator[tuple[list[int], T]]:
        def guarded(batch: list[int]) -> T:
            return neutrally(partial(work, batch), self.device)

        if total := sum(lengths):
            self._expect(total)
        for batch, result in self._batcher.run(guarded, lengths, batch_size):
            progress.report(sum(lengths[index] for index in batch) / total)
            yield batch, result

    def _run(
        self,
        sequences: Sequence[Ids],
        layers: Sequence[int] | None,
        positions: Sequence[int] = (),
        segments: Sequence[Ids] | None = None,
    ) -> Tensor:
        """The states of the `layers`, or else the head's logits at the `positions`."""
        spec, (rows, width) = self._checkpoint.spec, Batch.of(sequences).shape
        if spec.ignores_padding and attention.pads_attention(self.device):
            rows = coarse(rows) if self.is_packed and rows > 8 else rows
            width = max(width, min(coarse(width), spec.max_length(None)))
        batch = Batch(
            sequences,
            shape=(rows, width),
            pad_id=self._checkpoint.vocabulary.spec.ids["pad"] or 0,
            segments=segments,
        )
        return (
            self.network.logits(batch, positions)
            if layers is None
            else self.network.states(batch, layers)
        )
