"""Write a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bertscore.errors import InputError


def check_target(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()
) -> None:
    """Refuse, before the work is done, a place that cannot or should not be written."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"Cannot write to {target}: it is a folder. Name a file.")
    if not target.resolve().parent.is_dir():
        raise InputError(f"Cannot write to {target}: there is no folder {target.parent}.")
    if not os.access(target if target.exists() else target.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write to {target}: permission denied. Choose another place.")
    for source in inputs:
        if target.exists() and os.path.exists(source) and target.samefile(source):
            raise InputError(f"The output {target} would replace the input. Choose another name.")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a draft of the same name, which takes the file's place only if all goes well."""
    check_target(path)
    if os.path.exists(path) and not os.path.isfile(path):
        yield Path(path)  # a pipe or a device cannot be replaced
        return
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft-") as folder:
        draft = Path(folder, Path(path).name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="")
