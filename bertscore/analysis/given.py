"""Scores or verdicts that were computed earlier, in any of the forms that users hold them in."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from bertscore.analysis.statistics import Floats
from bertscore.errors import InputError, brief
from bertscore.metric.result import MixedLanguageScores, Result
from bertscore.metric.signature import Signature
from bertscore.verdict_base import VerdictBase

MEASURES = ("precision", "recall", "f1")
PASS_RATE = "pass_rate"  # the one measure of verdicts
_ABOUT = ("hash", "signature", "method")


class GivenScores(NamedTuple):
    values: Floats  # (3, rows), or (1, rows) for verdicts and for another metric's numbers
    about: dict[str, str]  # the hash, the signature and the method, if they are known
    settings: str  # equal for systems that can be compared, or empty if not known
    languages: tuple[str, ...] = ()  # of the rows, if they are known to be several


def about(result: Result) -> dict[str, str]:
    return result.names | {"method": result.method}


def holds_scores(value: Any) -> bool:
    """As opposed to texts."""
    if any(hasattr(value, name) for name in ("measures", "columns", "is_cuda", "passed")):
        return True
    value = list(value.values()) if isinstance(value, Mapping) else value
    first = next(iter(value), None) if hasattr(value, "__len__") and np.iterable(value) else None
    if isinstance(value, tuple) and np.iterable(first) and not isinstance(first, str | bytes):
        return holds_scores(first)
    is_number = isinstance(first, Real | np.bool_) or hasattr(first, "is_cuda")
    return is_number and not any(isinstance(item, str) for item in value)


def read_scores(value: Any, name: str) -> GivenScores:
    """From `Scores`, a `Result`, `Verdicts`, the frame of `score_table`, or a number a row."""
    known: dict[str, str] = {}
    settings = ""
    languages = value.languages if isinstance(value, Result | MixedLanguageScores) else ()
    parts = value
    if isinstance(value, VerdictBase):
        # A further signature is that of a model which not every system may have needed.
        signatures = value._signature_parts() or [Signature({"check": value.check})]
        known = {"signature": value.signature, "method": signatures[-1].in_words()}
        settings = str(signatures[0])
        parts = value._counted_passes()
    elif isinstance(value, Result):
        known = about(value)
        parts = value.scores
    elif hasattr(value, "columns") and hasattr(value, "attrs"):
        known = {key: value.attrs[key] for key in _ABOUT if key in value.attrs}
        parts = tuple(value[column] for column in our_columns(value, name))
    elif isinstance(value, Mapping):
        parts = list(value.values())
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
    return GivenScores(values, known, settings or known.get("signature", ""), languages)


def our_columns(frame: Any, name: str) -> list[str]:
    """`score_table` gives its columns a prefix where the plain names are taken."""
    prefixes = [c[:-2] for c in frame.columns if re.fullmatch(r"(bertscore\d*_)?f1", str(c))]
    prefix = frame.attrs.get("prefix", prefixes[-1] if prefixes else "")
    if absent := [prefix + m for m in MEASURES if prefix + m not in frame.columns]:
        raise InputError(
            f"{name} is a whole table without the column {absent[0]!r}. Pass one of its columns, "
            "or the result of `score_table`."
        )
    return [prefix + measure for measure in MEASURES]


def paired_by_key(series: dict[Any, Any]) -> dict[Any, Any]:
    """Each dict among the `series` becomes a list, in the order of the first one's keys."""
    keyed = {name: values for name, values in series.items() if isinstance(values, Mapping)}
    first = next(iter(keyed), None)
    for name, values in keyed.items():
        if unshared := list(values.keys() ^ keyed[first].keys()):
            raise InputError(
                f"Only one of {first!r} and {name!r} has the key {brief(unshared[0])}. Give them "
                "the same keys."
            )
    return series | {name: [values[key] for key in keyed[first]] for name, values in keyed.items()}


def order_cautions(series: dict[Any, Any]) -> list[str]:
    """Rows are paired by position, which is wrong for pandas objects that were sorted apart."""
    indexes = {name: list(v.index) for name, v in series.items() if hasattr(v, "iloc")}
    (first, order), *others = indexes.items() or [(None, [])]
    return [
        f"{first!r} and {name!r} have the same index in another order, but their rows are paired "
        "by position. To pair them by index, call sort_index() on each."
        for name, index in others
        if index != order and set(index) == set(order)
    ]
