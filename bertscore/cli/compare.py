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

from bertscore.analysis.results_table import KNOWN_METRICS
from bertscore.cli.shared import files, gates, options
from bertscore.cli.shared.metrics import add_controls, add_metric_flags, built_in_metric
from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError
from bertscore.options.validation import whole_number
from bertscore.reporting.cells import COLUMNS
from bertscore.reporting.formats import LAYOUTS, STYLES, format_comparison
from bertscore.storage.writing import write_text
from bertscore.tables.rows import FileRows


def configure(parser: ArgumentParser) -> None:
    # fmt: off
    parser.add_argument("systems", nargs="+", help="One table, or a file for each system.")
    add_flag(parser, "ref", "-r", nargs="+", action="extend", metavar="FILE",
             help="Files of references, if the tables do not hold them.")
    add_flag(parser, "system", metavar="COL", help="The column that names each row's system.")
    add_flag(parser, "by", metavar="COL",
             help="Also compare within each label of this column or file, or by the 'length'.")
    files.add_documents(parser)
    options.add_lang_column(parser)
    add_flag(parser, "metrics", nargs="+", action="extend", metavar="NAME",
             help=f"Further metrics: {', '.join(KNOWN_METRICS)}, or a column of scores that each "
             "system has.")
    add_metric_flags(parser)
    add_flag(parser, "lower_is_better", nargs="*", metavar="NAME",
             help="A lower value is better in the --scores, or in these --metrics. TER is known.")
    add_controls(parser)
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
    add_flag(group, "percent", action="store_true",
             help="Show BERTScore, ROUGE and METEOR from 0 to 100, as BLEU is.")
    options.add_json(group)
    add_flag(group, "plot", metavar="FILE", help="Also save a picture: .png, .svg or .pdf.")
    add_flag(group, "plot_metric", metavar="NAME", help="The metric to plot, such as bleu.")
    add_flag(group, "report", metavar="FILE",
             help="Also save an HTML page with the worst rows, or the largest changes.")
    gates.add_fail_under(group, "the mean of any system but the baseline")
    gates.add_fail_if_worse(group)
    # fmt: on
    files.add_file_flags(parser, many=True)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    rows = _read(arguments)
    from bertscore.analysis.long_table import metric_or_column, score_columns, segment_place

    systems: Any = score_columns(rows, arguments.scores) if arguments.scores else rows.candidates()
    _check_flags(arguments, list(systems))
    references = None if arguments.scores else list(rows.references())
    place = segment_place(rows, arguments.id or ["id"])
    flags = "baseline", "measure", "pairs", "seed", "controls"
    how = {name: getattr(arguments, name) for name in flags}
    how["by"] = files.subsets(rows, arguments.by)
    how["documents"] = files.labels(rows, arguments.documents)
    how["questions"] = files.questions(rows, arguments.question)
    if (lower := arguments.lower_is_better) is not None:
        how["lower_is_better"] = not lower or set(lower) <= set(arguments.scores or ()) or lower
    from bertscore.analysis.comparison import run_comparison
    from bertscore.analysis.stats.segments import Segments

    metrics = [metric_or_column(rows, name, list(systems)) for name in arguments.metrics or ()]
    how["metrics"] = [
        {own: built_in_metric(arguments, own)} if isinstance(own, str) else own for own in metrics
    ]
    Segments.check(len(rows), how["by"], how["documents"], references, place)
    scorer = None
    if arguments.scores:
        how["lang"] = files.labels(rows, arguments.lang_column)
    else:
        scorer = options.load_scorers(arguments, rows)
    how |= options.running(arguments, place)
    comparison = run_comparison(
        systems, references, scorer, is_for_report=bool(arguments.report), **how
    )
    looks = {name: getattr(arguments, name) for name in ("columns", "digits", "layout", "percent")}
    table = format_comparison(
        comparison.table, "json" if arguments.json else arguments.format, **looks
    )
    if arguments.output:
        write_text(arguments.output, table + "\n")
    else:
        print(table)
    if arguments.report:
        from bertscore.reporting.report import report_page

        write_text(arguments.report, report_page(comparison))
    if arguments.plot:
        from bertscore.reporting.plots import plot_comparison

        plot_comparison(comparison.table, arguments.plot, metric=arguments.plot_metric)
    gates.enforce(gates.comparison_failures(arguments, comparison))


def _read(arguments: Namespace) -> FileRows:
    named = [arguments.question, arguments.by, arguments.documents, arguments.lang_column]
    return files.read(
        arguments,
        arguments.systems,
        arguments.ref,
        system=arguments.system,
        columns=named,
        scores=arguments.scores,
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
    if unknown := [
        name
        for name in [*(arguments.columns or ()), arguments.plot_metric or "f1"]
        if name not in known
    ]:
        raise InputError(f"There is no column {unknown[0]!r}. Choose from {', '.join(known)}.")
    if (
        arguments.fail_under is not None
        and arguments.scores
        and arguments.lower_is_better is not None
    ):
        raise InputError("--fail-under takes a higher score as better. Use --fail-if-worse.")
    if arguments.plot:
        from bertscore.explain.figures import check_format

        check_format(arguments.plot)
