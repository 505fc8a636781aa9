"""Which system is better, and could the difference be chance?"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bertscore.analysis.statistics import Floats, Resampling, holm
from bertscore.errors import InputError, InputTypeError, brief
from bertscore.options import inputs
from bertscore.options.inputs import References, Texts
from bertscore.scorer import BERTScorer, checked_scorer


def compare(
    systems: Mapping[str, Texts],
    refs: References,
    scorer: BERTScorer,
    *,
    baseline: str | None = None,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    verbose: bool = False,
) -> pd.DataFrame:
    """A row per system: precision, recall, f1, f1_low, f1_high, delta and p_value.

    `delta` is the difference in mean F1 from `baseline`, by default the first system. `p_value`
    comes from a paired randomization test, with Holm's correction. `attrs` holds the signature.
    `systems` maps names to candidates, which the `scorer` scores against `refs`, with a progress
    bar if `verbose`. `confidence`, `resamples` and `seed` are as in `summarize`.
    """
    resampling = Resampling(confidence, resamples, seed)
    if not hasattr(systems, "items") or not (outputs := dict(systems.items())):
        raise InputTypeError(f"systems is {brief(systems)}. Pass a dict of name to candidates.")
    names = list(outputs)
    if baseline is not None and baseline not in names:
        raise InputError(f"baseline={baseline!r} is not among the systems: {names}.")
    groups = list(inputs.in_order(refs, "refs"))
    by_system = [_rows(name, outputs[name], groups) for name in names]
    if not groups:
        raise InputError("There are no segments to compare the systems on.")
    scorer = checked_scorer(scorer).for_references(inputs.all_references(by_system[0]))

    def place(index: int) -> str:
        return f"row {index // len(names)} of {names[index % len(names)]!r}"

    # Segment by segment, so that each reference is encoded once however small the cache is.
    rows = [row for segment in zip(*by_system, strict=True) for row in segment]
    scored = scorer.evaluate(rows, verbose=verbose, place=place)
    values = np.array([m.tolist() for m in scored.scores]).reshape(3, len(groups), len(names))
    first = 0 if baseline is None else names.index(baseline)
    frame = comparison_table(names, values.transpose(2, 0, 1), first, resampling)
    frame.attrs.update(scored.names())
    return frame


def comparison_table(
    names: Sequence[str], values: Floats, baseline: int, resampling: Resampling
) -> pd.DataFrame:
    """`values` is (systems, 3, segments)."""
    differences = values[:, 2] - values[baseline, 2]
    differences[np.abs(differences) < 1e-5] = 0  # rounding, which must not count as evidence
    others = [index for index in range(len(names)) if index != baseline]
    p_values = np.full(len(names), math.nan)
    p_values[others] = holm([resampling.p_value(differences[index]) for index in others])
    estimates = [resampling.estimate(f1) for f1 in values[:, 2]]
    frame = pd.DataFrame(
        {
            "precision": values[:, 0].mean(1),
            "recall": values[:, 1].mean(1),
            "f1": [estimate.mean for estimate in estimates],
            "f1_low": [estimate.low for estimate in estimates],
            "f1_high": [estimate.high for estimate in estimates],
            "delta": differences.mean(1),
            "p_value": p_values,
        },
        index=pd.Index(names, name="system", tupleize_cols=False),
    )
    frame.attrs.update(baseline=names[baseline], count=values.shape[2], **vars(resampling))
    return frame


def _rows(name: str, candidates: Texts, groups: list[Any]) -> list[inputs.Row]:
    try:
        return inputs.rows(list(inputs.in_order(candidates, "cands")), groups)
    except InputError as error:
        raise type(error)(f"System {name!r}: {error}") from None
