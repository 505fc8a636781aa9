"""Check whether each answer is right, given its question and its gold answers.

example: bertscore answers rows.jsonl -o checked.jsonl --by system --worst 5
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from bertscore.cli import reading, verdicts
from bertscore.errors import warn


def configure(parser: ArgumentParser) -> None:
    reading.add_input(parser, "the gold answers")
    parser.add_argument(
        "--question", metavar="COL", help="The column of questions. The default is 'question'."
    )
    verdicts.add_flags(parser)


def run(arguments: Namespace) -> None:
    *_, cells, rows = found = reading.segments(arguments, arguments.by, arguments.question)
    questions = [""] * len(rows)
    if arguments.question or cells.has("question"):
        questions = cells.texts(arguments.question or "question")
    else:
        warn("There are no questions, which makes the check less sure. Name them with --question.")

    def check(options: dict[str, Any], verbose: bool) -> Any:
        from bertscore.checks.answers import Answers

        return Answers(**options).check(rows, questions, verbose, cells.place)

    verdicts.run(arguments, found, check)
