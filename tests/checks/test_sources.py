"""What counts as the source: all of a conversation, and of a search hit its title and text."""

import json

import pytest

from bertscore.checks.rows import support_rows

CHAT = [
    {"role": "system", "content": "Refunds take five days."},
    {"role": "user", "content": "My order is 77."},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "input": {"order": 77}}]},
    {"role": "user", "content": [{"type": "tool_result", "content": "It left on Monday."}]},
    {"role": "assistant", "content": "It has shipped."},
]
HIT = {"title": "Alba", "text": "It has forty rooms.", "score": 8.7, "query": "best hotel"}


def passages(source):
    return support_rows(["A text."], [source], None)[0].references


@pytest.mark.parametrize("source", [CHAT, [CHAT], json.dumps(CHAT), tuple(CHAT)])
def test_a_conversation_is_read_whole_and_in_order(source):
    (text,) = passages(source)
    facts = ["five days", "My order is 77", "order: 77", "left on Monday", "has shipped"]
    assert sorted(facts, key=text.index) == facts


def test_a_lone_text_may_have_a_conversation_as_its_source():
    assert support_rows("A text.", CHAT, None)[0].references == passages(CHAT)


def test_sharegpt_and_gemini_conversations_are_read_whole():
    sharegpt = [{"from": "human", "value": "I am Ann."}, {"from": "gpt", "value": "Hello."}]
    gemini = [
        {"role": "user", "parts": [{"text": "I am Ann."}]},
        {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Hello."}]},
    ]
    assert passages(sharegpt) == passages(gemini) == ("User: I am Ann.\n\nAssistant: Hello.",)


def test_records_that_have_a_role_are_no_conversation():
    people = [{"name": "Ann", "role": "developer"}, {"name": "Bob", "role": "user"}]
    assert passages(people) == ("- name: Ann, role: developer", "- name: Bob, role: user")


@pytest.mark.parametrize(
    "hit",
    [
        HIT,
        json.dumps(HIT),
        {"id": 3, "title": "Alba", "content": "It has forty rooms.", "_score": 8.7},
        {"page_content": "It has forty rooms.", "metadata": {"title": "Alba", "score": 8.7}},
    ],
)
def test_a_search_hit_is_its_title_and_text(hit):
    assert passages([hit]) == ("Alba\n\nIt has forty rooms.",)


def test_a_field_that_may_be_a_fact_stays():
    (review,) = passages({"author": "Ann", "text": "Lovely.", "score": 4})
    assert "score: 4" in review
    (dated,) = passages([HIT | {"opened": 1998}])
    assert ("1998" in dated, "8.7" in dated, "best hotel" in dated) == (True, False, False)
