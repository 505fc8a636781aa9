"""The names that other libraries import from `bert_score.utils`, on top of our core."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import torch

from bertscore.corpus.scoring import idf_of
from bertscore.errors import InputError
from bertscore.metric.signature import base_hash
from bertscore.model import loading
from bertscore.options import catalog, inputs
from bertscore.options.settings import Settings
from bertscore.scorer import BERTScorer

get_hash = base_hash


class _Models(dict[str, str]):
    def __missing__(self, lang: str) -> str:
        return catalog.default_model(catalog.language_code(lang))


class _Layers(dict[str, int]):
    def __missing__(self, model: str) -> int:
        return catalog.best_layers()[catalog.short_name(model)]


lang2model = _Models(catalog.LANGUAGE_MODELS)
model2layers = _Layers(catalog.best_layers())

# bert-score hands these objects from one function to the next, so we note how each was made.
_tokenizing: WeakKeyDictionary[Any, BERTScorer] = WeakKeyDictionary()
_model_options: WeakKeyDictionary[Any, tuple[str, int]] = WeakKeyDictionary()


def get_tokenizer(model_type: str, use_fast: bool = False) -> Any:
    scorer = BERTScorer(model_type, num_layers=0, device="cpu", use_fast_tokenizer=use_fast)
    tokenizer = copy.deepcopy(scorer.metric.embedder.checkpoint.tokenizer)
    _tokenizing[tokenizer] = scorer
    return tokenizer


def get_model(model_type: str, num_layers: int, all_layers: bool | None = None) -> Any:
    model = loading.load(
        Settings(model_type=model_type, num_layers=num_layers, all_layers=bool(all_layers))
    ).model
    _model_options[model] = model_type, num_layers
    return model


def sent_encode(tokenizer: Any, sent: str) -> list[int]:
    (tokens,) = _scorer_of(tokenizer).metric.tokenize([inputs.text(sent, "sent")])
    return list(tokens.ids.tolist())


def get_idf_dict(arr: Iterable[str], tokenizer: Any, nthreads: int = 4) -> dict[int, float]:
    weights = idf_of(_scorer_of(tokenizer).metric, inputs.each_text(arr, "arr"))
    return defaultdict(partial(float, weights.default), weights.listed)


def bert_cos_score_idf(
    model: Any,
    refs: Iterable[str],
    hyps: Iterable[str],
    tokenizer: Any,
    idf_dict: Mapping[int, float],
    verbose: bool = False,
    batch_size: int = 64,
    device: str | torch.device | None = None,
    all_layers: bool = False,
) -> torch.Tensor:
    """Raw precision, recall and F1, along the last axis. It runs where `model` is."""
    if model not in _model_options:
        raise InputError(
            "This model is not from get_model. Use BERTScorer(model=...) for your own."
        )
    name, layer = _model_options[model]
    fast, place = _scorer_of(tokenizer).use_fast_tokenizer, next(model.parameters()).device
    own: dict[str, Any] = {"device": place, "use_fast_tokenizer": fast, "model": model}
    scorer = BERTScorer(name, layer, batch_size, all_layers=all_layers, idf=idf_dict, **own)
    return torch.stack(scorer.score(hyps, refs, verbose), -1)


def _scorer_of(tokenizer: Any) -> BERTScorer:
    if tokenizer not in _tokenizing:  # the user's own: follow the rule for its class
        is_fast = type(tokenizer).__name__.endswith("Fast")
        _tokenizing[tokenizer] = BERTScorer(
            tokenizer.name_or_path, 0, device="cpu", use_fast_tokenizer=is_fast, tokenizer=tokenizer
        )
    return _tokenizing[tokenizer]
