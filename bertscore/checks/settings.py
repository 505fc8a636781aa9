"""The options of a check. They are validated without torch, and without the extra."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bertscore.errors import InputError, InputTypeError, brief
from bertscore.options.settings import Settings

OPTIONS = (
    *("model_type", "lang", "dtype", "device", "batch_size", "max_length", "cache_mb", "store"),
    *("revision", "trust_remote_code", "cache_dir", "token", "model", "tokenizer", "clean"),
    "tolerance",
)


@dataclass(frozen=True, kw_only=True)
class CheckSettings(Settings):
    tolerance: float | None = None  # relative, for the numbers in answers

    def __post_init__(self) -> None:
        super().__post_init__()
        value: Any = self.tolerance
        if value is None:
            return
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (is_number and 0 <= value < 1):
            raise InputError(
                f"tolerance={brief(value)} must be a share of the gold answer, from 0 to under 1. "
                "For one percent, pass 0.01."
            )
        object.__setattr__(self, "tolerance", float(value))

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "CheckSettings":
        if unknown := [name for name in options if name not in OPTIONS]:
            raise InputTypeError(
                f"A check has no option {unknown[0]!r}. It takes {', '.join(OPTIONS)}."
            )
        return cls(**options)
