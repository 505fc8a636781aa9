"""`score` and `BERTScorer` as code written for bert-score uses them, private attributes and all."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from typing import Any

from bertscore import api, scorer
from bertscore.integrations import bert_score_names as utils
from bertscore.metric.factory import MetricFactory
from bertscore.metric.metric import Metric
from bertscore.metric.weights import TokenWeights
from bertscore.options.languages import language_code

_VIEWS = ("_model", "_tokenizer", "_idf_dict")
_READABLE = (
    "_idf",
    "_lang",
    "_model_type",
    "_num_layers",
    "_rescale_with_baseline",
    "_use_fast_tokenizer",
    "_baseline_vals",
)


def _with_their_tables(function: Callable[..., Any]) -> Callable[..., Any]:
    """Take the default model and layer from `utils`, whose tables the caller may have changed.

    The options that would move their numbers are off, unless the caller asks for them.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        bound = signature.bind(*arguments, **utils.THEIR_OPTIONS | options)
        given = bound.arguments
        if not (options.get("preset") or options.get("model")):
            if given.get("model_type") is None and given.get("lang") is not None:
                given["model_type"] = utils.lang2model[language_code(given["lang"], is_used=False)]
            if given.get("model_type") is not None:
                name = str(given["model_type"])
                if given.get("num_layers") is None:
                    with suppress(KeyError):  # our own error says more
                        given["num_layers"] = utils.model2layers[name]
                given["model_type"] = utils.cache_scibert(name)
        if isinstance(given.get("idf"), Mapping):  # evaluate passes the references beside it
            given.pop("idf_sents", None)
        return function(*bound.args, **bound.kwargs)

    return call


score, plot_example = _with_their_tables(api.score), _with_their_tables(api.plot_example)


class _UsedHash(str):
    """evaluate keeps a scorer until `hash != get_hash(...)`, but the hash leaves options out."""

    def __ne__(self, other: object) -> bool:
        return isinstance(other, utils.WantedHash) or str(self) != other


class StandInScorer(scorer.BERTScorer):
    """`_model`, `_tokenizer` and `_idf_dict` are made on first use. Each call follows them."""

    __init__ = _with_their_tables(scorer.BERTScorer.__init__)
    _has_scored = False
    _followed: object = utils.state_of(None, None)

    def _load(self, factory: MetricFactory) -> Metric:
        """From the cache of models, since evaluate makes a new scorer for each call."""
        return factory.cached()

    def __getattr__(self, name: str) -> Any:
        if name in _READABLE:
            return getattr(self, name[1:])
        if name not in _VIEWS:
            return super().__getattr__(name)
        metric = self.metric
        is_current = self._followed == self._state()
        if name == "_idf_dict":
            view = metric.idf and utils.as_dict(metric.idf)
        elif name == "_tokenizer":
            view = utils.own_tokenizer(
                metric.embedder.tokenizer.hf_tokenizer, self.use_fast_tokenizer
            )
        elif metric.embedder.checkpoint.head or metric.settings.revision:
            raise AttributeError(
                "With a preset or a revision, pass your own BERTScorer(model=...)."
            )
        else:
            view = utils.get_model(self.model_type, self.num_layers, self.all_layers).to(
                self.device
            )
        vars(self)[name] = view
        if is_current:
            self._followed = self._state()
        return view

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _VIEWS:
            vars(self)[name] = value
        elif name == "device":
            self.to(value)
            if "_model" in vars(self):
                self._model.to(value)
        else:
            super().__setattr__(name, value)

    def _current(self) -> Metric:
        self._follow()
        self._has_scored = True
        return self.metric

    def compute_idf(self, sents: Any) -> None:
        self._follow()
        super().compute_idf(sents)

    def _set_idf(self, weights: TokenWeights) -> None:
        vars(self).pop("_idf_dict", None)
        super()._set_idf(weights)

    def _follow(self) -> None:
        views = vars(self)
        if self._followed != (state := self._state()):
            model, tokenizer = views.get("_model"), views.get("_tokenizer")
            settings = utils.following(self.metric.settings, model, tokenizer)
            reloaded = MetricFactory(settings).load()
            self.metric = replace(reloaded, idf=self.metric.idf)
            self._followed = state
        if views.get("_idf_dict") is not None:
            weights = TokenWeights.from_mapping(views["_idf_dict"], self.metric.embedder.tokenizer)
            self.metric = replace(self.metric, idf=weights)

    @property
    def hash(self) -> str:
        return _UsedHash(super().hash) if self._has_scored else super().hash

    def _state(self) -> object:
        return utils.state_of(vars(self).get("_model"), vars(self).get("_tokenizer"))


BERTScorer = StandInScorer
