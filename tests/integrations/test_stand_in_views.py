"""What scripts written for bert-score do with its private attributes and its lower layer."""

import copy
from collections import defaultdict

import pytest
import torch
import transformers
from samples import CANDS, REFS, TINY, assert_same, quiet, stacked, tiny

from bertscore import InputError
from bertscore.integrations import bert_score_calls as theirs
from bertscore.integrations import bert_score_names as utils
from bertscore.model.loading import checkpoints

NAME = str(TINY / "roberta")


@pytest.mark.parametrize("name", ["_tokenizer", "_model", "_idf_dict", "device"])
def test_our_own_scorer_refuses_them_and_names_the_option(scorer, name):
    with pytest.raises(AttributeError, match=r"Use (BERTScorer\(\w+=|scorer\.to)"):
        setattr(scorer, name, None)


@quiet
def test_a_length_that_is_set_on_a_tokenizer_holds():
    scorer, tokenizer = theirs.BERTScorer(NAME, 2), utils.get_tokenizer(NAME)
    scorer.score(CANDS, REFS)
    assert len(utils.sent_encode(tokenizer, CANDS[1])) > 6
    scorer._tokenizer.model_max_length = tokenizer.model_max_length = 6
    assert_same(
        scorer.score(CANDS, REFS), tiny(max_length=6, long_text="truncate").score(CANDS, REFS)
    )
    assert len(utils.sent_encode(tokenizer, CANDS[1])) == 6


@pytest.mark.parametrize("family", ["roberta", "t5"])
def test_a_model_that_is_assigned_cut_or_trained_is_followed(family):
    scorer = theirs.BERTScorer(TINY / family, 1)
    scorer.device = "cpu"
    assert not scorer._model.training
    scorer._model = model = transformers.AutoModel.from_pretrained(TINY / family).eval()
    assert_same(scorer.score(CANDS, REFS), tiny(family, 3).score(CANDS, REFS))
    stack = "block" if family == "t5" else "layer"
    setattr(model.encoder, stack, getattr(model.encoder, stack)[:2])
    assert_same(before := scorer.score(CANDS, REFS), tiny(family, 2).score(CANDS, REFS))
    with torch.no_grad():
        model.get_input_embeddings().weight.add_(0.3).pow_(2)
    assert (scorer.score(CANDS, REFS).f1 - before.f1).abs().max() > 1e-3


def test_an_idf_table_can_be_read_edited_and_assigned():
    scorer = theirs.BERTScorer(NAME, 2, idf=True, idf_sents=REFS)
    table = copy.copy(scorer._idf_dict)
    assert table == utils.get_idf_dict(REFS, scorer._tokenizer)
    token = utils.sent_encode(scorer._tokenizer, CANDS[0])[1]
    scorer._idf_dict[token] = table[token] = 50
    assert_same(scorer.score(CANDS, REFS), tiny(idf=table).score(CANDS, REFS))
    scorer._idf_dict = defaultdict(lambda: 1.0, dict.fromkeys(scorer._tokenizer.all_special_ids, 0))
    assert_same(scorer.score(CANDS, REFS), tiny().score(CANDS, REFS))


def test_changed_tables_choose_the_model_and_the_layer(monkeypatch):
    monkeypatch.setitem(utils.lang2model, "en", NAME)
    monkeypatch.setattr(utils, "model2layers", {NAME: 1})
    for found in (
        theirs.score(CANDS, REFS, lang="en"),
        theirs.BERTScorer(lang="EN").score(CANDS, REFS),
    ):
        assert_same(found, tiny(num_layers=1).score(CANDS, REFS))


def test_the_users_tokenizer_is_a_fast_one_and_a_loop_copies_the_model_once(monkeypatch):
    model, tokenizer = utils.get_model(NAME, 2), transformers.AutoTokenizer.from_pretrained(NAME)
    assert utils.sent_encode(tokenizer, "Rain") == tokenizer.encode("Rain")
    expected = tiny(use_fast_tokenizer=True, idf=True, idf_sents=REFS).score(CANDS, REFS)
    idf = utils.get_idf_dict(REFS, tokenizer)
    for _ in range(2):
        assert_same(utils.bert_cos_score_idf(model, REFS, CANDS, tokenizer, idf).T, expected)
        monkeypatch.setattr(checkpoints, "load", pytest.fail)


@quiet
@pytest.mark.parametrize("all_layers", [False, True])
def test_embedding_and_matching_by_hand_give_the_score(all_layers):
    model, tokenizer = utils.get_model(NAME, 2, all_layers), utils.get_tokenizer(NAME)
    cands, refs, idf = [*CANDS, ""], [*REFS, "rain"], utils.get_idf_dict(REFS, tokenizer)
    sides = [
        utils.get_bert_embedding(t, model, tokenizer, idf, all_layers=all_layers)
        for t in (refs, cands)
    ]
    found = utils.greedy_cos_idf(*sides[0], *sides[1], all_layers)
    assert_same(found, stacked(tiny(idf=idf, all_layers=all_layers).score(cands, refs)))
    state = model(torch.tensor([ids := utils.sent_encode(tokenizer, refs[0])]))[0][0]
    ours = sides[0][0][0, : len(ids)]
    torch.testing.assert_close(ours[:, -1] if all_layers else ours, state, atol=1e-5, rtol=0)


def test_what_cannot_be_honoured_raises():
    assert utils.cache_scibert("scibert-scivocab-uncased") == "allenai/scibert_scivocab_uncased"
    with pytest.raises(InputError, match="Pass its folder"):
        utils.cache_scibert("scibert-basevocab-cased")


@pytest.mark.parametrize("idf", [False, True])
def test_evaluate_never_keeps_a_scorer_since_its_hash_leaves_options_out(idf, monkeypatch):
    scorer = theirs.BERTScorer(NAME, 2, idf=idf, idf_sents=REFS if idf else None)
    scorer.score(CANDS, REFS)
    wanted = utils.get_hash(NAME, 2, idf, False, False, False)
    assert scorer.hash != wanted
    assert scorer.hash == wanted
    monkeypatch.setattr(checkpoints, "load", pytest.fail)  # The next one shares its model.
    table = {5: 2.0}
    assert theirs.BERTScorer(NAME, 2, idf=table, idf_sents=REFS).metric.idf.listed[5] == 2
