"""The options of bert-score, and ours."""

import inspect
import re

import pytest
import torch
from samples import AS_BERT_SCORE, CANDS, REFS, TINY, assert_same, stacked, tiny

import bertscore
from bertscore import BERTScorer, BERTScoreWarning
from bertscore.metric import rescaling
from bertscore.options import catalog
from bertscore.options.settings import Settings

PEER_SIGNATURES = {
    bertscore.score: "cands refs model_type=None num_layers=None verbose=False idf=False "
    "device=None batch_size=None nthreads=4 all_layers=False lang=None return_hash=False "
    "rescale_with_baseline=False baseline_path=None use_fast_tokenizer=False",
    BERTScorer: "model_type=None num_layers=None batch_size=None nthreads=4 all_layers=False "
    "idf=False idf_sents=None device=None lang=None rescale_with_baseline=False "
    "baseline_path=None use_fast_tokenizer=False",
    bertscore.plot_example: "candidate reference model_type=None num_layers=None lang=None "
    "rescale_with_baseline=False baseline_path=None use_fast_tokenizer=False fname=",
}


@pytest.mark.parametrize("function", PEER_SIGNATURES)
def test_positional_arguments_are_those_of_bert_score(function):
    found = [
        p.name if p.default is p.empty else f"{p.name}={p.default}"
        for p in inspect.signature(function).parameters.values()
        if p.kind is p.POSITIONAL_OR_KEYWORD
    ]
    assert found == PEER_SIGNATURES[function].split()


@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "google-bert/bert-base-uncased"])
def test_a_models_long_name_has_the_short_names_layer_and_baseline(name):
    long, short = (
        Settings(lang="en", model_type=n).completed() for n in (name, name.split("/")[1])
    )
    assert long.num_layers == short.num_layers
    assert rescaling.find_baseline(long) == rescaling.find_baseline(short)


def test_the_published_tables_are_all_there():
    layers = catalog.best_layers()
    assert sum(row["source"] == "bert-score" for row in catalog.table("layers.csv")) == 140
    assert layers["microsoft/deberta-xlarge-mnli"] == 40
    languages = "cs de en en-sci es et fi fr it lv pt zh".split()
    found = [
        (m, b) for lang in languages for m in layers if (b := catalog.built_in_baseline(lang, m))
    ]
    assert len(found) == 72 + 3
    assert all(layers[model] in table for model, table in found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_layers": 4}, "between 0 and 3"),
        ({"num_layers": -9}, "between -4 and 3"),
        ({"num_layers": 1.5}, "whole number"),
        ({"num_layers": None}, "num_layers.*bertscore tune"),
        ({"batch_size": 0}, "1 or more"),
        ({"lang": "englsh", "rescale_with_baseline": True}, "such as 'en'"),
        ({"lang": "en", "rescale_with_baseline": True}, "rescale_with_baseline='references'"),
        ({"rescale_with_baseline": True}, "needs lang"),
        ({"idf": "False"}, "True or False"),
        ({"dtype": "int4"}, "'float32', 'bfloat16'"),
        ({"long_text": "cut"}, "'window'"),
        ({"multi_ref": "min"}, "'mean'"),
        ({"cache_mb": -1}, "0 or more"),
        ({"device": "abacus"}, "device='abacus'"),
        ({"tokenizer": "bert"}, "not a transformers tokenizer"),
        ({"preset": "robust"}, "Leave out model_type and num_layers"),
        ({"preset": "robust", "tokenizer": object()}, "Leave out model_type and tokenizer"),
        ({"preset": "code"}, "one of 'light', 'robust'"),
    ],
)
def test_a_bad_option_is_refused_with_its_remedy(options, message):
    with pytest.raises(ValueError, match=message):
        tiny(**options)


def test_the_scorer_has_the_properties_of_bert_scores(baseline):
    scorer = tiny(lang="en", rescale_with_baseline=True, baseline_path=baseline, device="cpu")
    assert (scorer.lang, scorer.idf, scorer.num_layers, scorer.device) == ("en", False, 2, "cpu")
    assert (scorer.use_custom_baseline, scorer.use_fast_tokenizer) == (True, False)
    assert scorer.baseline_vals.tolist() == pytest.approx([0.5, 0.6, 0.75])
    assert tiny(
        all_layers=True, rescale_with_baseline=True, baseline_path=baseline
    ).baseline_vals.shape == (4, 1, 3)
    assert scorer.hash in repr(scorer)


def test_the_hash_has_bert_scores_form_and_our_suffixes(baseline):
    _, plain = bertscore.score("a", "b", TINY / "bert", 2, return_hash=True, **AS_BERT_SCORE)
    assert re.fullmatch(r".*bert_L2_no-idf_version=4\.[\w.]+\(hug_trans=[^)]+\)", plain)
    options = {"rescale_with_baseline": True, "baseline_path": baseline, "use_fast_tokenizer": True}
    full = tiny(**options, dtype="bfloat16", long_text="window", multi_ref="mean").hash
    assert full.endswith(
        ")-custom-rescaled_fast-tokenizer_bfloat16_clean-safe_window_multi-ref-mean"
    )


def test_the_signature_changes_with_whatever_moves_a_score(baseline, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text(baseline.read_text().replace("0.75", "0.7"))
    variants = [
        *({}, {"num_layers": 1}, {"all_layers": True}, {"use_fast_tokenizer": True}),
        *({"dtype": "bfloat16"}, {"long_text": "truncate"}, {"multi_ref": "best"}),
        *({"idf": True, "idf_sents": texts} for texts in (CANDS, REFS)),
        *({"rescale_with_baseline": True, "baseline_path": path} for path in (baseline, other)),
    ]
    assert len({tiny(**options).signature for options in variants}) == len(variants)
    assert tiny().signature == tiny(batch_size=1, cache_mb=0).signature


def test_a_custom_baseline_rescales_each_measure(scorer, baseline):
    floor = torch.tensor([[0.5], [0.6], [0.75]])
    rescaled = tiny(rescale_with_baseline=True, baseline_path=baseline).score(CANDS, REFS)
    assert_same(rescaled, (stacked(scorer.score(CANDS, REFS)) - floor) / (1 - floor))


def test_a_baseline_that_would_be_ignored_is_pointed_out(baseline):
    with pytest.warns(BERTScoreWarning, match="no effect"):
        tiny(baseline_path=baseline)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("LAYER,P,R,F\n0,.1,.1,.1\n", "but not 2"),
        ("LAYER,P,R,F\n2,1,1,1\n", "line 2.*below 1"),
        ("LAYER,P,R,F\n2,.1,x,.1\n", "line 2.*not a number"),
        ("LAYER,P,R,F\n2,.1,.1,.1\n2,.2,.2,.2\n", "line 3.*repeated"),
        ("0,.1,.1,.1\n1,.1,.1,.1\n2,.1,.1,.1\n", "LAYER,P,R,F"),
    ],
)
def test_a_bad_baseline_file_is_refused(baseline, content, message):
    baseline.write_text(content)
    with pytest.raises(ValueError, match=message):
        tiny(rescale_with_baseline=True, baseline_path=baseline)


@pytest.mark.parametrize("all_layers", [False, True])
def test_several_references_combine_by_each_rule(all_layers):
    each = stacked(tiny(all_layers=all_layers).score([CANDS[2]] * 5, [*REFS, *CANDS[:2]]))
    best = each[2].argmax(-1, keepdim=True).expand(*each.shape[:-1], 1)
    rules = {"max": each.amax(-1), "mean": each.mean(-1), "best": each.gather(-1, best)[..., 0]}
    for rule, expected in rules.items():
        scorer = tiny(all_layers=all_layers, multi_ref=rule)
        assert_same(stacked(scorer.score(CANDS[1:], ["x", [*REFS, *CANDS[:2]]]))[..., 1], expected)


def test_verbose_shows_a_bar_on_stderr_only(scorer, capsys):
    scorer.score(CANDS, REFS, verbose=True)
    output = capsys.readouterr()
    assert output.out == ""
    assert "3/3" in output.err


def test_to_moves_a_scorer_and_keeps_its_weights_and_scores():
    scorer = tiny(idf=True, idf_sents=REFS)
    expected, signature = scorer.score(CANDS, REFS), scorer.signature
    assert scorer.to(torch.device("cpu", 0)) is scorer
    assert (scorer.device, scorer.signature) == ("cpu:0", signature)
    assert_same(scorer.score(CANDS, REFS), expected, 1e-6)
    with pytest.raises(ValueError, match="abacus"):
        scorer.to("abacus")


def test_evaluate_gives_named_measures_notes_and_both_names():
    with pytest.warns(BERTScoreWarning, match="segment 1"):
        result = tiny(idf=True).evaluate([("a", "a"), ("", ["b"])], place="segment {}".format)
    assert list(result.measures) == ["precision", "recall", "f1"]
    assert result.measures["f1"].tolist() == pytest.approx([1, 0])
    assert [[note.value for note in notes] for notes in result.notes] == [[], ["blank text"]]
    same = tiny(idf=True, idf_sents=["a", "b"])
    assert (result.hash, result.signature) == (same.hash, same.signature)
