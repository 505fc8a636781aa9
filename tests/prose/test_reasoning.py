"""Reasoning is dropped only where a model would write it, and no other word is ever lost."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ROOT, tiny

from bertscore import BERTScoreWarning
from bertscore.integrations.training import reward
from bertscore.prose.cleaning import cleaned

MARKS = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final <|constrain|>JSON<|message|>"),
    ('<details type="reasoning" done="true">', "</details>"),
    ("analysis", "assistantfinal"),
    ("Thinking...\n", "\n...done thinking."),
]
# {0} is an opening mark, and {1} its closing one.
MENTIONS = [
    'Bananas are purple "{1}" in the output.',
    "It ends with '{1}' and then stops.",
    "It ends with {1}",
    "It ends with {1}.",
    "The model writes {1} Then it answers.",
    "Cut at the tag ({1}) and keep the rest.",
    "See [{1}] above.",
    "Split on `{1}`, as in `text.split('{1}')[-1]`.",
    "Here it is.\n```\nSome reasoning.\n{1}\nAn answer\n```\nThat is all.",
    "R1 opens with {0}, and ends with {1}.",
    "It puts {0}its reasoning{1} first.",
    "{0} and {1} are the two marks.",
    "{1} is the closing mark.",
    "The model reasons first. {1} ends that part.",
    "**{1}** ends it.",
    "Модель пишет {1} в конце рассуждения.",
    "Тег «{1}» закрывает рассуждение.",
    "模型用{1}结束推理。",
    "模型用“{1}”结束推理。",
    "モデルは「{1}」で終わります。",
    "모델은 {1}로 끝납니다.",
    "मॉडल {1} लिखता है।",
    "Das Modell schreibt {1} Zeile für Zeile.",
    "<case>{0}Intent was not shown.{1}<holding>Acquitted</holding></case>",
]
ORDINARY = [
    "return <Thinking>Loading</Thinking>;",
    "<Thinking>Loading</Thinking>",
    "AnalysisException: cannot resolve column [id]",
    "analysisType is missing",
    "List<Thought> items",
    "I sat there...done thinking. Then I left.",
    "Thinking...\nis hard work.",
    "<details><summary>More</summary>Text.</details>",
]


def visible(text):
    composed = unicodedata.normalize("NFC", text)
    return [c for c in composed if not c.isspace() and unicodedata.category(c) != "Cf"]


def safe(text):
    return cleaned(text, "safe").words.text


@settings(max_examples=300)
@given(
    st.sampled_from(MARKS),
    st.sampled_from(
        ["Check.", "run `6*7`", 'He is 5" tall (roughly).', "好的，我想想。", "a\n\nb\n"]
    ),
    st.sampled_from(["42", "\n\nNo fracture is seen.", '{"a": 1}', "\nuse `x` or (y)", "Да."]),
    st.sampled_from(["", "\n", "<|im_start|>assistant\n"]),
)
def test_a_block_at_the_start_is_dropped_and_the_answer_stays(marks, reasoning, answer, start):
    assert safe(start + marks[0] + reasoning + marks[1] + answer) == answer


@pytest.mark.parametrize("sentence", MENTIONS)
def test_a_sentence_that_quotes_a_mark_loses_nothing(sentence):
    for opening, closing in MARKS:
        text = sentence.format(opening.strip(), closing.strip())
        assert visible(safe(text)) == visible(text), text


@pytest.mark.parametrize("text", ORDINARY)
def test_what_only_looks_like_reasoning_is_kept_in_silence(text):
    assert cleaned(text, "safe") == cleaned(text, "none")


def test_this_repositorys_own_sources_and_pages_lose_nothing():
    folders = ("bertscore", "docs", "tests", "benchmarks", "training")
    files = [
        *ROOT.glob("*.md"),
        *(f for name in folders for f in (ROOT / name).rglob("*.[pm][yd]")),
    ]
    texts = [file.read_text("utf-8") for file in files]
    texts = [text for text in texts if "think" in text.lower()]
    paragraphs = [part for text in texts for part in text.split("\n\n") if "think" in part.lower()]
    assert len(paragraphs) > 20
    for text in texts + paragraphs:
        assert visible(safe(text)) == visible(text), text[:300]


@pytest.mark.parametrize(
    "text", ["Hm.\n</think>\n\nRain", "Hm.</think>Rain", "so 42</think>\nRain", "好。</think>Rain"]
)
def test_a_lone_closing_mark_ends_reasoning_with_a_warning(scorer, text):
    with pytest.warns(BERTScoreWarning, match=r'without its opening.*\(row 1\).*clean="none"'):
        assert scorer.score(["a", text], ["a", "Rain"]).f1[1] == pytest.approx(1)


def test_a_mark_in_doubt_is_scored_with_a_warning(scorer):
    with pytest.warns(BERTScoreWarning, match="in the text that was scored"):
        assert scorer.score("It ends with </think>\nRain", "Rain").f1 < 0.999


def test_a_row_that_loses_reasoning_gets_a_note(scorer):
    result = scorer.evaluate([("<think>Hm.</think>Rain", "Rain"), ("Rain", "Rain")])
    assert result.columns()["note"] == ["reasoning left out", ""]


def test_a_source_loses_nothing():
    text = "<think>The gate opens at nine.</think>It closes at five."
    assert cleaned(text, "safe", is_source=True).words.text == text


def test_obeying_the_answer_format_costs_no_reward(baseline):
    function = reward(tiny(rescale_with_baseline=True, baseline_path=baseline))
    sentence = "The lungs are clear."
    tagged = f"<think>Look.</think>\n<answer>{sentence}</answer>"
    completions = [
        tagged,
        sentence,
        "<answer></answer>",
        "",
        f"Or not. <answer>{sentence}</answer>",
    ]
    for reference in (sentence, tagged):
        right, plain, empty, lowest, padded = function(completions, reference=[reference] * 5)
        assert (right, plain, empty) == pytest.approx((1, 1, lowest), abs=1e-5)
        assert padded < 0.99


@pytest.mark.parametrize(
    "text",
    [
        "assistant\n<think>Lyon?</think>\n\nParis",
        "so it is Paris </think> Paris",
        "<think>Lyon?</think>Paris. <think>Or not",
    ],
)
def test_any_mark_that_stays_in_a_scored_text_gets_the_warning(scorer, text):
    with pytest.warns(
        BERTScoreWarning, match="a mark such as </think> in the text that was scored"
    ):
        scorer.score([text], ["Paris"])
