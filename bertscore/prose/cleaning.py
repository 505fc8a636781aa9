"""The option `clean`: take off what no reader sees, or counts as part of the answer."""

import re
import unicodedata
from typing import NamedTuple

import regex

from bertscore.notes import Note, Notes
from bertscore.prose.reasoning import Block, reasoning_blocks
from bertscore.prose.rewriting import Rewritten

# What generators leave in a text that was decoded with its special tokens.
SPECIAL_TOKENS = re.compile(
    r"</?s>|<pad>|\[(?:PAD|CLS|SEP)\]|<\|\w{1,30}\|>|<[be]os>|<(?:start|end)_of_turn>"
)

# The joiners U+200C and U+200D are as invisible as these, but they spell words.
_UNSEEN = {
    **dict.fromkeys("\u200b\u2060\ufeff\u00ad", ""),
    **dict.fromkeys(map(chr, [0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]), " "),
    "\u2011": "-",
}
_TYPOGRAPHIC = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"'),
    **dict.fromkeys("\u2010\u2012\u2013\u2014\u2015\u2212", "-"),
    "\u2026": "...",
}
# Unicode counts the marks of copyright and trade, and arrows, among the pictures. They are text.
_PICTURE = (
    r"(?![\u00a9\u00ae\u2122\u203c\u2049\u2194-\u21aa](?!\ufe0f))"
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}]"
    r"[\p{Emoji_Modifier}\ufe0f\u200d\U000e0020-\U000e007f]*"
)
_EMOJI = rf"(?P<space> )?(?:{_PICTURE})+(?P<touches_word>(?=\w))?|\ufe0f?\u20e3"
_BLANKS = re.compile(r"\s*")
# Composing takes quadratic time in the marks on one letter. No script puts this many on one.
_MOST_MARKS = 100


class Cleaned(NamedTuple):
    words: Rewritten
    notes: Notes = frozenset()


def cleaned(text: str, level: str, keeps_markdown: bool = False) -> Cleaned:
    """`level` is "none", "safe" or "chat". A caller that parses the Markdown itself keeps it."""
    words = Rewritten(text)
    notes = set[Note]()
    if level == "none":
        return Cleaned(words, frozenset([Note.REASONING] if reasoning_blocks(text) else []))
    words = _composed(_translated(words, _UNSEEN))
    # What stood on the two sides of a block may spell another mark, or one letter.
    while blocks := reasoning_blocks(words.text):
        words = _composed(_without(words, blocks))
        if not SPECIAL_TOKENS.sub("", words.text).strip():
            notes = {Note.ONLY_REASONING}
        elif not blocks[-1].is_closed:
            notes = {Note.OPEN_REASONING}
    if level == "chat" and not keeps_markdown:
        from bertscore.prose import markdown  # Its parser takes long to import.

        document = markdown.parse(words.text, hides_citations=True)
        words = markdown.as_plain_text(words, document)
        notes.update([Note.TOO_DEEP] if document.is_too_deep else [])
    if level == "chat":
        words = _translated(_without_emoji(words), _TYPOGRAPHIC)
    return Cleaned(words, frozenset(notes))


def _translated(text: Rewritten, table: dict[str, str]) -> Rewritten:
    if text.text.isascii():
        return text
    return text.replaced(re.compile(f"[{''.join(table)}]"), table.__getitem__)


def _composed(text: Rewritten) -> Rewritten:
    """Letter by letter, so that each keeps its place."""
    if unicodedata.is_normalized("NFC", text.text):
        return text
    return text.edited(
        (letter.start(), letter.end(), unicodedata.normalize("NFC", letter[0]))
        for letter in regex.finditer(r"\X", text.text)
        if len(letter[0]) <= _MOST_MARKS
    )


def _without(text: Rewritten, blocks: list[Block]) -> Rewritten:
    """Where white space comes before a block, that after it goes too."""

    def with_blanks(start: int, end: int) -> int:
        blanks = _BLANKS.match(text.text, end)
        return blanks.end() if blanks and text.text[start - 1 : start].isspace() else end

    return text.edited((start, with_blanks(start, end), "") for start, end, _ in blocks)


def _without_emoji(text: Rewritten) -> Rewritten:
    if text.text.isascii():
        return text
    return text.edited(
        (emoji.start(), emoji.end(), "" if emoji["touches_word"] is None else emoji["space"] or "")
        for emoji in regex.finditer(_EMOJI, text.text)
    )
