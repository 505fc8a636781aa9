import json
import math
from pathlib import Path

import pytest
import torch
import transformers
from samples import CANDS, LONG, TINY, assert_same, decoder

from bertscore import BERTScoreWarning, CausalLMScorer, InputError
from bertscore.model import hf_network


@torch.no_grad()
def their_log_probabilities(model, ids):
    """Of all the `ids` but the first, checked against transformers' own loss."""
    output = model(torch.tensor([ids]), labels=torch.tensor([ids]))
    each = output.logits[0, :-1].log_softmax(1).gather(1, torch.tensor(ids[1:])[:, None])[:, 0]
    assert -each.mean().item() == pytest.approx(output.loss.item(), abs=1e-5)
    return each.tolist()


def assert_equals_transformers(scorer, model, tokenizer):
    ids = [tokenizer.encode(text, add_special_tokens=False) for text in CANDS]
    expected = [their_log_probabilities(model, [tokenizer.bos_token_id, *own]) for own in ids]
    for tokens, own in zip(scorer.token_scores(CANDS), expected, strict=True):
        assert [token.log_probability for token in tokens] == pytest.approx(own, abs=1e-4)
    assert_same([scorer.log_likelihood(CANDS)], [list(map(sum, expected))], 1e-3)
    loss = -sum(map(sum, expected)) / sum(map(len, expected))
    assert math.log(scorer.perplexity(CANDS).per_token) == pytest.approx(loss, abs=1e-4)


@pytest.mark.parametrize("family", ["gpt2", "llama", "opt", "gemma2", "gpt_neox"])
def test_each_token_gets_what_transformers_gives_it(family, tmp_path, monkeypatch):
    monkeypatch.setattr(hf_network, "_LOGIT_ROWS", 7)
    model, tokenizer = decoder(tmp_path, family)
    assert_equals_transformers(CausalLMScorer(tmp_path), model, tokenizer)
    assert_equals_transformers(CausalLMScorer(model=model, tokenizer=tokenizer), model, tokenizer)


@pytest.mark.checkpoint
def test_a_real_model_gives_transformers_own_loss():
    model = transformers.AutoModelForCausalLM.from_pretrained("distilgpt2")
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilgpt2")
    assert_equals_transformers(CausalLMScorer("distilgpt2"), model, tokenizer)


def test_a_long_text_is_scored_once_by_a_window_that_slides_by_half(tmp_path):
    model, tokenizer = decoder(tmp_path)
    ids, expected = tokenizer.encode(LONG, add_special_tokens=False), []
    for end in [*range(20, len(ids), 10), len(ids)]:
        window = their_log_probabilities(model, [tokenizer.bos_token_id, *ids[end - 20 : end]])
        expected += window[len(expected) - end :]
    (tokens,) = CausalLMScorer(tmp_path, max_length=21).token_scores(LONG)
    assert [token.log_probability for token in tokens] == pytest.approx(expected, abs=1e-4)
    with pytest.raises(InputError, match="row 0 has"):
        CausalLMScorer(tmp_path, long_text="error").log_likelihood(LONG)


def test_a_blank_text_scores_zero_and_an_encoder_is_refused(tmp_path):
    decoder(tmp_path)
    with pytest.warns(BERTScoreWarning, match="blank"):
        blank, other = CausalLMScorer(tmp_path).log_likelihood([" ", "rain"])
    assert blank == 0 > other
    with pytest.raises(InputError, match="MaskedLMScorer"):
        CausalLMScorer(TINY / "roberta")


def test_the_command_tells_the_kind_of_model_by_its_config(command, tmp_path):
    decoder(model := tmp_path / "decoder")
    scorer = CausalLMScorer(model)
    Path("texts.txt").write_text("\n".join(CANDS))
    report = json.loads(command("pll", "texts.txt", "--json", model=("-m", model))[1])
    assert_same([report["log_likelihood"]], [scorer.log_likelihood(CANDS)])
    assert "causal" in command("pll", "texts.txt", "--masking", "original", model=("-m", model))[2]
    rescored = scorer.rescore({"u": {"hyp_1": {"text": CANDS[0], "score": -1}}}, weight=0.5)
    assert rescored["u"]["hyp_1"]["score"] == pytest.approx(report["log_likelihood"][0] / 2 - 1)
