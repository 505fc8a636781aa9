"""A model's snapshots in Hugging Face's cache: which one to use, and whether it is intact."""

import hashlib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from bertscore.storage import derived

_COMMIT = re.compile("[0-9a-f]{40}")
_BLOB = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_READ_BYTES = 2**20


def left_behind(repository: Path, ref: str, is_complete: Callable[[str], bool]) -> str | None:
    """The commit that a branch had before its `ref` moved on to one that was never fetched.

    Any library moves the ref when it asks the hub for a file that the model lacks. The old snapshot
    is then one that no ref names. None if it could be another branch's.
    """
    folder = repository / "refs"
    refs = {file: file.read_text() for file in folder.rglob("*") if file.is_file()}
    if refs.pop(folder / ref, None) is None or not all(map(is_complete, refs.values())):
        return None
    snapshots = sorted(repository.glob("snapshots/*"), key=lambda s: -s.stat().st_mtime_ns)
    unnamed = (snapshot.name for snapshot in snapshots if snapshot.name not in refs.values())
    return next(filter(is_complete, unnamed), None)


def note_download(snapshot: Path, revision: str | None) -> None:
    """Give a commit that was fetched by its hash a ref, so that it is never taken for a branch."""
    pin = snapshot.parents[1] / "refs" / f"pinned-{snapshot.name}"
    with suppress(OSError):
        if _COMMIT.fullmatch(revision or ""):
            pin.parent.mkdir(exist_ok=True)
            pin.write_text(snapshot.name)


def changed_file(files: Iterable[Path]) -> Path | None:
    """The first file that is not what the hub sent, which named its blob by a hash.

    A file is read once for each size and time that it has.
    """
    for file in files:
        blob = file.resolve()
        if blob.parent.name != "blobs" or not _BLOB.fullmatch(blob.name):
            continue
        status = blob.stat()
        key = ["intact", str(blob), status.st_size, status.st_mtime_ns]
        if not derived.find(key):
            if blob.name not in _hashes(blob, status.st_size):
                return file
            derived.keep(key, lambda draft: draft.write_text("intact"))
    return None


def _hashes(blob: Path, size: int) -> list[str]:
    """A large file goes by its SHA-256, and a small one by git's SHA-1 or by a mirror's."""
    is_large = len(blob.name) == 64
    states = [hashlib.sha256()] if is_large else [hashlib.sha1(b"blob %d\0" % size), hashlib.sha1()]
    with blob.open("rb") as file:
        while part := file.read(_READ_BYTES):
            for state in states:
                state.update(part)
    return [state.hexdigest() for state in states]
