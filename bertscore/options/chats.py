"""Turn a chat, or a model's reply to one, into its answer and its question."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# What OpenAI, Anthropic, Gemini, LangChain and ShareGPT call the speakers.
_SPEAKERS = {
    **dict.fromkeys(
        ["assistant", "model", "ai", "aimessage", "gpt", "bot", "function_call"], "assistant"
    ),
    **dict.fromkeys(["user", "human", "humanmessage"], "user"),
    **dict.fromkeys(["system", "developer", "tool", "function", "function_call_output"], "other"),
    **dict.fromkeys(["ipython", "reasoning", "systemmessage", "toolmessage"], "other"),
}
_TEXT_PARTS = (None, "text", "output_text", "input_text", "refusal")


class Chat(NamedTuple):
    answer: str  # the assistant's last turn, which is blank if that only called a tool
    question: str  # the user's last words
    speakers: frozenset[str]  # of those whose messages say who wrote them


class _Message(NamedTuple):
    speaker: str | None
    text: str


def read_chat(value: Any) -> Chat | None:
    """None if the `value` is no chat, message or completion. Dicts and objects are read alike."""
    if isinstance(value, str | bytes | None):
        return None
    value = value.tolist() if getattr(value, "ndim", 0) == 1 else value
    if not isinstance(value, list | tuple):
        return _of_one(value)
    if len(value) == 1 and _message(value[0]) is None:
        return read_chat(value[0])
    messages = []
    for item in value:
        if (message := _message(item)) is None:
            return None
        messages.append(message)
    answers = [text for speaker, text in messages if speaker in ("assistant", None)]
    # Anthropic sends a tool's result as the user's turn, which then has no text.
    questions = [text for speaker, text in messages if speaker in ("user", None) and text]
    speakers = frozenset(speaker for speaker, _ in messages if speaker)
    return Chat(["", *answers][-1], ["", *questions][-1], speakers) if messages else None


def unwrapped(value: Any) -> Any:
    """A chat's answer, the one item of a list, or else the `value`."""
    if chat := read_chat(value):
        return chat.answer
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _of_one(value: Any) -> Chat | None:
    if (message := _message(value)) is not None:  # alone, it counts whoever wrote it
        return Chat(message.text, message.text, frozenset(filter(None, [message.speaker])))
    for name in ("choices", "candidates"):
        if isinstance(choices := _field(value, name), list) and choices:
            if isinstance(text := _field(choices[0], "text"), str):
                return Chat(text, "", frozenset())
            return read_chat(_field(choices[0], "message") or _field(choices[0], "content"))
    return read_chat(_field(value, "messages")) or read_chat(_field(value, "output"))


def _message(value: Any) -> _Message | None:
    if isinstance(value, str | bytes | None):
        return None
    names = [_field(value, key) for key in ("role", "from", "type")]
    speaker = next(
        (_SPEAKERS[n.lower()] for n in names if isinstance(n, str) and n.lower() in _SPEAKERS), None
    )
    body = _field(value, "data") or value  # as LangChain saves a message
    contents = [
        _field(body, key) for key in ("content", "parts", *["value", "refusal"] * bool(speaker))
    ]
    content = next((content for content in contents if content is not None), None)
    if speaker is None and not isinstance(content, str | list):
        return None
    return _Message(speaker or ("other" if names[0] else None), _text(content))


def _text(content: Any) -> str:
    """Of the parts that a reader sees, with a space where two words would touch."""
    content = content.tolist() if hasattr(content, "tolist") else content
    pieces: list[str] = []
    for part in content if isinstance(content, list | tuple) else [content]:
        is_seen = _field(part, "type") in _TEXT_PARTS and not _field(part, "thought")
        text = (
            part
            if isinstance(part, str)
            else is_seen and (_field(part, "text") or _field(part, "refusal"))
        )
        if text and isinstance(text, str):
            touches = pieces and not pieces[-1][-1].isspace() and text[0].isalnum()
            pieces.append(" " + text if touches else text)
    return "".join(pieces)


def _field(value: Any, name: str) -> Any:
    field = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
    return None if callable(field) else field
