"""Resolve a model's name to one complete folder: from the cache if it can, else from the hub."""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub
import safetensors
import torch

from bertscore.errors import InputError, MissingExtraError, ModelError
from bertscore.model.loading import snapshots
from bertscore.model.loading.interrupts import keeping_interrupts
from bertscore.options.settings import Settings
from bertscore.version import is_transformers_4

T = TypeVar("T")

_WEIGHTS = [  # the first that exists is used
    name + index
    for name in ("model.safetensors", "pytorch_model.bin")
    for index in ("", ".index.json")
]
_ADAPTER = "adapter_config.json"
_ADAPTER_WEIGHTS = ["adapter_model.safetensors", "adapter_model.bin"]
# Without this file a tokenizer still loads, but with other rules: a cased one turns uncased.
_TOKENIZER_CONFIG = "tokenizer_config.json"
# In the order of their download. A tokenizer that loads from the first few needs no later one.
_TOKENIZER_FILES = f"""
    {_TOKENIZER_CONFIG} added_tokens.json special_tokens_map.json tokenizer.json vocab.txt
    vocab.json merges.txt spiece.model spm.model sentencepiece.bpe.model sentencepiece.model
    tokenizer.model bpe.codes dict.txt entity_vocab.json source.spm target.spm vocab-src.json
    vocab-tgt.json emoji.json prophetnet.tokenizer word_shape.json word_pronunciation.json
    byte_maps.json
""".split()


def fetch(settings: Settings, load: Callable[[Path], T]) -> T:
    """Call `load` with the model's folder, using the network only if a file is missing.

    A cached model therefore loads offline at once, and does not change under the user when its
    repository does.
    """
    is_local = os.path.isdir(settings.name)
    check_folder(settings)
    failure = None
    if folder := Path(settings.name) if is_local else _cached(settings):
        try:
            return _loaded(settings, folder, load)
        except Exception as error:  # a vocabulary that is missing fails in many ways
            failure = _explained(settings, folder, error)
            if is_local or not isinstance(failure, ModelError) or _damaged(folder):
                raise failure from None
    try:
        with keeping_interrupts():
            folder = _download(settings)
    except Exception as error:
        if failure or not (folder := _cached(settings, is_offline=True)):
            raise failure or _unavailable(settings, error) from None
    try:
        return _loaded(settings, folder, load)
    except Exception as error:
        raise _explained(settings, folder, error) from None


def fetch_config(settings: Settings, read: Callable[[Path], T]) -> T:
    """As `fetch`, for a folder that need hold only the config of the model or of its adapter."""
    check_folder(settings)
    try:
        folder = _local_folder(settings) or _download(settings, only_config=True)
    except Exception as error:
        raise _unavailable(settings, error) from None
    try:
        with keeping_interrupts():
            return read(folder)
    except Exception as error:
        raise _explained(settings, folder, error) from None


def optional_file(settings: Settings, name: str) -> Path | None:
    """A file of the model's that loading does not need. None if it cannot be had."""
    folder = _local_folder(settings)
    if folder and ((folder / name).is_file() or os.path.isdir(settings.name)):
        return folder / name if (folder / name).is_file() else None
    pinned = settings.changed(revision=folder.name) if folder else settings
    try:
        return Path(huggingface_hub.hf_hub_download(settings.name, name, **_access(pinned)))
    except Exception:  # There is no such file, or no network, or no such repository.
        return None


def check_folder(settings: Settings) -> None:
    """Refuse a folder that holds no model."""
    folder = Path(settings.name)
    if settings.model is not None or not os.path.isdir(settings.name):
        return
    if not any((folder / name).is_file() for name in ("config.json", _ADAPTER)):
        remedy = "Use `save_pretrained`."
        if inner := sorted(folder.glob("snapshots/*/config.json"), key=os.path.getmtime):
            remedy = f"It is a part of Hugging Face's cache. Pass its snapshot, {inner[-1].parent}."
        raise ModelError(f"The folder {settings.name!r} has no config.json. {remedy}")


def _local_folder(settings: Settings) -> Path | None:
    if os.path.isdir(settings.name):
        return Path(settings.name)
    return _cached(settings, is_offline=True)


def _loaded(settings: Settings, folder: Path, load: Callable[[Path], T]) -> T:
    with keeping_interrupts():
        if file := _changed(folder):
            raise ModelError(f"{file.name} of {settings.name!r} is not what was downloaded.")
        return load(folder)


def _changed(folder: Path) -> Path | None:
    return snapshots.changed_file(
        [folder / "config.json", *tokenizer_files(folder), *weight_files(folder)]
        + [folder / name for name in _ADAPTER_WEIGHTS]
    )


def source(settings: Settings, folder: Path) -> dict[str, Any]:
    """The arguments of `from_pretrained`. Only a model's own code may still have to be fetched."""
    remote = _access(settings) if settings.trust_remote_code else {"local_files_only": True}
    if settings.trust_remote_code and not os.path.isdir(settings.name):
        where = {"pretrained_model_name_or_path": settings.name, "revision": folder.name}
    else:
        where = {"pretrained_model_name_or_path": str(folder)}
    return remote | where | {"trust_remote_code": settings.trust_remote_code}


def redirected(settings: Settings, name: str, revision: str | None) -> Settings:
    return settings.changed(model_type=name, revision=revision)


def has_adapter(folder: Path) -> bool:
    return (folder / _ADAPTER).is_file()


def tokenizer_files(folder: Path) -> list[Path]:
    return [folder / name for name in _TOKENIZER_FILES if (folder / name).is_file()]


def model_files(folder: Path) -> list[Path]:
    """All that a model is loaded from. A trainer keeps its logs and its state beside them."""
    patterns = (
        "config.json",
        "*.safetensors",
        "pytorch_model*",
        "*.index.json",
        "adapter_*",
        "*.py",
    )
    found = [file for pattern in patterns for file in folder.glob(pattern) if file.is_file()]
    return [*found, *tokenizer_files(folder)]


def folder_of(tokenizer: Any, settings: Settings) -> Path | None:
    """Where a tokenizer of transformers was loaded from, if that is still on this machine."""
    if os.path.isfile(vocabulary := getattr(tokenizer, "vocab_file", None) or ""):
        return Path(vocabulary).parent
    if not (name := tokenizer.name_or_path) or os.path.isdir(name):
        return Path(name) if name else None
    revision = settings.revision if name == settings.name else None
    found = (_cached_file(redirected(settings, name, revision), file) for file in _TOKENIZER_FILES)
    return next((path.parent for path in found if path), None)


def _access(settings: Settings) -> dict[str, Any]:
    cache = settings.cache_dir
    if cache is None and is_transformers_4():  # which has a variable of its own
        cache = os.environ.get("TRANSFORMERS_CACHE") or None
    return {"revision": settings.revision, "cache_dir": cache, "token": settings.token}


def _cache_dir(settings: Settings) -> Path | None:
    cache = _access(settings)["cache_dir"]
    return Path(cache).expanduser().resolve() if cache else None


def _look_up(settings: Settings, file: str) -> object:
    """The file's path in the cache, the hub's mark that there is no such file, or None."""
    cache = _cache_dir(settings)
    try:
        return huggingface_hub.try_to_load_from_cache(settings.name, file, cache, settings.revision)
    except (OSError, ValueError):  # such as a name that no repository can have
        return None


def _cached_file(settings: Settings, file: str) -> Path | None:
    path = _look_up(settings, file)
    return Path(path) if isinstance(path, str) else None


def _cached(settings: Settings, is_offline: bool = False) -> Path | None:
    """The model's complete snapshot, even if its repository has moved on since."""

    def at(commit: str) -> Path | None:
        return _complete(settings.changed(revision=commit), is_offline)

    if snapshot := _complete(settings, is_offline):
        return snapshot
    cache = Path(_cache_dir(settings) or huggingface_hub.constants.HF_HUB_CACHE)
    repository = cache / f"models--{settings.name.replace('/', '--')}"
    try:
        commit = snapshots.left_behind(
            repository, settings.revision or "main", lambda c: bool(at(c))
        )
    except (OSError, ValueError):  # such as a name that no folder can have
        return None
    return at(commit) if commit else None


def _complete(settings: Settings, is_offline: bool) -> Path | None:
    """The revision's snapshot, if each file that we need is in it, or is known not to exist.

    `hf download` and mirrors leave no mark for a file that does not exist. So when the hub cannot
    be asked, a snapshot without any marks is taken to be complete.
    """
    config = _cached_file(settings, _ADAPTER) or _cached_file(settings, "config.json")
    if config is None:
        return None
    try:
        if settings.model is None and not _has_weights(partial(_cached_file, settings)):
            return None
    except (OSError, ValueError):  # The index of the shards is damaged.
        return None
    if settings.tokenizer is not None or _look_up(settings, _TOKENIZER_CONFIG):
        return config.parent
    marks = (_look_up(settings, file) for file in _TOKENIZER_FILES)
    has_marks = any(mark and not isinstance(mark, str) for mark in marks)
    return config.parent if is_offline and not has_marks else None


def _download(settings: Settings, only_config: bool = False) -> Path:
    """File by file, since many mirrors cannot list a repository. The weights come last."""
    name = settings.name
    access = _access(settings)

    def download(file: str) -> str:
        try:
            return str(huggingface_hub.hf_hub_download(name, file, **access))
        except Exception as error:  # before its release 1.0, the library retries all but this
            if _status(error) != 429 or not huggingface_hub.__version__.startswith("0."):
                raise
        url = huggingface_hub.hf_hub_url(name, file, revision=settings.revision)
        huggingface_hub.utils.http_backoff("HEAD", url, retry_on_status_codes=429)
        return str(huggingface_hub.hf_hub_download(name, file, **access))

    def if_present(file: str) -> Path | None:
        try:
            return Path(download(file))
        except Exception as error:
            if _status(error) != 404:
                raise
            return None

    folder = (if_present(_ADAPTER) or Path(download("config.json"))).parent
    if only_config:
        return folder
    if not _complete(settings, is_offline=True):
        snapshots.note_download(folder, settings.revision)
        print(f"Fetching {name} into {folder.parents[1]}. This happens once.", file=sys.stderr)

    def get(file: str) -> Path | None:
        if (folder / file).exists():
            return folder / file
        if (path := if_present(file)) and not (folder / file).exists():
            raise ModelError(f"{name!r} changed on the hub while it was fetched. Try again.")
        return path

    for file in ["config.json", *(_TOKENIZER_FILES if settings.tokenizer is None else [])]:
        get(file)
    if settings.model is None and not _has_weights(get):
        raise ModelError(f"{name!r} has no PyTorch weights, or lacks a part of them.")
    return folder


def weight_files(folder: Path) -> list[Path]:
    """The one file, or the shards. None at all for a folder without PyTorch weights."""
    file = next((folder / name for name in _WEIGHTS if (folder / name).exists()), None)
    if file is None or file.suffix != ".json":
        return [file] if file else []
    return [folder / name for name in sorted(_shards(file))]


def _shards(index: Path) -> set[str]:
    return set(json.loads(index.read_bytes())["weight_map"].values())


def _has_weights(get: Callable[[str], Path | None]) -> bool:
    """An adapter may come alone, or beside the weights that it changes."""
    weights = next(filter(None, map(get, _WEIGHTS)), None)
    if weights and weights.suffix == ".json" and not all(map(get, _shards(weights))):
        return False
    return any(map(get, _ADAPTER_WEIGHTS)) if get(_ADAPTER) else weights is not None


def _status(error: BaseException | None) -> int | None:
    if error is None:
        return None
    response = getattr(error, "response", None)
    return getattr(response, "status_code", None) or _status(error.__cause__)


def _unavailable(settings: Settings, error: Exception) -> Exception:
    if isinstance(error, ModelError):
        return error
    at = f" at revision {settings.revision!r}" if settings.revision else ""
    remedy = "Check the name and the network, or pass a folder that holds the model."
    if (status := _status(error)) in (401, 403):
        remedy = (
            "Check the name. If the model is gated or private, ask for access on its page, then "
            "log in with `hf auth login` or pass token=."
        )
    cause = f"HTTP {status}" if status else getattr(error, "strerror", None) or type(error).__name__
    return ModelError(
        f"The model {settings.name!r}{at} is not a folder, is not in the local cache as a whole, "
        f"and could not be fetched from the hub ({cause}). {remedy}"
    )


def _damaged(folder: Path) -> Path | None:
    for file in sorted(folder.iterdir()):
        try:
            if file.suffix == ".json":
                json.loads(file.read_bytes())
            elif file.suffix == ".safetensors":
                safetensors.safe_open(file, "pt")
            elif file.match("pytorch_model*.bin") and not any(folder.glob("*.safetensors")):
                torch.load(file, "meta", weights_only=True)
        except Exception:
            return file
    return _changed(folder)


def _explained(settings: Settings, folder: Path, error: Exception) -> Exception:
    detail = " ".join(str(error).split())
    if isinstance(settings.token, str):
        detail = detail.replace(settings.token, "...")
    detail = detail[:400]
    if isinstance(error, InputError) and not isinstance(error, ModelError):
        return type(error)(*error.args)
    if isinstance(error, ImportError):
        return MissingExtraError(f"{settings.name!r} needs another package: {detail}")
    if "trust_remote_code" in str(error):
        return ModelError(
            f"{settings.name!r} comes with its own Python code. If you have read and trust it, "
            "pass trust_remote_code=True."
        )
    if file := _damaged(folder):
        remedy = f"Delete {file.resolve()}, and it will be fetched again."
        return ModelError(
            f"The file {file.name} of {settings.name!r} is damaged or cut short. "
            + ("Save or copy it again." if os.path.isdir(settings.name) else remedy)
        )
    if isinstance(error, ModelError):
        return ModelError(*error.args)
    return ModelError(f"Could not load {settings.name!r}: {type(error).__name__}: {detail}")
