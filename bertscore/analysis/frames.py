"""Score the rows of a table."""

from typing import Any

from bertscore.analysis.given import about
from bertscore.options.inputs import Texts
from bertscore.scorer import BERTScorer, checked_scorer
from bertscore.tables.added_columns import AddedColumns
from bertscore.tables.cells import Cells, Names


def score_table(
    frame: Any,
    scorer: BERTScorer,
    candidate: str = "candidate",
    reference: Names = "reference",
    *,
    questions: str | Texts | None = None,
    overwrite: bool = False,
    verbose: bool = False,
) -> Any:
    """A copy of the DataFrame, plus the columns precision, recall, f1 and note.

    Args:
        frame: A pandas DataFrame. An empty cell is a blank text.
        scorer: A `BERTScorer`.
        candidate: The name of the column of generated texts.
        reference: The name of the column of references, or several names. A cell may hold a list.
        questions: The name of the column of questions, or the questions themselves, for a scorer
            with `preset="long_answer"`.
        overwrite: Replace columns of those names. Otherwise ours get the prefix `bertscore_`.
        verbose: Show a progress bar.
    """
    cells = Cells.of_frame(frame)
    rows = cells.rows(candidate, reference)
    asked = cells.questions(questions) if isinstance(questions, str) else questions
    used = [candidate, reference, questions if isinstance(questions, str) else None]
    added = AddedColumns(cells.header, "scores", overwrite, inputs=used)
    result = checked_scorer(scorer).evaluate(
        rows, questions=asked, verbose=verbose, place=cells.place
    )
    scored = frame.assign(**added.filled(result.columns()))
    scored.attrs.update(about(result), prefix=added.prefix)
    return scored
