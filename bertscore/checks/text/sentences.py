"""Cut a text into sentences, each of which knows its place in the user's own string."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import sentencex

from bertscore.prose import markdown
from bertscore.prose.cleaning import SPECIAL_TOKENS
from bertscore.prose.markdown import HIDDEN, Block, Kind, SpanFinder
from bertscore.prose.rewriting import Edit, Rewritten, Span

_WORD = re.compile(r"[^\W_]")
# Text without punctuation is cut at a space, so that no sentence outgrows the model.
_PIECE = re.compile(r"\S.{0,498}\S(?=\s|$)|\S{1,500}", re.DOTALL)
_SLICE = 10_000  # the splitter's time grows with the square of a paragraph's length
# The splitter keeps whatever is between quotation marks together, however long it is.
_UNSEEN = re.compile(
    rf"[\n{HIDDEN}\ud800-\udfff\"“”„«»「」『』]|(?<!\w)['‘]|(?<![^\W\d])['’](?!\w)"  # noqa: RUF001
)
_OPENING_MARKS = f"{HIDDEN}\"'“„«‘「『"  # noqa: RUF001
_BARS = re.compile(r"\|")


class Sentence(NamedTuple):
    start: int
    end: int
    words: Rewritten  # without markup. A table's row has its header's words before each cell.
    kind: Kind
    lead_in: int | None  # the number of the sentence that introduces it

    @property
    def text(self) -> str:
        return self.words.text


class Sentences(list[Sentence]):
    is_too_deep = False  # as in `markdown.Document`


def split(text: Rewritten, lang: str = "en", hidden: SpanFinder | None = None) -> Sentences:
    """`hidden` is as in `markdown.parse`."""
    text = text.replaced(SPECIAL_TOKENS, " ")
    document = markdown.parse(text.text, hidden)
    visible = text._replace(text=document.visible)
    sentences = Sentences()
    sentences.is_too_deep = document.is_too_deep
    introducers: dict[int | None, int | None] = {None: None}  # each block's last sentence
    for number, block in enumerate(document.blocks):
        lead_in = introducers[block.lead_in]
        parts = _parts(visible, document.blocks, block, lang)
        worded = [(span, words) for span, words in parts if _WORD.search(words.text)]
        for index, (span, words) in enumerate(worded, 1):
            kind = "prose" if block.kind == "title" and index < len(worded) else block.kind
            start, end = text.origin(*span)
            sentences.append(Sentence(start, end, words=words, kind=kind, lead_in=lead_in))
        introducers[number] = len(sentences) - 1 if worded else lead_in
    return sentences


def _parts(
    visible: Rewritten, blocks: Sequence[Block], block: Block, lang: str
) -> Iterator[tuple[Span, Rewritten]]:
    if block.cells:
        row = visible.text[block.start : block.end]
        header = blocks[block.lead_in or 0].cells if block.kind == "row" else ()
        span = block.end - len(row.lstrip()), block.start + len(row.rstrip())
        yield span, _row(visible, block, header)
        return
    whole = [(block.start, block.end)]
    for span in whole if block.kind == "code" else _spans(visible.text, *whole[0], lang):
        for piece in _PIECE.finditer(visible.text, *span):
            yield piece.span(), markdown.shown(visible.part(*piece.span()))


def _row(visible: Rewritten, row: Block, header: Sequence[Span]) -> Rewritten:
    """Such as "Plan: Basic, Price: 5"."""

    def words(cell: Span) -> str:
        return markdown.shown(visible.part(*cell).replaced(_BARS, " ")).text

    edits: list[Edit] = []
    cursor = 0
    for cell, name_cell in zip_longest(row.cells, header[: len(row.cells)]):
        if words(cell):
            name = words(name_cell) if name_cell else ""
            joint = (", " if edits else "") + (f"{name}: " if name else "")
            edits.append((cursor, cell[0] - row.start, joint))
            cursor = cell[1] - row.start
    edits.append((cursor, row.end - row.start, ""))
    return markdown.shown(visible.part(row.start, row.end).edited(edits).replaced(_BARS, " "))


def _spans(visible: str, start: int, end: int, lang: str) -> Iterator[Span]:
    while start < end:
        part = visible[start : min(end, start + _SLICE)]
        boundaries = sentencex.get_sentence_boundaries(lang, _UNSEEN.sub(" ", part))
        cuts = [_before_opening_marks(part, boundary["end_index"]) for boundary in boundaries[:-1]]
        # The last sentence of a slice may go on in the next one, so it is split again there.
        if not any(cuts) or start + len(part) == end:
            cuts.append(len(part))
        yield from ((start + a, start + b) for a, b in zip([0, *cuts], cuts, strict=False))
        start += cuts[-1]


def _before_opening_marks(part: str, cut: int) -> int:
    """The splitter saw them as spaces, and left them with the sentence before."""
    moved = len(part[max(cut - 20, 0) : cut].rstrip(_OPENING_MARKS)) + max(cut - 20, 0)
    return moved if part[moved - 1 : moved].isspace() else cut
