"""Checks for one argument each. They return the value in its plain form."""

import math
import numbers
import os
from collections.abc import Collection

from bertscore.errors import InputError, InputTypeError, brief

StrPath = str | os.PathLike[str]


def whole_number(option: str, value: object, minimum: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{option}={brief(value)} must be a whole number, {minimum} or more.")
    return int(value)


def layer(option: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(
            f"{option}={brief(value)} must be a whole number, or -1 for the last layer."
        )
    return int(value)


def amount(option: str, value: object) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{option}={brief(value)} must be a number, 0 or more.")
    return float(value)


def share(option: str, value: object) -> float:
    value = value.item() if getattr(value, "ndim", None) == 0 else value  # type: ignore[attr-defined]
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{option}={brief(value)} must be a number from 0 to 1, such as 0.5.")
    return float(value)


def choice(option: str, value: object, allowed: Collection[str]) -> str:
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


def full_path(option: str, value: object) -> str:
    return os.path.abspath(path(option, value))


def device(option: str, value: object) -> str:
    return f"cuda:{value}" if isinstance(value, int) else str(value)


def secret(option: str, value: object) -> str | bool:
    """The message leaves the value out."""
    if not isinstance(value, str | bool):
        raise InputTypeError(f"{option} is a {type(value).__name__}. Pass a string.")
    return value.strip() or False if isinstance(value, str) else value
