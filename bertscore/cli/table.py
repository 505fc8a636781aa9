"""Score the rows of a table, and write it out again with the scores beside them.

example: bertscore table outputs.csv -o scored.csv --lang en --by system --worst 5
"""

from argparse import ArgumentParser, Namespace

from bertscore.cli import gates, options, reading, scored
from bertscore.cli.summary import summary
from bertscore.options.cells import SCORED


def configure(parser: ArgumentParser) -> None:
    reading.add_input(parser)
    scored.add_flags(parser)
    gates.add_fail_under(parser)
    gates.add_measure(parser, "for --worst and --fail-under")
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    *_, cells, rows = found = reading.segments(arguments, arguments.by)
    output = scored.Output(arguments, found, SCORED)
    scorer, measure = options.load_scorer(arguments), arguments.measure
    from bertscore.analysis.frames import as_columns

    result = scorer.evaluate(rows, verbose=options.shows_progress(arguments), place=cells.place)
    *values, notes = as_columns(result)
    columns = dict(zip(SCORED, values, strict=False))
    try:
        output.write([*(column.round(7).tolist() for column in values), notes])
    finally:
        print(summary(arguments, found, result.names(), columns, notes, measure))
    gates.enforce(gates.shortfall(arguments, f"the mean {measure}", columns[measure].mean()))
