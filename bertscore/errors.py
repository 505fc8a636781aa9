"""The errors and warnings that the library raises on purpose."""

import errno
import importlib
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, ModuleType


class InputError(ValueError):
    """A text, file or option that cannot be used. The message gives the place and the remedy."""


class InputTypeError(InputError, TypeError):
    """An input of the wrong type."""


class ModelError(InputError, OSError):
    """A model or tokenizer that cannot be loaded, or cannot give a true score."""


class MissingExtraError(ImportError):
    """A feature needs a package that is not installed."""


class BERTScoreWarning(UserWarning):
    """The scores stand, but the user should know something before relying on them."""


def warn(message: str) -> None:
    """Issue a `BERTScoreWarning` that points at the user's line, not at ours."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "bertscore":
        frame = frame.f_back
        level = level + 1
    warnings.warn(message, BERTScoreWarning, stacklevel=level)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise missing_extra(error.name or module, extra) from error


def missing_extra(package: str, extra: str) -> MissingExtraError:
    return MissingExtraError(
        f"This needs the package {package}. Install the '{extra}' extra: "
        f'pip install ".[{extra}]" in a clone of bertscore.'
    )


@contextmanager
def using_temporary_folder() -> Iterator[None]:
    """If the block runs out of disk space, name the folder, which the system's error does not."""
    try:
        yield
    except OSError as error:
        is_short_write = error.errno is None and "written" in str(error)  # as NumPy reports it
        if not (is_short_write or error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)):
            raise
        raise OSError(
            f"The temporary folder {tempfile.gettempdir()} has no room "
            f"({error.strerror or error}). Free some space there, or set TMPDIR to another folder."
        ) from None


def brief(value: object, limit: int = 60) -> str:
    """A repr short enough for a one-line message."""
    text = " ".join(repr(value[: limit + 1] if isinstance(value, str) else value).split())
    return text if len(text) <= limit else text[: limit - 3] + "..."
