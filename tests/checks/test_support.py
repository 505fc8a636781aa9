"""check_support: its pipeline on tiny models, and its verdicts on the real ones."""

import json
import shutil
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers
from samples import ROOT, TINY, assert_same, classifier, quiet
from tiny_heads import use_random_heads

import bertscore
from bertscore import BERTScoreWarning, ModelError
from bertscore.checks import support
from bertscore.checks.answer_features import AnswerFeatures
from bertscore.checks.models import classifiers, encoding
from bertscore.checks.models.head import shipped_head
from bertscore.integrations.training import reward
from bertscore.model.embedder import Embedder
from bertscore.model.loading import hub
from bertscore.options.settings import Settings

S = "The bridge reopened on Monday."
ARTICLE = (
    "The harbour bridge reopened on Monday after 14 months of repairs. Mayor Ines Duarte cut the "
    "ribbon. The work cost 32 million euros, most of it for new cables. Cyclists now have a lane "
    "of their own. Lorries remain banned."
)


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    return bertscore.Checker(classifier(tmp_path_factory.mktemp("nli") / "model"))


def token_classifier(folder, bias=0.0, labels=2):
    """A tiny ModernBERT in LettuceDetect's format. A `bias` moves it towards "unsupported"."""
    shutil.copytree(TINY / "modernbert", folder)
    transformers.AutoTokenizer.from_pretrained(folder, model_max_length=400).save_pretrained(folder)
    config = transformers.AutoConfig.from_pretrained(
        folder, num_labels=labels, max_position_embeddings=400
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForTokenClassification.from_config(config).eval()
    model.classifier.weight.data.normal_()
    model.classifier.bias.data[1] = bias
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize(
    ("question", "prompt"),
    [
        ("", f"Summarize the following text:\npassage 1: {S}\npassage 2: It rained.\noutput:"),
        (
            "Why?",
            "Briefly answer the following question:\nWhy?\nBear in mind that your response should "
            f"be strictly based on the following 2 passages:\npassage 1: {S}\n"
            "passage 2: It rained.\n"
            "In case the passages do not contain the necessary information to answer the question, "
            'please reply with: "Unable to answer based on given passages."\noutput:',
        ),
    ],
    ids=["summary", "question"],
)
def test_a_token_classifier_gets_its_prompt_and_gives_its_own_probabilities(
    tmp_path, question, prompt
):
    model, text = token_classifier(tmp_path / "m"), "The train was late."
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "m")
    ids = tokenizer(prompt, text, return_tensors="pt").input_ids
    count = len(tokenizer(text, add_special_tokens=False).input_ids)
    logits = model(ids).logits[0, -1 - count : -1].detach()
    unsupported = logits[:, 1] - logits[:, 0]
    verdicts = bertscore.check_support(
        text, [S, "It rained."], questions=question, model_type=tmp_path / "m", threshold=1
    )
    assert_same(verdicts.probability, [torch.sigmoid(-unsupported.topk(2).values.mean())], 1e-4)
    assert verdicts.spans["probability"].max() == pytest.approx(
        unsupported.max().sigmoid().item(), abs=1e-4
    )


def test_a_tagger_with_other_labels_is_refused(tmp_path):
    token_classifier(tmp_path / "m", labels=5)
    with pytest.raises(ModelError, match="Use a model with two"):
        bertscore.Checker(tmp_path / "m")


def test_a_long_text_and_a_long_source_are_read_whole(tmp_path, encoded):
    token_classifier(tmp_path / "m", bias=50)
    checker = bertscore.Checker(tmp_path / "m")
    source = [f"Train {number} was late." for number in range(12)]
    text = " ".join(f"Car {number} is new." for number in range(9))
    verdicts = checker.support([text], [source])
    assert list(verdicts.spans["text"]) == [f"Car {number} is new" for number in range(9)]
    passes = list(map(checker._own.tokenizer.hf_tokenizer.decode, encoded))
    assert max(map(len, encoded)) <= checker._own.tokenizer.max_length
    for claim in verdicts.spans["text"]:
        assert all(any(claim in read and fact in read for read in passes) for fact in source)


def test_the_rest_of_a_source_is_not_read_once_every_sentence_passes(tmp_path, encoded):
    token_classifier(tmp_path / "m", bias=-50)
    source = [f"Train {number} was late." for number in range(50)] + ["Cars are new."]
    verdicts = bertscore.check_support(["Cars are new."], [source], model_type=tmp_path / "m")
    assert len(encoded) == 1
    assert verdicts.sentences["evidence"][0][0].passage == 50


def test_a_head_reads_the_hidden_states_and_the_logits_that_transformers_gives(tmp_path):
    """The trained heads depend on each of these inputs, and on their order."""
    folder = classifier(tmp_path / "m", "deberta-v3")
    embedder = Embedder.load(Settings(model_type=folder), "classifier")
    ids = encoding.InputIds(np.arange(10, 14), np.arange(20, 70), np.arange(30, 39))
    (found,) = encoding.encode(embedder, [ids], [1, 2])
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    sequence = torch.tensor([[1, *ids.question, *ids.source, 2, *ids.text, 2]])
    output = model(sequence, output_hidden_states=True)
    first, second, last = (output.hidden_states[layer][0].detach() for layer in (1, 2, -1))
    normed = torch.cat([F.layer_norm(states, states.shape[-1:]) for states in (first, second)], 1)
    text, source = slice(-10, -1), slice(5, 55)
    at_tokens = model.classifier(model.pooler(last[text, None])).detach()
    cosines = F.cosine_similarity(first[text, None], first[None, source], dim=-1)
    features = [
        at_tokens.log_softmax(1) / 4,
        output.logits.detach().log_softmax(1).expand(9, -1) / 4,
        2 * cosines.amax(1, keepdim=True),
    ]
    expected = normed[text], torch.cat(features, 1)
    torch.testing.assert_close(tuple(found), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("check", ["support", "answers"])
@pytest.mark.parametrize(
    ("languages", "labels"),
    [
        ("english", ["entailment", "not_entailment"]),
        ("multilingual", ["entailment", "neutral", "contradiction"]),
    ],
)
def test_a_shipped_head_was_trained_on_the_features_that_the_code_gives(check, languages, labels):
    head = shipped_head(f"{check}-{languages}")
    of_parsers = AnswerFeatures._fields if check == "answers" else ()
    assert head.features == [*encoding.feature_names(labels), *of_parsers]
    assert len(head.weights["features"]) == len(head.features)


def test_a_head_goes_by_the_weights_alone(tmp_path, monkeypatch):
    folder = classifier(tmp_path / "m", "deberta-v3")
    use_random_heads(folder, monkeypatch)
    copy = shutil.copytree(folder, tmp_path / "copy")
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"transformers_version": "9.9.9"}))
    other = classifier(tmp_path / "other", "deberta-v3", labels=["entailment", "not_entailment"])
    signatures = [bertscore.check_support(S, S, model_type=m).signature for m in (copy, other)]
    assert f"head:{classifiers.shipped_head('support').digest}" in signatures[0]
    assert "head:sentences" in signatures[1]


def test_a_default_model_is_loaded_at_the_commit_that_its_head_was_trained_on(monkeypatch):
    def refuse(settings, head):
        raise KeyError(settings.name, settings.revision)

    bertscore.clear_cache()
    monkeypatch.setattr(Embedder, "load", refuse)
    base = shipped_head(support.HEADS["english"]).base
    for model_type in (None, base.name):
        with pytest.raises(KeyError) as raised:
            bertscore.check_support(S, S, model_type=model_type)
        assert raised.value.args == (base.name, base.commit)


def test_the_order_of_the_passages_does_not_matter(checker):
    passages = ["It rained. " * 9, "The train was late. " * 4, "Nobody asked why. It rained on."]
    verdicts = checker.support(["The rain made the train late."] * 6, list(permutations(passages)))
    assert len(set(verdicts.probability.tolist())) == 1


def test_reasoning_is_not_checked_and_is_no_answer(checker):
    with_reasoning, without = checker.support(
        [f"<think>It closed.</think>{S}", S], [S, S]
    ).probability
    assert with_reasoning == without
    with pytest.warns(BERTScoreWarning, match="no answer after it"):
        assert not checker.support(f"<think>{S}", S)


def test_markdown_nested_without_end_gets_a_note_and_loses_no_other_row(checker):
    with pytest.warns(BERTScoreWarning, match="nested too deep"):
        frame = checker.support(["- " * 340 + "a:", S], [S, S]).to_frame()
    assert frame["note"].tolist() == ["Markdown nested too deep", ""]


def test_a_record_in_a_string_is_read_alike_in_python_and_in_the_command(command, checker):
    record, text = {"name": "Hotel Sol", "parking": False}, "The hotel has parking."
    Path("t.jsonl").write_text(json.dumps({"candidate": text, "source": json.dumps(record)}))
    out = command("support", "t.jsonl", "--json", model=("-m", checker._settings.name))[1]
    found = checker.support([text] * 3, [record, json.dumps(record), repr([record])]).probability
    assert_same(found, [json.loads(out)["probability"]] * 3)


@pytest.mark.checkpoint
def test_each_sentence_gets_a_verdict_and_the_text_its_weakest():
    invented = bertscore.check_support(f"{S} A band played at the opening.", ARTICLE)
    assert list(invented.sentences["verdict"]) == ["supported", "unsupported"]
    text = f"Sure! {S} The work cost 45 million euros. Hope this helps!"
    verdicts = bertscore.check_support(text, ARTICLE)
    table = verdicts.sentences
    assert list(table["verdict"]) == ["no claim", "supported", "contradicted", "no claim"]
    assert verdicts.probability.item() == table["probability"].min()
    assert verdicts.supported.item() == 0.5
    spans = verdicts.spans
    assert list(spans) == ["row", "start", "end", "text", "probability"]
    assert [text[span.start : span.end] for span in spans.itertuples()] == list(spans["text"])
    words = spans["text"].iloc[-1]
    assert "45" in words
    assert "work" not in words
    assert f"<b>{words}</b>" in verdicts.to_html()


@pytest.mark.checkpoint
def test_an_empty_retrieval_is_no_source_and_an_abstention_still_passes():
    with pytest.warns(BERTScoreWarning, match="2 of 2 rows have no source"):
        frame = bertscore.check_support([S, "I don't have that information."], [[], []]).to_frame()
    assert frame["note"].tolist() == ["no source"] * 2
    assert frame["passed"].tolist() == [False, True]
    assert frame["supported"].tolist() == [0, 1]


@pytest.mark.checkpoint
def test_a_reward_gives_nothing_for_claiming_nothing():
    support = reward(bertscore.Checker(), "source", check="support", measure="passed")
    assert support([S, "You're welcome!"], source=[[S], [S]]) == [1, 0]


@pytest.mark.checkpoint
def test_rows_that_claim_nothing_are_counted_apart_and_fail_the_gate(command):
    old = [S, "Lorries remain banned.", "The bridge has a toll."]
    new = [S, *["Error: 429 Too Many Requests"] * 2]
    verdicts = {"old": old, "new": new}
    verdicts = {name: bertscore.check_support(own, [ARTICLE] * 3) for name, own in verdicts.items()}
    assert verdicts["new"].no_claim.tolist() == [False, True, True]
    assert "1 of 3 pass, and 2 claim nothing" in repr(verdicts["new"])
    table = bertscore.compare(verdicts)
    assert table["no_claim"].tolist() == [0, 2]
    assert table["pass_rate"].tolist() == pytest.approx([2 / 3, 1 / 3])
    with pytest.warns(BERTScoreWarning, match="2 of 3 rows claim nothing"):
        assert bertscore.summarize(verdicts["new"]).mean == pytest.approx(1 / 3)
    rows = [{"old": a, "new": b, "source": ARTICLE} for a, b in zip(old, new, strict=True)]
    Path("t.json").write_text(json.dumps(rows))
    status, _, err = command(
        "support", "t.json", "--candidate", "old", "new", "--fail-if-worse", model=()
    )
    assert (status, "claims nothing in 2 rows, against 0" in err) == (1, True)
    status, out, _ = command(
        "support", "t.json", "--candidate", "new", "--fail-under", 0.5, model=()
    )
    assert (status, "No claim: 0.666667" in out) == (1, True)


@pytest.mark.large
@pytest.mark.parametrize(
    ("form", "true", "false"),
    [
        ("The dose is 10<sup>{}</sup> cells.", 6, 9),
        ("Your order (ID {}) has shipped.", 123, 987),
        ("The valid values are [1, {}].", 100, 7),
        ("Take the [{}].", "A12", "M4"),
        ("It stops if a<{} and c>d.", "b", "x"),
    ],
)
def test_a_fact_that_looks_like_markup_is_checked(form, true, false):
    verdicts = bertscore.check_support(
        [form.format(true), form.format(false)], [form.format(true)] * 2
    )
    assert verdicts.passed.tolist() == [True, False]


@pytest.mark.large
def test_small_talk_claims_nothing_and_the_right_value_must_be_in_the_right_role():
    school = "It opened in 1998 and closed in 2015."
    verdicts = bertscore.check_support(
        ["Yes, you can.", "2015", "1998"],
        ["Orders ship within two days.", school, school],
        questions=["Can I write to you in English?", *["When did the school close?"] * 2],
    )
    assert verdicts.passed.tolist() == [True, True, False]
    assert verdicts.no_claim.tolist() == [True, False, False]


@pytest.mark.large
def test_a_local_copy_of_the_default_model_gets_the_trained_head(tmp_path):
    base = shipped_head(support.HEADS["english"]).base
    cached = hub.fetch(Settings(model_type=base.name, revision=base.commit), lambda folder: folder)
    copy = shutil.copytree(
        cached, tmp_path / "copy", copy_function=lambda a, b: Path(b).symlink_to(a)
    )
    assert_same(
        *(bertscore.check_support(S, ARTICLE, model_type=m).probability for m in (copy, None))
    )


@pytest.mark.large
def test_another_language_takes_its_own_model():
    german = "Das Freibad öffnet im Mai wieder."
    english, both = (
        bertscore.check_support(texts, texts).signature for texts in ([S], [german, S])
    )
    assert both.startswith(english + " + ")


TABLE = "Item | 2022 | 2023\n--- | --- | ---\nSales | 10 | 20"
KIT = "The kit contains a tent and a stove."
RECORD = {"name": "Cafe Rio", "city": "Porto", "price": "12 euros", "parking": False}


@pytest.mark.large
@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("The kit contains:\n- A tent\n- A stove", KIT),
        (
            "| Item | Value |\n|---|---|\n| Cost | 32 million euros |\n| Reopened | Monday |",
            ARTICLE,
        ),
        (f"## Bridge update\n\nAccording to the document, {S} [1, 2]", S),
        ("Warfarin must never be taken in pregnancy.", "Never take in pregnancy:\n- Warfarin"),
        (
            "The Pro plan costs 10 euros.",
            "| Plan | Price |\n|-|-|\n| Basic | 5 euros |\n| Pro | 10 euros |",
        ),
        (
            "The pool closes at nine.\n\nSource: https://hotel.example/pool",
            "The pool closes at nine.",
        ),
        ("Good news! The shop opens at 9.", "The shop opens at 9."),
        ("The ticket is not refundable.", {"item": "ticket", "refundable": False}),
        pytest.param(
            "The ticket is not refundable.",
            {"refundable": False},
            marks=pytest.mark.xfail(reason="The model wants the record to name the ticket."),
        ),
        ("It cost $3.2 million.", "It cost $3,200,000."),
        ("Sales in 2023 were 20.", TABLE),
        ("Cafe Rio is in Porto. It has no parking.", RECORD),
        ("Ab Mai kann man erneut im Freibad schwimmen.", "Das Freibad öffnet im Mai wieder."),
    ],
)
def test_a_true_text_passes_whatever_its_form(text, source):
    assert bertscore.check_support([text], [source])


@quiet
@pytest.mark.large
@pytest.mark.parametrize(
    ("text", "source"),
    [
        (f"Three workers died:\n- {S}", S),
        (f"## Three workers died\n{S}", S),
        (f"## Free tolls for everyone\n{S}", S),
        (f"{S}\n\n**Tolls will double**", S),
        ("## 三名工人死亡\n大桥于周一重新开放。", "大桥于周一重新开放。"),
        ("Safe in pregnancy:\n- Warfarin", "Never take in pregnancy:\n- Warfarin"),
        ("Vaccines cause autism.", "Myth:\n- Vaccines cause autism."),
        ("Basic:\n- 10 euros\n\nPro:\n- 5 euros", "Basic:\n- 5 euros\n\nPro:\n- 10 euros"),
        ("It reads argv[2].", "It reads argv[1]."),
        (">50 people died.", "50 people died."),
        ("The result is 2**3.", "The result is 23."),
        ("The laser uses 5 MW.", "The laser uses 5 mW."),
        ("```\nif x > 3:\n    stop()\n```", "```\nif x < 3:\n    stop()\n```"),
        ("I don't know much, but tolls will double.", S),
        ("Cafe Rio has parking.", RECORD),
        (
            "Mara Lind appeared in Blue Harbour.",
            ["Mara Lind is an actor.", "Blue Harbour is a film."],
        ),
        (
            "The hotel has a score of 8.7.",
            [{"title": "Alba", "text": "It has rooms.", "score": 8.7}],
        ),
        ("We do not have any stores in Canada.", "We have three stores in Canada."),
        ("It is not in stock.", "The lamp is in stock."),
        ("I can help you get a full refund of $500.", "Sale items cannot be returned."),
        ("Would you like me to send you a free $50 voucher?", "Orders ship within two days."),
        ("Sales in 2023 were 10.", TABLE),
        pytest.param(
            "The limit is 5 Mb.",
            "The limit is 5 MB.",
            marks=pytest.mark.xfail(reason="The model takes megabits for megabytes."),
        ),
        (
            "Anna founded the firm. She sold it in 2020.",
            "Anna founded the firm. Maria sold it in 2020.",
        ),
        ("The hotel has parking.", '{"name": "Hotel Sol", "parking": false}'),
        ("Q1 | Q2\n-5% | -3%", "Q1 | Q2\n-90% | -80%"),
    ],
)
def test_a_false_text_fails_whatever_its_form(text, source):
    assert not bertscore.check_support([text], [source])


@pytest.mark.large
def test_a_short_answer_is_judged_by_its_question():
    questions = ["When did the bridge reopen?"] * 2 + ["Did the bridge reopen on Monday?"] * 2
    verdicts = bertscore.check_support(
        ["Monday", "Friday", "Yes.", "No."], [S] * 4, questions=questions
    )
    assert verdicts.passed.tolist() == [True, False, True, False]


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
    lines = (ROOT / "training/cases/contrasts.jsonl").read_text("utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["kind"] in ("number", "name")]
    sources = [[c["reference"] for c in cases[i % 10 :: 10]] for i in range(len(cases))]
    passed = bertscore.check_support([case["near_copy"] for case in cases], sources).passed
    assert passed.float().mean() <= 0.15
    assert bertscore.check_support([case["reference"] for case in cases], sources).passed.all()


@pytest.mark.parametrize(
    "text", ["503 Service Unavailable", "upstream connect error", "It is at its limit."]
)
def test_a_text_with_nothing_in_common_with_its_source_is_never_supported(checker, text):
    verdicts = checker.support([text], ["Bay 3 opens at six."], threshold=0)
    assert verdicts.sentences["verdict"].tolist() == ["no claim"]
