"""Compare systems on the same references: intervals, differences and significance.

examples:
  bertscore compare old.txt new.txt -r refs.txt --lang en --report report.html
  bertscore compare results.csv --candidate old new --reference gold --lang en
  bertscore compare results.jsonl --system system --id segment --lang en
  bertscore compare old.jsonl new.jsonl --id id --lang en --fail-if-worse
"""

from argparse import ArgumentParser, Namespace

import bertscore
from bertscore.analysis.presenting.columns import COLUMNS
from bertscore.analysis.presenting.formats import STYLES, format_comparison
from bertscore.cli.shared import files, gates, options
from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError
from bertscore.options.inputs import Place
from bertscore.options.validation import whole_number
from bertscore.tables.rows import FileRows


def configure(parser: ArgumentParser) -> None:
    # fmt: off
    parser.add_argument("systems", nargs="+", help="One table, or a file for each system.")
    add_flag(parser, "ref", "-r", nargs="+", action="extend", metavar="FILE",
             help="Files of references, if the tables do not hold them.")
    add_flag(parser, "system", metavar="COL", help="The column that names each row's system.")
    files.add_question(parser)
    add_flag(parser, "baseline", metavar="NAME",
             help="The system to test against. The default is the first.")
    add_flag(parser, "pairs", choices=["baseline", "all"], default="baseline",
             help="With 'all', test every pair of systems.")
    gates.add_measure(parser, "to test")
    options.add_seed(parser)
    group = parser.add_argument_group("output")
    add_flag(group, "format", choices=STYLES, default="text",
             help="The table's format. 'booktabs' is finished LaTeX for a paper.")
    add_flag(group, "columns", nargs="+", choices=COLUMNS, metavar="NAME",
             help=f"The columns to show, out of {', '.join(COLUMNS)}.")
    add_flag(group, "digits", type=int, help="The number of digits after the decimal point.")
    options.add_json(group)
    add_flag(group, "plot", metavar="FILE", help="Also save a picture: .png, .svg or .pdf.")
    add_flag(group, "report", metavar="FILE",
             help="Also save an HTML page with the largest losses and gains.")
    gates.add_fail_under(group, "the mean of any system but the baseline")
    gates.add_fail_if_worse(group)
    # fmt: on
    files.add_file_flags(parser, many=True)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    whole_number("seed", arguments.seed)
    whole_number("digits", arguments.digits or 0)
    rows = files.read(
        arguments,
        arguments.systems,
        arguments.ref,
        system=arguments.system,
        columns=[arguments.question],
    )
    systems = rows.candidates()
    questions = files.questions(rows, arguments.question)
    if arguments.baseline not in (None, *systems):
        raise InputError(f"--baseline {arguments.baseline} is not among {', '.join(systems)}.")
    gates.check_systems(arguments, len(systems))
    if "against" in (arguments.columns or ()) and arguments.pairs != "all":
        raise InputError("The column 'against' needs --pairs all.")
    if arguments.plot:
        from bertscore.explain.figures import check_format

        check_format(arguments.plot)
    given = systems, list(rows.references()), options.load_scorer(arguments)
    how = {name: getattr(arguments, name) for name in ("baseline", "measure", "pairs", "seed")}
    how |= {"questions": questions, **options.running(arguments, _place(rows, arguments.id))}
    if arguments.report:
        frame = bertscore.write_report(*given, arguments.report, **how)
    else:
        frame = bertscore.compare(*given, **how)
    style = "json" if arguments.json else arguments.format
    print(format_comparison(frame, style, columns=arguments.columns, digits=arguments.digits))
    if arguments.plot:
        bertscore.plot_comparison(frame, arguments.plot)
    gates.enforce(gates.comparison_failures(arguments, frame))


def _place(rows: FileRows, id_column: str | None) -> Place:
    """A segment has a line in each system's file, so it goes by its id or its number."""
    column = id_column or "id"
    cells = rows.cells(id_column or "id")
    ids = cells.labels(column) or [] if cells.has(column) else []
    if len(set(ids) - {""}) == len(rows):
        return lambda row: f"{column} {ids[row]}"
    return lambda row: f"segment {row + 1}"
