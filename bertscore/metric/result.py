"""What scoring gives back."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from torch import Tensor

from bertscore.metric.metric import Metric
from bertscore.notes import Notes, in_words
from bertscore.options import pairing
from bertscore.options.inputs import Row

if TYPE_CHECKING:
    from pandas import DataFrame

AnyScores = TypeVar("AnyScores", bound="Remembering")
_SHORT_NAMES = {"precision": "P", "recall": "R"}


class Remembering:
    """For a named tuple of measures: how they were made, and of which rows. It holds no text."""

    hash: str = ""
    signature: str = ""
    method: str = ""
    languages: tuple[str, ...] = ()
    index: Any = None
    _references: Sequence[int] | None = None

    if TYPE_CHECKING:

        def _asdict(self) -> dict[str, Any]: ...

    @property
    def row_keys(self) -> pairing.RowKeys:
        """For the rule that pairs rows."""
        return pairing.RowKeys(pairing.labels_of(self.index), list(self._references or ()))

    def to_frame(self) -> "DataFrame":
        """A column for each measure, and a row for each candidate, on the input's own index.

        Where the measures have two axes, the index has two levels.
        """
        import pandas as pd

        measures, index = self._asdict(), self.index
        *outer, rows = measures["f1"].shape or [1]
        if outer:
            inner = range(rows) if index is None else index.to_flat_index()
            index = pd.MultiIndex.from_product([*map(range, outer), inner])
        columns = {name: own.double().flatten().cpu().numpy() for name, own in measures.items()}
        frame = pd.DataFrame(columns, index)
        if self.signature:
            frame.attrs.update(hash=self.hash, signature=self.signature, method=self.method)
        return frame

    def __repr__(self) -> str:
        measures = self._asdict()
        shape = measures["f1"].shape
        size = " x ".join(f"{length:,}" for length in shape)
        size += " scores" if len(shape) > 1 else " row" if size == "1" else " rows"
        means = [
            f"{_SHORT_NAMES.get(name, name.upper())} {own.double().mean():.4f}"
            for name, own in measures.items()
        ]
        return f"{type(self).__name__}({', '.join(filter(None, [*means, size, self.hash]))})"

    def _repr_html_(self) -> str:
        import html

        table = self.to_frame().to_html(max_rows=10, float_format="{:.4f}".format)
        return f"{table}<p>Means: {html.escape(repr(self).partition('(')[2][:-1])}</p>"


class _Measures(NamedTuple):
    precision: Tensor
    recall: Tensor
    f1: Tensor


class Scores(Remembering, _Measures):
    """The precision, recall and f1 of each candidate, as float32 tensors on the CPU.

    Each has the shape (rows,), or (layers + 1, rows) with `all_layers`. They unpack as
    `P, R, F1`, and print as their means.

    Attributes:
        hash: The settings in bert-score's format, to quote in a paper.
        signature: All that can move a score.
        method: The settings in words, for a caption.
        languages: Those of the rows, if there are several.
        index: The pandas index of the inputs, or None if they had none.
    """

    __module__ = "bertscore"  # A pickle names the public place, which never moves.


@dataclass(frozen=True, kw_only=True)
class Result:
    """The scores of some rows, and how they were made.

    Attributes:
        measures: Precision, recall and F1 by name, each shaped as in `Scores`.
        notes: What was noticed about each row. `columns()` has them in words.
        hash: The settings in bert-score's format, to quote in a paper.
        signature: All that can move a score.
        method: The settings in words, for a caption.
        languages: Those of the rows, if there are several.
    """

    measures: dict[str, Tensor]
    notes: list[Notes]
    hash: str
    signature: str
    method: str
    languages: tuple[str, ...] = ()

    @classmethod
    def of(cls, metric: Metric, measures: dict[str, Tensor], notes: list[Notes]) -> "Result":
        signature = metric.signature
        names = {"hash": metric.hash, "signature": str(signature), "method": signature.in_words()}
        return cls(measures=measures, notes=notes, languages=(), **names)

    @property
    def scores(self) -> Scores:
        return self.remembered(Scores(*map(self.measures.__getitem__, Scores._fields)))

    def scores_of(self, rows: Sequence[Row], index: Any) -> Scores:
        """`scores` that also know their `rows`, and their pandas `index`."""
        return self.remembered(self.scores, rows, index)

    def remembered(
        self, scores: AnyScores, rows: Sequence[Row] = (), index: Any = None
    ) -> AnyScores:
        """The `scores` themselves, which now know these settings, their `rows` and `index`."""
        vars(scores).update(self.names, method=self.method, languages=self.languages, index=index)
        scores._references = array("L", pairing.reference_keys(row.references for row in rows))
        return scores

    @property
    def names(self) -> dict[str, str]:
        return {"hash": self.hash, "signature": self.signature}

    def columns(self) -> dict[str, list[Any]]:
        """Each measure, and the `note` in words, as a plain list with an item for each row."""
        measures = {name: values.tolist() for name, values in self.measures.items()}
        return measures | {"note": list(map(in_words, self.notes))}
