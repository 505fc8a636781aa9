"""Score the rows of a table, and write it out again with the scores beside them.

example: bertscore table outputs.csv -o scored.csv --lang en --by system --worst 5
"""

from argparse import ArgumentParser, Namespace

from bertscore.cli.shared import files, gates, options, scored
from bertscore.cli.shared.summary import summary
from bertscore.tables.cells import SCORED


def configure(parser: ArgumentParser) -> None:
    files.add_input(parser)
    files.add_question(parser)
    scored.add_flags(parser)
    gates.add_fail_under(parser)
    gates.add_measure(parser, "for --worst and --fail-under")
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    rows = files.read_input(arguments, arguments.by, arguments.question)
    questions, output = (
        files.questions(rows, arguments.question),
        scored.Output(arguments, rows, SCORED),
    )
    scorer, measure = options.load_scorer(arguments), arguments.measure
    from bertscore.analysis.frames import as_columns

    result = scorer.evaluate(
        rows, questions=questions, verbose=options.shows_progress(arguments), place=rows.place
    )
    *values, notes = as_columns(result)
    columns = dict(zip(SCORED, values, strict=False))
    try:
        output.write([*(column.round(7).tolist() for column in values), notes])
    finally:
        print(
            summary(
                arguments,
                rows,
                result.names(),
                columns,
                notes,
                measure,
                [text for (text,) in rows.first],
            )
        )
    gates.enforce(gates.shortfall(arguments, f"the mean {measure}", columns[measure].mean()))
