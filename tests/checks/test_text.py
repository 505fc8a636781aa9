"""Reading what models write: Markdown, citations, records, numbers and final answers."""

import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bertscore import InputError
from bertscore.checks.final_answer import final_answer
from bertscore.checks.text import sentences
from bertscore.checks.text.language import language_of
from bertscore.checks.text.numbers import find_numbers
from bertscore.checks.text.records import as_statements
from bertscore.checks.text.words import words
from bertscore.prose.citations import citation_spans
from bertscore.prose.rewriting import Rewritten

S = "The bridge reopened on Monday."


def split(text, **options):
    return sentences.split(Rewritten(text), **options)


def texts(text, **options):
    return [sentence.text for sentence in split(text, **options)]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Dr. Ho paid $3.50 in the U.S. today. Nobody knew why.", 2),
        ("A line that was wrapped only because it reached the margin of\nThe page. Next.", 2),
        ("Pros:\r\n* cheap\r\n* small\r\n\r\n| a | b |\n|---|---|\n```py\nx = 1\n```", 5),
        ("他来了。她走了。", 2),
        ("word " * 250, 3),
        ('"It rained. We left. Nobody came."', 3),
        ('The nail is 5" long. It bent. The other is 7" long.', 3),
    ],
)
def test_prose_lists_and_markdown_are_split(text, count):
    assert len(split(text)) == count


@given(st.text('ab Z.\n\r-#*|:>"(1。😀\ud800', max_size=80), st.sampled_from([1, 400]))
def test_no_word_is_lost_or_repeated_by_splitting(text, times):
    spans = [(sentence.start, sentence.end) for sentence in split(text * times)]
    kept = "".join((text * times)[start:end] for start, end in spans)
    assert spans == sorted(spans)
    assert re.findall("[abZ]", kept) == re.findall("[abZ]", text * times)


def test_words_are_compared_without_their_form():
    assert words("The Röntgen's 1,000 -5 3.5 a-b 北京") == "rontgen s 1000 -5 3.5 b 北 京".split()


@pytest.mark.parametrize(
    "text",
    [f"{S} [1, 2]", f"{S} [doc 2]", f"{S}【4:0†source】", f"{S}[^3]", f"- **{S}**"],
)
def test_markup_and_citations_are_taken_off(text):
    assert texts(text, hidden=citation_spans) == [S]


@pytest.mark.parametrize(
    "text", ["It reads argv[2].", ">50 people died.", "It is 2**3.", "Call __init__."]
)
def test_what_is_not_markup_is_kept(text):
    assert texts(text, hidden=citation_spans) == [text]


def test_an_item_knows_its_lead_in_and_a_row_has_its_header():
    assert [s.lead_in for s in split("The kit contains:\n- A tent\n- A stove")] == [None, 0, 0]
    assert texts("| Plan | Price |\n|--|--|\n| Basic | 5 |")[1:] == ["Plan: Basic, Price: 5"]


def test_negative_cells_are_not_taken_for_the_line_under_a_header():
    assert "-5%" in " ".join(texts("Q1 | Q2\n-5% | -3%"))


@pytest.mark.parametrize("piece", ["<?", "<!-- ", "*a_ ", "[", "`a", "<a "])
def test_the_parser_is_shown_only_a_bounded_number_of_signs(piece):
    """Its time grows with their square: unbounded, each of these takes minutes."""
    assert "end" in texts(piece * 20_000 + " end")[-1]


def test_lists_nested_without_end_are_read_as_lines():
    deep = split("- " * 340 + "deep:")
    assert deep.is_too_deep
    assert "deep" in deep[-1].text


def test_a_record_is_written_out_with_the_names_above_each_field():
    text = as_statements({"name": "Rui's", "hours": {"Monday": "9-5"}, "hasWiFi": False}, "")
    assert [(sentence.text, sentence.lead_in) for sentence in split(text)] == [
        ("name: Rui's", None),
        ("hours:", None),
        ("Monday: 9-5", 1),
        ("has WiFi: no", None),
    ]
    endless = {}
    endless["self"] = endless
    with pytest.raises(InputError, match="holds itself"):
        as_statements(endless, "The source")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("It is not 3.\n#### 4", "4"),
        ("#### Step 1\nIt is 4.", "#### Step 1\nIt is 4."),
        (r"\boxed{1} fails, so \boxed{\frac{1}{2}}", r"\frac{1}{2}"),
        ("Rome is old. <answer>Paris</answer>", "Paris"),
        ("Rome is old.\n**Final answer:** Paris", "Paris"),
        ('Here:\n```json\n{"why": "Not Rome.", "final_answer": ["a", "b"]}\n```', "a, b"),
        ('{"value": 2.50, "unit": "km"}', "2.50 km"),
        ("Paris\nQ: And of Italy?\nA: Rome", "Paris"),
        ("Rome is old. So it is Paris.", "Rome is old. So it is Paris."),
    ],
)
def test_the_final_answer_is_found(text, answer):
    assert final_answer(text).marked == answer


@pytest.mark.parametrize(
    ("text", "lang", "values"),
    [
        ("−5 and -$40, or .5", "en", [-5, -40, Fraction(1, 2)]),
        ("1,250.50 or 45 000 or 12,34,567", "en", [Fraction(2501, 2), 45_000, 1_234_567]),
        ("3.5 million, $45k, 5 m, twenty-one", "en", [3_500_000, 45_000, 5, 21]),
        ("1.250 oder 1,250 oder 3 Mio.", "de", [1250, Fraction(5, 4), 3_000_000]),
        ("3万人", "ja", [30_000]),
        ("1914-1918, v1.2.3", "en", [1914, 1918, 1, 2, 3]),
    ],
)
def test_numbers_are_read_by_value(text, lang, values):
    assert [numeral.value for numeral in find_numbers(text, lang)] == values


@pytest.mark.parametrize(
    "text",
    [
        "Paris",
        "Mayor Ines Duarte cut the ribbon.",
        "name: Café Rio, city: Goleta",
        "José García, Renée Müller, Zoë Saldaña",
    ],
)
def test_english_gets_the_benefit_of_the_doubt(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    "text", ["Das Freibad öffnet im Mai wieder.", "下雨了", "El tren llegó tarde ayer."]
)
def test_other_languages_are_noticed(text):
    assert language_of(text) in ("de", "zh", "es")
