"""Find a checkpoint's files: on disk if they are there, else on the hub, quietly either way."""

import json
import logging
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub
import torch
import transformers
from transformers.utils import cached_file

from bertscore.errors import InputError, MissingExtraError, ModelError
from bertscore.options.settings import Settings

T = TypeVar("T")
_LOADING = threading.Lock()  # transformers changes process-wide state while it loads


@contextmanager
def _quietly() -> Iterator[None]:
    """No log lines or loading bars; the user's logging and random state are left as found."""
    loggers = [logging.getLogger(name) for name in ("transformers", "huggingface_hub")]
    bars = transformers.utils.logging
    with _LOADING, torch.random.fork_rng(devices=[]), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        levels = [logger.level for logger in loggers]
        # The public switch would also hide download bars, and overwrite the hub's own setting.
        had_bars, bars._tqdm_active = bars._tqdm_active, False
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            bars._tqdm_active = had_bars
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


def fetch(settings: Settings, load: Callable[[dict[str, Any]], T]) -> T:
    """Call `load` with the keywords for `from_pretrained`, using the network only if needed.

    A cached model therefore loads offline without retries, and does not change under the user
    when its repository does.
    """
    options = {"revision": settings.revision, "trust_remote_code": settings.trust_remote_code}
    is_folder = os.path.isdir(settings.name)
    if is_folder and not os.path.isfile(os.path.join(settings.name, "config.json")):
        raise ModelError(f"The folder {settings.name!r} has no config.json. Use `save_pretrained`.")
    with _quietly():
        try:
            return load({**options, "local_files_only": True})
        except Exception as error:  # a half-cached model fails in many ways
            is_final = isinstance(error, InputError) and not isinstance(error, ModelError)
            if is_folder or is_final:
                raise _explained(settings, error) from error
            _check_hub(settings, error)
        try:
            return load(options)
        except Exception as error:
            raise _explained(settings, error) from error


def commit(settings: Settings) -> str | None:
    """The commit that a hub model was loaded from; None for a folder."""
    if os.path.isdir(settings.name):
        return None
    config = cached_file(
        settings.name, "config.json", revision=settings.revision, local_files_only=True
    )
    return Path(config).parent.name


def tokenizer_config(settings: Settings) -> dict[str, Any]:
    """The file as the checkpoint's author saved it, before transformers interprets it."""
    try:
        found = cached_file(
            settings.name,
            "tokenizer_config.json",
            revision=settings.revision,
            local_files_only=True,
        )
    except OSError:
        return {}
    return dict(json.loads(Path(found).read_text(encoding="utf-8"))) if found else {}


def _check_hub(settings: Settings, local_error: Exception) -> None:
    """One request, so that a wrong name or a missing network fails at once."""
    try:
        url = huggingface_hub.hf_hub_url(settings.name, "config.json", revision=settings.revision)
        huggingface_hub.get_hf_file_metadata(url, timeout=20)
    except Exception as error:
        if not isinstance(local_error, OSError) or isinstance(local_error, ModelError):
            raise _explained(settings, local_error) from local_error
        at = f" at revision {settings.revision!r}" if settings.revision else ""
        raise ModelError(
            f"The model {settings.name!r}{at} is not a folder, is not in the local cache, and "
            f"could not be fetched from the hub ({type(error).__name__}). Check the name and the "
            "network, or pass a folder that holds the model."
        ) from None


def _explained(settings: Settings, error: Exception) -> Exception:
    if isinstance(error, InputError):
        return type(error)(*error.args)
    detail = " ".join(str(error).split())[:400]
    if isinstance(error, ImportError):
        return MissingExtraError(f"{settings.name!r} needs another package: {detail}")
    if "trust_remote_code" in str(error):
        return ModelError(
            f"{settings.name!r} comes with its own Python code. If you have read and trust it, "
            "pass trust_remote_code=True."
        )
    return ModelError(f"Could not load {settings.name!r}: {type(error).__name__}: {detail}")
