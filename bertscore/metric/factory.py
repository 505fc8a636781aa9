"""The one way from settings to a `Metric`, behind `score`, `BERTScorer` and all else."""

import importlib
from dataclasses import replace
from itertools import chain
from typing import Any

from bertscore.errors import InputError, warn
from bertscore.metric import fitting, rescaling
from bertscore.metric.metric import Metric
from bertscore.metric.weights import TokenWeights
from bertscore.model.embedder import Embedder
from bertscore.model.loading import hub
from bertscore.model.loading.layers import with_layer
from bertscore.model.model_cache import LAST_MODEL, RECENT_MODELS
from bertscore.options import inputs
from bertscore.options.inputs import References
from bertscore.options.settings import Settings
from bertscore.options.validation import choice
from bertscore.registry import PRESETS
from bertscore.storage.store import Store


class MetricFactory:
    """Making one validates all that needs no model, so that a mistake costs no download.

    Args:
        settings: As the user gave them.
        variant: The class of the metric, if the preset does not decide it.
        fields: Those that the variant adds to `Metric`.
    """

    def __init__(
        self, settings: Settings, variant: type[Metric] | None = None, **fields: Any
    ) -> None:
        self._variant = variant or _variant_of(settings.preset)
        self._fields = fields
        if settings.store:
            Store(settings.store)
        self.settings = settings = with_layer(self._variant.complete(settings))
        self._baseline = None
        if settings.rescale_with_baseline is True:
            hub.check_folder(settings)
            self._baseline = rescaling.find_baseline(settings)

    def load(self) -> Metric:
        """With a model of its own."""
        return self.around(Embedder.load(self.settings, self._variant.head))

    def cached(self) -> Metric:
        """With a model that stays loaded for the next call.

        A loop over plain models neither fills the memory, nor drives out a preset's model.
        """
        cache = LAST_MODEL if self.settings.preset is None else RECENT_MODELS
        return self.around(cache.get_or_load(self.settings, self._variant.head))

    def around(self, embedder: Embedder) -> Metric:
        """With a model that has been loaded with these settings."""
        settings, variant, tokenizer = self.settings, self._variant, embedder.tokenizer
        baseline = None if settings.rescales_by_references else variant.default_baseline(settings)
        if self._baseline is not None:
            rows = rescaling.at_layers(self._baseline, embedder.layers, settings)
            baseline = variant.baseline_from(rows)
        elif settings.baseline_path is not None:
            warn("baseline_path has no effect without rescale_with_baseline=True: scores are raw.")
        weights = variant.default_weights(settings, tokenizer)
        metric = variant(embedder.settings, embedder, weights, baseline, **self._fields)
        if settings.idf_table is not None:
            metric = with_idf(metric, TokenWeights.from_mapping(settings.idf_table, tokenizer))
        if settings.idf_sents is not None:
            metric = with_idf(metric, idf_of_sentences(metric, settings.idf_sents))
        return metric


def idf_of_sentences(metric: Metric, sents: References) -> TokenWeights:
    groups = inputs.each_group(sents, "idf_sents")
    weights = fitting.idf_of(metric, chain.from_iterable(groups))
    if not weights.default:
        raise InputError("idf_sents is empty. Give the texts to compute IDF from.")
    return weights


def with_idf(metric: Metric, weights: TokenWeights) -> Metric:
    if not metric.settings.idf:
        warn("This scorer has idf=False, so its IDF weights will not be used. Pass idf=True.")
    elif metric.idf is not None:
        warn("Overwriting the previous IDF weights.")
    if metric.settings.rescales_by_references:  # The scores of unrelated texts change too.
        metric = replace(metric, baseline=None)
    return replace(metric, idf=weights)


def _variant_of(preset: str | None) -> type[Metric]:
    if preset is None:
        return Metric
    own = PRESETS[choice("preset", preset, PRESETS)]
    variant: type[Metric] = getattr(importlib.import_module(own.module), own.metric)
    return variant
