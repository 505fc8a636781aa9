"""What scoring gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from bertscore.metric.base import Metric
from bertscore.notes import Notes


class Scores(NamedTuple):
    """The precision, recall and f1 of each candidate, as float32 tensors on the CPU.

    Each has the shape (rows,), or (layers + 1, rows) with `all_layers`.
    """

    precision: Tensor
    recall: Tensor
    f1: Tensor


@dataclass(frozen=True)
class Result:
    """The `measures` by name, shaped as in `Scores`, each row's `notes`, and their `metric`."""

    measures: dict[str, Tensor]
    notes: list[Notes]
    metric: Metric = field(repr=False)

    @classmethod
    def of(cls, metric: Metric, values: Tensor, notes: list[Notes]) -> "Result":
        """`values` are (measures, layers, ...)."""
        values = values if metric.settings.all_layers else values[:, 0]
        return cls(dict(zip(metric.measures, values, strict=True)), notes, metric)

    @classmethod
    def joined(cls, parts: list["Result"]) -> "Result":
        names = parts[0].measures
        measures = {name: torch.cat([part.measures[name] for part in parts], -1) for name in names}
        return cls(measures, [notes for part in parts for notes in part.notes], parts[0].metric)

    @property
    def scores(self) -> Scores:
        return Scores(*(self.measures[name] for name in Scores._fields))

    @property
    def hash(self) -> str:
        return self.metric.hash

    @property
    def signature(self) -> str:
        return self.metric.signature

    def names(self) -> dict[str, str]:
        return {"hash": self.hash, "signature": self.signature}
