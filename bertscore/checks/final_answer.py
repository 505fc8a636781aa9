"""Find the words in which a text gives its answer, by their syntax."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from bertscore.checks.text.words import words

_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_LONGEST_BOX = 500
_BETWEEN_BOXES = re.compile(r"[\s$,;/]{0,8}(?:(or|and)[\s$]{1,8})?")
_TAGGED = re.compile(r"<(?:final_)?answer>((?:(?!<answer>).)*?)</(?:final_)?answer>", re.I | re.S)
_HASHES = re.compile(r"#### ?([^\n#]*)\Z")  # on the last line only, since it is also a heading
_FENCED = re.compile(r"```(?:json)?\s*(\{.*\})\s*```", re.DOTALL)
# In order of rank, since a reply may have both a "result" and a "final_answer".
_FIELDS = (
    "finalanswer answer antwort respuesta réponse result choice prediction output value".split()
)
_ANSWER = (
    "answer|choice|option|antwort|réponse|respuesta|resposta|risposta|antwoord|ответ|答案|答え|回答"
)
_LABEL = re.compile(
    r"(?:^|(?<=[.!?] ))[#*_ ]{0,6}(?:(?:the |my )?(?:final|correct|best) )?"
    rf"(?:{_ANSWER})(?: finale?)?(?:[*_ ]{{0,3}}[:\uff1a](?:\*\*)?|[*_]{{0,2}}$)",
    re.IGNORECASE | re.MULTILINE,
)
_NEXT_QUESTION = re.compile(r"(?<=\S)\s{0,10}\n(?:Q|Question): ?(.*)")
_REPLY_LINE = re.compile(r"^A: ", re.MULTILINE)
_ANNOUNCED = re.compile(
    rf"(?:{_ANSWER}|result)(?: (?:is|would be|must be|ist|lautet|est|es|é|è)\b|是|は):?",
    re.IGNORECASE,
)
_SENTENCE_OPENING = re.compile(
    r"(?:^|[.!?:\n。]\s*)[*_#\s]*(?:(?:so|thus|therefore|hence),? )?"
    r"(?:(?:the|my|die|la) )?(?:(?:final|correct|right|best) )?\Z",
    re.IGNORECASE,
)


class FinalAnswer(NamedTuple):
    text: str  # what a mark holds, or else the whole text
    announced: str  # what follows "answer is" in it. That may be anything, such as "unclear".
    is_declared: bool  # whether those words open a sentence, unlike "I doubt that the answer is"


def final_answer(text: str, question: str = "") -> FinalAnswer:
    """`text` has no reasoning block."""
    text = text.strip()
    for asked in _NEXT_QUESTION.finditer(text):  # A model may go on with a prompt's examples.
        if words(asked[1]) != words(question):
            text = text[: asked.start()]
            break
    if (field := _json_field(text)) is not None:
        text = field
    text = max(_marked(text), default=(0, text))[1].strip() or text
    if not (announcements := list(_ANNOUNCED.finditer(text))):
        return FinalAnswer(text, "", False)
    start, end = announcements[-1].span()
    is_declared = _SENTENCE_OPENING.search(text, max(start - 50, 0), start) is not None
    return FinalAnswer(text, text[end:].strip(), is_declared)


def _json_field(text: str) -> str | None:
    fenced = _FENCED.match(text, max(text.find("```"), 0))
    try:
        reply = json.loads(fenced[1] if fenced else text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return None
    if not isinstance(reply, dict):
        return None
    unit = ""
    while isinstance(reply, dict):
        named = {re.sub(r"[\W_]", "", key).lower(): field for key, field in reply.items()}
        names = list(named) if len(named) == 1 else [name for name in _FIELDS if name in named]
        if not names:
            return None
        reply = named.pop(names[0])
        unit = named.get("unit") or ""
    items = reply if isinstance(reply, list) else [] if reply is None else [reply]
    return f"{', '.join(map(str, items))} {unit}".strip()


def _marked(text: str) -> Iterator[tuple[int, str]]:
    """The contents of each mark, after its rank. A box or a tag outranks a label."""
    yield from _last_boxes(text)
    for pattern in (_TAGGED, _HASHES):
        for match in pattern.finditer(text):
            if not _BOX.search(match[1]):
                yield match.end(), match[1]
    labels = [label for label in _LABEL.finditer(text) if label.end() < len(text)]
    if not re.search(r"^B: ", text, re.MULTILINE):  # else it is an option's letter
        labels += [label for label in _REPLY_LINE.finditer(text) if label.start()]
    if labels:
        yield 0, text[max(label.end() for label in labels) :]


def _last_boxes(text: str) -> Iterator[tuple[int, str]]:
    """Boxes that stand side by side are one answer."""
    end = -1
    contents = ""
    for box in _BOX.finditer(text):
        depth = 1
        for brace in re.compile("[{}]").finditer(text, box.end(), box.end() + _LONGEST_BOX):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                joint = _BETWEEN_BOXES.fullmatch(text, end, box.start()) if end >= 0 else None
                inside = text[box.end() : brace.start()]
                if joint and inside != contents:
                    inside = (
                        contents[:_LONGEST_BOX] + (" or " if joint[1] == "or" else ", ") + inside
                    )
                end = brace.end()
                contents = inside
                break
    yield from [(end, contents)] if end >= 0 else ()
