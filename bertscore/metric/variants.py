"""The table of variants, and the way from settings to a loaded metric."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from bertscore.errors import warn
from bertscore.metric import rescaling
from bertscore.metric.bertscore import BERTScoreMetric
from bertscore.metric.code import Code
from bertscore.metric.long_answer import LongAnswer
from bertscore.metric.robust import Robust
from bertscore.metric.weights import TokenWeights
from bertscore.model.embedder import Embedder
from bertscore.model.loading import Head
from bertscore.options.settings import Settings
from bertscore.options.values import choice
from bertscore.storage.baselines import Baseline
from bertscore.storage.store import Store

VARIANTS: dict[str, type[BERTScoreMetric]] = {
    "plain": BERTScoreMetric,
    "robust": Robust,
    "long_answer": LongAnswer,
    "code": Code,
}

Loader = Callable[[Settings, Head | None], Embedder]


class Plan(NamedTuple):
    """A metric that has passed every check that needs no model."""

    variant: type[BERTScoreMetric]
    settings: Settings
    baseline: Baseline | None

    def load(self, loader: Loader = Embedder.load, **variant_fields: Any) -> BERTScoreMetric:
        """`variant_fields` are the fields that the variant adds."""
        variant, settings, table = self
        if settings.baseline_path is not None and table is None:
            warn("baseline_path has no effect without rescale_with_baseline=True: scores are raw.")
        embedder = loader(settings, variant.head)
        baseline = None
        if table is not None:
            baseline = variant.baseline_from(rescaling.at_layers(table, embedder.layers, settings))
        weights = variant.default_weights(settings, embedder.tokenizer)
        metric = variant(
            settings.without_user_objects(), embedder, weights, baseline, **variant_fields
        )
        if settings.idf_table is None:
            return metric
        return replace(
            metric, idf=TokenWeights.from_mapping(settings.idf_table, embedder.tokenizer)
        )


def plan(settings: Settings, name: str | None = None) -> Plan:
    """`name` is a key of `VARIANTS`. Without it, the settings' preset decides."""
    if settings.preset is not None:
        choice("preset", settings.preset, [key for key, v in VARIANTS.items() if v.is_preset])
    variant = VARIANTS[name or settings.preset or "plain"]
    settings = variant.complete(settings)
    if settings.store:
        Store(settings.store)
    baseline = rescaling.find_baseline(settings) if settings.rescale_with_baseline else None
    return Plan(variant, settings, baseline)
