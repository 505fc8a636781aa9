"""Loading: folders, the hub, the user's own objects, and checkpoints that cannot be trusted."""

import json
import logging
import os
import socket
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from samples import CANDS, LONG, REFS, TINY, assert_same, tiny

import bertscore
from bertscore import BERTScorer, BERTScoreWarning, ModelError


def edit(path, **changes):
    values = json.loads(path.read_text()) | changes
    path.write_text(json.dumps({key: v for key, v in values.items() if v is not None}))


def change_weights(folder, change):
    weights = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    save_file(change(weights), folder / "model.safetensors", {"format": "pt"})


def test_the_architecture_comes_from_the_config_not_the_name(folder):
    renamed = folder.rename(folder.with_name("checkpoint500"))
    assert_same(BERTScorer(renamed, 2).score(CANDS, REFS), tiny("bert").score(CANDS, REFS))


@pytest.mark.parametrize(("family", "limit"), [("bert", 98), ("roberta", 96), ("deberta", 98)])
def test_without_a_declared_length_the_config_gives_it(family, limit):
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / family, model_max_length=10**30)
    with pytest.warns(BERTScoreWarning, match=f"limit of {limit} tokens"):
        tiny(family, tokenizer=tokenizer, long_text="truncate").score(LONG, "short")


def test_a_half_precision_checkpoint_runs_in_float32(folder):
    change_weights(folder, lambda weights: {k: v.half().float() for k, v in weights.items()})
    expected = BERTScorer(folder, 2).score(CANDS, REFS)
    change_weights(folder, lambda weights: {k: v.half() for k, v in weights.items()})
    edit(folder / "config.json", dtype="float16")
    assert_same(BERTScorer(folder, 2).score(CANDS, REFS), expected, 1e-6)


def test_missing_encoder_weights_are_an_error_but_a_missing_pooler_is_not(folder):
    change_weights(folder, lambda weights: {k: v for k, v in weights.items() if "pooler" not in k})
    assert_same(BERTScorer(folder, 2).score(CANDS, REFS), tiny("bert").score(CANDS, REFS))
    change_weights(folder, lambda weights: {k: v for k, v in weights.items() if ".1." not in k})
    with pytest.raises(ModelError, match=r"missing, such as encoder\.layer\.1"):
        BERTScorer(folder, 2)


def test_weights_that_are_not_finite_give_an_error_not_a_score(folder):
    change_weights(folder, lambda weights: {k: v * torch.nan for k, v in weights.items()})
    with pytest.raises(ModelError, match="not finite"):
        BERTScorer(folder, 2).score(CANDS, REFS)


def test_a_folder_without_tokenizer_files_is_refused(folder):
    (folder / "vocab.txt").unlink()
    with pytest.raises(ModelError, match="tokenizer"):
        BERTScorer(folder, 2)


def test_relative_positions_are_used_or_refused_but_never_ignored(folder):
    edit(folder / "config.json", position_embedding_type="relative_key")
    with pytest.raises(ModelError, match=r"relative positions|distance_embedding"):
        BERTScorer(folder, 2)


def test_score_notices_a_checkpoint_that_was_saved_over(folder):
    kept = BERTScorer(folder, 2, cache_mb=0)
    before = bertscore.score(CANDS, REFS, folder, 2)
    change_weights(folder, lambda weights: {k: v * 1.5 for k, v in weights.items()})
    fresh = BERTScorer(folder, 2)
    assert_same(bertscore.score(CANDS, REFS, folder, 2), fresh.score(CANDS, REFS))
    assert_same(kept.score(CANDS, REFS), before)
    assert kept.signature != fresh.signature


def test_the_users_model_and_tokenizer_are_left_unchanged():
    model = transformers.AutoModel.from_pretrained(TINY / "roberta").double().train()
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY / "roberta")
    before = repr(model), tokenizer.backend_tokenizer.to_str(), model.config.to_dict()
    found = bertscore.score(CANDS, REFS, num_layers=2, model=model, tokenizer=tokenizer)
    assert_same(found, tiny().score(CANDS, REFS))
    assert (repr(model), tokenizer.backend_tokenizer.to_str(), model.config.to_dict()) == before
    assert model.training
    assert all(w.requires_grad and w.dtype == torch.float64 for w in model.parameters())


def test_a_models_own_code_runs_only_on_request(folder, tmp_path):
    marker = tmp_path / "ran"
    (folder / "custom.py").write_text(
        f"open({str(marker)!r}, 'w').close()\n"
        "from transformers import BertConfig, BertModel\n"
        "class Config(BertConfig):\n    model_type = 'custom'\n"
        "class Model(BertModel):\n    config_class = Config\n"
    )
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    edit(folder / "config.json", model_type="custom", auto_map=classes)
    with pytest.raises(ModelError, match="trust_remote_code=True"):
        BERTScorer(folder, 2)
    assert not marker.exists()
    found = BERTScorer(folder, 2, trust_remote_code=True).score(CANDS, REFS)
    assert_same(found, tiny("bert").score(CANDS, REFS))


def test_loading_and_scoring_log_nothing_and_leave_the_process_as_it_was(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)

    def state():
        logger = logging.getLogger("transformers")
        bars = transformers.utils.logging.is_progress_bar_enabled()
        return logger.level, bars, torch.get_rng_state().tolist(), torch.get_num_threads()

    before = state()
    tiny("longformer").score(CANDS, REFS)
    assert state() == before
    assert not caplog.records


@pytest.mark.checkpoint
def test_without_a_network_a_cached_model_loads_in_silence():
    expected = bertscore.score("a cat", "a dog", "distilroberta-base").f1.item()
    program = (
        "import bertscore\nprint(bertscore.score('a cat', 'a dog', 'distilroberta-base').f1.item())"
    )
    with socket.socket() as closed:  # bound but not listening, so it refuses connections
        closed.bind(("127.0.0.1", 0))
        env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        done = subprocess.run(
            [sys.executable, "-c", program], env=env, capture_output=True, text=True
        )
    assert (float(done.stdout), done.stderr) == (pytest.approx(expected, abs=1e-6), "")


@pytest.mark.checkpoint
def test_a_pinned_revision_is_loaded_and_named():
    latest = BERTScorer("distilroberta-base", 1)
    commit = latest.metric.embedder.checkpoint.commit
    pinned = BERTScorer("distilroberta-base", 1, revision=commit)
    assert f"revision:{commit[:12]}" in pinned.signature
    assert pinned.hash == latest.hash.replace(")", f")_revision-{commit}")
    assert_same(pinned.score(CANDS, REFS), latest.score(CANDS, REFS))


@pytest.mark.checkpoint
def test_padding_does_not_beat_a_negative_similarity():
    scorer = BERTScorer("sentence-transformers/all-MiniLM-L6-v2", 6, cache_mb=0)
    pair = "tax", "my cat loves warm milk"
    together = scorer.score([pair[0], *CANDS], [pair[1], *REFS])
    assert min(token.similarity for token in scorer.align(*pair).reference_tokens) < 0
    assert_same([measure[:1] for measure in together], scorer.score(*pair))


@pytest.mark.large
def test_t5_gives_a_one_token_text_a_full_score():
    assert_same(bertscore.score("yes", "yes", "t5-small"), [[1]] * 3)
