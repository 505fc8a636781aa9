"""Fetch the published training data that manifest.csv lists, and verify its checksums."""

import csv
import hashlib
import shutil
import urllib.request
from pathlib import Path

MANIFEST = Path(__file__).parent / "manifest.csv"


def fetch(folder: Path, manifest: Path = MANIFEST) -> Path:
    """Download the files that the `folder` lacks. A folder that has them all is only read."""
    with manifest.open(encoding="utf-8", newline="") as file:
        entries = list(csv.DictReader(file))
    for entry in entries:
        path = folder / entry["path"]
        if path.exists():
            _verify(path, entry["sha256"], f"{path} is not the published file. Delete it.")
        else:
            _download(entry["url"], path, entry["sha256"])
    return folder


def _download(url: str, path: Path, checksum: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".part")
    try:
        with urllib.request.urlopen(url, timeout=60) as response, partial.open("wb") as file:
            shutil.copyfileobj(response, file)
        _verify(partial, checksum, f"{url} did not give the file that the manifest names.")
        partial.replace(path)
    except OSError as error:
        raise SystemExit(f"Could not download {url}: {error}. Save it as {path}.") from error
    finally:
        partial.unlink(missing_ok=True)


def _verify(path: Path, checksum: str, complaint: str) -> None:
    found = hashlib.sha256(path.read_bytes()).hexdigest()
    if found != checksum:
        raise SystemExit(f"{complaint} Its SHA-256 is {found}, not {checksum}.")
