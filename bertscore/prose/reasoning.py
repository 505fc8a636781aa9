"""Find the reasoning that a model has written before its answer.

A block counts only at the start of a text, and only with the exact marks of a real model. A mark
that is quoted, in code, or a word of a sentence is part of the text.
"""

import re
from typing import NamedTuple

import regex

from bertscore.notes import Note


class _Format(NamedTuple):
    opening: re.Pattern[str]
    closing: re.Pattern[str]
    may_lack_opening: bool  # A chat template can hold the opening mark.
    is_plain_word: bool  # The opening mark could be ordinary text.


def _format(opening: str, closing: str, prefilled: bool = True, plain: bool = False) -> _Format:
    return _Format(re.compile(opening), re.compile(closing), prefilled and not plain, plain)


def _tags(name: str, prefilled: bool = True) -> _Format:
    return _format(f"<{name}>", f"</{name}>", prefilled)


_FORMATS = [
    _tags("think"),  # DeepSeek, Qwen, GLM and most others
    _tags("thinking"),
    _tags("thought"),  # EXAONE Deep, Gemini's OpenAI-compatible endpoint
    _tags("reasoning", prefilled=False),  # gpt-oss on Bedrock
    _tags("seed:think"),
    _tags("mm:think"),  # MiniMax
    _tags("longcat_think"),
    _format(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    _format("◁think▷", "◁/think▷"),  # Kimi
    _format(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    _format(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    _format(r"<\|channel>thought", r"<channel\|>"),  # Gemma
    _format(r"<unused94>thought", "<unused95>"),  # MedGemma
    _format(  # gpt-oss
        r"<\|channel\|>analysis(?:<\|message\|>)?",
        r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final"
        r"(?: ?<\|constrain\|> ?\w{1,20}| \w{1,20})?<\|message\|>",
    ),
    _format(r'<details type="reasoning"[^<>\n]{0,200}>', "</details>", False),  # Open WebUI
    _format(r"analysis(?=\S)", "assistantfinal", plain=True),  # gpt-oss, without special tokens
    _format(r"Thinking\.\.\.(?=\r?\n)", r"(?m)^\.\.\.done thinking\.", plain=True),  # Ollama
]
# What a decoder may have left before the model's first word.
_TURN_START = re.compile(
    r"\s*(?:(?:<s>|<bos>|<pad>|<\|im_start\|>assistant|<\|start\|>assistant|<\|assistant\|>"
    r"|<\uff5cAssistant\uff5c>|<start_of_turn>model|<\|turn>model)\s*)*"
)
MARKS = "<", "◁", "THINK]", "assistantfinal", "done thinking"  # Any reasoning holds one of them.

_CONTEXT = 300  # characters on each side of a mark that are searched for quotation marks
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)
_LEFT_BRACKETS = "([{“„«»「『【《\uff08\u2018\u201a\u2039"
_RIGHT_BRACKETS = ")]}”“»«」』】》\uff09\u2019\u2018\u203a"
_BRACKETS = list(zip(_LEFT_BRACKETS, _RIGHT_BRACKETS, strict=True))
_OPENING_APOSTROPHE = re.compile(r"(?<![^\s(\[{=,:])'|\b[rbf]'")
_CLOSING_APOSTROPHE = re.compile(r"(?<=\S)'(?!\w)")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}\u2026][\p{Pe}\p{Pf}\"'*$`]* *\Z")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
_GOES_ON = regex.compile(r" +\p{Ll}")
_PUNCTUATION = regex.compile(r" ?(?:[\p{Terminal_Punctuation}\p{Pe}\p{Pf}](?![\d.])|[\u2014|] )")


class Reasoning(NamedTuple):
    """`text[:end]` is reasoning, and `note` says how it was found. Without any, `end` is 0."""

    end: int = 0
    note: Note | None = None


def find_reasoning(text: str) -> Reasoning:
    if not any(mark in text for mark in MARKS):
        return Reasoning()
    found = _opened_block(text, 0) or _unopened_block(text)
    while found.end and (further := _opened_block(text, found.end)) and further.end:
        found = found._replace(end=further.end)
    return found


def has_mark(text: str) -> bool:
    """Whether any mark that cannot be an ordinary word stands anywhere in the text."""
    return any(mark in text for mark in MARKS) and any(
        (not form.is_plain_word and form.opening.search(text))
        or (form.closing.pattern != "</details>" and form.closing.search(text))
        for form in _FORMATS
    )


def _opened_block(text: str, start: int) -> Reasoning | None:
    """The block whose opening mark stands at `start`. None if no mark does."""
    turn_start = _TURN_START.match(text, start)
    for form in _FORMATS:
        if opening := form.opening.match(text, turn_start.end() if turn_start else start):
            break
    else:
        return None
    has_closing = False
    for closing in form.closing.finditer(text, opening.end()):
        has_closing = True
        if _closes_block(text, opening.end(), closing):
            return Reasoning(closing.end(), Note.REASONING_LEFT_OUT)
    if form.is_plain_word:
        return None
    after = text[opening.end() : opening.end() + _CONTEXT]
    is_word = (
        _GOES_ON.match(after) or _PUNCTUATION.match(after) or _UNSPACED.match(after.lstrip(" "))
    )
    if has_closing or is_word or after.startswith(("...", "\u2026")):
        return Reasoning()
    return Reasoning(len(text), Note.REASONING_LEFT_OUT)  # The model was cut off.


def _closes_block(text: str, block_start: int, mark: re.Match[str]) -> bool:
    before = text[max(block_start, mark.start() - _CONTEXT) : mark.start()]
    after = text[mark.end() : mark.end() + _CONTEXT]
    if _PUNCTUATION.match(after):
        return False
    ends_sentence = any(map(str.isalnum, before)) and _SENTENCE_END.search(before)
    if ends_sentence and before[-1] != after[:1]:  # Else it may stand between two quotation marks.
        return True
    if _is_quoted(before, after):
        return False
    if before.endswith("\n") or not after.partition("\n")[0].strip():
        return True
    if _UNSPACED.match(after.lstrip(" ")):  # as in "<think>和</think>之间"
        return len(before) > 20
    return not _GOES_ON.match(after)


def _unopened_block(text: str) -> Reasoning:
    """The text up to a closing mark, if a chat template held the opening one."""
    for form in _FORMATS:
        mark = form.closing.search(text) if form.may_lack_opening else None
        if mark is None or form.opening.search(text, 0, mark.start()):
            continue
        if _ends_reasoning(text, mark):
            loses_words = text[: mark.start()].strip()
            return Reasoning(
                mark.end(), Note.UNOPENED_REASONING if loses_words else Note.REASONING_LEFT_OUT
            )
    return Reasoning()


def _ends_reasoning(text: str, mark: re.Match[str]) -> bool:
    before = text[max(mark.start() - _CONTEXT, 0) : mark.start()]
    after = text[mark.end() : mark.end() + _CONTEXT]
    line_before, line_after = before.rpartition("\n")[2], after.partition("\n")[0]
    is_in_fence = len(_FENCE.findall(text, 0, mark.start())) % 2 == 1
    is_indented_code = line_before.isspace() and line_before != " "
    if is_in_fence or is_indented_code or _is_quoted(before, after):
        return False
    if _PUNCTUATION.match(after) or _GOES_ON.match(after):
        return False
    if not before.strip():
        return not (_UNSPACED.match(line_after.lstrip()) or line_after[:1] == " ")
    if before.rstrip().endswith((":", "\uff1a")):  # The mark is being introduced.
        return False
    if not line_before or _SENTENCE_END.search(line_before):
        return True
    # A word of a sentence would have a space before it.
    touches_word = line_before[-1].isalnum() and not _UNSPACED.match(line_before[-1])
    return touches_word and after[:1] not in ("", " ") and not _UNSPACED.match(after)


def _is_quoted(before: str, after: str) -> bool:
    """Whether backticks, quotation marks or brackets on its line enclose the mark."""
    before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    if any(before.count(quote) % 2 and quote in after for quote in '`"'):
        return True
    if before[-1:] == after[:1] and before[-1:] in ("`", '"', "'", "*", "_"):
        return True
    if any(
        before.rfind(left) > before.rfind(right) and right in after for left, right in _BRACKETS
    ):
        return True
    opened = len(_OPENING_APOSTROPHE.findall(before)) > len(_CLOSING_APOSTROPHE.findall(before))
    return opened and "'" in after
