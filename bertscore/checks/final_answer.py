"""Find the words in which a text gives its answer, by their syntax."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bertscore.checks.text.words import words

_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BRACE = re.compile("[{}]")
_MAX_BOX_LENGTH = 1500
_BETWEEN_BOXES = re.compile(r"[\s$,;]{0,8}(?:and[\s$]{1,8})?")
_TAG = re.compile(r"<(/?)(?:final_)?answer>", re.IGNORECASE)
_HASHES = re.compile(r"#### ?([^\n#]*)\Z")  # on the last line only, since it is also a heading
_FENCED = re.compile(r"```(?:json)?\s*(\{.*\})\s*```", re.DOTALL)
# In order of rank, since a reply may have both a "result" and a "final_answer".
_ANSWER_KEYS = (
    "finalanswer answer antwort respuesta réponse result choice prediction output value".split()
)
_UNIT_KEY = re.compile(r"scale|magnitude|currency|.*units?|unit.*|uom")
_ANSWER = (
    "answer|choice|option|antwort|réponse|respuesta|resposta|risposta|antwoord|ответ|答案|答え|回答"
)
_LABEL = re.compile(
    r"(?:^|(?<=[.!?] ))[#*_ ]{0,6}(?:(?:the |my )?(?:final|correct|best) )?"
    rf"(?:{_ANSWER})(?: finale?)?(?:[*_ ]{{0,3}}[:\uff1a](?:\*\*)?|[*_]{{0,2}}$)",
    re.IGNORECASE | re.MULTILINE,
)
_ANNOUNCEMENT = re.compile(
    rf"(?:{_ANSWER}|result)(?: (?:is|would be|must be|ist|lautet|est|es|é|è)\b|是|は):?",
    re.IGNORECASE,
)
_NEXT_QUESTION = re.compile(r"(?<=\S)\s{0,10}\n(?:Q|Question): ?(.*)")
_REPLY_LINE = re.compile(r"^A: ", re.MULTILINE)
_SENTENCE_END = re.compile(
    r"[.!?。](?:[*_$]|\\[)\]]){0,3}\s|[。]|(?<![:\s])[^\S\n]{0,9}\n\s{0,9}\n"
)
_CLOSING = re.compile(r"(?:[\s.。$*_`]|\\[)\]]|</?(?:final_)?answer>)*", re.IGNORECASE)
# A marker is certain after these words alone. After any other, the model reads the sentence.
_PLAIN_WORDS = frozenset(
    f"""so thus therefore hence then the my our final finally correct right best result solution
    value total is are equals we i get have obtain find that it this gives of to in would be must
    die la el ist lautet est es a {_ANSWER.replace("|", " ")}""".split()
)
_LEAD_IN_LENGTH = 300


class FinalAnswer(NamedTuple):
    text: str  # what the model reads: the marked words if they stand for the reply, else all of it
    marked: str  # what the last marker holds, such as a box or "Answer:". Else the whole text.
    is_marked: bool = False
    is_latex: bool = False  # so that an exclamation mark is a factorial
    is_last_word: bool = True  # Nothing follows the marker, and no other marker rivals it.
    is_asserted: bool = True  # The words before the marker cannot deny or hedge it.


class _Marker(NamedTuple):
    start: int
    end: int
    content: str
    is_box: bool = False
    is_label: bool = False  # as "Answer:", which opens a line or a sentence


def final_answer(text: str, question: str = "") -> FinalAnswer:
    """`text` has no reasoning block."""
    text = _without_next_question(text.strip(), question)
    if (reply := _json_reply(text)) is not None:
        field, is_alone = reply
        inner = _marked_answer(field, question)
        return inner if is_alone else inner._replace(text=text, is_marked=True, is_last_word=False)
    return _marked_answer(text, question)


def _without_next_question(text: str, question: str) -> str:
    """A base model may go on with further examples in the style of its prompt."""
    asked = words(question)
    for further in _NEXT_QUESTION.finditer(text):
        if words(further[1]) != asked:
            return text[: further.start()]
    return text


def _marked_answer(text: str, question: str) -> FinalAnswer:
    markers = [marker for marker in _markers(text) if marker.content.strip()]
    if not markers:
        return FinalAnswer(text, text)
    last = max(markers, key=lambda marker: marker.start)
    content = last.content.strip()
    is_final = any(_says_final(text, marker) for marker in markers if marker.end >= last.end)
    has_rival = not is_final and any(
        marker.end <= last.start and _key(marker.content) != _key(content) for marker in markers
    )
    is_last_word = not has_rival and _CLOSING.fullmatch(text, last.end) is not None
    is_asserted = last.is_label or _has_plain_lead_in(text, last.start, question)
    return FinalAnswer(
        text=content if is_last_word and is_asserted else text,
        marked=content,
        is_marked=True,
        is_latex=last.is_box,
        is_last_word=is_last_word,
        is_asserted=is_asserted,
    )


def _key(content: str) -> str:
    return re.sub(r"\\boxed|[\s${}.*]", "", content[:_MAX_BOX_LENGTH])


def _says_final(text: str, marker: _Marker) -> bool:
    return "final" in text[max(marker.start - 12, 0) : marker.start + 16].lower()


def _has_plain_lead_in(text: str, start: int, question: str) -> bool:
    lead_in = _SENTENCE_END.split(text[max(start - _LEAD_IN_LENGTH, 0) : start])[-1]
    if re.search(r"\\(?:neq?|not|lnot|neg)\b|[≠¬<>?]|!=", _TAG.sub("", lead_in)):
        return False
    lead_in = re.sub(r"\\[a-zA-Z]+|(?<![^\W\d])[a-zA-Z](?![^\W\d])|\d", " ", _TAG.sub("", lead_in))
    of_question = {word for word in words(question) if len(word) > 3}
    return all(word in _PLAIN_WORDS or word in of_question for word in words(lead_in))


def _markers(text: str) -> Iterator[_Marker]:
    yield from _boxes(text)
    opening = None
    for tag in _TAG.finditer(text):
        if tag[1] and opening:
            yield _Marker(opening.start(), tag.end(), text[opening.end() : tag.start()])
        opening = None if tag[1] else tag
    if hashes := _HASHES.search(text):
        yield _Marker(hashes.start(), len(text), hashes[1], is_label=True)
    labels = list(_LABEL.finditer(text))
    if not re.search(r"^B: ", text, re.MULTILINE):  # Otherwise "A: " is an option's letter.
        labels += [label for label in _REPLY_LINE.finditer(text) if label.start()]
    # What a label or an announcement introduces runs up to the next one.
    openings = sorted([*labels, *_ANNOUNCEMENT.finditer(text)], key=lambda found: found.start())
    ends = [*(found.start() for found in openings[1:]), len(text)]
    for found, end in zip(openings, ends, strict=False):
        content = text[found.end() : end]
        if end < len(text):
            content = re.split(r"(?<=\S)(?:\n|\. )", content, maxsplit=1)[0]
        yield _Marker(found.start(), end, content, is_label=found.re is not _ANNOUNCEMENT)


def _boxes(text: str) -> Iterator[_Marker]:
    """Boxes that stand side by side are one answer."""
    pending: _Marker | None = None
    for box in _BOX.finditer(text):
        if (end := _closing_brace(text, box.end())) is None:
            continue
        marker = _Marker(box.start(), end, text[box.end() : end - 1], is_box=True)
        if pending and _BETWEEN_BOXES.fullmatch(text, pending.end, box.start()):
            is_repeated = marker.content == pending.content
            joined = f"{pending.content[:_MAX_BOX_LENGTH]}, {marker.content}"
            marker = pending._replace(end=end, content=marker.content if is_repeated else joined)
        elif pending:
            yield pending
        pending = marker
    if pending:
        yield pending


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start, start + _MAX_BOX_LENGTH):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
        if depth > 20:
            break
    return None


def _json_reply(text: str) -> tuple[str, bool] | None:
    """The answer in a JSON object, and whether nothing follows that object."""
    fenced = _FENCED.match(text, max(text.find("```"), 0))
    try:
        reply = json.loads(fenced[1] if fenced else text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return None
    if not isinstance(reply, dict):
        return None
    units: list[Any] = []
    while isinstance(reply, dict):
        fields = {re.sub(r"[\W_]", "", key).lower(): field for key, field in reply.items()}
        if not (keys := [key for key in _ANSWER_KEYS if key in fields]):
            return None
        reply = fields.pop(keys[0])
        unit_keys = sorted(filter(_UNIT_KEY.fullmatch, fields), key=lambda key: key != "scale")
        units += [fields[key] for key in unit_keys if isinstance(fields[key], str)]
    items = reply if isinstance(reply, list) else [] if reply is None else [reply]
    field = " ".join([", ".join(map(str, items)), *units]).strip() if items else ""
    return field, not fenced or fenced.end() == len(text)
