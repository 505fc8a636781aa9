"""Checkpoints as people make them: tuned with PEFT, saved over, or with unusual parts."""

import json
import pickle
import shutil

import peft
import pytest
import torch
import transformers
from samples import CANDS, REFS, TINY, assert_same, classifier, tiny, with_lora
from tokenizers import Tokenizer

import bertscore
from bertscore import BERTScorer, ModelError
from bertscore.model.loading import direct
from bertscore.model.ragged import Ragged
from bertscore.model.tokenizing import vocabulary
from bertscore.storage import derived


def changed(file, **values):
    file.write_text(json.dumps(json.loads(file.read_text()) | values))


def ids(scorer, text):
    tokenizer = scorer.metric.embedder.tokenizer
    return tokenizer.body(tokenizer([text], False)[0].ids).tolist()


@pytest.mark.parametrize("family", ["roberta", "deberta-v3", "t5"])
@pytest.mark.parametrize("form", ["object", "merged object", "adapter", "adapter and weights"])
def test_a_model_tuned_with_peft_scores_as_the_merged_one(tmp_path, family, form):
    merged = shutil.copytree(TINY / family, tmp_path / "merged")
    with_lora(TINY / family).merge_and_unload().save_pretrained(merged)
    expected, tuned = BERTScorer(merged, 2).score(CANDS, REFS), with_lora(TINY / family)
    assert (expected.f1 - tiny(family).score(CANDS, REFS).f1).abs().max() > 1e-4
    if "object" in form:
        tuned.merge_adapter() if "merged" in form else None
        scorer = BERTScorer(model=tuned, num_layers=2)
        assert any("lora" in name for name in tuned.state_dict())
    else:
        shutil.copytree(TINY / family, tmp_path / "tuned") if "weights" in form else None
        tuned.save_pretrained(tmp_path / "tuned")
        scorer = BERTScorer(tmp_path / "tuned", 2)
    assert_same(scorer.score(CANDS, REFS), expected)


def tuned_masked_lm(tmp_path, make_config):
    """The folders of an adapter and of PEFT's own merge of it, on a tiny masked LM."""
    base = shutil.copytree(TINY / "roberta", tmp_path / "base")
    torch.manual_seed(0)
    config = transformers.AutoConfig.from_pretrained(base, tie_word_embeddings=False)
    config.initializer_range = 0.3
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(base)
    model = transformers.AutoModelForMaskedLM.from_pretrained(base)
    tuned = peft.get_peft_model(model, make_config())
    for weight in tuned.parameters():
        weight.data += 0.3 * torch.randn_like(weight) * weight.requires_grad
    tuned.save_pretrained(tmp_path / "adapter")
    merged = shutil.copytree(base, tmp_path / "merged")
    tuned.merge_and_unload().save_pretrained(merged)
    return tmp_path / "adapter", merged


def lora(**options):
    return lambda: peft.LoraConfig(**{"r": 2, "target_modules": ["query", "value"], **options})


ADAPTERS = {
    "its own head": lora(modules_to_save=["lm_head"]),
    "a pattern": lora(alpha_pattern={r"^roberta\.encoder\.layer\.0\..*value": 64}),
    "some tokens": lora(trainable_token_indices={"word_embeddings": list(range(5, 300))}),
    "parameters": lora(target_modules=[], target_parameters=["intermediate.dense.weight"]),
    "only the top": lora(layers_to_transform=[2]),
    "a wrong task": lora(task_type="FEATURE_EXTRACTION"),
    "VeRA": lambda: peft.VeraConfig(r=2, target_modules=["query", "value"]),
}


@pytest.mark.parametrize("kind", ADAPTERS)
def test_any_adapter_that_peft_can_merge_gives_pefts_results(tmp_path, kind):
    adapter, merged = tuned_masked_lm(tmp_path, ADAPTERS[kind])
    assert_same(*(BERTScorer(folder, 2).score(CANDS, REFS) for folder in (adapter, merged)))
    found, expected, before = (
        bertscore.MaskedLMScorer(folder).pll(CANDS)
        for folder in (adapter, merged, tmp_path / "base")
    )
    assert_same(found, expected, 1e-3)
    assert (expected - before).abs().max() > 1e-2


def test_an_adapter_beside_its_weights_needs_no_right_to_make_links(folder, monkeypatch):
    tuned = with_lora(folder)
    tuned.save_pretrained(folder)
    monkeypatch.setattr("os.symlink", pytest.fail)
    assert_same(*(s.score(CANDS, REFS) for s in (BERTScorer(folder, 2), tiny("bert", model=tuned))))


def test_an_adapter_for_another_model_is_refused(folder):
    with_lora(TINY / "distilbert").save_pretrained(folder)
    with pytest.raises(ModelError, match="does not fit its base model"):
        BERTScorer(folder, 2)


def test_modernbert_never_runs_with_flash_attention():
    model = transformers.AutoModel.from_pretrained(TINY / "modernbert")
    model.config._attn_implementation_internal = "flash_attention_2"
    by_name, own = tiny("modernbert"), tiny("modernbert", model=model)
    assert by_name.metric.embedder.encoder.network._config._attn_implementation == "sdpa"
    assert_same(own.score(CANDS, REFS), by_name.score(CANDS, REFS))


def test_an_adapter_brings_the_classifier_that_was_trained_with_it(tmp_path):
    base, kind = classifier(tmp_path / "base"), transformers.AutoModelForSequenceClassification
    tuned = with_lora(base, kind, task_type="SEQ_CLS")
    for name, weight in tuned.named_parameters():
        if "modules_to_save" in name:
            weight.data += 0.1 * torch.randn_like(weight)
    tuned.save_pretrained(tmp_path / "adapter")
    merged = shutil.copytree(base, tmp_path / "merged")
    tuned.merge_and_unload().save_pretrained(merged)
    found, expected = (
        bertscore.check_support(CANDS, REFS, model_type=folder).probability
        for folder in (tmp_path / "adapter", merged)
    )
    assert_same(found, expected)


def test_a_trainers_checkpoints_share_what_is_derived_and_the_folder_is_bounded(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(derived.constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    counts = set()
    for step in range(3):
        checkpoint = shutil.copytree(folder, tmp_path / f"checkpoint-{step}")
        (checkpoint / "trainer_state.json").write_text(json.dumps({"step": step}))
        BERTScorer(checkpoint, 2)
        counts.add(len(list(derived._folder().iterdir())))
    assert len(counts) == 1
    monkeypatch.setattr(derived, "MOST_BYTES", 1_000_000)
    for number in range(9):
        derived.keep(number, lambda draft: draft.write_bytes(b"x" * 300_000))
    assert sum(file.stat().st_size for file in derived._folder().iterdir()) <= 1_000_000


def test_a_folder_that_is_saved_over_while_it_is_read_is_refused(folder, monkeypatch):
    load = vocabulary.load

    def saved_over(*arguments):
        shutil.copytree(TINY / "electra", folder, dirs_exist_ok=True)
        return load(*arguments)

    monkeypatch.setattr(vocabulary, "load", saved_over)
    with pytest.raises(ModelError, match="written to while it was read"):
        BERTScorer(folder, 2)


def test_a_scorer_outlives_its_weight_file_buffers_and_all(tmp_path):
    folder = shutil.copytree(TINY / "roberta", tmp_path / "model")
    sizes = json.loads((folder / "config.json").read_text())
    sizes = {
        key: value for key, value in sizes.items() if key not in ("model_type", "architectures")
    }
    transformers.IBertModel(transformers.IBertConfig(**sizes)).save_pretrained(folder)
    expected, scorer = BERTScorer(folder, 2).score(CANDS, REFS), BERTScorer(folder, 2)
    (folder / "model.safetensors").write_bytes(b"")
    assert_same(pickle.loads(pickle.dumps(scorer)).score(CANDS, REFS), expected)


@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("bert", {"position_biased_input": False}),
        ("distilbert", {"activation": "relu", "hidden_act": "gelu"}),
    ],
)
def test_another_familys_keys_in_a_config_count_as_they_do_in_transformers(
    tmp_path, monkeypatch, family, keys
):
    folder = shutil.copytree(TINY / family, tmp_path / "model")
    changed(folder / "config.json", **keys)
    scorer = BERTScorer(folder, 2)
    tokenizer, model = (
        scorer.metric.embedder.tokenizer,
        transformers.AutoModel.from_pretrained(folder),
    )
    (tokens,) = tokenizer(CANDS[:1], False)
    expected = model(torch.from_numpy(tokens.ids)[None], output_hidden_states=True).hidden_states[2]
    ((_, found),) = scorer.metric.embedder.encoder.vectors(
        Ragged.of([tokens.ids]), [2], 1, normalize=False
    )
    torch.testing.assert_close(found, expected.detach(), atol=1e-5, rtol=0)
    monkeypatch.setattr(direct, "load", lambda *arguments: None)
    assert_same(BERTScorer(folder, 2).score(CANDS, REFS), scorer.score(CANDS, REFS))


def test_a_tokenizer_that_is_not_its_familys_usual_one_gives_its_own_ids(tmp_path):
    """WordPiece under RoBERTa."""
    folder = shutil.copytree(TINY / "roberta", tmp_path / "model")
    for name in ("vocab.json", "merges.txt", "tokenizer_config.json", "special_tokens_map.json"):
        (folder / name).unlink()
    transformers.AutoTokenizer.from_pretrained(TINY / "bert").save_pretrained(folder)
    changed(folder / "tokenizer_config.json", tokenizer_class="RobertaTokenizerFast")
    own = Tokenizer.from_file(str(folder / "tokenizer.json"))
    scorer = BERTScorer(folder, 2, use_fast_tokenizer=True)
    assert ids(scorer, CANDS[2]) == own.encode(CANDS[2], add_special_tokens=False).ids


def sentencepiece_model(tmp_path, **options):
    """The tiny XLM-R with a SentencePiece model of other rules, and that model."""
    import sentencepiece

    folder = shutil.copytree(TINY / "xlm-roberta", tmp_path / "model")
    with (file := folder / "sentencepiece.bpe.model").open("wb") as writer:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter((CANDS + REFS) * 9),
            model_writer=writer,
            vocab_size=45,
            minloglevel=2,
            **options,
        )
    changed(folder / "tokenizer_config.json", added_tokens_decoder={})
    return folder, sentencepiece.SentencePieceProcessor(model_file=str(file))


@pytest.mark.parametrize(
    "options", [{"model_type": "bpe"}, {"normalization_rule_name": "nmt_nfkc_cf"}]
)
def test_sentencepiece_keeps_its_own_algorithm_and_case_folding(tmp_path, options):
    folder, own = sentencepiece_model(tmp_path, **options)
    text = "Today the train was late" if "model_type" in options else "THE Train Was late"
    # XLM-R numbers its pieces from one higher.
    assert ids(BERTScorer(folder, 2), text) == [number + 1 for number in own.encode(text)]


def test_words_that_a_tokenizer_never_splits_stay_whole(folder):
    words = (folder / "vocab.txt").read_text().splitlines()
    (folder / "vocab.txt").write_text("\n".join([*words[:-1], "al+"]) + "\n")
    changed(folder / "tokenizer_config.json", never_split=["al+"])
    scorer = BERTScorer(folder, 2)
    assert ids(scorer, "al+ rain") == [len(words) - 1, *ids(scorer, "rain")]


def test_a_tokenizer_of_the_users_own_from_tokenizer_json_gives_the_ids_by_name(tmp_path):
    by_name, text = tiny("xlm-roberta"), "ｒａｉｎ ﬁre  the\u00a0train"
    transformers.AutoTokenizer.from_pretrained(TINY / "xlm-roberta").save_pretrained(tmp_path)
    (tmp_path / "sentencepiece.bpe.model").unlink(missing_ok=True)
    own = tiny("xlm-roberta", tokenizer=transformers.AutoTokenizer.from_pretrained(tmp_path))
    assert ids(own, text) == ids(by_name, text)
