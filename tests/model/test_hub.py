"""Loading from a hub of our own on this machine: interrupted, offline, busy, gated and damaged."""

import copy
import hashlib
import os
import pickle
import random
import shutil
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
import transformers
from huggingface_hub import constants, file_download, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, OfflineModeIsEnabled
from interrupts import interrupted_at, steps_in
from safetensors.torch import load_file
from samples import CANDS, REFS, TINY, assert_same, with_lora

from bertscore import BERTScorer, ModelError
from bertscore.model.fast import dtypes
from bertscore.model.loading import snapshots
from bertscore.storage import derived

COMMIT, TOKEN = "c0ffee" * 6 + "0000", "hf_" + "s3cret" * 5


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append(name)
        file, status, body = hub.folder / name, 200, b""
        headers = {"X-Repo-Commit": COMMIT if COMMIT in self.path else hub.commit}
        if hub.failures and name == "model.safetensors":
            status, headers = hub.failures.pop(), {"Retry-After": "0"}
        elif hub.token and self.headers.get("Authorization") != f"Bearer {hub.token}":
            status, headers = 401, {"X-Error-Code": "GatedRepo"}
        elif "/resolve/" in self.path and file.is_file():
            body = file.read_bytes()
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()}"'
        else:
            status = 404
            headers = {} if hub.is_mirror else headers | {"X-Error-Code": "EntryNotFound"}
        self.send_response(status)
        for header in {**headers, "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """Serves a cased tiny BERT under any name. `load()` loads it into an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        for module in (constants, file_download):  # older releases keep a copy in the second
            monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        assert file_download.hf_hub_url("our/model", "config.json").startswith(url)
        transformers.BertTokenizer.from_pretrained(folder, do_lower_case=False).save_pretrained(
            folder
        )
        vars(server).update(folder=folder, requests=[], failures=[], token=None, is_mirror=False)
        server.commit = COMMIT
        server.snapshot = tmp_path / "cache/models--our--model/snapshots" / COMMIT
        server.load = lambda **more: BERTScorer(
            "our/model", 2, cache_dir=tmp_path / "cache", **more
        )
        yield server
        server.shutdown()


def assert_whole(scorer, hub):
    assert_same(scorer.score(CANDS, REFS), BERTScorer(hub.folder, 2).score(CANDS, REFS))


@pytest.mark.parametrize("is_mirror", [False, True])
@pytest.mark.parametrize("weights", ["safetensors", "bin", "shards"])
def test_one_line_announces_a_download_and_later_loads_ask_nothing(hub, capsys, weights, is_mirror):
    hub.is_mirror, whole = is_mirror, hub.folder / "model.safetensors"
    if weights == "bin":
        torch.save(load_file(whole), hub.folder / "pytorch_model.bin")
    elif weights == "shards":
        transformers.AutoModel.from_pretrained(hub.folder).save_pretrained(
            hub.folder / "parts", max_shard_size="10KB"
        )
        shutil.copytree(hub.folder / "parts", hub.folder, dirs_exist_ok=True)
    if weights != "safetensors":
        whole.unlink()
    assert f"revision:{COMMIT[:12]}" in hub.load().signature
    assert capsys.readouterr().err.count("Fetching our/model") == 1
    hub.requests.clear()
    assert_whole(hub.load(), hub)
    assert (hub.requests, capsys.readouterr().err) == ([], "")


@pytest.mark.parametrize("is_mirror", [False, True])
def test_a_model_that_never_had_a_tokenizer_config_is_fetched_once(hub, capsys, is_mirror):
    hub.is_mirror = is_mirror
    (hub.folder / "tokenizer_config.json").unlink()
    hub.load()
    hub.requests.clear()
    hub.load()
    assert capsys.readouterr().err.count("Fetching") == 1
    assert "model.safetensors" not in hub.requests
    assert bool(hub.requests) == is_mirror  # A mirror leaves no mark that the file is absent.


@pytest.mark.parametrize(
    "lost", ["tokenizer_config.json", "model.safetensors", "vocab.txt tokenizer.json"]
)
def test_an_interrupted_download_is_finished_or_refused(hub, monkeypatch, lost):
    hub.load()
    for name in lost.split():
        (hub.snapshot / name).unlink(missing_ok=True)
    with monkeypatch.context() as patch:
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        patch.setattr("huggingface_hub.file_download.get_hf_file_metadata", refuse)
        with pytest.raises(ModelError, match=r"not in the local cache|no usable tokenizer"):
            hub.load()
    assert_whole(scorer := hub.load(), hub)
    assert scorer.score("the Rain", "the rain").f1 < 0.999


def refuse(*arguments, **options):
    raise OfflineModeIsEnabled


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_asked_again(hub, status):
    hub.failures.append(status)
    assert_whole(hub.load(), hub)
    assert not hub.failures


def test_a_gated_model_needs_a_token_which_never_shows(hub):
    hub.token = TOKEN
    for token in (None, TOKEN + "x", TOKEN + "\nx"):
        with pytest.raises(ModelError, match="could not be fetched") as caught:
            hub.load(token=token)
        assert TOKEN not in "".join(traceback.format_exception(caught.value))
        assert token == TOKEN + "\nx" or "log in" in str(caught.value)
    assert_whole(scorer := hub.load(token=TOKEN), hub)
    assert TOKEN not in f"{scorer.signature} {scorer} {scorer.metric} {pickle.dumps(scorer)}"


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer_config.json", "config.json"])
def test_a_file_that_is_cut_short_is_named_and_deleting_it_helps(hub, name):
    hub.load()
    blob = (hub.snapshot / name).resolve()
    blob.write_bytes(blob.read_bytes()[:-20])
    with pytest.raises(ModelError, match=f"Delete {blob}"):
        hub.load()
    blob.unlink()
    assert_whole(hub.load(), hub)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_file_of_the_right_size_with_other_bytes_is_refused(hub, name):
    hub.load()
    if not (hub.snapshot / name).exists():  # transformers 4 saves this tokenizer as a word list.
        name = "vocab.txt"
    blob = (hub.snapshot / name).resolve()
    whole = blob.read_bytes()
    blob.write_bytes(whole[:-2000] + bytes(2000) if "model" in name else whole.replace(b"a", b"b"))
    with pytest.raises(ModelError, match=f"damaged.*Delete {blob}"):
        hub.load()
    blob.unlink()
    assert_whole(hub.load(), hub)


def test_a_file_is_hashed_once_for_each_size_and_time(hub, monkeypatch):
    hub.load()
    hashed, real = [], snapshots._hashes
    monkeypatch.setattr(snapshots, "_hashes", lambda *given: hashed.append(1) or real(*given))
    hub.load()
    assert not hashed
    os.utime((hub.snapshot / "model.safetensors").resolve(), (1, 1))
    hub.load()
    assert len(hashed) == 1


def move_on(hub):
    """The repository gets a new commit, and another library asks it for a file or two."""
    hub.commit, cache = "beef" * 10, hub.snapshot.parents[2]
    with pytest.raises(EntryNotFoundError):
        hf_hub_download("our/model", "modules.json", cache_dir=cache)
    hf_hub_download("our/model", "config.json", cache_dir=cache)
    assert (hub.snapshot.parents[1] / "refs/main").read_text() == hub.commit
    hub.requests.clear()


def test_a_cached_model_stays_as_it_is_when_its_repository_moves_on(hub):
    signature = hub.load().signature
    move_on(hub)
    assert hub.load().signature == signature
    assert not hub.requests


def test_a_commit_that_was_asked_for_by_its_hash_is_never_taken_for_the_branch(hub):
    hub.load(revision=COMMIT)
    move_on(hub)
    assert "revision:beefbeef" in hub.load().signature


def test_a_snapshot_from_hf_download_without_a_tokenizer_config_loads_offline(hub, monkeypatch):
    (hub.folder / "tokenizer_config.json").unlink()
    hub.load()
    shutil.rmtree(hub.snapshot.parents[1] / ".no_exist")  # which `hf download` does not make
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.file_download.get_hf_file_metadata", refuse)
    assert_whole(hub.load(), hub)


def test_int8_weights_are_prepared_once_for_a_commit(hub, monkeypatch):
    expected = hub.load(dtype="int8").score(CANDS, REFS)
    monkeypatch.setattr("bertscore.model.fast.int8.Int8Linear.of", pytest.fail)
    assert_same(hub.load(dtype="int8").score(CANDS, REFS), expected, 0)


def int8_files(hub):
    return [
        f
        for f in derived._folder().iterdir()
        if f.read_bytes()[8:9] == b"{" and b".scales" in f.read_bytes()
    ]


def test_int8_weights_with_zeros_in_their_middle_are_prepared_again(hub):
    expected = hub.load(dtype="int8").score(CANDS, REFS)
    (file,) = int8_files(hub)
    whole = file.read_bytes()
    file.write_bytes(whole[:-3000] + bytes(2000) + whole[-1000:])
    assert_same(hub.load(dtype="int8").score(CANDS, REFS), expected, 0)
    assert [again.read_bytes() for again in int8_files(hub)] == [whole]


def test_int8_weights_are_kept_for_each_tokenizer(hub):
    other = transformers.AutoTokenizer.from_pretrained(TINY / "bert", do_lower_case=True)
    for options in ({}, {"tokenizer": other}):
        hub.load(dtype="int8", **options).score(CANDS, REFS)
    assert len(int8_files(hub)) == 2


@pytest.mark.parametrize("has_weights", [True, False])
def test_a_repository_with_an_adapter_scores_as_the_merged_model(hub, tmp_path, has_weights):
    tuned = with_lora(TINY / "bert")
    tuned.save_pretrained(hub.folder)
    merged = shutil.copytree(
        hub.folder, tmp_path / "merged", ignore=shutil.ignore_patterns("adapter*")
    )
    tuned.merge_and_unload().save_pretrained(merged)
    for name in () if has_weights else ("model.safetensors", "config.json"):
        (hub.folder / name).unlink()
    assert_same(hub.load().score(CANDS, REFS), BERTScorer(merged, 2).score(CANDS, REFS))


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("weights", ["safetensors", "zipped", "unzipped"])
def test_no_interrupt_copy_pickle_or_thread_changes_a_later_score(hub, monkeypatch, weights, dtype):
    if weights != "safetensors":
        tensors = {n: t.clone() for n, t in load_file(hub.folder / "model.safetensors").items()}
        is_zipped = {"_use_new_zipfile_serialization": weights == "zipped"}
        torch.save(tensors, hub.folder / "pytorch_model.bin", **is_zipped)
        (hub.folder / "model.safetensors").unlink()
    expected = BERTScorer(hub.folder, 2, dtype=dtype).score(CANDS, REFS)
    monkeypatch.setattr(dtypes, "_PREPACK_TOKENS", 250)  # so that it falls among the steps
    draw = random.Random(f"{weights} {dtype}")
    for _ in range(6):
        first = hub.load(dtype=dtype, cache_mb=0)
        steps, scorers = (
            steps_in(lambda s=first: s.score(CANDS, REFS)),
            [hub.load(dtype=dtype, cache_mb=0)],
        )
        for file in int8_files(hub):
            file.unlink()
        for _ in range(8):
            scorer, action = draw.choice(scorers), draw.randrange(5)
            if action <= 1:
                interrupted_at(draw.randrange(steps), lambda s=scorer: s.score(CANDS, REFS))
            elif action == 2:
                scorers.append(copy.copy(scorer).to("cpu"))
            elif action == 3:
                scorers.append(pickle.loads(pickle.dumps(scorer)))
            else:
                with ThreadPoolExecutor(3) as pool:
                    for scores in pool.map(
                        lambda s: s.score(CANDS, REFS), draw.choices(scorers, k=3)
                    ):
                        assert_same(scores, expected)
        for scorer in [*scorers, hub.load(dtype=dtype)]:
            assert_same(scorer.score(CANDS, REFS), expected)
