"""Options, checked once into a frozen object that the rest of the core trusts."""

import math
import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bertscore.errors import InputError, InputTypeError, brief
from bertscore.options import catalog

DTYPES = ("float32", "bfloat16", "float16", "fast")
LONG_TEXT = ("truncate", "window", "error")
MULTI_REF = ("max", "best", "mean")
PRESETS = ("robust",)
DEFAULT_CACHE_MB = 256
ROBUST_MODEL, ROBUST_LAYER = "FacebookAI/roberta-large-mnli", 17

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    """Which checkpoint to load."""

    name: str
    revision: str | None = None
    trust_remote_code: bool = False


@dataclass(frozen=True)
class ModelSettings:
    """All that decides a text's vectors. Scorers with equal settings can share one model."""

    source: Source
    num_layers: int | None  # None only with `all_layers`, for a model without a known best layer
    all_layers: bool
    use_fast_tokenizer: bool
    device: str | None
    dtype: str
    cache_mb: float
    preset: str | None


@dataclass(frozen=True)
class Settings:
    model: ModelSettings
    lang: str | None
    idf: bool
    rescale_with_baseline: bool
    baseline_path: str | None
    long_text: str
    multi_ref: str


def resolve(
    *,
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    all_layers: bool = False,
    idf: bool = False,
    device: object = None,
    lang: str | None = None,
    rescale_with_baseline: bool = False,
    baseline_path: StrPath | None = None,
    use_fast_tokenizer: bool = False,
    dtype: object = "float32",
    long_text: str = "truncate",
    multi_ref: str = "max",
    cache_mb: float = DEFAULT_CACHE_MB,
    model: Any = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    preset: str | None = None,
) -> Settings:
    """Check the user's options and fill in the defaults. Loads nothing."""
    lang = None if lang is None else catalog.language_code(lang)
    all_layers = flag("all_layers", all_layers)
    rescale_with_baseline = flag("rescale_with_baseline", rescale_with_baseline)
    if preset is not None:
        choice("preset", preset, PRESETS)
        _refuse_beside_preset(
            lang=lang not in (None, "en"),
            model_type=model_type is not None,
            model=model is not None,
            num_layers=num_layers is not None,
            all_layers=all_layers,
            rescale_with_baseline=rescale_with_baseline,
            use_fast_tokenizer=bool(use_fast_tokenizer),
        )
        model_type, num_layers, lang = ROBUST_MODEL, ROBUST_LAYER, "en"
    name = _model_name(model_type, model, lang)
    if not isinstance(cache_mb, numbers.Real) or not 0 <= cache_mb < math.inf:
        raise InputError(f"cache_mb={brief(cache_mb)} is not a size. Give megabytes, 0 or more.")
    return Settings(
        model=ModelSettings(
            source=Source(name, revision, flag("trust_remote_code", trust_remote_code)),
            num_layers=_layer(name, num_layers, all_layers),
            all_layers=all_layers,
            use_fast_tokenizer=flag("use_fast_tokenizer", use_fast_tokenizer),
            device=device_name(device),
            dtype=dtype_name(dtype),
            cache_mb=float(cache_mb),
            preset=preset,
        ),
        lang=lang,
        idf=flag("idf", idf),
        rescale_with_baseline=rescale_with_baseline,
        baseline_path=None if baseline_path is None else path("baseline_path", baseline_path),
        long_text=choice("long_text", long_text, LONG_TEXT),
        multi_ref=choice("multi_ref", multi_ref, MULTI_REF),
    )


def whole_number(option: str, value: object, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{option}={brief(value)} must be a whole number, {minimum} or more.")
    return int(value)


def choice(option: str, value: object, allowed: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{option}={brief(value)} must be one of {', '.join(map(repr, allowed))}.")
    return value


def flag(option: str, value: object) -> bool:
    """The string "False" is true in Python, so only real truth values pass."""
    if hasattr(value, "__len__") or value not in (True, False, None):
        raise InputTypeError(f"{option}={brief(value)} must be True or False.")
    return bool(value)


def path(option: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InputTypeError(f"{option}={brief(value)} must be a name or a path.")
    return os.path.expanduser(os.fsdecode(value))


def dtype_name(dtype: object) -> str:
    return choice("dtype", str(dtype).removeprefix("torch."), DTYPES)


def device_name(device: object) -> str | None:
    if device is None:
        return None
    return f"cuda:{device}" if isinstance(device, int) else str(device)


def _model_name(model_type: StrPath | None, model: Any, lang: str | None) -> str:
    if model_type is not None:
        return path("model_type", model_type)
    if model is not None:
        if not hasattr(model, "config"):
            raise InputTypeError(
                f"model={brief(model)} is not a loaded transformers model. "
                "Pass a name or a folder as model_type."
            )
        return str(getattr(model, "name_or_path", "") or type(model).__name__)
    if lang is None:
        raise InputError("No model was chosen. Give lang (such as 'en') or model_type.")
    return catalog.default_model(lang)


def _layer(name: str, num_layers: int | None, all_layers: bool) -> int | None:
    if num_layers is not None:
        return whole_number("num_layers", num_layers, 0)
    best = catalog.best_layers().get(catalog.short_name(name))
    if best is None and not all_layers:
        raise InputError(
            f"The best layer of {name!r} is not known. Check the name, or give num_layers: "
            "`bertscore tune` finds the best one from rated data."
        )
    return best


def _refuse_beside_preset(**given: bool) -> None:
    if clashes := [option for option, is_given in given.items() if is_given]:
        raise InputError(
            "preset='robust' is fitted to English, one model, one layer and its own scale. "
            f"Leave out {' and '.join(clashes)}, or the preset."
        )
