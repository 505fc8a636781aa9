"""Replies as the providers' own SDKs build them. No request is made."""

import pytest

from bertscore import BERTScoreWarning
from bertscore.options.chats import read_chat

pytestmark = pytest.mark.extras
TEXT = "It costs $5 million."


def openai_response(*output, status="completed"):
    from openai.types.responses import Response

    fixed = {"id": "r", "created_at": 0, "model": "m", "object": "response", "tools": []}
    fixed |= {"parallel_tool_calls": False, "tool_choice": "auto"}
    return Response.model_validate(fixed | {"output": list(output), "status": status})


def openai_message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "m", "role": "assistant", "status": "completed"} | {
        "content": content
    }


def openai_completion(finish_reason="stop", **message):
    from openai.types.chat import ChatCompletion

    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", **message},
    }
    fixed = {"id": "c", "created": 0, "model": "m", "object": "chat.completion"}
    return ChatCompletion.model_validate(fixed | {"choices": [choice]})


def anthropic_message(*content):
    from anthropic.types import Message

    fixed = {"id": "m", "model": "m", "role": "assistant", "type": "message"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return Message.model_validate(fixed | {"content": list(content), "usage": usage})


def gemini_response(**fields):
    from google.genai.types import GenerateContentResponse

    return GenerateContentResponse.model_validate(fields)


def langchain_message(*arguments, **fields):
    from langchain_core.messages import AIMessage

    return AIMessage(*arguments, **fields)


SEARCH = {"type": "file_search_call", "id": "f", "queries": ["price"], "status": "completed"}
CALL = {"type": "function_call", "call_id": "1", "name": "f", "arguments": "{}"}
THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
PIECES = [{"type": "text", "text": text} for text in ("It costs $", "5 million", ".")]
PARTS = [{"text": "Hm.", "thought": True}, {"text": "It costs $"}, {"text": "5 million."}]
WITH_TEXT = [
    lambda: openai_response(SEARCH, openai_message(TEXT)),
    lambda: openai_response({"type": "reasoning", "id": "r", "summary": []}, openai_message(TEXT)),
    lambda: openai_response(openai_message(TEXT), CALL),
    lambda: openai_completion(content=TEXT),
    lambda: openai_completion(refusal=TEXT),
    lambda: anthropic_message(THOUGHT, *PIECES),
    lambda: anthropic_message(*PIECES, {"type": "tool_use", "id": "t", "name": "f", "input": {}}),
    lambda: gemini_response(candidates=[{"content": {"role": "model", "parts": PARTS}}]),
    lambda: langchain_message(TEXT),
    lambda: langchain_message([THOUGHT, *PIECES]),
]
WITHOUT_TEXT = [
    lambda: openai_response(status="incomplete"),
    lambda: openai_response(CALL),
    lambda: openai_completion("content_filter"),
    lambda: anthropic_message(),
    lambda: anthropic_message(THOUGHT),
    lambda: gemini_response(candidates=[{"finish_reason": "RECITATION"}]),
    lambda: gemini_response(prompt_feedback={"block_reason": "SAFETY"}),
    lambda: langchain_message("", tool_calls=[{"name": "f", "args": {}, "id": "1"}]),
]


def forms(reply):
    return [
        reply,
        reply.model_dump(),
        reply.model_dump(mode="json", by_alias=True, exclude_none=True),
    ]


@pytest.mark.parametrize("make", WITH_TEXT)
def test_a_reply_is_its_text_as_a_candidate_a_reference_or_alone(scorer, make):
    for reply in forms(make()):
        assert read_chat(reply).answer == TEXT
        assert scorer.score([reply, TEXT], [TEXT, reply]).f1.tolist() == pytest.approx([1, 1])
        assert scorer.score(reply, reply).f1.tolist() == pytest.approx([1])


@pytest.mark.parametrize("make", WITHOUT_TEXT)
def test_a_reply_without_text_is_blank_and_does_not_end_the_call(scorer, make):
    for reply in forms(make()):
        with pytest.warns(BERTScoreWarning, match=r"1 of 2 rows has a blank text"):
            assert scorer.score([reply, TEXT], [TEXT] * 2).f1.tolist() == pytest.approx([0, 1])


def test_a_spoken_reply_is_its_transcript():
    audio = {"id": "a", "data": "", "expires_at": 0, "transcript": TEXT}
    assert read_chat(openai_completion(content=None, audio=audio)).answer == TEXT


def test_programs_and_the_analysis_channel_are_left_out():
    program = {"type": "program", "id": "p", "call_id": "c", "code": "1", "fingerprint": "f"}
    assert read_chat(openai_response(program, openai_message(TEXT))).answer == TEXT
    thought = {"role": "assistant", "channel": "analysis", "content": "Let me see."}
    final = thought | {"channel": "final", "content": TEXT}
    assert [read_chat(chat).answer for chat in ([thought, final], thought)] == [TEXT, ""]


def test_an_interaction_of_gemini_is_its_last_output():
    from google.genai.interactions import Interaction

    steps = [
        {"type": "user_input", "content": [{"type": "text", "text": "How much?"}]},
        {"type": "thought", "summary": [{"type": "text", "text": "Let me see."}]},
        {"type": "model_output", "content": [{"type": "text", "text": TEXT}]},
    ]
    interaction = Interaction.model_validate({"status": "completed", "steps": steps})
    for reply in (interaction, interaction.model_dump()):
        assert read_chat(reply)[:2] == (TEXT, "How much?")
