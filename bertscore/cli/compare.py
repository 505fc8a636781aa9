"""Compare systems on the same references: intervals, differences and significance.

example: bertscore compare old.txt new.txt -r refs.txt --lang en
"""

from argparse import ArgumentParser, Namespace

from bertscore.analysis.reports import STYLES, format_comparison
from bertscore.cli import options, reading
from bertscore.errors import InputError
from bertscore.files.output import check_target
from bertscore.options.values import whole_number


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("systems", nargs="+", help="each system's file, one text to a line")
    parser.add_argument(
        "-r", "--ref", nargs="+", action="extend", required=True, help="reference files"
    )
    parser.add_argument(
        "--baseline", metavar="FILE", help="the system to test against (default: the first)"
    )
    parser.add_argument("--format", choices=STYLES, default="text")
    parser.add_argument("--plot", metavar="FILE", help="also save a picture: .png, .svg or .pdf")
    options.add_seed(parser)
    options.add_json(parser)
    reading.add_file_flags(parser)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    paths = arguments.systems
    whole_number("seed", arguments.seed, 0)
    if arguments.baseline not in (None, *paths):
        raise InputError(f"--baseline {arguments.baseline} is not among {', '.join(paths)}.")
    lines = list(reading.Parallel(reading.sides(arguments, paths, arguments.ref)))
    if arguments.plot:
        from bertscore.explain.figures import check_format

        check_format(arguments.plot)
        check_target(arguments.plot, [*paths, *arguments.ref])
    scorer = options.load_scorer(arguments)
    from bertscore.analysis.comparison import compare

    names = [f"{path} ({i + 1})" if path in paths[:i] else path for i, path in enumerate(paths)]
    frame = compare(
        {name: [line[index][0] for line in lines] for index, name in enumerate(names)},
        [sum(line[len(paths) :], ()) for line in lines],
        scorer,
        baseline=arguments.baseline,
        seed=arguments.seed,
        verbose=options.shows_progress(arguments),
    )
    print(format_comparison(frame, "json" if arguments.json else arguments.format))
    if arguments.plot:
        from bertscore.analysis.comparison_plot import plot_comparison

        plot_comparison(frame, arguments.plot)
