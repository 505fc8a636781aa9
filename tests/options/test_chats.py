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
    {"type": "text", "text": "It is"},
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


def test_an_answer_in_json_is_not_taken_for_a_message(tmp_path):
    text = json.dumps({"role": "admin", "content": "x"})
    pd.DataFrame({"candidate": [text], "reference": "a"}).to_csv(tmp_path / "t.csv")
    assert list(bertscore.read_rows(tmp_path / "t.csv")) == [(text, ("a",))]


def test_a_chat_is_a_question_in_python_and_in_the_command(command):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "A) 4 B) 5"}]
    for questions in (chat, [chat], chat[1:]):
        assert bertscore.check_answers("5", "B", questions).rows[0].question == "A) 4 B) 5"
    Path("t.jsonl").write_text(json.dumps({"candidate": "5", "reference": "B", "question": chat}))
    assert command("answers", "t.jsonl", "--fail-under", 1, model=())[0] == 0
