"""Turn what users hold as a source into passages: texts, records, hits of a search, and chats."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from bertscore.checks.text.records import as_statements
from bertscore.options import chats, inputs
from bertscore.tables.literals import parse_record_literal

_TEXT_KEYS = "text pagecontent content contents passage chunk chunktext snippet body".split()
_TITLE_KEYS = ("title", "heading")
# What a search engine adds to a hit. None of it is a fact about the subject.
_ONLY_IN_HITS = re.compile(
    r"(?:search|retrieval)?query|(?:relevance|similarity|rerank(?:er)?|retrieval|search)(?:score)?"
    r"|embeddings?|vector|metadata|(?:chunk|doc|document|passage|node)(?:id|index)"
)
_ALSO_IN_HITS = re.compile(r"score|rank|distance|id|index|type")
_ORIGIN = re.compile(r"source|url|uri|link|page|file(?:name|path)?")
_UNSEEN_PARTS = ("thinking", "redacted_thinking", "reasoning")
_CONTENT_KEYS = """content parts value text output data refusal tool_calls function arguments input
    function_call function_response""".split()
_MAX_DEPTH = 20


def passages_of(source: Any, place: str) -> tuple[str, ...]:
    """A string that spells a record, or a list of them, is read as that."""
    source = source.tolist() if getattr(source, "ndim", 0) == 1 else source
    if isinstance(source, list | tuple) and len(source) == 1 and chats.read_chat(source[0]):
        return passages_of(source[0], place)
    if _is_conversation(source):
        return (_transcript(source, place),)
    passages: list[str] = []
    for item in [source] if _is_one_item(source) else inputs.reference_items(source, place):
        parsed = parse_record_literal(inputs.text(item, place)) if isinstance(item, str) else item
        if _is_conversation(parsed):
            passages.append(_transcript(parsed, place))
        elif isinstance(item, str) and isinstance(parsed, list):
            is_readable = all(isinstance(each, Mapping | str) for each in parsed)
            passages += [_passage(each, place) for each in parsed] if is_readable else [item]
        else:
            passages.append(_passage(parsed, place))
    return tuple(passages)


def _is_one_item(source: Any) -> bool:
    return isinstance(source, Mapping) or hasattr(source, "page_content")


def _passage(item: Any, place: str) -> str:
    if hasattr(item, "page_content"):  # LangChain's Document
        item = {"page_content": item.page_content, "metadata": getattr(item, "metadata", {})}
    if not isinstance(item, Mapping):
        return inputs.text(item, place)
    return _retrieved(item, place) or as_statements(item, place)


def _retrieved(item: Mapping[Any, Any], place: str) -> str | None:
    """The title and the text of a search hit. A field that may be a fact stays, as a statement."""
    keys = {_plain_key(key): key for key in item}
    text_key = next((key for key in _TEXT_KEYS if isinstance(item.get(keys.get(key)), str)), None)
    if text_key is None:
        return None
    others = keys.keys() - {text_key, *_TITLE_KEYS}
    has_own_fields = any(not (_is_of_search(key) or _ORIGIN.fullmatch(key)) for key in others)
    if has_own_fields and not any(map(_ONLY_IN_HITS.fullmatch, others)):
        return None  # such as a review, whose score is a fact
    metadata = item.get(keys.get("metadata"))
    fields = {**metadata, **item} if isinstance(metadata, Mapping) else dict(item)
    text = fields.pop(keys[text_key])
    titles = [str(fields.pop(key) or "") for key in list(fields) if _plain_key(key) in _TITLE_KEYS]
    facts = {
        key: value
        for key, value in fields.items()
        if not (_is_of_search(_plain_key(key)) or _ORIGIN.fullmatch(_plain_key(key)))
    }
    return "\n\n".join(filter(None, [*titles, text, as_statements(facts, place)])) or " "


def _plain_key(key: Any) -> str:
    return re.sub(r"[\W_]", "", str(key)).lower()


def _is_of_search(key: str) -> bool:
    return bool(_ONLY_IN_HITS.fullmatch(key) or _ALSO_IN_HITS.fullmatch(key))


def _is_conversation(source: Any) -> bool:
    if not isinstance(source, list | tuple) or any(map(chats.is_record, source)):
        return False
    chat = chats.read_chat(source)
    return bool(chat and chat.speakers) and not any(isinstance(m, list | tuple) for m in source)


def _transcript(messages: Any, place: str) -> str:
    """Every turn, with the tools' calls and results, as one passage that keeps their order."""
    turns = []
    for message in messages:
        speaker = chats.speaker_of(message) or "tool"
        if text := "\n\n".join(_contents(message, place, 0)):
            separator = "\n" if text.startswith("- ") else " "
            turns.append(f"{speaker.capitalize()}:{separator}{text}")
    return inputs.text("\n\n".join(turns), place)


def _contents(value: Any, place: str, depth: int) -> Iterator[str]:
    value = value.model_dump() if hasattr(value, "model_dump") else value
    value = value.tolist() if hasattr(value, "tolist") else parse_record_literal(value)
    if depth > _MAX_DEPTH or not value:
        return
    if isinstance(value, list | tuple):
        for part in value:
            yield from _contents(part, place, depth + 1)
    elif not isinstance(value, Mapping):
        yield str(value)
    elif value.get("type") not in _UNSEEN_PARTS and value.get("thought") is not True:
        yield from _fields_of_part(value, place, depth)


def _fields_of_part(part: Mapping[Any, Any], place: str, depth: int) -> Iterator[str]:
    if chats.speaker_of(part) is None and "type" not in part and "text" not in part:
        yield _passage({key: value for key, value in part.items() if value is not None}, place)
        return
    for key in _CONTENT_KEYS:
        yield from _contents(part.get(key), place, depth + 1)
