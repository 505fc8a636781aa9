"""The option `clean`: take off what no reader sees, or counts as part of the answer."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex

from bertscore.notes import Note, Notes
from bertscore.prose.reasoning import MARKS, find_reasoning, has_mark
from bertscore.prose.rewriting import Rewritten
from bertscore.prose.screening import holding, not_ascii

# What generators leave in a text that was decoded with its special tokens.
SPECIAL_TOKENS = re.compile(
    r"</?s>|<pad>|\[(?:PAD|CLS|SEP)\]|<[be]os>|<(?:start|end)_of_turn>|<seed:[be]os>"
    r"|<\|\w{1,30}\|?>|<\w{1,30}\|>|<\uff5c[\w\u2581]{1,30}\uff5c>"
)
SPECIAL_TOKEN_MARKS = "<", "["  # Each of them holds one.
_SPECIAL_START = re.compile(
    rf"\A\s*(?:(?:{SPECIAL_TOKENS.pattern})(?:(?:assistant|model)\n)?(?! [a-z])\s*)+"
)
# Searched from the end, which keeps the time linear in a long run of padding.
_SPECIAL_END = regex.compile(rf"(?r)(?:\s*(?:{SPECIAL_TOKENS.pattern}))+\s*\Z")
_ANSWER_BOX = re.compile(r"<\|(?:begin|end)_of_box\|>")  # GLM puts these around its result.

# The joiners U+200C and U+200D are as invisible as these, but they spell words.
_UNSEEN = {
    **dict.fromkeys("\u200b\u2060\ufeff\u00ad", ""),
    **dict.fromkeys(map(chr, [0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]), " "),
    "\u2011": "-",
}
_ANY_UNSEEN = re.compile(f"[{''.join(_UNSEEN)}]")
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
# Composing takes quadratic time in the marks on one letter. No script puts this many on one.
_MOST_MARKS = 100


class Cleaned(NamedTuple):
    words: Rewritten
    notes: Notes = frozenset()


def cleaned(
    text: str, level: str, keeps_markdown: bool = False, is_source: bool = False
) -> Cleaned:
    """Clean a text at the `level` "none", "safe" or "chat".

    Args:
        keeps_markdown: Leave the Markdown in, for a caller that parses it itself.
        is_source: The text is a source. No model wrote it, so none of it is reasoning.
    """
    words = Rewritten(text)
    if level == "none":
        has_reasoning = not is_source and find_reasoning(text).end > 0
        return Cleaned(words, frozenset([Note.REASONING] if has_reasoning else []))
    words = _composed(_translated(words, _UNSEEN))
    notes = set[Note]()
    if not is_source:
        words, notes = _without_reasoning(words)
    if level == "chat":
        words = _without_special_tokens(words)
    if level == "chat" and not keeps_markdown:
        from bertscore.prose import citations, markdown  # Their parsers take long to import.

        document = markdown.parse(words.text, citations.citation_spans)
        words = markdown.as_plain_text(words, document)
        if document.is_too_deep:
            notes.add(Note.TOO_DEEP)
    if level == "chat":
        words = _translated(_without_emoji(words), _TYPOGRAPHIC)
    return Cleaned(words, frozenset(notes))


def cleaned_among(texts: Sequence[str], level: str) -> dict[int, Cleaned]:
    """By its number, each text that `cleaned` may change or note. Few need it but for "chat"."""
    suspects = set(range(len(texts))) if level == "chat" else holding(texts, MARKS)
    if level == "safe":
        suspects.update(
            number
            for number in not_ascii(texts)
            if _ANY_UNSEEN.search(texts[number])
            or not unicodedata.is_normalized("NFC", texts[number])
        )
    return {number: cleaned(texts[number], level) for number in suspects}


def _without_reasoning(text: Rewritten) -> tuple[Rewritten, set[Note]]:
    end, note = find_reasoning(text.text)
    notes = {note} if note else set()
    if has_mark(text.text[end:]):
        notes.add(Note.POSSIBLE_REASONING)
    if not end:
        return text, notes
    answer = text.part(end, len(text.text))
    if not SPECIAL_TOKENS.sub("", answer.text).strip():
        notes = {Note.ONLY_REASONING}
    return answer, notes


def _without_special_tokens(text: Rewritten) -> Rewritten:
    """Those at the two ends. One in the middle of a text is being spoken of."""
    text = text.replaced(_ANSWER_BOX, "").replaced(_SPECIAL_START, "")
    ending = _SPECIAL_END.search(text.text)
    return text.part(0, ending.start()) if ending else text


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


def _without_emoji(text: Rewritten) -> Rewritten:
    if text.text.isascii():
        return text
    return text.edited(
        (emoji.start(), emoji.end(), "" if emoji["touches_word"] is None else emoji["space"] or "")
        for emoji in regex.finditer(_EMOJI, text.text)
    )
