"""The flags and the reading that the commands on tables share."""

from argparse import ArgumentParser, Namespace

from bertscore.cli import options
from bertscore.files.formats import FORMATS, format_of, read_table
from bertscore.files.table import Table


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", help=f"a table: {', '.join(FORMATS)}")
    parser.add_argument(
        "--candidate", default="candidate", metavar="COL", help="default: candidate"
    )
    parser.add_argument(
        "--reference",
        nargs="+",
        action="extend",
        metavar="COL",
        help="one or more columns, whose cells may be lists (default: reference, or references)",
    )
    options.add_flag(parser, "input_format", choices=FORMATS, help="if the name does not say")
    parser.add_argument("--sheet", help="of a workbook (default: the one with these columns)")
    options.add_encoding(parser)
    options.add_json(parser)


def configure_ratings(parser: ArgumentParser) -> None:
    configure(parser)
    parser.add_argument("--human", default="human", metavar="COL", help="ratings (default: human)")
    parser.add_argument("--by", metavar="COL", help="correlate within its groups, then average")


def references(arguments: Namespace) -> list[str]:
    return list(arguments.reference or ["reference"])


def read(arguments: Namespace, *more: str | None, default_format: str | None = None) -> Table:
    wanted = [arguments.candidate, *(arguments.reference or ["reference", "references"])]
    kind = arguments.input_format or format_of(arguments.input, default_format)
    names = [*wanted, *filter(None, more)]
    return read_table(arguments.input, kind, names, arguments.encoding, arguments.sheet)
