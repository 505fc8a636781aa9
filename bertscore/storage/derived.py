"""Keep on disk what takes long to derive from a model's files. Deleting any of it is harmless.

A file's name is a digest of all that it depends on, and then a checksum of what it holds.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from huggingface_hub import constants

from bertscore.errors import ModelError
from bertscore.storage.writing import drafting
from bertscore.version import __version__, installed

MOST_BYTES = 2_000_000_000  # in the folder. Those files go first that were used longest ago.
_LEAST_BYTES = 200_000  # that a file counts for, which bounds their number too
_SUMMED_BYTES = 4096


def find(key: object) -> Path | None:
    """The file that was kept under this `key`, unless it is damaged."""
    with suppress(OSError, ValueError):
        for file in _folder().glob(f"{_name(key)}-*"):
            if file.stat().st_size and file.name.endswith(_checksum(file)):
                with suppress(OSError):  # A folder that is read-only still serves.
                    os.utime(file)
                return file
            file.unlink()
    return None


def keep(key: object, write: Callable[[Path], object]) -> None:
    """Whole or not at all. On a disk that is full or read-only, it is derived again next time."""
    with suppress(OSError, safetensors.SafetensorError):
        _folder().mkdir(parents=True, exist_ok=True)
        with drafting(_folder() / _name(key)) as draft:
            write(draft)
            draft.replace(draft.with_name(f"{_name(key)}-{_checksum(draft)}"))
        _keep_within_bounds()


def get_or_compute(key: object, derive: Callable[[], Any], files: Iterable[Path] = ()) -> Any:
    """What `derive` gives, as it comes back from JSON. It depends on the `key` and the `files`."""
    sources = sorted(files)
    full_key = [key, contents := _contents(sources)]
    if file := find(full_key):
        with suppress(OSError):
            return json.loads(file.read_bytes())
    text = json.dumps(derive(), default=str)
    if _contents(sources) != contents:
        raise ModelError(f"{sources[0].parent} was written to while it was read. Try again.")
    keep(full_key, lambda draft: draft.write_text(text, "ascii"))
    return json.loads(text)


def _folder() -> Path:
    return Path(constants.HF_ASSETS_CACHE, "bertscore")


def _name(key: object) -> str:
    """The key is completed by the releases that did the deriving."""
    releases = [__version__, *map(installed, ("transformers", "tokenizers", "torch"))]
    return hashlib.sha256(json.dumps([key, *releases]).encode()).hexdigest()[:32]


def _contents(files: list[Path]) -> list[tuple[str, str]]:
    return [(f.name, hashlib.sha256(f.read_bytes()).hexdigest()) for f in files if f.is_file()]


def _checksum(file: Path) -> str:
    """A digest of the sums of its pages. One of all its bytes would add a third to a start."""
    data = np.memmap(file, np.uint8, "r")
    end = len(data) - len(data) % _SUMMED_BYTES
    sums = data[:end].view("<u8").reshape(-1, _SUMMED_BYTES // 8).sum(1)
    return hashlib.sha256(sums.tobytes() + data[end:].tobytes()).hexdigest()[:16]


def _keep_within_bounds() -> None:
    files = [(file.stat(), file) for file in _folder().iterdir()]
    total = 0
    for status, file in sorted(files, key=lambda entry: -entry[0].st_mtime_ns):
        total += max(status.st_size, _LEAST_BYTES)
        if total > MOST_BYTES:
            file.unlink(missing_ok=True)
