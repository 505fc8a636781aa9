import json
import math
import pickle
from pathlib import Path

import pytest
import torch
import transformers
from samples import CANDS, LONG, TINY, assert_same

from bertscore import BERTScoreWarning, MaskedLMScorer
from bertscore.model.encoder import Encoder

NBEST = {
    "u": {
        "ref": "a",
        "hyp_1": {"text": "a b c d", "score": -1},
        "hyp_2": {"text": "a", "score": -2},
    }
}


def masked_lm(family):
    torch.manual_seed(0)
    config = transformers.AutoConfig.from_pretrained(TINY / family, initializer_range=0.3)
    model = transformers.AutoModelForMaskedLM.from_config(config).eval()
    return model, transformers.AutoTokenizer.from_pretrained(TINY / family)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked-lm")
    for part in masked_lm("roberta"):
        part.save_pretrained(folder)
    return folder


@torch.no_grad()
def plain_pll(model, tokenizer, text, within_word):
    encoded, total = tokenizer(text), 0.0
    ids, words = encoded["input_ids"], encoded.word_ids() if within_word else None
    for position in range(1, len(ids) - 1):
        masked = [
            tokenizer.mask_token_id
            if i == position or (within_word and i > position and words[i] == words[position])
            else token
            for i, token in enumerate(ids)
        ]
        logits = model(torch.tensor([masked])).logits[0, position]
        total += logits.log_softmax(0)[ids[position]].item()
    return total


@pytest.mark.checkpoint
@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("distilbert-base-uncased", [-22.6884, -35.7362]),
        ("distilroberta-base", [-21.0189, -26.6671]),
    ],
)
def test_scores_equal_those_of_minicons(model, expected):
    scorer, text = MaskedLMScorer(model), "The traveler lost the souvenir."
    found = [scorer.pll(text, masking).item() for masking in ("original", "within_word_l2r")]
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "family", "bert roberta distilbert electra albert deberta-v3 modernbert mpnet convbert".split()
)
@pytest.mark.parametrize("masking", ["original", "within_word_l2r"])
def test_scores_equal_a_plain_loop_over_the_stock_model(family, masking):
    model, tokenizer = masked_lm(family)
    texts = ["Nobodyasked, unrained", *CANDS]
    expected = [plain_pll(model, tokenizer, text, masking != "original") for text in texts]
    found = MaskedLMScorer(model=model, tokenizer=tokenizer, batch_size=7).pll(texts, masking)
    assert_same([found], [expected], 1e-3)


def test_token_scores_and_perplexity_pool_the_same_numbers(saved):
    scorer, texts = MaskedLMScorer(saved), [" Rain fell", "nobody asked why"]
    tokens, pll = scorer.token_scores(texts), scorer.pll(texts)
    assert all(
        text[slice(*t.span)] == t.text for text, own in zip(texts, tokens, strict=True) for t in own
    )
    assert [sum(t.log_probability for t in own) for own in tokens] == pytest.approx(pll.tolist())
    expected = [math.exp(-pll.sum() / count) for count in (sum(map(len, tokens)), 5)]
    assert scorer.pseudo_perplexity(texts) == pytest.approx(expected, rel=1e-4)
    assert_same([pickle.loads(pickle.dumps(scorer)).pll(texts)], [pll])


def test_a_checkpoint_without_a_trained_head_is_refused():
    with pytest.raises(ValueError, match="no trained masked-lm head"):
        MaskedLMScorer(TINY / "roberta")
    with pytest.raises(ValueError, match="not a masked language model"):
        MaskedLMScorer(TINY / "t5")
    with pytest.raises(ValueError, match="no masked-LM head"):
        MaskedLMScorer(model=transformers.AutoModel.from_pretrained(TINY / "bert"))


def test_a_blank_text_scores_zero_with_a_warning(saved):
    with pytest.warns(BERTScoreWarning, match="blank"):
        assert MaskedLMScorer(saved).pll(["a", " "])[1] == 0


def test_a_long_text_is_an_error_or_is_windowed_in_bounded_batches(saved, monkeypatch):
    with pytest.raises(ValueError, match=r"row 1 has \d+ tokens"):
        MaskedLMScorer(saved).pll(["a", LONG])
    sizes, real = [], Encoder._as_batch
    monkeypatch.setattr(
        Encoder, "_as_batch", lambda s, q, *a: sizes.append(sum(map(len, q))) or real(s, q, *a)
    )
    (tokens,) = MaskedLMScorer(saved, long_text="window", device="cpu").token_scores(LONG)
    assert "".join(token.text for token in tokens).replace(" ", "") == LONG.replace(" ", "")
    assert max(sizes) <= 16_384 < sum(sizes)  # the budget for so narrow a model


def test_rescoring_adds_the_weighted_pll_and_reorders(saved, command):
    scorer = MaskedLMScorer(saved)
    found = scorer.rescore(NBEST, weight=0.5)
    assert list(found["u"]) == ["ref", "hyp_2", "hyp_1"]
    assert found["u"]["hyp_2"]["score"] == pytest.approx(-2 + 0.5 * scorer.pll("a").item())
    assert NBEST["u"]["hyp_2"] == {"text": "a", "score": -2}
    Path("n.json").write_text(json.dumps(NBEST))
    command("pll", "n.json", "--rescore", "--weight", 0.5, "-o", "o.json", model=("-m", saved))
    assert json.loads(Path("o.json").read_text()) == found
    with pytest.raises(ValueError, match="hyp_1 of 'u'"):
        scorer.rescore({"u": {"hyp_1": {"text": "a"}}})


def test_the_command_scores_each_line(saved, command):
    Path("t.txt").write_text("\n".join(CANDS))
    expected = MaskedLMScorer(saved).pll(CANDS).tolist()
    found = json.loads(command("pll", "t.txt", "--json", "--tokens", model=("-m", saved))[1])
    assert found["pll"] == pytest.approx(expected)
    assert "tokenizer:Roberta" in found["signature"]
    lines = command("pll", "t.txt", model=("-m", saved))[1].splitlines()[1:]
    assert list(map(float, lines)) == pytest.approx(expected, abs=1e-3)
