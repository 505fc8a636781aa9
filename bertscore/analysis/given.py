"""Results that were computed earlier, in any of the forms that users hold them in."""

import re
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from bertscore.analysis.outcomes import outcomes_of
from bertscore.analysis.stats.statistics import Floats
from bertscore.errors import InputError, brief
from bertscore.metric.result import Remembering, Result
from bertscore.options import pairing
from bertscore.tables.cells import Cells, is_frame
from bertscore.tables.table import column_key

MEASURES = ("precision", "recall", "f1")
PASS_RATE = "pass_rate"  # the one measure of yes/no results
_ABOUT = ("hash", "signature", "method")


class GivenScores(NamedTuple):
    values: Floats  # (3, rows), or (1, rows) for yes/no results and for another metric's numbers
    about: dict[str, str]  # the hash, the signature and the method, if they are known
    settings: str  # equal for systems that can be compared, or empty if not known
    languages: tuple[str, ...] = ()  # of the rows, if they are known to be several


def about(result: Result | Remembering) -> dict[str, str]:
    return {name: getattr(result, name) for name in _ABOUT if getattr(result, name)}


def is_ours(value: Any) -> bool:
    """Whether it is a result of this library, as opposed to texts or plain numbers."""
    return (
        isinstance(value, Result | Remembering)
        or is_frame(value)
        or hasattr(type(value), "to_outcomes")
    )


def holds_scores(value: Any) -> bool:
    """As opposed to texts."""
    if is_ours(value) or hasattr(value, "is_cuda"):
        return True
    value = list(value.values()) if isinstance(value, Mapping) else value
    first = next(iter(value), None) if hasattr(value, "__len__") and np.iterable(value) else None
    if isinstance(value, tuple) and np.iterable(first) and not isinstance(first, str | bytes):
        return holds_scores(first)
    is_number = isinstance(first, Real | np.bool_) or hasattr(first, "is_cuda")
    return is_number and not any(isinstance(item, str) for item in value)


def read_scores(value: Any, name: str) -> GivenScores:
    """From `Scores`, a `Result`, yes/no results, the table of `score_table`, or a number a row."""
    known: dict[str, str] = {}
    settings, languages, parts = "", (), value
    if outcomes := outcomes_of(value):
        known = {"signature": outcomes.signature, "method": outcomes.method}
        settings, parts = outcomes.settings, outcomes.passed
    elif isinstance(value, Result | Remembering):
        known, languages = about(value), value.languages  # type: ignore[assignment]
        parts = value.scores if isinstance(value, Result) else value
    elif is_frame(value):
        attrs = getattr(value, "attrs", {})
        known = {key: attrs[key] for key in _ABOUT if key in attrs}
        parts = tuple(map(Cells.of_frame(value).numbers, our_columns(value, name)))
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
    header = Cells.of_frame(frame).header
    prefixes = [c[:-2] for c in header if re.fullmatch(r"(bertscore\d*_)?f1", str(c))]
    prefix = getattr(frame, "attrs", {}).get("prefix", prefixes[-1] if prefixes else "")
    if absent := [prefix + m for m in MEASURES if prefix + m not in header]:
        raise InputError(
            f"{name} is a whole table without the column {absent[0]!r}. Pass one of its columns, "
            "or the result of `score_table`."
        )
    return [prefix + measure for measure in MEASURES]


def check_same_settings(settings: Mapping[Any, str]) -> None:
    """`settings` has the signature of each system, or "" where it is not known."""
    (first, ours), *others = [item for item in settings.items() if item[1]] or [(None, "")]
    for name, theirs in others:
        if theirs != ours:
            left, right = (
                dict(p.partition(":")[::2] for p in s.split("|")) for s in (ours, theirs)
            )
            differing = [part for part in left | right if left.get(part) != right.get(part)]
            parts = [f"{p} ({left.get(p, 'none')} and {right.get(p, 'none')})" for p in differing]
            named = ", ".join(parts[:4]).replace("baseline (", "rescale_with_baseline (")
            raise InputError(
                f"{first!r} and {name!r} were scored with different settings, so their scores are "
                f"not comparable: {named}. Score them with one scorer."
            )


def paired(series: dict[str, Any]) -> dict[str, Any]:
    """The `series`, which have a value for each row, once they are known to pair up.

    Dicts by id become lists, in the order of the first one's keys.
    """
    keyed = {name: values for name, values in series.items() if isinstance(values, Mapping)}
    first = next(iter(keyed), "")
    for name, values in keyed.items():
        if unshared := list(values.keys() ^ keyed[first].keys()):
            raise InputError(
                f"Only one of {first} and {name} has the key {brief(unshared[0])}. Give them "
                "the same keys."
            )
    keys = {name: _frame_keys(own) if is_frame(own) else own for name, own in series.items()}
    pairing.check(keys | {name: pairing.RowKeys(list(keyed[first])) for name in keyed})
    return series | {name: [values[key] for key in keyed[first]] for name, values in keyed.items()}


def _frame_keys(frame: Any) -> pairing.RowKeys:
    """Any column may hold ids, but for those that are the system's own."""
    cells, attrs = Cells.of_frame(frame), getattr(frame, "attrs", {})
    own = [attrs.get("candidate", "candidate")]
    own += [attrs.get("prefix", "") + name for name in (*MEASURES, "note")]
    names = attrs.get("reference", "reference")
    references = None
    if all(map(cells.has, names if isinstance(names, list) else [names])):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They were given when the table was scored.
            references = pairing.reference_keys(cells.groups(names))
    labels = pairing.labels_of(pairing.index_of(frame))
    return pairing.RowKeys(labels, references, cells.possible_ids(map(column_key, own)))
