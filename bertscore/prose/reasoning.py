"""Find the reasoning that a model writes before its answer."""

import re
from typing import NamedTuple

_NAME = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
# How models and their servers open and close a block. A tag in backticks is only spoken of.
_OPENING = [
    rf"<{_NAME}(?: [^<>\n]{{0,200}})?>",
    r"\[THINK\]",  # Mistral
    r"◁think▷",  # Kimi
    r"<\|(?:begin_of_thought|START_THINKING)\|>",
    r"(?:<\|start\|>assistant)?<\|channel\|>analysis",  # gpt-oss
    r"\Aanalysis(?-i:(?=[A-Z]))",  # the same, decoded without its special tokens
    r"<\|channel>thought",  # Gemma
    r"\A\s*Thinking\.\.\.\r?\n",  # Ollama's command
    r'<details type="reasoning"[^<>\n]{0,200}>',  # Open WebUI
]
_CLOSING = [
    rf"</{_NAME}>",
    r"\[/THINK\]",
    r"◁/think▷",
    r"<\|(?:end_of_thought|END_THINKING)\|>",
    r"(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>",
    r"assistantfinal",
    r"<channel\|>",
    r"\.\.\.done thinking\.",
]
_MARK = re.compile(
    rf"(?<!`)(?:(?P<opens>{'|'.join(_OPENING)})|(?P<details></details>)|{'|'.join(_CLOSING)})",
    re.IGNORECASE,
)
_IN_A_SENTENCE = re.compile(r"\w [<\[◁]\S*[>\]▷](?: [a-z]|[.,;:!?])")
_SIGNS = re.compile(r"[<\[◁]|assistantfinal|Thinking\.\.\.|thinking\.|\Aanalysis")


class Block(NamedTuple):
    start: int
    end: int
    is_closed: bool = True


def reasoning_blocks(text: str) -> list[Block]:
    """The blocks, in order.

    A chat template often holds the opening tag, so a block without one began with the text. A
    block that is never closed was cut off, and runs to the end. But a tag without a partner that
    stands as a word in a sentence is only spoken of.
    """
    blocks: list[Block] = []
    opening = None
    for mark in _MARK.finditer(text) if _SIGNS.search(text) else ():
        if mark["opens"]:
            opening = opening or mark
        elif mark["details"] and not (opening and opening[0].startswith("<details")):
            continue
        elif opening:
            blocks.append(Block(opening.start(), mark.end()))
            opening = None
        elif not _is_spoken_of(mark):
            blocks = [Block(0, mark.end())]
    if opening and not _is_spoken_of(opening):
        blocks.append(Block(opening.start(), len(text), is_closed=False))
    return blocks


def _is_spoken_of(mark: re.Match[str]) -> bool:
    around = mark.string[max(mark.start() - 2, 0) : mark.end() + 2]
    return bool(_IN_A_SENTENCE.match(around))
