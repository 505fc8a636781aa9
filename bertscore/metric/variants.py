"""The variant of the metric that each `preset` names."""

import importlib

from bertscore.metric.metric import Metric
from bertscore.model.model_cache import LAST_MODEL, RECENT_MODELS, ModelCache
from bertscore.options.settings import Settings
from bertscore.options.validation import choice

# Each is imported on first use. `long_answer` comes with the extra `checks`.
PRESETS = {
    "robust": ("bertscore.metric.robust", "Robust"),
    "long_answer": ("bertscore.checks.long_answer", "LongAnswer"),
}


def metric_class(settings: Settings) -> type[Metric]:
    if settings.preset is None:
        return Metric
    module, name = PRESETS[choice("preset", settings.preset, PRESETS)]
    variant: type[Metric] = getattr(importlib.import_module(module), name)
    return variant


def cache_for(settings: Settings) -> ModelCache:
    """A loop over plain models should not fill the memory, or drive out a preset's model."""
    return LAST_MODEL if settings.preset is None else RECENT_MODELS
