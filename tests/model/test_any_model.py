"""Models that the catalog does not know: their layers, and the start token of a decoder."""

import json
import shutil

import pytest
import torch
from samples import CANDS, LONG, REFS, TINY, assert_same, decoder, tiny

import bertscore
from bertscore import BERTScorer, InputError
from bertscore.integrations import bert_score_calls


def test_a_layer_may_count_from_the_end():
    assert tiny(num_layers=-1).signature == tiny(num_layers=3).signature
    assert tiny(num_layers=-4).num_layers == 0
    with pytest.raises(InputError, match="between -4 and 3"):
        tiny(num_layers=-5)


def test_a_sentence_embedder_gets_its_last_layer_and_another_model_a_suggestion(folder):
    with pytest.raises(InputError, match="Try num_layers=2 of its 3"):
        BERTScorer(folder)
    modules = [{"type": f"sentence_transformers.models.{n}"} for n in ("Transformer", "Pooling")]
    (folder / "modules.json").write_text(json.dumps(modules))
    assert BERTScorer(folder).num_layers == 3


@pytest.mark.checkpoint
def test_an_embedder_on_the_hub_gets_its_last_layer_unless_its_best_is_known():
    assert BERTScorer("intfloat/e5-small-v2").num_layers == 12
    assert BERTScorer("sentence-transformers/all-MiniLM-L6-v2").num_layers == 4


def test_a_missing_baseline_names_the_model_that_a_folder_holds_or_else_the_references(tmp_path):
    repository = tmp_path / "models--distilbert--distilroberta-base"
    snapshot = shutil.copytree(TINY / "roberta", repository / "snapshots" / ("a" * 40))
    for model, remedy in [
        (snapshot, "copy_of='distilroberta-base'"),
        (repository, "Pass its snapshot, .*aaaa"),
        ("intfloat/e5-small-v2", "rescale_with_baseline='references'"),
    ]:
        with pytest.raises(InputError, match=remedy) as caught:
            BERTScorer(model, 2, lang="en", rescale_with_baseline=True)
        assert "albert" not in str(caught.value)


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@torch.no_grad()
def test_a_decoder_reads_a_start_token_which_is_neither_weighed_nor_matched(family, tmp_path):
    model, tokenizer = decoder(tmp_path, family)

    def vectors(text):
        ids = [tokenizer.bos_token_id, *tokenizer.encode(text, add_special_tokens=False)]
        states = model.base_model(torch.tensor([ids])).last_hidden_state[0, 1:]
        return torch.nn.functional.normalize(states, dim=-1)

    cosines = [vectors(c) @ vectors(r).T for c, r in zip(CANDS, REFS, strict=True)]
    scorer = BERTScorer(tmp_path, -1, use_fast_tokenizer=True)
    expected = [[each.amax(axis).mean() for each in cosines] for axis in (1, 0)]
    assert_same(scorer.score(CANDS, REFS)[:2], expected)
    assert scorer.align(CANDS[0], REFS[0]).similarity.shape == cosines[0].shape
    assert_same(scorer.score(LONG, LONG), [[1]] * 3)
    assert "_start-token" in scorer.hash


@pytest.mark.checkpoint
def test_two_first_tokens_differ_in_a_real_decoder_but_the_stand_in_keeps_bert_scores_numbers():
    given = ["Yes", "Paris"], ["No", "London"], "distilgpt2", 3
    assert bertscore.score(*given).f1.max() < 0.95
    theirs = bert_score_calls.score(*given)
    assert theirs.f1.min() > 0.99
    assert_same(theirs, bertscore.score(*given, start_token=False))
