"""Check whether each text's source supports every one of its sentences.

examples:
  bertscore support rows.jsonl --candidate summary --source article -o checked.jsonl
  bertscore support rag.csv --candidate old new --fail-if-worse --report page.html
"""

from argparse import ArgumentParser, Namespace

from bertscore.checks.commands import verdicts
from bertscore.cli.shared import files


def configure(parser: ArgumentParser) -> None:
    files.add_input(parser, "the sources", many=True)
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
    verdicts.run(arguments, "support")
