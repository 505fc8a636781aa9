"""The option `clean`, and the cautions and labels that go with it."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import CANDS, REFS, TINY, assert_same, quiet, tiny

import bertscore
from bertscore import BERTScoreWarning
from bertscore.prose.cleaning import cleaned
from bertscore.reporting.formats import STYLES

PLAIN = ["The café's well-known crème weighs 40 kg.", "Žluťoučký kůň", "서울의 밤", "a-b c-d é"]
BLOCKS = ["<think>Or not?</think>", "[THINK]Hm.[/THINK]\n\n", "<thinking>\na\n</thinking> "]


def clean(text, level="safe"):
    return cleaned(text, level).words.text


@st.composite
def disguised(draw):
    """A plain text, and the same with any mix of what "safe" undoes."""
    text = draw(st.sampled_from(PLAIN))
    pieces = [draw(st.sampled_from(["", *BLOCKS]))]
    for character in text:
        forms = {" ": " \u00a0\u202f\u2009\u3000", "-": "-\u2011"}.get(character, [character])
        form = unicodedata.normalize(
            draw(st.sampled_from(["NFC", "NFD"])), draw(st.sampled_from(forms))
        )
        pieces += [
            draw(st.sampled_from(["", "", "\u200b", "\u2060", "\ufeff", "\u00ad"])) + c
            for c in form
        ]
    return text, "".join(pieces)


@given(disguised())
def test_no_mix_of_what_safe_undoes_moves_a_score(scorer, texts):
    plain, other = texts
    assert clean(other).strip() == plain
    assert_same(
        scorer.score([other, REFS[0]], [REFS[0], other]),
        scorer.score([plain, REFS[0]], [REFS[0], plain]),
    )


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>a</think>b", "b"),
        ("a</think>b", "b"),
        ("<think>a", ""),
        ("<|channel|>analysis<|message|>a<|end|><|channel|>final<|message|>b", "b"),
        ("Use `<think>` tags.", "Use `<think>` tags."),
        ("می\u200cخواهم 👩\u200d🔬 “so”", "می\u200cخواهم 👩\u200d🔬 “so”"),
    ],
)
def test_safe_drops_reasoning_and_keeps_joiners_and_quotes(text, answer):
    assert clean(text) == answer


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("## Rain\n\n- It **fell** [1] on `day` 2", "Rain It fell on day 2"),
        ("It’s “late” – 3–4 ✅", 'It\'s "late" - 3-4'),
        ("See [the plan](https://example.com).", "See the plan."),
        ("2*3*4 > 5", "2*3*4 > 5"),
        ("Rain fell.[2][5] Cars stopped (passage 3).", "Rain fell. Cars stopped."),
        ("Rain fell.<|im_end|>\n<|endoftext|>", "Rain fell."),
        ("Rain fell.<｜end▁of▁sentence｜>", "Rain fell."),
        ("<|turn>model\nRain fell.<turn|>", "Rain fell."),
        ("It is <|begin_of_box|>42<|end_of_box|>.", "It is 42."),
    ],
)
def test_chat_also_takes_off_markup_and_typography(text, plain):
    assert clean(text, "chat") == clean(plain, "chat") == plain
    assert tiny(clean="chat").score(text, plain).f1 == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        *["The range is [1, 100].", "The range is [1, 2].", "It returns [5].", "Use a[1][2] here."],
        *["Take the [A12].", "Your order (ID 123) shipped.", "It is 10<sup>6</sup> cells."],
        *[
            "if a<b and c>d",
            "x is [2] and y is [1].",
            "Open it (notes.txt).",
            "As (Smith 2019) say",
        ],
    ],
)
def test_chat_keeps_a_bracket_that_may_be_a_fact(text):
    assert clean(text, "chat") == text


def test_reasoning_that_never_closes_holds_no_answer(scorer):
    with pytest.warns(BERTScoreWarning) as caught:
        assert scorer.score("<think>Rain fell", "Rain fell").f1 == 0
    assert any("no answer after it" in str(warning.message) for warning in caught)


def test_idf_texts_are_cleaned_too():
    tables = [tiny(idf=True, idf_sents=[f"{block}{t}" for t in REFS]) for block in ("", BLOCKS[0])]
    assert tables[0].signature == tables[1].signature


@pytest.mark.parametrize("level", ["safe", "chat"])
def test_an_alignments_spans_index_the_users_own_string(level):
    text = "<think>Hm</think>\u200bthe **cafe\u0301** was\u00a0la\u00adte"
    alignment = tiny(clean=level).align(text, "the late train")
    words = [text[slice(*word.span)] for word in alignment.candidate_words if word.span]
    assert [w for w in words if w.strip("* ")] == ["the", "cafe\u0301", "was", "la\u00adte"]


@quiet
def test_code_is_not_cleaned():
    scores = bertscore.code_score(
        ["a\u00a0= 1"], ["a = 1"], model_type=TINY / "roberta", num_layers=2
    )
    assert scores.f1 < 0.9999


def test_the_hash_and_the_signature_tell_the_settings_apart():
    scorers = [
        tiny(clean=level, long_text=how)
        for level in ("none", "safe", "chat")
        for how in ("truncate", "window")
    ]
    assert len({s.hash for s in scorers}) == len({s.signature for s in scorers}) == 6
    assert scorers[0].hash.endswith(")")  # as bert-score's
    assert scorers[3].hash == tiny().hash


@pytest.mark.parametrize("name", ["long_text", "lowercase", "dtype", "multi_ref", "clean", "store"])
def test_an_option_cannot_be_set_afterwards(scorer, name):
    with pytest.raises(AttributeError, match=f"BERTScorer\\({name}="):
        setattr(scorer, name, "window")


@pytest.mark.parametrize("style", STYLES)
def test_markdown_in_one_system_gets_a_caution_in_every_format_and_from_the_gate(command, style):
    texts = [f"{text} {number}" for number in range(4) for text in CANDS]
    for name, form in [("plain", "{}"), ("marked", "- **{}**")]:
        Path(name).write_text("\n".join(map(form.format, texts)))
    words = "compare", "plain", "marked", "-r", "plain", "--fail-if-worse", "--format", style
    status, out, err = command(*words)
    assert status == 1
    assert "--clean chat" in out
    assert "--clean chat" in err.splitlines()[-1]
    status, out, err = command(*words, "--clean", "chat")
    assert (status, "--clean chat" in out + err) == (0, False)


def test_the_report_says_who_won_names_rows_by_id_and_shortens_long_texts(command):
    long = "the train was late " * 100 + "zebra"
    rows = [
        {"id": f"doc-{n}", "a": f"rain {n}", "b": f"cars {n}", "reference": f"rain {n}"}
        for n in range(9)
    ]
    rows[:5] = [
        {"id": f"doc-l{n}", "a": long, "b": "q" * n + "?", "reference": long} for n in range(5)
    ]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for first, second in ("ab", "ba"):
        assert (
            command("compare", "t.jsonl", "--candidate", first, second, "--report", "r.html")[0]
            == 0
        )
        page = Path("r.html").read_text()
        assert '</h1>\n<p class="conclusion">&#39;a&#39; won: it beats &#39;b&#39;' in page
        assert "Id doc-" in page
        assert "Only the first 1,200 characters" in page
        assert ">zebra<" not in page


@quiet
def test_a_heatmap_shows_invisible_characters_and_marks_pieces():
    figure = tiny(clean="none").align("rain \u200b tokenization", "rain").plot()
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert any("U+200B" in label for label in labels)
    pieces = "".join(labels).partition("U+200B")[2].removesuffix("[end]")
    assert "··" in pieces
    assert pieces.replace("··", "").strip("·␣") == "tokenization"
