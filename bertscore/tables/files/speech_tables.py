"""Transcripts and subtitles, whose ids and times are not words: Kaldi, sclite, SRT and WebVTT."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from bertscore.errors import InputError, brief
from bertscore.tables.table import Table
from bertscore.text_files import TextFile

FORMATS = ("kaldi", "trn", "srt", "vtt")

_LINE = {
    "kaldi": re.compile(r"(?P<id>\S+)(?:\s+(?P<text>.*))?"),
    "trn": re.compile(r"(?P<text>.*?) ?\((?P<id>[^\s()]+)(?: -?\d+)?\)"),
}
_ALTERNATIVES = re.compile(r"\{[^{}/]*/[^{}]*\}")  # sclite's
_TIME = r"(?:(\d+):)?(\d\d):(\d\d)[.,](\d{3})"
CUE_TIMES = re.compile(rf"{_TIME}\s*-->\s*{_TIME}.*")
_CUE_MARKUP = {
    "vtt": re.compile(r"<[^\s<>][^<>]*>"),  # In its texts, a bracket is written &lt;.
    "srt": re.compile(r"</?(?:[bisu]|font)\b[^<>]*>|\{\\[^{}]*\}", re.IGNORECASE),
}


def read(file: TextFile, kind: str) -> Table:
    entries = list(_utterances(file, kind) if kind in _LINE else _cues(file, kind))
    rows = [[key, text] for _, key, text in entries]
    numbers = [number for number, _, _ in entries]
    return Table(file.name, kind, ["id", "text"], rows, numbers, is_keyed=True)


def _utterances(file: TextFile, kind: str) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(map(str.strip, file.lines()), 1):
        if not line or line.startswith(";;"):  # sclite's comment
            continue
        if not (found := _LINE[kind].fullmatch(line)):
            raise InputError(
                f"{file.name}, line {number}, does not end with an id in brackets, such as "
                "(spk1-0002). Add one, or choose another --input_format."
            )
        if choice := _ALTERNATIVES.search(line):
            raise InputError(
                f"{file.name}, line {number}, has the alternatives {brief(choice[0])}, which would "
                "all be scored. Keep one, or give each reading as a reference of its own."
            )
        yield number, found["id"], (found["text"] or "").strip()


def _cues(file: TextFile, kind: str) -> Iterator[tuple[int, str, str]]:
    """A cue's id is its times, so that two files pair up only where they are cut alike."""
    seen: Counter[str] = Counter()
    lines = enumerate((line.rstrip("\r\n") for line in file.lines()), 1)
    for _, group in groupby(lines, lambda line: bool(line[1])):
        numbers, written = zip(*group, strict=True)
        block = [line.strip() for line in written]
        timed = {i: times for i, line in enumerate(block) if (times := CUE_TIMES.fullmatch(line))}
        opening = [line for line in block[: min(timed, default=None)] if line]
        is_remark = opening and opening[0].split()[0] in ("WEBVTT", "NOTE", "STYLE", "REGION")
        if len(opening) > bool(timed) and not is_remark:  # One line may name a cue.
            raise InputError(
                f"{file.name}, line {numbers[0]}, does not start a cue. Give each cue a line of "
                "times, and put no empty line within one."
            )
        for start, end in pairwise([*timed, len(block)]):
            words = block[start + 1 : end]
            follows_gap = words[-2:-1] == [""] or (kind == "srt" and "".join(words[-1:]).isdigit())
            if end < len(block) and follows_gap:
                words.pop()  # the next cue's name
            parts = map(int, timed[start].groups(0))
            key = "{:02}:{:02}:{:02}.{:03} --> {:02}:{:02}:{:02}.{:03}".format(*parts)
            seen[key] += 1
            text = html.unescape(_CUE_MARKUP[kind].sub("", " ".join(filter(None, words))))
            yield numbers[start], key if seen[key] == 1 else f"{key} ({seen[key]})", text.strip()
