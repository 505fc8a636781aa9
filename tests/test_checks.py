"""The checks: their machinery on tiny models, and their verdicts on the real one."""

import json
import re

import pandas as pd
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from samples import CANDS, LONG, REFS, ROOT, TINY, assert_same, classifier, quiet

import bertscore
from bertscore import BERTScoreWarning, InputError, ModelError
from bertscore.checks.answers import Answers, closest
from bertscore.checks.sentences import split
from bertscore.checks.words import words

ARTICLE = (
    "The harbour bridge reopened on Monday after 14 months of repairs. Mayor Ines Duarte cut the "
    "ribbon. The work cost 32 million euros, most of it for new cables. Cyclists now have a lane "
    "of their own. Lorries remain banned."
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return {"model_type": classifier(tmp_path_factory.mktemp("nli") / "model")}


@pytest.mark.parametrize(
    "family",
    "roberta xlm-roberta bert distilbert deberta deberta-v2 bart albert modernbert".split(),
)
def test_the_margins_are_those_of_the_stock_model(tmp_path, family):
    folder = classifier(tmp_path / "model", family)
    check = Answers(model_type=folder)
    sides = [list(map(check.body, check.tokenize(texts))) for texts in (REFS, CANDS)]
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer, space = check.embedder.tokenizer.stock, " " * check.embedder.tokenizer.leading_space
    pairs = [
        tokenizer(space + r, space + c, return_tensors="pt")
        for r, c in zip(REFS, CANDS, strict=True)
    ]
    for pair in pairs if family in ("distilbert", "modernbert", "bart") else ():
        pair.pop("token_type_ids", None)
    logits = torch.cat([stock(**pair).logits for pair in pairs]).detach()
    assert_same(
        check.judge.margins(list(zip(*sides, strict=True))), logits[:, 1] - logits[:, 2], 1e-4
    )


@pytest.mark.parametrize("labels", [["LABEL_0", "LABEL_1", "LABEL_2"], ["negative", "positive"]])
def test_a_model_whose_labels_do_not_tell_is_refused(tmp_path, labels):
    with pytest.raises(ModelError, match=f"{labels[0]}.*which is entailment"):
        bertscore.check_answers("a", "b", model_type=classifier(tmp_path / "m", labels=labels))
    with pytest.raises(ModelError, match="no trained classifier head"):
        bertscore.check_support("a", "b", model_type=TINY / "bert")


def test_a_model_with_two_labels_is_taken(tmp_path):
    folder = classifier(tmp_path / "m", labels=["entailment", "not_entailment"])
    assert 0 < bertscore.check_answers("a", "b", model_type=folder).probability < 1


def test_bad_input_is_named_before_a_model_loads():
    absent = {"model_type": "no/such-model"}
    with pytest.raises(InputError, match="2 answers but 1 questions"):
        bertscore.check_answers(["a", "b"], ["a", "b"], ["q"], **absent)
    with pytest.raises(InputError, match=r"sources\[1\]"):
        bertscore.check_support(["a", "b"], ["a", None], **absent)
    with pytest.raises(InputError, match="4,500,000 characters"):
        bertscore.check_support(["a"], [["x" * 1_500_000] * 3], **absent)
    with pytest.raises(InputError, match="no option 'idf'"):
        bertscore.check_support("a", "a", idf=True, **absent)


def test_blank_rows_fail_with_a_warning(model):
    with pytest.warns(BERTScoreWarning, match=r"2 of 3 rows have a blank text.*row 0, row 1\)"):
        answers = bertscore.check_answers([" ", "a", "Rain"], ["a", "", "rain"], **model)
    with pytest.warns(BERTScoreWarning, match="3 of 4 rows have a blank text"):
        support = bertscore.check_support(
            ["...", "a", "a", "Rain."], ["a", "", [], "rain."], **model
        )
    assert (answers.probability.tolist(), answers.passed.tolist()) == (
        [0, 0, 1],
        [False, False, True],
    )
    assert support.probability.tolist() == [0, 0, 0, 1]
    assert (support.probability.dtype, support.passed.dtype) == (torch.float32, torch.bool)
    assert len(bertscore.check_support([], [], **model).sentences) == 0


def test_sentences_and_evidence_are_spans_of_the_users_strings(model):
    passages = ["😀 Rain fell.  The train was late.", "", "- Nobody **asked** why"]
    text = "## Summary\n\n1. Nobody asked why [2]\n2. the train was late.\n\n😀 Cars are new."
    verdicts = bertscore.check_support([text], [passages], **model)
    table = verdicts.sentences
    assert list(table) == "row start end text probability passed evidence".split()
    assert table["text"].tolist() == [
        "Nobody asked why [2]",
        "the train was late.",
        "😀 Cars are new.",
    ]
    assert [text[a:b] for a, b in zip(table["start"], table["end"], strict=True)] == list(
        table["text"]
    )
    assert table["evidence"][0] == [(2, 2, 22, "Nobody **asked** why")]
    assert table["evidence"][1] == [(0, 14, 33, "The train was late.")]
    assert verdicts.probability.item() == pytest.approx(table["probability"].min())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Ho paid $3.50 in the U.S. today. Nobody knew why.", 2),
        ("A line that was wrapped only because it reached the margin of\nThe page. Next.", 2),
        ("Pros:\r\n* cheap\r\n* small\r\n\r\n| a | b |\n|---|---|\n```py\nx = 1\n```", 4),
        ("他来了。她走了。", 2),
        ("word " * 250, 3),
    ],
)
def test_prose_lists_and_markdown_are_split(text, expected):
    assert len([one for one in split(text, "en") if not one.is_title]) == expected


@given(st.text('ab Z.\n\r-#*|:>"(1。😀\ud800', max_size=80), st.sampled_from([1, 400]))
def test_no_word_is_lost_or_repeated_by_splitting(text, times):
    spans = [(one.start, one.end) for one in split(text * times, "en")]
    kept = "".join((text * times)[start:end] for start, end in spans)
    assert spans == sorted(spans)
    assert re.findall("[abZ]", kept) == re.findall("[abZ]", text * times)


def test_words_are_compared_without_their_form():
    assert words("The Röntgen's 1,000 -5 3.5 a-b 北京") == "rontgen s 1000 -5 3.5 b 北 京".split()
    (match,) = closest("which lake is deepest", "Lake Tahoe is deepest", ["Lake Baikal"])
    assert (match.question, match.recall) == ("which lake is deepest? ", 0)


def test_a_shared_source_is_encoded_once_and_a_long_one_in_linear_work(model, encoded):
    def work(sentences, rows):
        bertscore.clear_cache(), encoded.clear()
        sources = [
            " ".join(f"Train {n} was {word}." for n in range(sentences)) for word in ("late", "new")
        ]
        bertscore.check_support(["It rained."] * rows, sources * (rows // 2), cache_mb=0, **model)
        return sum(ids.count(ids[-1]) == 1 for ids in encoded) - rows  # a pair has more separators

    assert (work(50, 2), work(50, 8), work(400, 2)) == (100, 100, 800)


def test_a_row_does_not_depend_on_its_neighbours_or_its_length(model):
    texts, sources = [*CANDS, LONG], [REFS, LONG, REFS, LONG + " " + LONG]
    for check in (bertscore.check_support, bertscore.check_answers):
        together = check(texts, sources, **model).probability
        alone = [
            check([t], [s], **model).probability[0] for t, s in zip(texts, sources, strict=True)
        ]
        assert_same(together, alone)


def test_the_store_keeps_verdicts_by_question_too(model, tmp_path, encoded):
    options = model | {"store": tmp_path / "s.db"}
    first = bertscore.check_support(CANDS, [REFS] * 3, **options)
    asked = [bertscore.check_answers("a", "b", q, **options).probability for q in ("why", "who")]
    encoded.clear()
    pd.testing.assert_frame_equal(
        bertscore.check_support(CANDS, [REFS] * 3, **options).sentences, first.sentences
    )
    assert bertscore.check_answers("a", "b", "why", **options).probability == asked[0] != asked[1]
    assert encoded == []


@quiet
def test_the_page_marks_what_is_unsupported_and_keeps_text_as_text(model):
    page = bertscore.check_support(["<b>x</b> & y.", "Fine."], ["", "Fine."], **model).to_html()
    assert re.findall("<mark>(.*?)</mark>", page) == ["&lt;b&gt;x&lt;/b&gt; &amp; y."]
    assert "<i>" not in bertscore.check_answers("<i>", "<i>", "<i>", **model)._repr_html_()


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_the_commands_read_and_write_tables(command, model, output):
    rows = {
        "candidate": ["Rain.", ""],
        "gold": [["rain."], ["b", "c"]],
        "question": "q",
        "s": [*"xy"],
    }
    pd.DataFrame(rows).to_json("in.jsonl", orient="records", lines=True)
    for name, flag in [("answers", "--reference"), ("support", "--source")]:
        given = [
            name,
            "in.jsonl",
            flag,
            "gold",
            "--by",
            "s",
            "--worst",
            1,
            "-m",
            model["model_type"],
        ]
        status, out, _ = command(*given, "-o", output, "--json", "--fail-under", 0.5, model=())
        report = json.loads(out)
        assert (status, report["pass_rate"], report["groups"]["x"]["pass_rate"]) == (0, 0.5, 1)
        assert report["worst"][0]["place"] == "line 2 of in.jsonl"
        read = {
            "jsonl": lambda p: pd.read_json(p, lines=True),
            "csv": pd.read_csv,
            "parquet": pd.read_parquet,
            "xlsx": pd.read_excel,
        }
        assert read[output[4:]](output)["passed"].tolist() == [True, False]
        status, out, err = command(*given, "--fail-under", 0.6, "--report", "r.html", model=())
        assert (status, "Pass rate: 0.500000" in out, "pass rate is 0.5" in err) == (1, True, True)


@pytest.mark.large
@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("2007", True),
        ("He first reached the Finals in 2007.", True),
        ("It was not in 2011, as many think, but in 2007.", True),
        ("Das war im Jahr 2007.", True),
        ("2011", False),
        ("He first reached the Finals in 2008.", False),
        ("I do not know", False),
        ("It was not 2007.", False),
        ("Some say 2007, but that is wrong.", False),
    ],
)
def test_answers_are_judged_as_people_would(answer, passes):
    question = "When did LeBron James first reach the NBA Finals?"
    assert bertscore.check_answers(answer, "2007", question).passed.item() == passes


@pytest.mark.large
@pytest.mark.parametrize(
    ("question", "gold", "right", "wrong"),
    [
        ("Is the Danube longer than the Rhine?", "Yes", "Yes, by far.", "No, it is shorter."),
        ("Is Sydney the capital of Australia?", "No", "No, Canberra is.", "Yes, it is."),
        ("Which is denser, lead or gold?", "gold", "Gold is denser.", "Lead is denser."),
        ("When did the fair open?", "June 12, 1988", "On 12 June 1988.", "June 13, 1988"),
    ],
)
def test_no_refusal_or_near_miss_passes_whatever_the_question(question, gold, right, wrong):
    answers = [right, wrong, "I do not know.", "I have no idea.", "The context does not say."]
    passed = bertscore.check_answers(answers, [gold] * 5, [question] * 5).passed
    assert passed.tolist() == [True, False, False, False, False]


@pytest.mark.large
def test_a_summary_fails_on_the_sentence_that_is_wrong():
    faithful = "The bridge is open again after repairs. The repairs cost 32 million euros."
    texts = [
        faithful,
        faithful.replace("32", "45"),
        "Mayor Rui Costa cut the ribbon.",
        "Tolls rose.",
    ]
    verdicts = bertscore.check_support(texts, [ARTICLE] * 4)
    assert verdicts.passed.tolist() == [True, False, False, False]
    (wrong,) = verdicts.sentences.query("row == 1 and not passed").itertuples()
    assert ("45" in wrong.text, "32 million" in wrong.evidence[0].text) == (True, True)


@pytest.mark.large
def test_a_copy_with_another_number_or_name_fails():
    """The cases are model-labelled. Each source holds eight unrelated sentences."""
    lines = (ROOT / "benchmarks/contrasts.jsonl").read_text("utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["kind"] in ("number", "name")]
    sources = [[c["reference"] for c in cases[i % 10 :: 10]] for i in range(len(cases))]
    passed = bertscore.check_support([case["near_copy"] for case in cases], sources).passed
    assert passed.float().mean() <= 0.15
    assert bertscore.check_support([case["reference"] for case in cases], sources).passed.all()
