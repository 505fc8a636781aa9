"""Check whether each answer is right, given its question and its gold answers.

example: bertscore answers rows.jsonl -o checked.jsonl --by system --worst 5
"""

from argparse import ArgumentParser, Namespace

from bertscore.cli.shared import files, verdicts


def configure(parser: ArgumentParser) -> None:
    files.add_input(parser, "the gold answers", many=True)
    verdicts.add_flags(parser, "answers")


def run(arguments: Namespace) -> None:
    verdicts.run(arguments, "answers")
