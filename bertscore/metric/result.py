"""What scoring gives back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from torch import Tensor

from bertscore.metric.metric import Metric
from bertscore.notes import Notes, in_words

if TYPE_CHECKING:
    from pandas import DataFrame


def as_frame(scores: Any) -> "DataFrame":
    """Where the measures have two axes, the index has two levels."""
    import pandas as pd

    shape = scores[0].shape
    index = pd.MultiIndex.from_product(map(range, shape)) if len(shape) > 1 else None
    columns = {name: v.double().flatten().cpu().numpy() for name, v in scores._asdict().items()}
    return pd.DataFrame(columns, index)


def as_small_table(scores: Any) -> str:
    frame = as_frame(scores)
    means = ", ".join(f"{name} {mean:.4f}" for name, mean in frame.mean().items())
    table = frame.to_html(max_rows=10, float_format="{:.4f}".format)
    return f"{table}<p>{len(frame):,} rows. Means: {means}.</p>"


class Scores(NamedTuple):
    """The precision, recall and f1 of each candidate, as float32 tensors on the CPU.

    Each has the shape (rows,), or (layers + 1, rows) with `all_layers`.
    """

    precision: Tensor
    recall: Tensor
    f1: Tensor

    def to_frame(self) -> "DataFrame":
        """A column for each measure, and a row for each candidate."""
        return as_frame(self)

    def _repr_html_(self) -> str:
        return as_small_table(self)


class MixedLanguageScores(Scores):
    """`Scores` of rows in several `languages`, which are not on one scale."""

    languages: tuple[str, ...] = ()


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
        measures = [self.measures[name] for name in Scores._fields]
        if not self.languages:
            return Scores(*measures)
        scores = MixedLanguageScores(*measures)
        scores.languages = self.languages
        return scores

    @property
    def names(self) -> dict[str, str]:
        return {"hash": self.hash, "signature": self.signature}

    def columns(self) -> dict[str, list[Any]]:
        """Each measure, and the `note` in words, as a plain list with an item for each row."""
        measures = {name: values.tolist() for name, values in self.measures.items()}
        return measures | {"note": list(map(in_words, self.notes))}
