"""Check whether each answer is right, given its question and its gold answers.

example: bertscore answers rows.jsonl -o checked.jsonl --by system --worst 5
"""

from argparse import ArgumentParser, Namespace

from bertscore.checks.commands import verdicts
from bertscore.cli.shared import files


def configure(parser: ArgumentParser) -> None:
    files.add_input(parser, "the gold answers", many=True)
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="X",
        help="The relative tolerance for numbers, such as 0.01. By default, a number may be "
        "rounded to the digits that it is written with.",
    )
    verdicts.add_flags(parser)


def run(arguments: Namespace) -> None:
    verdicts.run(arguments, "answers")
