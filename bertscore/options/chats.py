"""Turn a chat, or a model's reply to one, into its answer and its question.

Dicts and the objects of each provider's SDK are read alike.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Speaker = Literal["assistant", "user", "system", "tool", "call"]

# The values of `role` (OpenAI, Anthropic, Gemini) and of `from` (ShareGPT).
_ROLES: dict[str, Speaker] = {
    **dict.fromkeys(["assistant", "model", "ai", "gpt", "bot", "chatgpt"], "assistant"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function", "observation", "ipython"], "tool"),
    "function_call": "call",
}
# The values of `type` in LangChain's messages, and in the steps of Gemini's interactions.
_TYPES: dict[str, Speaker] = {
    **dict.fromkeys(["ai", "aimessage", "aimessagechunk", "model_output"], "assistant"),
    **dict.fromkeys(["human", "humanmessage", "user_input"], "user"),
    **dict.fromkeys(["system", "systemmessage", "system_input"], "system"),
    **dict.fromkeys(["tool", "toolmessage", "function"], "tool"),
}
_TEXT_PARTS = (None, "text", "output_text", "input_text", "refusal")
_STEPS = ("reasoning", "thought", "compaction", "program")  # Other steps' types have a "_".
_CALLS = ("tool_calls", "function_call", "refusal", "audio")  # which may stand for any content
_FINISH = ("finish_reason", "finishReason", "safety_ratings", "safetyRatings")
# A dict with any other key is a record that happens to have a role, and not a message.
_MESSAGE_KEYS = frozenset(
    """role from type content parts value data name id status phase weight annotations model usage
    refusal audio tool_calls function_call tool_call_id reasoning reasoning_content
    reasoning_details thinking images stop_reason stop_sequence stop_details container example
    additional_kwargs response_metadata usage_metadata invalid_tool_calls provider_specific_fields
    context_management diagnostics channel recipient""".split()
)


class Chat(NamedTuple):
    answer: str  # the assistant's last turn. It is blank if the chat ends without one.
    question: str  # the user's last words
    speakers: frozenset[str]  # of those whose messages say who wrote them


class _Message(NamedTuple):
    speaker: Speaker | None
    text: str


_NO_ANSWER = Chat("", "", frozenset(["assistant"]))


def read_chat(value: Any) -> Chat | None:
    """None if the `value` is no chat, message or reply."""
    if isinstance(value, str | bytes | None):
        return None
    value = value.tolist() if getattr(value, "ndim", 0) == 1 else value
    if isinstance(value, list | tuple):
        return _of_list(value)
    if (message := _message(value)) is not None:  # Alone, it counts whoever wrote it.
        text = "" if _is_aside(value) else message.text
        return Chat(text, text, frozenset(filter(None, [message.speaker])))
    return _of_reply(value)


def is_record(value: Any) -> bool:
    """Whether a dict that could be read as one message has fields that no message has."""
    is_message = isinstance(value, Mapping) and _message(value) is not None
    return is_message and not _MESSAGE_KEYS.issuperset(value)


def speaker_of(value: Any) -> Speaker | None:
    """Who wrote a message. None if the `value` is no message, or does not say."""
    message = _message(value)
    return message.speaker if message else None


def is_certain_reply(value: Any) -> bool:
    """Whether a value without any text has a field that only a provider's reply or a chat has."""
    if isinstance(value, list):
        return all(map(is_certain_reply, value))
    choices = _field(value, "choices") or _field(value, "candidates") or [None]
    has_finished = any(_has(choices[0], name) for name in (*_FINISH, "message"))
    names = ("role", "from", "messages", "usage", "promptFeedback", "incomplete_details")
    is_incomplete = _field(value, "status") == "incomplete"
    return has_finished or is_incomplete or any(_has(value, name) for name in names)


def unwrapped(value: Any) -> Any:
    """A chat's answer, the one item of a list, or else the `value`."""
    if chat := read_chat(value):
        return chat.answer
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _of_list(items: list[Any] | tuple[Any, ...]) -> Chat | None:
    if len(items) == 1 and _message(items[0]) is None and not _is_step(items[0]):
        return read_chat(items[0])
    messages = []
    for item in items:
        if _is_step(item):
            if _field(item, "type").endswith("_output"):  # the result of the user's own tool
                messages.append(_Message("tool", ""))
        elif (message := _message(item)) is None:
            return None
        elif not _is_aside(item):
            messages.append(message)
    if not messages:
        return _NO_ANSWER if items else None
    last_turn: list[str] = []
    previous = None
    for speaker, text in messages:
        if speaker == "assistant":
            last_turn = [*last_turn, text] if previous == "assistant" else [text]
        elif speaker in ("user", "call"):
            last_turn = []
        elif speaker is None:
            last_turn = [text]
        previous = speaker
    # Anthropic sends a tool's result as the user's turn, which then has no text.
    questions = [text for speaker, text in messages if speaker in ("user", None) and text]
    speakers = frozenset(speaker for speaker, _ in messages if speaker)
    if any(map(_is_step, items)):
        speakers |= {"tool"}
    return Chat("\n\n".join(filter(None, last_turn)), ["", *questions][-1], speakers)


def _is_aside(message: Any) -> bool:
    """Reasoning, or a remark on the way to the answer, as OpenAI marks those."""
    return any(_field(message, key) in ("analysis", "commentary") for key in ("phase", "channel"))


def _is_step(item: Any) -> bool:
    """An item of a response that is no message: reasoning, a tool's call or its result."""
    kind = None if isinstance(item, str) else _field(item, "type")
    if not isinstance(kind, str) or kind.lower() in _TYPES:
        return False
    return kind in _STEPS or ("_" in kind and kind not in _TEXT_PARTS)


def _of_reply(value: Any) -> Chat | None:
    """A whole response. One that was blocked, failed or is empty has a blank answer."""
    for name in ("choices", "candidates"):
        if isinstance(choices := _field(value, name), list):
            return _of_choice(choices[0]) if choices else _NO_ANSWER
    for name in ("messages", "conversations", "output", "steps", "message"):
        if chat := read_chat(inner := _field(value, name)):
            return chat
        if isinstance(inner, list) and not inner:
            return _NO_ANSWER
    error = _field(value, "error")
    is_error = error is not None and isinstance(_field(error, "message"), str)
    is_blocked = any(_has(value, name) for name in ("promptFeedback", "prompt_feedback"))
    return _NO_ANSWER if is_error or is_blocked else None


def _of_choice(choice: Any) -> Chat | None:
    if isinstance(choice, str):
        return None
    if isinstance(text := _field(choice, "text"), str):
        return _NO_ANSWER._replace(answer=text)
    if chat := read_chat(_field(choice, "message") or _field(choice, "content")):
        return _NO_ANSWER._replace(answer=chat.answer)
    return _NO_ANSWER if any(_has(choice, name) for name in (*_FINISH, "content")) else None


def _message(value: Any) -> _Message | None:
    if isinstance(value, str | bytes | None):
        return None
    if not isinstance(value, Mapping) and hasattr(value, "candidates"):
        return None  # Gemini's reply also offers its first candidate's `parts`.
    role, sender, kind = (str(_field(value, key) or "").lower() for key in ("role", "from", "type"))
    speaker = _ROLES.get(role) or _ROLES.get(sender) or _TYPES.get(kind)
    saved = _field(value, "data") if kind in _TYPES else None  # as LangChain saves a message
    body = saved if isinstance(saved, Mapping) else value
    keys = ["content", "parts", "value"] if sender in _ROLES else ["content", "parts"]
    content = next((found for key in keys if (found := _field(body, key)) is not None), None)
    if speaker is None:
        if not isinstance(content, str | list):
            return None
        return _Message("tool" if role else None, _text(content))
    if not any(_has(body, key) for key in (*keys, *_CALLS)):
        return None
    text = _text(content, "\n" if speaker == "user" else "")
    spoken = _field(_field(body, "audio"), "transcript")
    return _Message(speaker, text or _text(spoken) or _text(_field(body, "refusal")))


def _text(content: Any, separator: str = "") -> str:
    """The parts that a reader sees. Neighbouring parts of a reply are pieces of one text."""
    content = content.tolist() if hasattr(content, "tolist") else content
    runs: list[list[str]] = [[]]
    for part in content if isinstance(content, list | tuple) else [content]:
        text = part
        if not isinstance(part, str):
            is_seen = _field(part, "type") in _TEXT_PARTS and not _field(part, "thought")
            text = (_field(part, "text") or _field(part, "refusal")) if is_seen else None
        if isinstance(text, str):
            runs[-1].append(text)
        elif _field(part, "text") != "":  # A tool's call, or a picture, stands between two texts.
            runs.append([])
    return "\n\n".join(filter(None, map(separator.join, runs)))


def _has(value: Any, name: str) -> bool:
    return name in value if isinstance(value, Mapping) else hasattr(value, name)


def _field(value: Any, name: str) -> Any:
    field = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
    return None if callable(field) and not isinstance(field, str) else field
