"""The flags that say which files to read, and how."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from typing import Any

from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError
from bertscore.storage.writing import check_targets
from bertscore.tables.files.formats import FORMATS, INPUT_FORMATS
from bertscore.tables.rows import FileRows, read_rows
from bertscore.tables.table import ReadOptions
from bertscore.text_files import TextFile

_OUTPUTS = ("output", "report", "plot", "file")


def add_file_flags(
    parser: ArgumentParser, reference: str | None = "the references", many: bool = False
) -> None:
    """`reference` says what the second column holds, if there is one."""
    group = parser.add_argument_group("reading files")
    several = {"nargs": "+", "action": "extend"}
    # fmt: off
    add_flag(group, "candidate", metavar="COL", **(several if many else {}),
             help="The column to score, or a nested field such as choices.0.text."
             + " Several columns are several systems." * many)
    if reference:
        add_flag(group, "reference", metavar="COL", **several,
                 help=f"The column or columns that hold {reference}. A cell may hold a list.")
        add_flag(group, "id", metavar="COL", action="append",
                 help="Join the files' rows by this column, and not by their order. Repeat the "
                 "flag if several columns make up the id.")
        add_flag(group, "no_id", dest="id", action="store_false", default=None,
                 help="Pair the rows by their order, even if their ids disagree.")
        add_flag(group, "no_lists", action="store_true",
                 help='Read a cell such as ["a", "b"] as one text, and not as several.')
    add_flag(group, "input_format", choices=[*INPUT_FORMATS, "lines"],
             help="The format of the files. By default, their names decide, and .txt is lines.")
    add_flag(group, "encoding", help="The encoding of files that are not Unicode, such as cp1252.")
    add_flag(group, "sheet",
             help="The sheet to read from a workbook. The default is the one that has the columns.")
    add_flag(group, "delimiter", type=_delimiter,
             help="The character between cells, or the word 'tab'. By default, it is detected.")
    add_flag(group, "quoting", choices=["csv", "none"],
             help="With 'csv', quotation marks enclose cells. With 'none', they are ordinary text.")
    add_flag(group, "header_row", type=int, metavar="N",
             help="The line that names the columns. With 0, there is none, and they are 1, 2, ...")
    # fmt: on


def add_input(
    parser: ArgumentParser, reference: str = "the references", many: bool = False
) -> None:
    # fmt: off
    parser.add_argument("input", nargs="?", help=f"A table, in one of {', '.join(FORMATS)}.")
    add_flag(parser, "cand", "-c", metavar="FILE",
             help="A file of the texts to score. Use it with -r, in place of a table.")
    add_flag(parser, "ref", "-r", metavar="FILE", nargs="+", action="extend",
             help=f"One or more files of {reference}, in the order of -c or joined by --id.")
    # fmt: on
    add_file_flags(parser, reference, many)


def add_question(parser: ArgumentParser, use: str = "for --preset long_answer") -> None:
    parser.add_argument("--question", metavar="COL", help=f"The column of questions, {use}.")


def read(
    arguments: Namespace, files: Sequence[str], references: Sequence[str] | None, **more: Any
) -> FileRows:
    """`more` are the arguments of `read_rows` that have no flag here."""
    flags = ("candidate", "reference", "id", "no_lists", *ReadOptions._fields)
    given = {name: getattr(arguments, name) for name in flags if hasattr(arguments, name)}
    return read_rows(files, references or (), **given | more)


def read_input(arguments: Namespace, *columns: str | None, **more: Any) -> FileRows:
    """From the flags of `add_input`. `columns` are the others that the command needs."""
    named = arguments.candidate
    if not (arguments.input or arguments.cand) and isinstance(named, list) and named[1:]:
        arguments.input = named.pop()  # --candidate took the table that follows it
    if bool(arguments.input) == bool(arguments.cand) or (arguments.cand and not arguments.ref):
        raise InputError("Give one table, or else both -c and -r.")
    return read(
        arguments, [arguments.input or arguments.cand], arguments.ref, columns=columns, **more
    )


def check_outputs(arguments: Namespace) -> None:
    """No output may replace a file that any other argument names."""
    given = {
        name: value if isinstance(value, list) else [value]
        for name, value in vars(arguments).items()
    }
    outputs = [path for name in _OUTPUTS for path in given.pop(name, ())]
    (store,) = given.pop("store", [None])
    others = [value for values in given.values() for value in values if isinstance(value, str)]
    check_targets(outputs, others, store)


def subsets(rows: FileRows, column: str | None) -> list[str] | str | None:
    """The labels that --by names. "length" stands for itself, unless a column has that name."""
    if column == "length" and not rows.cells(column).has(column):
        return column
    return labels(rows, column)


def labels(rows: FileRows, column: str | None) -> list[str] | None:
    """Those of a column, or else the lines of the file with that name."""
    if not column:
        return None
    if rows.cells(column).has(column) or not os.path.isfile(column):
        return rows.labels(column)
    lines = [line.strip() for line in TextFile(column).lines()]
    while lines and not lines[-1]:
        lines.pop()
    if "" in lines:
        raise InputError(f"{column}, line {lines.index('') + 1}, is blank. Give it a label.")
    if len(lines) != len(rows):
        raise InputError(
            f"{column} has {len(lines)} lines for {len(rows)} segments. Give a label for each."
        )
    return lines


def add_documents(parser: Any) -> None:
    about = "A column or file with each segment's document. Tests resample whole documents."
    add_flag(parser, "documents", metavar="COL", help=about)


def questions(rows: FileRows, column: str | None) -> list[str] | None:
    return rows.cells(column).questions(column) if column else None


def _delimiter(word: str) -> str:
    mark = "\t" if word in ("tab", r"\t") else word
    if len(mark) != 1 or mark in '"\r\n':
        raise ArgumentTypeError(f"{word!r} is not one character such as ; or the word tab")
    return mark
