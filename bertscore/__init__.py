"""BERTScore: how close generated text is in meaning to a reference.

Names are imported on first use, so that `bertscore --help` does not wait for torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from bertscore.version import __version__ as __version__

if TYPE_CHECKING:
    from bertscore import integrations as integrations
    from bertscore.analysis.calibration import build_baseline as build_baseline
    from bertscore.analysis.calibration import tune as tune
    from bertscore.analysis.comparison import compare as compare
    from bertscore.analysis.comparison_plot import plot_comparison as plot_comparison
    from bertscore.analysis.correlation import Agreement as Agreement
    from bertscore.analysis.correlation import correlate as correlate
    from bertscore.analysis.frames import score_table as score_table
    from bertscore.analysis.reports import format_comparison as format_comparison
    from bertscore.analysis.selection import select as select
    from bertscore.analysis.summary import Summary as Summary
    from bertscore.analysis.summary import summarize as summarize
    from bertscore.api import clear_cache as clear_cache
    from bertscore.api import plot_example as plot_example
    from bertscore.api import score as score
    from bertscore.code import CodeScores as CodeScores
    from bertscore.code import code_score as code_score
    from bertscore.corpus.pipeline import Scores as Scores
    from bertscore.errors import BERTScoreWarning as BERTScoreWarning
    from bertscore.errors import InputError as InputError
    from bertscore.errors import ModelError as ModelError
    from bertscore.explain.alignment import Alignment as Alignment
    from bertscore.integrations.stand_in import use_as_bert_score as use_as_bert_score
    from bertscore.likelihood.scorer import MaskedLMScorer as MaskedLMScorer
    from bertscore.scorer import BERTScorer as BERTScorer

_HOMES = {
    "Agreement": "analysis.correlation",
    "Alignment": "explain.alignment",
    "BERTScoreWarning": "errors",
    "BERTScorer": "scorer",
    "CodeScores": "code",
    "InputError": "errors",
    "MaskedLMScorer": "likelihood.scorer",
    "ModelError": "errors",
    "Scores": "corpus.pipeline",
    "Summary": "analysis.summary",
    "build_baseline": "analysis.calibration",
    "clear_cache": "api",
    "code_score": "code",
    "compare": "analysis.comparison",
    "correlate": "analysis.correlation",
    "format_comparison": "analysis.reports",
    "plot_comparison": "analysis.comparison_plot",
    "plot_example": "api",
    "score": "api",
    "score_table": "analysis.frames",
    "select": "analysis.selection",
    "summarize": "analysis.summary",
    "tune": "analysis.calibration",
    "use_as_bert_score": "integrations.stand_in",
}

__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "integrations":
        return importlib.import_module("bertscore.integrations")
    if name not in _HOMES:
        raise AttributeError(f"module 'bertscore' has no attribute {name!r}")
    return getattr(importlib.import_module(f"bertscore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
