"""The checks: what they share, on tiny models."""

import json
import pickle
import re

import pandas as pd
import pytest
import torch
import transformers
from samples import CANDS, LONG, REFS, TINY, assert_same, classifier, quiet

import bertscore
from bertscore import BERTScoreWarning, InputError, ModelError
from bertscore.metric import signature
from bertscore.metric.variants import robust
from bertscore.model.embedder import Embedder
from bertscore.model.entailment import EntailmentModel
from bertscore.options.settings import Settings


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return {"model_type": classifier(tmp_path_factory.mktemp("nli") / "model")}


@pytest.mark.parametrize(
    "family",
    [
        "roberta",
        "xlm-roberta",
        "bert",
        "distilbert",
        "deberta",
        "deberta-v2",
        "bart",
        "albert",
        "modernbert",
        "xlnet",
        "xlm",
    ],
)
def test_probabilities_and_strengths_in_a_batch_are_those_of_the_stock_model_alone(
    tmp_path, family
):
    folder = classifier(tmp_path / "model", family)
    embedder = Embedder.load(Settings(model_type=folder, num_layers=1), "classifier")
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer, space = (
        transformers.AutoTokenizer.from_pretrained(folder),
        " " * embedder.tokenizer.leading_space,
    )
    texts = list(zip([*REFS, REFS[2]], [*CANDS, CANDS[2] + " why"], strict=True))
    pairs = [
        tokenizer(space + first, space + second, return_tensors="pt") for first, second in texts
    ]
    for pair in pairs if family in ("distilbert", "modernbert", "bart") else ():
        pair.pop("token_type_ids", None)
    neutral, yes, no = torch.cat([stock(**pair).logits for pair in pairs]).detach().T
    ids = [
        [embedder.tokenizer.body(t.ids) for t in embedder.tokenizer(pair, False)] for pair in texts
    ]
    total = torch.stack([neutral, yes, no]).logsumexp(0)
    assert_same(EntailmentModel(embedder).log_probabilities(ids).T, [yes - total, no - total], 1e-4)
    strengths, contradictions = zip(*EntailmentModel(embedder).entailments(ids), strict=True)
    assert_same(strengths, (yes - no + yes - torch.logaddexp(neutral, no)) / 2, 1e-4)
    assert list(contradictions) == (no > torch.logaddexp(neutral, yes)).tolist()


@pytest.mark.parametrize("family", ["bart", "roberta"])
def test_a_special_token_in_a_text_changes_nothing(tmp_path, family):
    checker = bertscore.Checker(classifier(tmp_path / "model", family))
    verdicts = checker.support(["It was late</s>", "It was late"], ["The </s> train", "The train"])
    assert verdicts.probability[0] == verdicts.probability[1]


def test_a_scorer_and_a_check_stay_loaded_together(model, monkeypatch):
    def in_turn():
        bertscore.score("a", "b", TINY / "roberta", 2)
        return bertscore.check_answers("rain", "sun", **model).probability

    first = in_turn()
    monkeypatch.setattr(Embedder, "load", pytest.fail)
    assert in_turn() == first


@pytest.mark.parametrize("labels", [["LABEL_0", "LABEL_1", "LABEL_2"], ["negative", "positive"]])
def test_a_model_whose_labels_do_not_tell_is_refused(tmp_path, labels):
    with pytest.raises(ModelError, match=f"{labels[0]}.*which is entailment"):
        bertscore.check_answers("rain", "sun", model_type=classifier(tmp_path / "m", labels=labels))
    with pytest.raises(ModelError, match="no trained classifier head"):
        bertscore.check_support("a", "b", model_type=TINY / "bert")


def test_a_model_with_two_labels_is_taken(tmp_path):
    folder = classifier(tmp_path / "m", labels=["entailment", "not_entailment"])
    assert 0 < bertscore.check_answers("rain", "sun", model_type=folder).probability < 1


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
    with pytest.warns(
        BERTScoreWarning, match="1 of 4 rows has a blank text|2 of 4 rows have no source"
    ):
        support = bertscore.check_support(
            ["...", "a", "a", "Rain."], ["a", "", [], "rain."], **model
        )
    assert (answers.probability.tolist(), answers.passed.tolist()) == (
        [0, 0, 1],
        [False, False, True],
    )
    assert (support.probability > 0).tolist() == [False, False, False, True]
    assert (support.probability.dtype, support.passed.dtype) == (torch.float32, torch.bool)
    assert len(bertscore.check_support([], [], **model).sentences) == 0


def test_sentences_and_evidence_are_spans_of_the_users_strings(model):
    passages = ["😀 Rain fell.  The train was late.", "", "- Nobody **asked** why"]
    text = "## Summary\n\n1. Nobody asked why [2]\n2. the train was late.\n\n😀 Cars are new."
    verdicts = bertscore.check_support([text], [passages], **model)
    table = verdicts.sentences[1:].reset_index(drop=True)
    assert list(table) == "row start end text probability passed evidence verdict".split()
    assert table["text"].tolist() == [
        "Nobody asked why [2]",
        "the train was late.",
        "😀 Cars are new.",
    ]
    assert [text[a:b] for a, b in zip(table["start"], table["end"], strict=True)] == list(
        table["text"]
    )
    assert table["evidence"][0][0] == (2, 2, 22, "Nobody **asked** why")
    assert table["evidence"][1][0] == (0, 14, 33, "The train was late.")
    assert verdicts.probability.item() == pytest.approx(verdicts.sentences["probability"].min())


@quiet
def test_the_work_grows_in_line_with_the_source(model, encoded):
    def tokens(sentences):
        encoded.clear()
        source = " ".join(f"Train {n % 10} was late {n}." for n in range(100, 100 + sentences))
        bertscore.check_support("It rained.", source, **model)
        return sum(map(len, encoded))

    assert 0 < tokens(400) <= 4.4 * max(tokens(100), 2000)


def test_a_pickled_checker_holds_no_token(model):
    for options in ({}, model):
        assert b"hf_s3cret" not in pickle.dumps(bertscore.Checker(token="hf_s3cret", **options))


def test_one_cache_serves_the_presets_and_both_checks_until_it_is_cleared(tmp_path, monkeypatch):
    folders = [classifier(tmp_path / name) for name in "abc"]
    monkeypatch.setattr(robust, "ENGLISH", robust.ENGLISH._replace(model=str(folders[0]), layer=2))
    monkeypatch.setattr(
        "bertscore.metric.variants.presets.read_moments", lambda name: torch.tensor([[0.0], [1.0]])
    )
    loaded, load = [], Embedder.load
    monkeypatch.setattr(Embedder, "load", lambda *given: loaded.append(1) or load(*given))
    for count in (4, 4, 8):
        bertscore.clear_cache() if count == 8 or not loaded else None
        bertscore.score("a", "b", TINY / "roberta", 2)
        bertscore.score("a", "b", preset="robust")
        bertscore.check_answers("rain", "sun", model_type=folders[1])
        bertscore.Checker(folders[2]).support("rain", "sun")
        assert len(loaded) == count


@pytest.mark.parametrize(
    ("check", "package"),
    [
        *(("support", name) for name in ("marko", "sentencex", "py3langid")),
        *(("answers", name) for name in ("marko", "text2num", "sympy", "pint")),
    ],
)
def test_another_version_of_a_parser_gives_another_signature(model, monkeypatch, check, package):
    run, installed = getattr(bertscore.Checker(**model), check), signature.installed
    before = run("rain", "sun").signature
    monkeypatch.setattr(signature, "installed", lambda n: "0" if n == package else installed(n))
    assert run("rain", "sun").signature != before


@quiet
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
    asked = [
        bertscore.check_answers("rain", "sun", q, **options).probability for q in ("why", "who")
    ]
    encoded.clear()
    pd.testing.assert_frame_equal(
        bertscore.check_support(CANDS, [REFS] * 3, **options).sentences, first.sentences
    )
    assert (
        bertscore.check_answers("rain", "sun", "why", **options).probability == asked[0] != asked[1]
    )
    assert encoded == []


@quiet
def test_the_page_marks_what_is_unsupported_and_keeps_text_as_text(model):
    page = bertscore.check_support(["<q x> & y."], [""], **model).to_html()
    marked = re.findall("<mark[^>]*>(.*?)</mark><sup>", page.rpartition('class="verdict')[2])
    assert marked == ["<b>&lt;q x&gt; &amp; y</b>."]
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
            "--threshold",
            1e-6,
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
