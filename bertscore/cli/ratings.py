"""The flags and the reading that the commands on rated tables share."""

from argparse import ArgumentParser

from bertscore.cli import options, reading


def add_flags(parser: ArgumentParser) -> None:
    reading.add_input(parser)
    parser.add_argument("--human", default="human", metavar="COL", help="The column of ratings.")
    parser.add_argument("--by", metavar="COL", help="Correlate within its groups, then average.")
    options.add_json(parser)
