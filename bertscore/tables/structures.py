"""Stop a run in which a file of lines has the structure of a table. Nothing here reads one."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from bertscore.errors import InputError, brief
from bertscore.limits import MAX_LINE_CHARACTERS
from bertscore.tables.files.speech_tables import CUE_TIMES
from bertscore.tables.table import HEADER_SEARCH_ROWS, column_key, header_rank
from bertscore.text_files import TextFile

# What people call a column of texts, beside our own names. pandas calls a nameless one 0.
USUAL_COLUMNS = frozenset(
    """text texts sentence sentences hyp hyps hypothesis hypotheses ref refs reference cand cands
    candidate candidates pred preds prediction predictions output outputs answer answers gold
    target targets summary summaries translation translations response responses generated
    generation generations completion completions caption captions truth 0""".split()
)
_SAMPLED_LINES = 200
_FEWEST_IDS = 5
_XML = re.compile(r"\s*<(\?xml|(src|ref|tst)set|mteval|dataset|doc\s|seg\s)", re.IGNORECASE)
_TIME_MARKED = re.compile(r"\S+ \S+ (?:\S+ )?\d+\.\d+ \d+\.\d+(?: .*)?")  # CTM and STM
_BY_ID = "--header_row 0 --id 1 --candidate 2 --reference 2"


def refuse_table(file: TextFile, wanted: Sequence[str]) -> None:
    start = list(islice(_filled(file), _SAMPLED_LINES))
    if start and (found := _structure(start, wanted)):
        raise InputError(
            f"{file.name} {found} If each line is one text, pass --input_format lines."
        )


def refuse_shared_ids(files: Sequence[TextFile]) -> None:
    """Lines that begin, or end, with the same distinct numbered words in two files have ids."""
    if len(files) < 2:
        return
    flags = {
        0: f"--input_format kaldi if a space follows them, or else --input_format csv {_BY_ID}",
        -1: "--input_format trn",
    }
    for end, flag in flags.items():
        ids = _ids(files[0], end)
        if len(ids) < _FEWEST_IDS:
            continue
        for other in files[1:]:
            if _ids(other, end) == ids:
                raise InputError(
                    f"The lines of {files[0].name} and {other.name} seem to have ids, such as "
                    f"{brief(min(ids))}, which would be scored as words. To pair the rows by them, "
                    f"pass {flag}. If they are part of the texts, pass --input_format lines."
                )


def names_a_column(line: str, wanted: Sequence[str]) -> bool:
    return header_rank(re.split("[,;\t|]", line.replace('"', "")), wanted)[0] > 0


def _filled(file: TextFile) -> Iterator[str]:
    return (line.strip("\r\n") for line in file.lines(MAX_LINE_CHARACTERS) if line.strip())


def _structure(start: list[str], wanted: Sequence[str]) -> str | None:
    """What the first lines are, and which flag reads that."""
    if start[0].split()[0] == "WEBVTT":
        return "is subtitles. Pass --input_format vtt."
    if any(CUE_TIMES.fullmatch(line.strip()) for line in start[:2]):
        return "is subtitles. Pass --input_format srt."
    if _XML.match(start[0]):
        return "is SGML or XML. Extract its segments, as `sacrebleu --echo` and `wmt-unwrap` do."
    if _is_json(start):
        return "is JSON. To read a field of it, pass --input_format jsonl."
    has_tabs = len({line.count("\t") for line in start}) == 1
    if has_tabs and any("\t" in line.strip() for line in start):
        return (
            "has columns between tabs. Pass --input_format tsv. Without a header, add "
            f"`{_BY_ID}` for ids and texts, or `--header_row 0 --reference 1 2` for two references."
        )
    if header_line(start[:HEADER_SEARCH_ROWS], wanted):
        return "starts with a table's header. Pass --input_format csv."
    if all(_TIME_MARKED.fullmatch(line) for line in start if not line.startswith(";;")):
        return (
            "is CTM or STM. Convert it to an id and a text on each line, for --input_format kaldi."
        )
    return None


def _is_json(start: list[str]) -> bool:
    """Whether each line is an object, or all of them are one document or the start of one."""
    whole = "\n".join(start)
    if not whole.lstrip().startswith(("{", "[")):
        return False
    try:
        return all(isinstance(json.loads(line), dict) for line in start) or len(start) == 1
    except (ValueError, RecursionError):
        pass
    try:
        json.loads(whole)
    except json.JSONDecodeError as error:
        return error.pos == len(whole) and len(start) == _SAMPLED_LINES
    except (ValueError, RecursionError):
        return False
    return True


def header_line(start: list[str], wanted: Sequence[str]) -> int | None:
    """Its number, from 1. In a sentence, a space follows a comma."""
    names = {"id", *USUAL_COLUMNS, *map(column_key, wanted)} - {"0"}
    for number, line in enumerate(start):
        cells = re.split("[\t|]|[,;](?! )", line.replace('"', ""))
        if cells[1:] and len(names.intersection(map(column_key, cells))) > bool(number):
            return number + 1  # Below a title, that takes two names.
    cells = re.split("[,;]", "".join(start[:1]).replace('"', ""))
    return 1 if cells[1:] and names.issuperset(map(column_key, cells)) else None


def _ids(file: TextFile, end: int) -> set[str]:
    """Each line's first or last word, if all of those differ, hold a digit, and stand by a text."""
    ids, has_text = set[str](), False
    for line in _filled(file):
        words = re.split(r"[\s|,;]+", line.strip())
        if line.startswith(";;"):  # sclite's comment
            continue
        if words[end] in ids or not any(map(str.isdigit, words[end])):
            return set()
        ids.add(words[end])
        has_text |= len(words) > 1
    return ids if has_text else set()
