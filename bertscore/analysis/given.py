"""Scores that were computed earlier, in any of the forms that users hold them in."""

import re
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from bertscore.analysis.statistics import Floats
from bertscore.errors import InputError, brief

MEASURES = ("precision", "recall", "f1")


class Given(NamedTuple):
    values: Floats  # (3, rows), or (1, rows) for another metric's numbers
    names: dict[str, str]  # the hash and the signature, if they are known


def holds_scores(value: Any) -> bool:
    """As opposed to texts."""
    if hasattr(value, "measures") or hasattr(value, "columns") or hasattr(value, "is_cuda"):
        return True
    first = next(iter(value), None) if hasattr(value, "__len__") and np.iterable(value) else None
    if isinstance(value, tuple) and np.iterable(first) and not isinstance(first, str | bytes):
        return holds_scores(first)
    is_number = isinstance(first, Real | np.bool_) or hasattr(first, "is_cuda")
    return is_number and not any(isinstance(item, str) for item in value)


def read_scores(value: Any, name: str) -> Given:
    """From `Scores`, a `Result`, the frame of `score_table`, or one number for each row."""
    names, parts = {}, value
    if hasattr(value, "measures"):
        names, parts = value.names(), value.scores
    elif hasattr(value, "columns") and hasattr(value, "attrs"):
        names = {key: value.attrs[key] for key in ("hash", "signature") if key in value.attrs}
        parts = tuple(value[column] for column in _our_columns(value, name))
    try:
        rows = [part.tolist() if hasattr(part, "tolist") else part for part in parts]
        values = np.array(rows, dtype=np.float64)
    except (TypeError, ValueError):
        values = np.zeros(0)
    if values.ndim == 1:
        values = values[None]
    elif isinstance(parts, tuple):
        values = values[:3]  # without CodeBERTScore's F3
    if values.ndim != 2 or len(values) not in (1, 3) or not values.size:
        raise InputError(
            f"{name} is {brief(value)}. Pass what `score` returns for one layer and at least one "
            "pair, or one number for each pair."
        )
    if not (finite := np.isfinite(values).all(0)).all():
        raise InputError(
            f"{name} has no finite score in row {finite.argmin()}. Score that row, or remove it."
        )
    return Given(values, names)


def _our_columns(frame: Any, name: str) -> list[str]:
    """`score_table` gives its columns a prefix where the plain names are taken."""
    found = [c[:-2] for c in frame.columns if re.fullmatch(r"(bertscore\d*_)?f1", str(c))]
    prefix = frame.attrs.get("prefix", found[-1] if found else "")
    if absent := [prefix + m for m in MEASURES if prefix + m not in frame.columns]:
        raise InputError(
            f"{name} is a whole table without the column {absent[0]!r}. Pass one of its columns, "
            "or the result of `score_table`."
        )
    return [prefix + measure for measure in MEASURES]
