"""Decide whether a file of texts is a table, or has one text on each line."""

import re
from collections.abc import Sequence
from itertools import islice

from bertscore.errors import InputError, warn
from bertscore.limits import MAX_LINE_CHARACTERS
from bertscore.tables import speech_tables
from bertscore.tables.formats import format_of, read_table
from bertscore.tables.table import HEADER_SEARCH_ROWS, ReadOptions, Table, header_rank
from bertscore.text_files import TextFile

_OBJECT = r'\s*(\[\s*)?\{\s*"[^"]*"\s*:'
_JSON = re.compile(rf'{_OBJECT}|\s*\[\s*(\[\s*)?("|\]|null)|\s*(".*"\s*\n\s*)*".*"\s*$')
_NAME = re.compile(r'"?([^\W\d][\w:#/.-]*( [\w#]+){0,2}(?<!\.)|0|)"?')
_TEXT_COLUMN = re.compile(
    r'"?((text|sentence|hyp|ref|cand|pred|output|answer|gold|target|summar|translation|response'
    r'|generat|completion)[a-z]{0,7}\d?|[a-z]+(_[a-z0-9]+)+)"?',
    re.IGNORECASE,
)
_MARKUP = re.compile(r"\s*<(\?xml|(src|ref|tst)set|mteval|dataset|doc\s|seg\s)", re.IGNORECASE)


def open_source(
    path: str, wanted: Sequence[str], how: ReadOptions, needs_table: bool
) -> Table | TextFile:
    """The format is that of the flag. Without one, the name and the first lines must agree."""
    kind = how.input_format or format_of(path)
    source = path if kind in ("parquet", "xlsx") else TextFile(path, how.encoding)
    if isinstance(source, TextFile) and how.input_format is None and not (kind and needs_table):
        if kind:
            source.check_table_size()
        start = list(
            islice(filter(str.strip, source.lines(MAX_LINE_CHARACTERS)), HEADER_SEARCH_ROWS)
        )
        if start and not (how.delimiter or how.quoting or how.header_row is not None):
            kind = _kind_by_content(
                source.name, kind, [line.strip("\r\n") for line in start], wanted
            )
    if isinstance(source, TextFile) and kind in (None, "lines"):
        if needs_table:
            raise InputError(
                f"{source.name} is not a table with these columns, or its name hides its format. "
                "Pass --input_format, or give files of lines with -c and -r, and without --id."
            )
        return source
    return read_table(source, str(kind), wanted, how)


def _are_names(cells: Sequence[str]) -> bool:
    return all(_NAME.fullmatch(cell.strip()) for cell in cells)


def _kind_by_content(name: str, kind: str | None, start: list[str], wanted: Sequence[str]) -> str:
    text = "\n".join(line[:10_000] for line in start)
    if kind in speech_tables.FORMATS:
        return kind
    if subtitles := speech_tables.subtitle_format(start):
        return subtitles
    is_named_json = kind in ("json", "jsonl")
    if _MARKUP.match(text):
        raise InputError(
            f"{name} is SGML or XML, whose tags would be scored. Extract its segments, one to a "
            "line, as `sacrebleu --echo` and `wmt-unwrap` do. Or pass --input_format lines."
        )
    is_json = re.search(f"^{_OBJECT}", text, re.MULTILINE) or (is_named_json and _JSON.match(text))
    if is_json and (
        is_named_json or any(f'"{column.partition(".")[0]}' in text for column in wanted)
    ):
        return "jsonl"
    is_json = is_json and re.match(_OBJECT, text)
    for line in start if kind else start[:1]:
        cells = re.split("[,;\t|]", line.replace('"', ""))
        hits = header_rank(cells, wanted)[0]
        # A sentence may begin with a column's name: "Reference, in logic, is a relation."
        is_header = kind or hits > 1 or (cells[1:] and not re.search("[,;] ", line))
        if hits and is_header and not is_json:
            return kind if kind in ("csv", "tsv") else "csv"
    in_doubt = bool(is_json or (hits and cells[1:] and _are_names(cells)))
    if kind in ("csv", "tsv"):
        rows = [re.sub('"[^"]*"', "text", line) for line in start]
        # In a sentence, a space follows a comma. In a table, it seldom does.
        mark = next((m for m in ("\t", r",(?! )", r";(?! )") if re.search(m, rows[0])), None)
        if mark and _are_names(re.split(mark, start[0])):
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
        in_doubt = bool(mark or quoted or _are_names(re.split("[,;]", start[0])))
    speech_tables.refuse_transcripts(name, [line[:10_000] for line in start])
    if in_doubt:
        warn(
            f"{name} may be a table, but was read as one text on each line. Pass --input_format "
            f"{kind or ('jsonl' if is_json else 'csv')} or --input_format lines to say which it is."
        )
    return "lines"
