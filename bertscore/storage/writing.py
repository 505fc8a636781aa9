"""Write a file whole or not at all, and lose no finished work."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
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
    # A file is replaced by renaming a draft, so its folder must be writable too.
    needed = [target] if target.exists() else []
    if not _is_stream(target):
        needed.append(target.resolve().parent)
    if not all(os.access(place, os.W_OK) for place in needed):
        raise InputError(f"Cannot write to {target}: permission denied. Choose another place.")
    for source in inputs:
        if (
            target.is_file()
            and os.path.exists(source := os.path.expanduser(source))
            and target.samefile(source)
        ):
            raise InputError(f"The output {target} would replace the input. Choose another name.")


def check_targets(
    paths: Iterable[str | os.PathLike[str] | None],
    inputs: Iterable[str | None],
    store: str | None = None,
) -> None:
    """As `check_target`, for several outputs. No two of them, or its store, may be one file."""
    targets = [os.fspath(path) for path in paths if path]
    sources = list(filter(None, inputs))
    taken = [store] if store else []
    for target in targets:
        check_target(target, sources)
        for other in taken if not _is_stream(Path(target)) else ():
            is_linked = (
                os.path.exists(target) and os.path.exists(other) and os.path.samefile(target, other)
            )
            if is_linked or os.path.realpath(target) == os.path.realpath(os.path.expanduser(other)):
                raise InputError(f"{target} is named for two outputs. Give each its own name.")
        taken.append(target)


def save(path: str | os.PathLike[str], write: Callable[[Path], object]) -> None:
    """`write` fills a draft, which then replaces the file. Failing that, it goes elsewhere."""
    try:
        _replace(Path(path), write)
    except BrokenPipeError:
        raise
    except OSError as error:
        kept = "Nothing was saved."
        with suppress(OSError):
            spare = Path(tempfile.mkdtemp(prefix="bertscore-"), Path(path).name)
            _replace(spare, write)
            kept = f"It was saved as {spare} instead."
        raise OSError(f"Could not write {path}: {error.strerror or error}. {kept}") from None


def write_text(path: str | os.PathLike[str], text: str) -> None:
    check_target(path)
    save(path, lambda draft: draft.write_text(text, "utf-8", errors="replace", newline=""))


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A file to fill and then rename. It lies beside the `target`, to get that place's rights."""
    draft = target.with_name(f".draft-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _replace(path: Path, write: Callable[[Path], object]) -> None:
    if _is_stream(path):
        write(path)
        return
    with drafting(target := path.resolve()) as draft:
        write(draft)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which cannot be replaced."""
    return path.exists() and not path.is_file()
