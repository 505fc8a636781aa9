"""Compare systems on the same references: intervals, differences and significance.

examples:
  bertscore compare old.txt new.txt -r refs.txt --lang en --report report.html
  bertscore compare results.csv --candidate old new --reference gold --lang en
  bertscore compare results.jsonl --system system --id segment --lang en
  bertscore compare old.jsonl new.jsonl --id id --lang en --fail-if-worse
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from bertscore.analysis.columns import COLUMNS, Comparison
from bertscore.analysis.formats import STYLES, format_comparison
from bertscore.cli import gates, options, reading
from bertscore.cli.options import add_flag
from bertscore.cli.systems import read_systems
from bertscore.errors import InputError, warn
from bertscore.files.output import check_target, write_text
from bertscore.options.values import whole_number

_LEVEL = 0.05


def configure(parser: ArgumentParser) -> None:
    # fmt: off
    parser.add_argument("systems", nargs="+", help="One table, or a file for each system.")
    add_flag(parser, "ref", "-r", nargs="+", action="extend", metavar="FILE",
             help="Files of references, if the tables do not hold them.")
    add_flag(parser, "system", metavar="COL", help="The column that names each row's system.")
    add_flag(parser, "id", metavar="COL", help="Pair the rows by this column, not by their order.")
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
    add_flag(group, "fail_if_worse", action="store_true",
             help=f"Exit with status 1 if a system is worse than the baseline, with p < {_LEVEL}.")
    # fmt: on
    reading.add_file_flags(parser, many=True)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    whole_number("seed", arguments.seed)
    whole_number("digits", arguments.digits or 0)
    systems, references, place = read_systems(arguments)
    if arguments.baseline not in (None, *systems):
        raise InputError(f"--baseline {arguments.baseline} is not among {', '.join(systems)}.")
    if arguments.fail_if_worse and len(systems) < 2:
        raise InputError("--fail-if-worse needs at least two systems: a baseline, and another.")
    if "against" in (arguments.columns or ()) and arguments.pairs != "all":
        raise InputError("The column 'against' needs --pairs all.")
    for target in filter(None, [arguments.plot, arguments.report]):
        check_target(
            target, filter(None, [*arguments.systems, *(arguments.ref or ()), arguments.store])
        )
    from bertscore.analysis.comparison import Tests
    from bertscore.analysis.statistics import Resampling
    from bertscore.analysis.systems import score_systems

    if arguments.plot or arguments.report:
        from bertscore.analysis.comparison_plot import plot_comparison
        from bertscore.analysis.report import report_page
        from bertscore.explain.figures import check_format

        check_format(arguments.plot or "")
    measure, resampling = arguments.measure, Resampling(seed=arguments.seed)
    tests = Tests.of(systems, arguments.baseline, measure, arguments.pairs, resampling)
    scorer, verbose = options.load_scorer(arguments), options.shows_progress(arguments)
    scored = score_systems(systems, references, scorer, measure, verbose, place)
    frame, style = tests.table(scored), "json" if arguments.json else arguments.format
    print(format_comparison(frame, style, columns=arguments.columns, digits=arguments.digits))
    if arguments.plot:
        plot_comparison(frame, arguments.plot)
    if arguments.report:
        write_text(arguments.report, report_page(scored, frame))
    gates.enforce(_failures(arguments, Comparison(frame)))


def _failures(arguments: Namespace, table: Comparison) -> list[str]:
    baseline, measure = table.about["baseline"], table.measure
    tested = [record for record in table.records if not table.is_baseline(record)]
    if arguments.fail_if_worse and len(tested) * 2.0 ** (1 - table.about["count"]) >= _LEVEL:
        warn("With so few segments, no drop can be significant, so --fail-if-worse always passes.")
    reasons: list[str] = []
    own: list[dict[str, Any]] = [r for r in tested if r.get("against", baseline) == baseline]
    for record in own or table.records:
        name = repr(record["system"])
        reasons += gates.shortfall(arguments, f"the mean {measure} of {name}", record[measure])
        if arguments.fail_if_worse and record["delta"] < 0 and record["p_value"] < _LEVEL:
            p_value = f"p = {table.cell(record, 'p_value', 4)}".replace("= <", "<")
            reasons.append(
                f"{name} is worse than {baseline!r} "
                f"by {-record['delta']:.4f} in {measure} ({p_value})"
            )
    return reasons
