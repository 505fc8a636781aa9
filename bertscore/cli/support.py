"""Check whether each text's source supports every one of its sentences.

example: bertscore support rows.jsonl --candidate summary --source article -o checked.jsonl
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from bertscore.cli import reading, verdicts


def configure(parser: ArgumentParser) -> None:
    reading.add_input(parser, "the sources")
    parser.add_argument(
        "--source",
        dest="reference",
        nargs="+",
        action="extend",
        metavar="COL",
        help="The same as --reference. The default is the column 'source'.",
    )
    verdicts.add_flags(parser)


def run(arguments: Namespace) -> None:
    *_, cells, rows = found = reading.segments(arguments, arguments.by, role="source")

    def check(options: dict[str, Any], verbose: bool) -> Any:
        from bertscore.checks.support import Support, check_sizes

        check_sizes(rows, cells.place)
        return Support(**options).check(rows, verbose, cells.place)

    verdicts.run(arguments, found, check, ["unsupported"])
