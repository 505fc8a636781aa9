"""The DataFrame that `compare` returns, and the record that an edited one still stands for."""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from bertscore.analysis.results_table import (
    KNOWN_METRICS,
    About,
    Line,
    ResultsTable,
    further_measure,
    own_measures,
)
from bertscore.errors import InputTypeError, brief

_ONLY_IF_SET = ("method", "subsets", "documents", "controls", "metrics", "scales")


def attrs_of(table: ResultsTable) -> dict[str, Any]:
    """Plain values, which pandas can compare, copy and save."""
    attrs = vars(table.about) | {
        "measure": table.measure.name,
        "lower_is_better": [m.name for m in (table.measure, *table.metrics) if m.lower_is_better],
        "metrics": {metric.name: metric.signature for metric in table.metrics},
        "scales": {metric.name: metric.out_of for metric in table.metrics},
    }
    return {name: value for name, value in attrs.items() if value or name not in _ONLY_IF_SET}


def to_frame(table: ResultsTable) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for name in table.lines[0].values:
        columns[name] = values = [line.values[name] for line in table.lines]
        if name == "against":
            columns[name] = _labels(values)
        elif None in values:  # A control has no counts.
            columns[name] = pd.array(values, "Int64")
    index = _labels([line.system for line in table.lines])
    if table.is_grouped:
        # With its levels in the table's order, pandas finds a subset without a warning.
        by_level = [[line.subset for line in table.lines], list(index)]
        numbers = [{label: n for n, label in enumerate(dict.fromkeys(own))} for own in by_level]
        codes = [np.array([*map(n.get, own)]) for n, own in zip(numbers, by_level, strict=True)]
        index = pd.MultiIndex(
            [_labels([*own]) for own in numbers], codes, names=["subset", "system"]
        )
    frame = pd.DataFrame(columns).set_axis(index)
    frame.attrs.update(attrs_of(table))
    return frame


def from_frame(frame: Any) -> ResultsTable:
    """Any of its rows, columns and attributes may be gone, and it may have new columns.

    It may be grouped by `by`, or by `pd.concat`.
    """
    if not hasattr(frame, "attrs") or not hasattr(frame, "columns") or not len(frame):
        raise InputTypeError(f"frame is {brief(frame)}. Pass rows of the result of `compare`.")
    attrs = frame.attrs
    about = About(**{own.name: attrs[own.name] for own in fields(About) if own.name in attrs})
    if "system" in frame.columns:
        keeps_index = "subset" not in frame.columns and frame.index.name == "subset"
        labels = ["subset", "system"] if "subset" in frame.columns else ["system"]
        frame = frame.set_index(labels, append=keeps_index)
    lower = attrs.get("lower_is_better", ["ter"])
    name = attrs.get("measure", "pass_rate" if "pass_rate" in frame.columns else "f1")
    measure, others = own_measures(name, about.is_bertscore, name in lower)
    signatures = attrs.get("metrics", {})
    for name in frame.columns:
        out_of = attrs.get("scales", {}).get(name, KNOWN_METRICS.get(name, ("", None))[1])
        metric = further_measure(name, out_of, name in lower, signatures.get(name, ""))
        if name in signatures or metric.column("delta") in frame.columns:
            others.append(metric)
    lines = []
    for key, values in zip(frame.index, frame.to_dict("records"), strict=True):
        *outer, system = key if frame.index.nlevels > 1 else [key]
        subset = " / ".join(map(str, outer)) if outer[1:] else next(iter(outer), None)
        lines.append(Line(system, subset, _role(system, values, about), values))
    return ResultsTable(lines, measure, others, about)


def _role(system: Any, values: dict[Any, Any], about: About) -> Any:
    """By the values where they tell, since the user may have renamed the rows."""
    if system in about.controls or pd.isna(values.get("delta", 0)):
        return "control"
    is_baseline = pd.isna(values["p_value"]) if "p_value" in values else system == about.baseline
    return "baseline" if is_baseline else "tested"


def _labels(names: list[Any]) -> pd.Index:
    """pandas' own strings cannot hold a lone surrogate, which a file's name may have."""
    kind = object if any(isinstance(name, str) for name in names) else None
    return pd.Index(names, kind, name="system", tupleize_cols=False)
