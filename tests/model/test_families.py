"""Every architecture, as a tiny checkpoint, against the scores that bert-score gave with it."""

import json

import pytest
import torch
import transformers
from samples import AS_BERT_SCORE, CANDS, DATA, REFS, TINY, assert_same, quiet, stacked, tiny

from bertscore import BERTScorer
from bertscore.model.loading import direct

RECORDED = json.loads((DATA / "tiny-scores.json").read_text())
FAMILIES = list(RECORDED["scores"])
PAIRS = RECORDED["cands"], RECORDED["refs"]


@quiet
@pytest.mark.parametrize("family", FAMILIES)
def test_each_layer_equals_bert_score_alone_and_within_all_layers(family):
    every = stacked(tiny(family, None, all_layers=True, **AS_BERT_SCORE).score(*PAIRS))
    for layer, expected in enumerate(RECORDED["scores"][family]):
        found = tiny(family, layer, **AS_BERT_SCORE).score(*PAIRS)
        assert_same(found, every[:, layer])
        if expected:
            assert_same(found, expected)


@quiet
@pytest.mark.parametrize("family", FAMILIES)
def test_a_copy_saved_by_this_transformers_scores_the_same(family, tmp_path):
    transformers.AutoModel.from_pretrained(TINY / family).save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / family)
    if family == "mbart" and tokenizer.backend_tokenizer.normalizer is None:
        pytest.skip("this transformers saves another tokenizer, without the map of characters")
    tokenizer.save_pretrained(tmp_path)
    assert_same(
        BERTScorer(tmp_path, 2, **AS_BERT_SCORE).score(*PAIRS), RECORDED["scores"][family][2]
    )


@quiet
@pytest.mark.parametrize("family", FAMILIES)
def test_the_users_own_model_scores_as_its_folder_does(family):
    model = transformers.AutoModel.from_pretrained(TINY / family)
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / family)
    scorer = BERTScorer(model=model, tokenizer=tokenizer, num_layers=2, **AS_BERT_SCORE)
    assert_same(scorer.score(*PAIRS), RECORDED["scores"][family][2])


@quiet
@pytest.mark.parametrize(
    "family",
    [
        "bert",
        "distilbert",
        "electra",
        "roberta",
        "xlm-roberta",
        "deberta",
        "deberta-v2",
        "deberta-v3",
    ],
)
def test_the_packed_forward_pass_equals_the_stock_one(family, monkeypatch):
    texts = [*CANDS, "a <pad> [PAD] b"], [*REFS, "a b"]
    ours = tiny(family, None, all_layers=True)
    monkeypatch.setattr(direct, "load", lambda *arguments: None)
    stock = tiny(family, None, all_layers=True)
    assert ours.metric.embedder.encoder.is_packed
    assert not stock.metric.embedder.encoder.is_packed
    assert_same(ours.score(*texts), stock.score(*texts), 2e-6)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("gpt2", {}),
        ("squeezebert", {"embedding_size": 16}),
        ("big_bird", {"attention_type": "original_full"}),
        ("albert", {"num_hidden_groups": 3}),
        ("camembert", {}),
        (
            "led",
            {
                "attention_window": 8,
                "encoder_layers": 3,
                "decoder_layers": 1,
                "decoder_attention_heads": 2,
            },
        ),
    ],
)
def test_other_encoders_give_the_stock_models_vectors(kind, values, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / "bert")
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 3}
    config = transformers.AutoConfig.for_model(kind, **sizes, **values, initializer_range=0.3)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(tmp_path)
    encoder = model.encoder if config.is_encoder_decoder else model
    layer = 3 if kind == "gpt2" else 2  # only GPT-2's last state has its final norm

    def vectors(text):
        ids = torch.tensor([tokenizer.encode(text)])
        states = encoder(input_ids=ids, output_hidden_states=True).hidden_states[layer]
        return torch.nn.functional.normalize(states[0], dim=-1)

    expected = [
        (vectors(c) @ vectors(r).T).amax(1)[1:-1].mean() for c, r in zip(CANDS, REFS, strict=True)
    ]
    found = BERTScorer(tmp_path, layer, tokenizer=tokenizer, start_token=False).score(CANDS, REFS)
    assert_same([found.precision], [torch.stack(expected).detach()])


def test_layers_above_the_chosen_one_are_not_loaded():
    packed, stock = (
        tiny(family, 1).metric.embedder.encoder.network for family in ("roberta", "mpnet")
    )
    assert {name.partition(".")[0] for name in packed.linears()} == {"1"}
    assert len(stock._model.encoder.layer) == 1


def test_blenderbots_end_token_is_added_on_every_transformers():
    scorer = tiny("bart", tokenizer=transformers.BlenderbotTokenizer.from_pretrained(TINY / "bart"))
    assert [token.text for token in scorer.align("Rain", "a").candidate_tokens] == ["Rain", "[end]"]
