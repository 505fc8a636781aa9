"""Compare systems on the same references: intervals, differences and significance.

examples:
  bertscore compare old.txt new.txt -r refs.txt --lang en --report report.html
  bertscore compare results.csv --candidate old new --reference gold --lang en
  bertscore compare results.jsonl --system system --id segment --lang en
  bertscore compare wmt.jsonl --system system --lang_column lang --by lang --metrics bleu chrf
  bertscore compare scored.csv --scores old_comet new_comet --documents doc
  bertscore compare old.jsonl new.jsonl --id id --lang en --fail-if-worse
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from bertscore.analysis.presenting.columns import COLUMNS
from bertscore.analysis.presenting.formats import LAYOUTS, STYLES, format_comparison
from bertscore.cli.shared import files, gates, options
from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError
from bertscore.options.inputs import Place
from bertscore.options.validation import whole_number
from bertscore.storage.writing import write_text
from bertscore.tables.rows import FileRows
from bertscore.tables.sides import Side


def configure(parser: ArgumentParser) -> None:
    # fmt: off
    parser.add_argument("systems", nargs="+", help="One table, or a file for each system.")
    add_flag(parser, "ref", "-r", nargs="+", action="extend", metavar="FILE",
             help="Files of references, if the tables do not hold them.")
    add_flag(parser, "system", metavar="COL", help="The column that names each row's system.")
    add_flag(parser, "by", metavar="COL",
             help="Also compare within each value of this column, or by the references' 'length'.")
    files.add_documents(parser)
    options.add_lang_column(parser)
    add_flag(parser, "metrics", nargs="+", action="extend", metavar="NAME",
             help="Further metrics: bleu, chrf, rouge1, rouge2, rougeL, rougeLsum, or a column of "
             "scores that each system has.")
    add_flag(parser, "scores", nargs="+", action="extend", metavar="COL",
             help="Compare these columns of scores, and load no model. Give one for each system, "
             "or one that every file or --system has.")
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
    add_flag(group, "columns", nargs="+", metavar="NAME",
             help=f"The columns to show, out of {', '.join(COLUMNS)}. A further metric has such "
             "columns as bleu, bleu_delta and bleu_p_value.")
    add_flag(group, "layout", choices=LAYOUTS, default="long",
             help="With --by, 'wide' puts the systems in rows and the subsets in columns.")
    add_flag(group, "output", "-o", metavar="FILE", help="Write the table to this file.")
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
    rows = _read(arguments)
    systems: dict[str, Any] = _scores(arguments, rows) if arguments.scores else rows.candidates()
    _check_flags(arguments, list(systems))
    references = None if arguments.scores else list(rows.references())
    place = _place(rows, arguments.id or ["id"])
    how = {name: getattr(arguments, name) for name in ("baseline", "measure", "pairs", "seed")}
    how["by"] = files.subsets(rows, arguments.by)
    how["documents"] = files.labels(rows, arguments.documents)
    how["questions"] = files.questions(rows, arguments.question)
    from bertscore.analysis.comparison import run_comparison
    from bertscore.analysis.other_metrics import checked_metrics
    from bertscore.analysis.segments import Segments

    how["metrics"] = checked_metrics([_metric(rows, name) for name in arguments.metrics or ()])
    Segments.check(len(rows), how["by"], how["documents"], references, place)
    scorer = None
    if arguments.scores:
        how["lang"] = files.labels(rows, arguments.lang_column)
    else:
        scorer = options.load_scorers(arguments, rows)
    comparison = run_comparison(
        systems, references, scorer, **how, **options.running(arguments, place)
    )
    table = format_comparison(
        comparison.frame,
        "json" if arguments.json else arguments.format,
        columns=arguments.columns,
        digits=arguments.digits,
        layout=arguments.layout,
    )
    if arguments.output:
        write_text(arguments.output, table + "\n")
    else:
        print(table)
    if arguments.report:
        from bertscore.analysis.presenting.report import report_page

        write_text(arguments.report, report_page(comparison))
    if arguments.plot:
        from bertscore.analysis.presenting.comparison_plot import plot_comparison

        plot_comparison(comparison.frame, arguments.plot)
    gates.enforce(gates.comparison_failures(arguments, comparison))


def _read(arguments: Namespace) -> FileRows:
    named = [arguments.question, arguments.by, arguments.documents, arguments.lang_column]
    return files.read(
        arguments,
        arguments.systems,
        arguments.ref,
        system=arguments.system,
        columns=[*named, *(arguments.scores or ())],
        role="columns" if arguments.scores else "reference",
    )


def _check_flags(arguments: Namespace, systems: list[str]) -> None:
    """Before anything is scored."""
    whole_number("seed", arguments.seed)
    whole_number("digits", arguments.digits or 0)
    if arguments.baseline not in (None, *systems):
        raise InputError(f"--baseline {arguments.baseline} is not among {', '.join(systems)}.")
    gates.check_systems(arguments, len(systems))
    if "against" in (arguments.columns or ()) and arguments.pairs != "all":
        raise InputError("The column 'against' needs --pairs all.")
    if arguments.layout == "wide" and not arguments.by:
        raise InputError("--layout wide puts subsets in columns. Name them with --by.")
    ends = ("", "_interval", "_delta", "_delta_interval", "_p_value")
    known = [*COLUMNS, *(name + end for name in arguments.metrics or () for end in ends)]
    if unknown := [name for name in arguments.columns or () if name not in known]:
        raise InputError(f"There is no column {unknown[0]!r}. Choose from {', '.join(known)}.")
    if arguments.plot:
        from bertscore.explain.figures import check_format

        check_format(arguments.plot)


def _scores(arguments: Namespace, rows: FileRows) -> dict[str, list[float]]:
    if len(arguments.scores) == 1:
        return {name: _numbers(side, arguments.scores[0]) for name, side in rows.systems.items()}
    if len(rows.systems) > 1:
        raise InputError("With several files or --system, name one column with --scores.")
    return {column: _numbers(rows.first, column) for column in arguments.scores}


def _metric(rows: FileRows, name: str) -> Any:
    """A column of that name counts only where each system has rows of its own."""
    from bertscore.analysis.other_metrics import BUILT_IN

    sides = rows.systems.values()
    are_apart = len({(id(side.source), side.order[0]) for side in sides}) == len(sides)
    is_column = are_apart and all(side.cells.has(name) for side in sides)
    if name.lower() in map(str.lower, BUILT_IN) or not is_column:
        return name
    return {name: {system: _numbers(side, name) for system, side in rows.systems.items()}}


def _numbers(side: Side, column: str) -> list[float]:
    cells = side.cells.only(side.order)
    values = cells.numbers(column)
    for row, value in enumerate(values):
        if value != value:
            raise InputError(f"{column!r} has no score in {cells.place(row)}. Fill it in.")
    return values


def _place(rows: FileRows, id_columns: list[str]) -> Place:
    """A segment has a line in each system's file, so it goes by its id or its number."""
    if all(rows.cells(column).has(column) for column in id_columns):
        parts = [rows.cells(column).labels(column) or [] for column in id_columns]
        ids = list(zip(*parts, strict=True))
        if len(set(ids)) == len(rows) and all(map(all, ids)):
            return lambda row: ", ".join(map("{} {}".format, id_columns, ids[row]))
    return lambda row: f"segment {row + 1}"
