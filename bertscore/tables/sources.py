"""Open a file as a table or as lines. Its name or a flag decides which, and never its content."""

import re
from collections.abc import Sequence
from itertools import islice

from bertscore.errors import InputError, brief
from bertscore.limits import MAX_LINE_CHARACTERS
from bertscore.tables import structures
from bertscore.tables.cells import ends_sentence
from bertscore.tables.files.formats import format_of, read_table
from bertscore.tables.table import (
    HEADER_SEARCH_ROWS,
    ReadOptions,
    Table,
    column_key,
    header_rank,
    is_empty,
)
from bertscore.text_files import TextFile


def open_source(
    path: str, wanted: Sequence[str], how: ReadOptions, needs_table: bool
) -> Table | TextFile:
    """`needs_table` says that only a table will do, because of the command or of a flag."""
    kind = how.input_format or format_of(path)
    source = path if kind in ("parquet", "xlsx") else TextFile(path, how.encoding)
    may_lack_header = not needs_table and how.header_row is None
    if isinstance(source, TextFile):
        if kind == "lines" and needs_table:
            raise InputError(
                f"{source.name} must be a table here, and not lines. Leave out --input_format "
                "lines, or give files of lines with -c and -r, and without --id or a column."
            )
        if kind is None and not needs_table:
            structures.refuse_table(source, wanted)
        if kind in (None, "lines") and not needs_table:
            return source
        source.check_table_size()
        start = list(islice(source.lines(MAX_LINE_CHARACTERS), HEADER_SEARCH_ROWS))
        kind = kind or ("jsonl" if "".join(start).lstrip()[:1] in ("[", "{") else "csv")
        if may_lack_header and not any(structures.names_a_column(line, wanted) for line in start):
            # Only a header of usual names tells that the lines above it are titles.
            filled = (number for number, line in enumerate(start, 1) if line.strip(" ,;\t\r\n"))
            how = how._replace(
                header_row=structures.header_line(start, wanted) or next(filled, None)
            )
    table = read_table(source, str(kind), wanted, how)
    if table.is_sheet and may_lack_header and not _has_header(table, wanted):
        return read_table(source, str(kind), wanted, how._replace(header_row=0))
    return table


def _has_header(table: Table, wanted: Sequence[str]) -> bool:
    """False for one column that starts with a sentence. Any doubt is an error."""
    names = [str(name) for name in table.header]
    if not names or header_rank(names, wanted)[0]:
        return True
    has_sentence = any(len(name.split()) > 3 or ends_sentence(name) for name in names)
    if len(names) == 1:
        is_usual = structures.USUAL_COLUMNS.intersection(column_key(names[0]).split())
        stands_out = "_" in names[0] and not any("_" in str(row[0]) for row in table.rows[:1])
        if has_sentence or is_usual or stands_out:
            return not has_sentence
    elif not has_sentence and not any(re.fullmatch(r"[\W\d]+", name) for name in names[:-1]):
        nameless = [index for index, name in enumerate(names) if index and not name.strip()]
        if is_empty(row[index] for row in table.rows[:1] for index in nameless):  # or a title
            return True
    raise InputError(
        f"The first row of {table.name}, {brief(', '.join(names))}, may be a header or a text. "
        "Pass --header_row with the header's line, or with 0 if there is none. If each line is "
        "one text, pass --input_format lines."
    )
