"""Cut prose, lists and Markdown into sentences, as spans of the user's own string."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import sentencex

_MARKER = re.compile(r"[ \t>]*(?:(?P<heading>#{1,6})\s|[-*+\u2022]\s|\d{1,3}[.)]\s|(?P<row>\|))?")
_FENCE = re.compile(r"\s*(```|~~~)[\w+-]*\s*")
_CITATION = r"\[\^?\d{1,3}\^?\]"
_MARKUP = re.compile(rf"\*\*|__|`|(?<!\w)\*(?=\w)|(?<=\w)\*(?!\w)| ?{_CITATION}")
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\s]*\)")
_BOLD_LINE = re.compile(r"\*\*[^*]*[^*.!?]\*\*\s*")
_WORD = re.compile(r"[^\W_]")
# Text without punctuation is cut at a space, so that no sentence outgrows the model.
_PIECE = re.compile(r"\S.{0,498}\S(?=\s|$)|\S{1,500}", re.DOTALL)
_WRAPPED = 60  # characters in a line that may have been broken only for its width
_SLICE = 10_000  # the splitter's time grows with the square of a paragraph's length
_TITLE_WORDS = 8


class Sentence(NamedTuple):
    start: int
    end: int
    words: str  # without markup
    is_title: bool  # a short heading or lead-in without a figure, such as "Key points:"


def split(text: str, lang: str) -> list[Sentence]:
    found = []
    for start, end, is_heading in _blocks(text):
        for span in _spans(text, start, end, lang):
            for piece in _PIECE.finditer(text, *span):
                if _WORD.search(words := plain(piece[0])):
                    is_bold = _BOLD_LINE.fullmatch(text, start, end)
                    introduces = is_heading or is_bold or words.endswith((":", "\uff1a"))
                    is_short = len(words.split()) <= _TITLE_WORDS and not re.search(r"\d", words)
                    found.append(Sentence(*piece.span(), words, bool(introduces and is_short)))
    return found


def plain(text: str) -> str:
    """Without emphasis, link targets or citation marks such as [1], and on one line."""
    return " ".join(_MARKUP.sub("", _LINK.sub(r"\1", text)).split())


def _blocks(text: str) -> list[tuple[int, int, bool]]:
    """Paragraphs, list items, table rows and headings, without their markers."""
    blocks: list[tuple[int, int, bool]] = []
    open_line = ""
    for line in re.finditer(r"[^\r\n]*(?:\r\n|[\r\n]|$)", text):
        marker = _MARKER.match(line[0])
        assert marker
        body = "" if _FENCE.fullmatch(line[0]) else line[0][marker.end() :].strip()
        goes_on = len(open_line) >= _WRAPPED or body[:1].islower()
        if body and open_line and goes_on and not marker[0].strip():
            blocks[-1] = blocks[-1][0], line.end(), False
        elif body:
            blocks.append((line.start() + marker.end(), line.end(), bool(marker["heading"])))
        open_line = "" if marker["heading"] or marker["row"] or body.endswith(":") else body
    return blocks


def _spans(text: str, start: int, end: int, lang: str) -> Iterator[tuple[int, int]]:
    while start < end:
        part = re.sub("[\r\n\ud800-\udfff]", " ", text[start : min(end, start + _SLICE)])
        cuts = [one["end_index"] for one in sentencex.get_sentence_boundaries(lang, part)][:-1]
        # The last sentence of a slice may go on in the next one, so it is split again there.
        if not cuts or start + len(part) == end:
            cuts.append(len(part))
        yield from ((start + a, start + b) for a, b in zip([0, *cuts], cuts, strict=False))
        start += cuts[-1]
