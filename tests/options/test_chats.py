"""Chats and replies as each tool writes them, in Python and in files."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from samples import assert_same

import bertscore
from bertscore import BERTScoreWarning
from bertscore.options.chats import read_chat

ASKED = {"role": "user", "content": "Where?"}
SAID = {"role": "assistant", "content": "It is Paris."}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}
PARTS = [
    {"type": "reasoning", "text": "Hmm."},
    {"type": "text", "text": "It is "},
    {"text": "Paris"},
    ".",
]
CHATS = [
    [ASKED, SAID],
    [ASKED, CALL, {"role": "tool", "content": "Lyon"}, SAID],
    [ASKED, {"role": "assistant", "content": PARTS}],
    [
        {"role": "user", "parts": [{"text": "Where?"}]},
        {"role": "model", "parts": [{"text": "Hmm.", "thought": True}, {"text": "It is Paris."}]},
    ],
    [{"type": "human", "content": "Where?"}, {"type": "ai", "data": {"content": "It is Paris."}}],
    [{"from": "human", "value": "Where?"}, {"from": "gpt", "value": "It is Paris."}],
    {"messages": [ASKED, SAID]},
]
OUTPUT = [
    {"type": "reasoning", "summary": []},
    {**SAID, "content": [{"type": "output_text", "text": "It is Paris."}]},
]
REPLIES = [
    SAID,
    {"output": [{"type": "file_search_call"}, OUTPUT[1]]},
    {"output": [OUTPUT[1], {"type": "function_call", "name": "f", "arguments": "{}"}]},
    {"output": {"message": {"role": "assistant", "content": [{"text": "It is Paris."}]}}},
    {"choices": [{"message": SAID}]},
    [{"choices": [{"message": SAID}]}],
    SimpleNamespace(choices=[SimpleNamespace(message=SimpleNamespace(**SAID))]),
    SimpleNamespace(output=[SimpleNamespace(**item) for item in OUTPUT]),
    {"candidates": [{"content": {"role": "model", "parts": [{"text": "It is Paris."}]}}]},
]


@pytest.mark.parametrize("chat", CHATS)
def test_a_chat_gives_its_answer_and_its_question(chat):
    assert read_chat(chat)[:2] == ("It is Paris.", "Where?")


@pytest.mark.parametrize("reply", CHATS + REPLIES)
def test_a_chat_or_a_reply_scores_as_its_words(scorer, reply):
    assert_same(scorer.score([reply], ["Paris"]), scorer.score(["It is Paris."], ["Paris"]))


@pytest.mark.parametrize(
    "chat",
    [
        [ASKED, SAID, ASKED, CALL],
        [ASKED, SAID, ASKED],
        [{"from": "gpt", "value": "Hm."}, {"from": "function_call", "value": '{"name": "f"}'}],
        {"candidates": [{"finishReason": "RECITATION"}]},
        {"candidates": [{"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}]},
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {"status": "incomplete", "output": []},
        {"output": [{"type": "reasoning", "summary": []}]},
        {"choices": [{"finish_reason": "content_filter"}]},
        {"choices": []},
        {"error": {"message": "Rate limit reached", "type": "rate_limit_error"}},
        [{"type": "ai", "content": "", "tool_calls": [{}]}, {"type": "tool", "content": "Lyon"}],
        [ASKED, {"role": "assistant", "content": [{"type": "tool_use", "input": {"text": "x"}}]}],
    ],
)
def test_a_last_turn_without_text_is_blank_with_a_warning(scorer, chat):
    with pytest.warns(BERTScoreWarning, match="blank text"):
        assert scorer.score([chat], ["Paris"]).f1 == 0


@pytest.mark.parametrize("chat", CHATS)
@pytest.mark.parametrize("kind", ["jsonl", "csv", "csv of arrays"])
def test_a_file_gives_a_chats_answer_and_its_question(tmp_path, chat, kind):
    cell = np.array(chat) if "arrays" in kind and isinstance(chat, list) else chat
    frame, path = (
        pd.DataFrame([{"candidate": cell, "reference": cell}]),
        tmp_path / f"t.{kind.split()[0]}",
    )
    frame.to_json(path, orient="records", lines=True) if kind == "jsonl" else frame.to_csv(path)
    rows = bertscore.read_rows(path)
    assert list(rows) == [("It is Paris.", ("It is Paris.",))]
    assert rows.cells("candidate").questions("candidate") == ["Where?"]


def test_two_messages_of_one_reply_are_both_read():
    reply = {"output": [OUTPUT[1], {"type": "web_search_call"}, {**SAID, "content": "Or Lyon."}]}
    assert read_chat(reply).answer == "It is Paris.\n\nOr Lyon."


def test_cited_blocks_get_no_added_spaces():
    texts = ["It costs $", "5 million", " (", "2020", ")."]
    reply = {"role": "assistant", "content": [{"type": "text", "text": text} for text in texts]}
    assert read_chat(reply).answer == "It costs $5 million (2020)."


@pytest.mark.parametrize("message", [SAID, SimpleNamespace(type="ai", content="It is Paris.")])
def test_a_message_may_be_a_lone_text_or_a_reference(scorer, message):
    for sides in [(message, message), ([message], [message]), ("It is Paris.", [[message]])]:
        assert scorer.score(*sides).f1.tolist() == pytest.approx([1])


@pytest.mark.parametrize(
    "answer",
    [
        {"role": "admin", "content": "x"},
        {"type": "model", "value": "X1", "price": 5},
        {"role": "user", "name": "Bob"},
        {"role": "user", "content": "x", "price": 5},
        {"from": "bot", "value": "x", "to": "Ann"},
        {"output": []},
        {"error": {"message": "Not found"}},
    ],
)
def test_an_answer_in_json_is_not_taken_for_a_message(tmp_path, answer):
    text = json.dumps(answer)
    pd.DataFrame({"candidate": [text], "reference": "a"}).to_csv(tmp_path / "t.csv")
    assert list(bertscore.read_rows(tmp_path / "t.csv")) == [(text, ("a",))]


def test_a_chat_is_a_question_in_python_and_in_the_command(command):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "A) 4 B) 5"}]
    for questions in (chat, [chat], chat[1:]):
        assert bertscore.check_answers("5", "B", questions).rows[0].question == "A) 4 B) 5"
    Path("t.jsonl").write_text(json.dumps({"candidate": "5", "reference": "B", "question": chat}))
    assert command("answers", "t.jsonl", "--fail-under", 1, model=())[0] == 0
