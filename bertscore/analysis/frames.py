"""Score the rows of a table."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bertscore.analysis.cells import Cells, Names
from bertscore.analysis.clients import pipeline_of
from bertscore.corpus.notices import Notice
from bertscore.corpus.pipeline import Pipeline
from bertscore.errors import warn
from bertscore.metric import signature
from bertscore.options import inputs
from bertscore.options.inputs import Row
from bertscore.scorer import BERTScorer

ADDED = ("precision", "recall", "f1", "note")


def score_table(
    frame: Any,
    scorer: BERTScorer,
    candidate: str = "candidate",
    reference: Names = "reference",
    *,
    verbose: bool = False,
) -> Any:
    """A copy of the DataFrame, plus the columns precision, recall, f1 and note.

    `reference` names one column or several; a cell may hold a list. An empty cell is a blank text.
    """
    cells = Cells.of_frame(frame)
    rows = cells.rows(candidate, reference)
    pipeline = pipeline_of(scorer, inputs.all_references(rows))
    columns = score_columns(pipeline, rows, cells.place, verbose)
    result = frame.copy()
    for name, values in zip(free_names(cells.header), columns, strict=True):
        result[name] = values
    result.attrs.update(
        hash=signature.hash_of(pipeline), signature=signature.signature_of(pipeline)
    )
    return result


def score_columns(
    pipeline: Pipeline, rows: Sequence[Row], place: Callable[[int], str], verbose: bool
) -> list[Any]:
    """The four columns of `ADDED`: three arrays and a list of strings."""
    scored = pipeline.score(rows, verbose=verbose, place=place)
    notes = ["; ".join(n.value for n in Notice if n in notices) for notices in scored.notices]
    return [*scored.values[:, 0].numpy().astype(np.float64), notes]


def free_names(header: Sequence[Any]) -> list[str]:
    """Names for our columns that overwrite none of the user's."""
    names, attempt = list(ADDED), 0
    while set(names) & set(header):
        attempt += 1
        names = [f"bertscore{attempt if attempt > 1 else ''}_{name}" for name in ADDED]
    if attempt:
        taken = next(name for name in ADDED if name in header)
        warn(f"The table has a column {taken!r} already, so ours are named {', '.join(names)}.")
    return names
