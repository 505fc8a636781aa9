"""Score the rows of a table."""

from typing import Any

from bertscore.corpus.result import Result
from bertscore.notes import in_words
from bertscore.options.inputs import Texts
from bertscore.scorer import BERTScorer, checked_scorer
from bertscore.tables.cells import SCORED, Cells, Names, free_names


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
    result = checked_scorer(scorer).evaluate(
        rows, questions=asked, verbose=verbose, place=cells.place
    )
    scored = frame.copy()
    names = free_names(cells.header, SCORED, overwrite)
    for name, values in zip(names, as_columns(result), strict=True):
        scored[name] = values
    scored.attrs.update(result.names(), prefix=names[0].removesuffix(SCORED[0]))
    return scored


def as_columns(result: Result) -> list[Any]:
    """The four columns of `SCORED`: three arrays and a list of strings."""
    return [*(m.double().numpy() for m in result.scores), list(map(in_words, result.notes))]
