"""Score the rows of a table."""

from typing import Any

from bertscore.analysis.given import about
from bertscore.errors import InputError
from bertscore.metric.by_language import evaluate_with_options
from bertscore.options import pairing
from bertscore.options.inputs import Texts
from bertscore.scorer import BERTScorer, checked_scorer
from bertscore.tables.added_columns import AddedColumns
from bertscore.tables.cells import Cells, Names


def score_table(
    frame: Any,
    scorer: BERTScorer | None = None,
    candidate: str = "candidate",
    reference: Names = "reference",
    *,
    questions: str | Texts | None = None,
    overwrite: bool = False,
    verbose: bool = False,
    **options: Any,
) -> Any:
    """A copy of the table, of the same type, plus the columns precision, recall, f1 and note.

    Args:
        frame: A pandas or polars DataFrame, or a Hugging Face Dataset. An empty cell is a blank
            text.
        scorer: A `BERTScorer`.
        candidate: The name of the column of generated texts.
        reference: The name of the column of references, or several names. A cell may hold a list.
        questions: The name of the column of questions, or the questions themselves, for a scorer
            with `preset="long_answer"`.
        overwrite: Replace columns of those names. Otherwise ours get the prefix `bertscore_`.
        verbose: Show a progress bar.
        options: Those of `score`, in place of a scorer. `lang` may name a column.
    """
    cells = Cells.of_frame(frame)
    pairing.check({"frame": frame, "questions": questions, "lang": options.get("lang")})
    rows = cells.rows(candidate, reference)
    asked = cells.questions(questions) if isinstance(questions, str) else questions
    used = [candidate, reference, questions if isinstance(questions, str) else None]
    added = AddedColumns(cells.header, "scores", overwrite, inputs=used)
    if scorer is None:
        if isinstance(lang := options.get("lang"), str) and cells.has(lang):
            options["lang"] = cells.column(lang)
        if options.get("all_layers"):
            raise InputError("A table takes the scores of one layer. Leave out all_layers.")
        result = evaluate_with_options(options, rows, asked, verbose, cells.place)
    elif options:
        raise InputError(f"Give either a scorer or its options, such as {min(options)}.")
    else:
        how: dict[str, Any] = {"questions": asked, "verbose": verbose, "place": cells.place}
        result = checked_scorer(scorer).evaluate(rows, **how)
    scored = _with_columns(frame, added.filled(result.columns()))
    if hasattr(scored, "iloc"):
        names = list(reference) if isinstance(reference, list | tuple) else reference
        scored.attrs.update(
            about(result), prefix=added.prefix, candidate=candidate, reference=names
        )
    return scored


def _with_columns(frame: Any, columns: dict[str, list[Any]]) -> Any:
    if hasattr(frame, "iloc"):
        return frame.assign(**columns)
    if hasattr(frame, "with_columns"):
        return frame.with_columns(type(frame)(columns))
    frame = frame.remove_columns([name for name in columns if name in frame.column_names])
    for name, values in columns.items():
        frame = frame.add_column(name, values)
    return frame
