"""Decide whether a file of texts is a table, or has one text on each line."""

import re
from collections.abc import Sequence
from itertools import islice

from bertscore.errors import InputError, warn
from bertscore.files.formats import format_of, read_table
from bertscore.files.table import HEADER_SEARCH_ROWS, Reading, Table, header_rank
from bertscore.files.text import TextFile
from bertscore.limits import MAX_LINE_CHARACTERS

_OBJECT = r'\s*(\[\s*)?\{\s*"[^"]*"\s*:'
_JSON = re.compile(rf'{_OBJECT}|\s*\[\s*(\[\s*)?("|\]|null)|\s*(".*"\s*\n\s*)*".*"\s*$')
_NAME = re.compile(r'\s*"?([^\W\d][\w:#/.-]*( [\w#]+){0,2}(?<!\.)|0|)"?\s*')
_TEXT_COLUMN = re.compile(
    r'"?((text|sentence|hyp|ref|cand|pred|output|answer|gold|target|summar|translation|response'
    r'|generat|completion)[a-z]{0,7}\d?|[a-z]+(_[a-z0-9]+)+)"?',
    re.IGNORECASE,
)


def open_source(path: str, wanted: Sequence[str], how: Reading) -> Table | TextFile:
    """The format is that of the flag. Without one, the name and the first lines must agree."""
    kind = how.input_format or format_of(path)
    if kind in ("parquet", "xlsx"):
        return read_table(path, kind, wanted, how)
    file = TextFile(path, how.encoding)
    if how.input_format is None:
        start = list(islice(filter(str.strip, file.lines(MAX_LINE_CHARACTERS)), HEADER_SEARCH_ROWS))
        if how.delimiter or how.quoting or how.header_row is not None:
            kind = kind or "lines"
        elif start:
            kind = _kind_by_content(file.name, kind, [line.strip("\r\n") for line in start], wanted)
    return file if kind in (None, "lines") else read_table(file, str(kind), wanted, how)


def _kind_by_content(name: str, kind: str | None, start: list[str], wanted: Sequence[str]) -> str:
    text, named = "\n".join(start), None
    is_json = (_JSON if kind in ("json", "jsonl") else re.compile(_OBJECT)).match(text)
    for line in start if kind else start[:1]:
        cells = re.split("[,;\t|]", line.replace('"', ""))
        named = named or (header_rank(cells, wanted)[0] and (kind or cells[1:]))
    if is_json and (kind or any(f'"{column.partition(".")[0]}' in text for column in wanted)):
        return "jsonl"
    if named and not is_json:
        return kind if kind in ("csv", "tsv") else "csv"
    in_doubt = bool(is_json)
    if kind in ("csv", "tsv"):
        rows = [re.sub('"[^"]*"', "text", line) for line in start]
        # In a sentence, a space follows a comma. In a table, it seldom does.
        mark = next((m for m in ("\t", r",(?! )", r";(?! )") if re.search(m, rows[0])), None)
        if mark and all(map(_NAME.fullmatch, re.split(mark, start[0]))):
            return kind
        if not mark and _TEXT_COLUMN.fullmatch(start[0].strip()):
            return kind
        if any(re.search(r'\t|^\d+,|(^|,) ?"[^"]*",|," ?[^"]*"$', line) for line in start):
            raise InputError(
                f"{name} looks like a table, but its first line is no header. Pass --header_row "
                "with the header's line, or with 0 if it has none. If each line is one text, pass "
                "--input_format lines."
            )
        quoted = any(re.fullmatch('".*"', line) for line in start)
        in_doubt = bool(mark or quoted or all(map(_NAME.fullmatch, re.split("[,;]", start[0]))))
    if in_doubt:
        warn(
            f"{name} may be a table, but was read as one text on each line. Pass --input_format "
            f"{kind or 'jsonl'} or --input_format lines to say which it is."
        )
    return "lines"
