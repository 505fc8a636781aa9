"""Transcripts and subtitles, whose ids and times are not words: Kaldi, sclite, SRT and WebVTT."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from bertscore.errors import InputError, brief
from bertscore.tables.table import Table
from bertscore.text_files import TextFile

FORMATS = ("kaldi", "trn", "srt", "vtt")

_LINE = {
    "kaldi": re.compile(r"(?P<id>\S+)(?:\s+(?P<text>.*))?"),
    "trn": re.compile(r"(?P<text>.*?) ?\((?P<id>[^\s()]+)(?: -?\d+)?\)"),
}
# Such as utt1, spk1-0002, 1034-20871-0005 or 0001, but not 1990, 12. or 1st.
_ID = re.compile(r"(?!\d+(?:st|nd|rd|th|s)$)(?=.*\d)(?=.*[A-Za-z_-]|0\d)\w[\w./-]+\w", re.ASCII)
_TIME = r"(?:(\d+):)?(\d\d):(\d\d)[.,](\d{3})"
_CUE_TIMES = re.compile(rf"{_TIME}\s*-->\s*{_TIME}.*")
_CUE_MARKUP = re.compile(r"</?(?:[biuv]|c|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_TIME_MARKED = re.compile(r"\S+ \S+ (?:\S+ )?\d+\.\d+ \d+\.\d+(?: .*)?")  # CTM and STM


def subtitle_format(start: Sequence[str]) -> str | None:
    """Given a file's first lines. Subtitles have no other reading."""
    if start[0].startswith("WEBVTT"):
        return "vtt"
    return "srt" if any(_CUE_TIMES.fullmatch(line.strip()) for line in start[:2]) else None


def refuse_transcripts(name: str, start: Sequence[str]) -> None:
    """If each of a file's first lines has an id, ask the user: it could be a word instead."""
    lines = [line.strip() for line in start if not line.startswith(";;")]
    if lines and all(map(_TIME_MARKED.fullmatch, lines)):
        raise InputError(
            f"{name} looks like CTM or STM, whose times would be scored. Convert it to an id and a "
            "text on each line, and pass --input_format kaldi. Or pass --input_format lines."
        )
    for kind, pattern in _LINE.items():
        ids = [found["id"] for line in lines if (found := pattern.fullmatch(line))]
        is_telling = len(ids) > 1 or (ids and re.search(r"[-_]\d{3}", ids[0]))
        if is_telling and len(set(ids)) == len(lines) and all(map(_ID.fullmatch, ids)):
            raise InputError(
                f"Each line of {name} seems to have an id, such as {brief(ids[0])}, which would be "
                f"scored as a word. Pass --input_format {kind} to pair the rows by those ids, or "
                "--input_format lines if they are part of the texts."
            )


def read(file: TextFile, kind: str) -> Table:
    entries = list(_utterances(file, kind) if kind in _LINE else _cues(file))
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
        yield number, found["id"], (found["text"] or "").strip()


def _cues(file: TextFile) -> Iterator[tuple[int, str, str]]:
    """A cue's id is its times, so that two files pair up only where they are cut alike."""
    seen: Counter[str] = Counter()
    lines = enumerate(map(str.strip, file.lines()), 1)
    for has_text, group in groupby(lines, lambda line: bool(line[1])):
        numbers, block = zip(*group, strict=True)
        if not has_text or block[0].startswith(("WEBVTT", "NOTE", "STYLE", "REGION")):
            continue
        timed = {i: times for i, line in enumerate(block) if (times := _CUE_TIMES.fullmatch(line))}
        if list(timed) not in ([0], [1]):
            raise InputError(
                f"{file.name}, line {numbers[0]}, does not start one cue. Give each cue a line of "
                "times, and put a blank line between cues and none within one."
            )
        ((index, times),) = timed.items()
        key = "{:02}:{:02}:{:02}.{:03} --> {:02}:{:02}:{:02}.{:03}".format(
            *map(int, times.groups(0))
        )
        seen[key] += 1
        text = html.unescape(_CUE_MARKUP.sub("", " ".join(block[index + 1 :])))
        yield numbers[0], key if seen[key] == 1 else f"{key} ({seen[key]})", text.strip()
