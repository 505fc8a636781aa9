"""Score the rows of a table, and write it out again with the scores beside them.

example: bertscore table outputs.csv -o scored.csv --lang en --by system --worst 5
"""

from argparse import ArgumentParser, Namespace
from statistics import fmean

from bertscore.cli.shared import files, gates, options, scored
from bertscore.cli.shared.metrics import add_controls, control_means
from bertscore.cli.shared.summary import summary
from bertscore.errors import warn
from bertscore.options.labels import pooling_caution


def configure(parser: ArgumentParser) -> None:
    files.add_input(parser)
    files.add_question(parser)
    options.add_lang_column(parser)
    scored.add_flags(parser)
    add_controls(parser)
    gates.add_fail_under(parser)
    gates.add_measure(parser, "for --worst and --fail-under")
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    rows = files.read_input(arguments, arguments.by, arguments.question, arguments.lang_column)
    questions = files.questions(rows, arguments.question)
    output = scored.Output(arguments, rows, "scores")
    how = options.running(arguments, rows.place)
    scorer = options.load_scorers(arguments, rows)
    controls = control_means(arguments, scorer, rows, questions, rows.place)
    result = scorer.evaluate(rows, questions=questions, **how)
    if result.languages:
        warn(pooling_caution(result.languages))
    columns = result.columns()
    measure = arguments.measure
    measures = {name: columns[name] for name in result.measures}
    segments = [segment._asdict() for segment in rows]
    try:
        output.write(columns)
    finally:
        print(summary(arguments, rows, result.names, measures, columns["note"], segments, controls))
    gates.enforce(gates.shortfall(arguments, f"the mean {measure}", fmean(columns[measure]), rows))
