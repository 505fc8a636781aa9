"""BERTScore: how close generated text is in meaning to a reference.

Names are imported on first use, so that `bertscore --help` does not wait for torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from bertscore.version import __version__

if TYPE_CHECKING:
    from bertscore.api import clear_cache, plot_example, score
    from bertscore.core.pipeline import Scores
    from bertscore.errors import BERTScoreWarning, InputError, ModelError
    from bertscore.explain.alignment import Alignment
    from bertscore.scorer import BERTScorer

_HOMES = {
    "Alignment": "explain.alignment",
    "BERTScoreWarning": "errors",
    "BERTScorer": "scorer",
    "InputError": "errors",
    "ModelError": "errors",
    "Scores": "core.pipeline",
    "clear_cache": "api",
    "plot_example": "api",
    "score": "api",
}

__all__ = [
    "Alignment",
    "BERTScoreWarning",
    "BERTScorer",
    "InputError",
    "ModelError",
    "Scores",
    "__version__",
    "clear_cache",
    "plot_example",
    "score",
]


def __getattr__(name: str) -> Any:
    if name == "integrations":
        return importlib.import_module("bertscore.integrations")
    if name not in _HOMES:
        raise AttributeError(f"module 'bertscore' has no attribute {name!r}")
    return getattr(importlib.import_module(f"bertscore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
