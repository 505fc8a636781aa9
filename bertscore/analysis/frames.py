"""Score the rows of a table."""

from collections.abc import Sequence
from typing import Any

from bertscore.analysis.cells import Cells, Names
from bertscore.corpus.result import Result
from bertscore.errors import warn
from bertscore.notes import in_words
from bertscore.scorer import BERTScorer, checked_scorer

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

    Args:
        frame: A pandas DataFrame. An empty cell is a blank text.
        scorer: A `BERTScorer`.
        candidate: The name of the column of generated texts.
        reference: The name of the column of references, or several names. A cell may hold a list.
        verbose: Show a progress bar.
    """
    cells = Cells.of_frame(frame)
    rows = cells.rows(candidate, reference)
    result = checked_scorer(scorer).evaluate(rows, verbose=verbose, place=cells.place)
    scored = frame.copy()
    for name, values in zip(free_names(cells.header), as_columns(result), strict=True):
        scored[name] = values
    scored.attrs.update(result.names())
    return scored


def as_columns(result: Result) -> list[Any]:
    """The four columns of `ADDED`: three arrays and a list of strings."""
    return [*(m.double().numpy() for m in result.scores), list(map(in_words, result.notes))]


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
