"""What a forward pass takes and gives, whether it is our own or that of transformers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.model.ragged import Ids, Mask, Ragged


class Batch(NamedTuple):
    """The texts of one forward pass."""

    ids: Ragged
    shape: tuple[int, int]  # rows and width, where it has to be padded
    pad_id: int = 0
    segments: Ragged | None = None  # for a classifier whose tokenizer gives them

    @classmethod
    def of(cls, ids: Ragged) -> "Batch":
        return cls(ids, (len(ids), int(ids.lengths.max())))

    @property
    def mask(self) -> Mask:
        """Of the real tokens, when the batch is padded on the right."""
        lengths = np.pad(self.ids.lengths, (0, self.shape[0] - len(self.ids)))
        return np.arange(self.shape[1]) < lengths[:, None]

    def padded(self, sequences: Ragged, filler: int) -> Ids:
        padded = np.full(self.shape, filler, dtype=np.int64)
        padded[self.mask] = sequences.values
        return padded


class Network(ABC):
    """It is built on the CPU in float32, and never changes: its methods give other networks."""

    device: torch.device
    depth: int

    @abstractmethod
    def states(self, batch: Batch, layers: Sequence[int], select: Tensor | None = None) -> Tensor:
        """Vectors (layers, tokens, width) of the batch's tokens, one text after another.

        With `select`, only those of some tokens.
        """

    @abstractmethod
    def logits(self, batch: Batch, positions: Sequence[int]) -> Tensor:
        """The head's output at one position of each text: (rows, labels or vocabulary)."""

    @abstractmethod
    def linears(self) -> dict[str, Any]:
        """The linear layers that hold nearly all of its weights, by name."""

    @abstractmethod
    def with_linears(self, change: Callable[[str, Any], Any]) -> "Network":
        """`change` is given each linear layer's name and the layer, and gives its replacement."""

    @abstractmethod
    def to(self, device: torch.device) -> "Network": ...


# Builds a network in float32, given the dtype that it is for.
NetworkFactory = Callable[[str], Network]
