"""The training data comes from a manifest, here one for a local server."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from training.download import fetch

CONTENT = b'{"text": "a row"}\n'


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (served := tmp_path / "served").mkdir()
    (served / "rows.jsonl").write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/rows.jsonl"
        path = tmp_path / "manifest.csv"
        checksum = hashlib.sha256(CONTENT).hexdigest()
        path.write_text(f"path,url,sha256\nowner/set/rows.jsonl,{url},{checksum}\n")
        yield path
        server.shutdown()


def test_a_missing_file_is_downloaded_once(manifest, tmp_path):
    fetch(tmp_path / "data", manifest)
    (tmp_path / "served/rows.jsonl").unlink()
    fetch(tmp_path / "data", manifest)
    assert (tmp_path / "data/owner/set/rows.jsonl").read_bytes() == CONTENT


def test_a_download_with_another_checksum_is_refused_and_not_kept(manifest, tmp_path):
    (tmp_path / "served/rows.jsonl").write_bytes(b"something else")
    with pytest.raises(SystemExit, match="did not give the file"):
        fetch(tmp_path / "data", manifest)
    assert not list((tmp_path / "data/owner/set").iterdir())


def test_a_local_file_with_another_checksum_is_refused_and_left_alone(manifest, tmp_path):
    (local := tmp_path / "data/owner/set/rows.jsonl").parent.mkdir(parents=True)
    local.write_bytes(b"edited")
    with pytest.raises(SystemExit, match="not the published file"):
        fetch(tmp_path / "data", manifest)
    assert local.read_bytes() == b"edited"


def test_a_failed_download_says_where_to_put_the_file(manifest, tmp_path):
    (tmp_path / "served/rows.jsonl").unlink()
    with pytest.raises(SystemExit, match=r"404.*Save it as .*rows\.jsonl"):
        fetch(tmp_path / "data", manifest)
