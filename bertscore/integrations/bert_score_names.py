"""The names that other libraries import from `bert_score.utils`, as thin views of our core."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from bertscore.errors import InputError
from bertscore.metric import matching
from bertscore.metric.bertscore import weighted_mean
from bertscore.metric.factory import MetricFactory
from bertscore.metric.fitting import idf_of
from bertscore.metric.metric import Metric
from bertscore.metric.signature import base_hash
from bertscore.metric.weights import TokenWeights
from bertscore.model import structure
from bertscore.model.inference import inference_context
from bertscore.model.loading import checkpoints, hf_loading
from bertscore.model.model_cache import RECENT_MODELS
from bertscore.model.ragged import Ragged
from bertscore.options import catalog, inputs
from bertscore.options.languages import language_code
from bertscore.options.settings import Settings
from bertscore.scorer import BERTScorer

THEIR_OPTIONS: dict[str, Any] = {"clean": "none", "long_text": "truncate", "start_token": False}
_SCIBERT = {f"scibert-scivocab-{c}": f"allenai/scibert_scivocab_{c}" for c in ("cased", "uncased")}


class _Models(dict[str, str]):
    def __missing__(self, lang: str) -> str:
        return self.get(
            language_code(lang, is_used=False).partition("-")[0], catalog.MULTILINGUAL_MODEL
        )


class _Layers(dict[str, int]):
    def __missing__(self, model: str) -> int:
        if (short := catalog.short_name(model)) == model:
            raise KeyError(model)
        return self[short]


class WantedHash(str):
    """What `get_hash` gives: the hash of a scorer that has not scored yet."""


lang2model = _Models(catalog.LANGUAGE_MODELS)
model2layers = _Layers(catalog.best_layers())

# bert-score hands these objects from one function to the next, so we note how each was made.
_is_fast: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()
_layer: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


def get_hash(*settings: Any, **named: Any) -> str:
    return WantedHash(base_hash(*settings, **named))


def cache_scibert(model_type: str, cache_folder: str = "") -> str:
    """SciBERT is on the hub now, so this only translates its old names."""
    if model_type.startswith("scibert-basevocab"):
        raise InputError(f"{model_type} is not on the hub. Pass its folder as model_type.")
    return _SCIBERT.get(model_type, model_type)


def get_tokenizer(model_type: str, use_fast: bool = False) -> Any:
    checkpoint, _ = checkpoints.load(Settings(model_type=cache_scibert(model_type), num_layers=0))
    return own_tokenizer(checkpoint.vocabulary.hf_tokenizer, use_fast)


def own_tokenizer(tokenizer: Any, use_fast: bool) -> Any:
    _is_fast[tokenizer := copy.deepcopy(tokenizer)] = use_fast
    return tokenizer


def get_model(model_type: str, num_layers: int, all_layers: bool | None = None) -> Any:
    name = cache_scibert(model_type)
    every = bool(all_layers)
    model = hf_loading.model(Settings(model_type=name, num_layers=num_layers, all_layers=every))
    if not every:
        _layer[model] = num_layers
    return model


def sent_encode(tokenizer: Any, sent: str) -> list[int]:
    (tokens,) = _metric(None, tokenizer).tokenize([inputs.text(sent, "sent")])
    return list(tokens.ids.tolist())


def get_idf_dict(arr: Iterable[str], tokenizer: Any, nthreads: int = 4) -> dict[int, float]:
    return as_dict(idf_of(_metric(None, tokenizer), inputs.each_text(arr, "arr")))


def as_dict(weights: TokenWeights) -> dict[int, float]:
    return defaultdict(partial(float, weights.default), weights.listed)


def get_bert_embedding(
    all_sens: Iterable[str],
    model: Any,
    tokenizer: Any,
    idf_dict: Mapping[int, float],
    batch_size: int = -1,
    device: str | torch.device | None = None,
    all_layers: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """Padded vectors (texts, tokens, [layers,] width), their mask and their IDF weights."""
    metric = _metric(model, tokenizer, all_layers)
    ids = metric.tokenize(inputs.texts(all_sens, "all_sens")).ids
    size = batch_size if batch_size > 0 else None
    layers = metric.embedder.layers
    vectors: dict[int, Tensor] = {}
    for batch, found in metric.embedder.encoder.vectors(ids, layers, size, normalize=False):
        vectors.update(
            zip(batch.tolist(), found.split(ids.lengths[batch].tolist(), 1), strict=True)
        )
    states = [vectors[i].transpose(0, 1) if all_layers else vectors[i][0] for i in range(len(ids))]
    mask = [state.new_ones(len(state), dtype=torch.long) for state in states]
    idf = [
        torch.tensor([float(idf_dict[i]) for i in text_ids.tolist()], device="cpu")
        for text_ids in ids
    ]
    # Padding is not 0, since callers divide each vector by its length.
    return pad_sequence(states, True, 2.0), pad_sequence(mask, True), pad_sequence(idf, True)


def greedy_cos_idf(
    ref_embedding: Tensor,
    ref_masks: Tensor,
    ref_idf: Tensor,
    hyp_embedding: Tensor,
    hyp_masks: Tensor,
    hyp_idf: Tensor,
    all_layers: bool = False,
) -> tuple[Tensor, ...]:
    """Raw precision, recall and F1 of what `get_bert_embedding` gave. The inputs stay unchanged."""
    if torch.is_grad_enabled() and (ref_embedding.requires_grad or hyp_embedding.requires_grad):
        raise InputError("Scores have no gradient. Detach the vectors, or use training.reward.")

    def real(hyp: Tensor, ref: Tensor) -> Tensor:
        """The values of the real tokens: all the hypotheses', and then the references'."""
        sides = (hyp, hyp_masks), (ref, ref_masks)
        return torch.cat([values[mask.bool().to(values.device)].float() for values, mask in sides])

    with inference_context(ref_embedding.device):
        unit = torch.nn.functional.normalize(real(hyp_embedding, ref_embedding), dim=-1)
        weights = real(*(idf / idf.sum(1, keepdim=True) for idf in (hyp_idf, ref_idf)))
        lengths = torch.cat([hyp_masks.bool().sum(1), ref_masks.bool().sum(1)]).cpu().numpy()
        texts = matching.Embedded(
            vectors=unit.transpose(0, 1) if all_layers else unit[None],
            rows=Ragged(np.arange(len(unit)), lengths),
            weights=weights.nan_to_num().cpu().numpy(),
        )
        hyps = np.arange(len(hyp_masks))
        scores = matching.match_pairs(texts, hyps, hyps + len(hyps), weighted_mean).clamp(max=1.0)
        is_blank = (hyp_masks.sum(1) == 2) | (ref_masks.sum(1) == 2)
        return tuple((scores if all_layers else scores[:, 0]) * ~is_blank.to(scores.device))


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
) -> Tensor:
    """Raw precision, recall and F1, along the last axis. It runs where `model` is."""
    metric = _metric(model, tokenizer, all_layers)
    if idf_dict or isinstance(idf_dict, defaultdict):
        weights = TokenWeights.from_mapping(idf_dict, metric.embedder.tokenizer)
        metric = replace(metric, settings=metric.settings.changed(idf=True), idf=weights)
    return torch.stack(BERTScorer.from_metric(metric).score(hyps, refs, verbose, batch_size), -1)


def state_of(model: Any, tokenizer: Any) -> object:
    """Changes when the caller trains, moves, cuts or reconfigures one of the two."""
    weights = model and [(w.data_ptr(), w._version) for w in model.parameters()]
    rules = tokenizer is not None and (
        tokenizer.model_max_length,
        tokenizer.truncation_side,
        len(tokenizer),
    )
    return id(model), weights, id(tokenizer), rules


def following(settings: Settings, model: Any, tokenizer: Any) -> Settings:
    """Settings that follow the caller's objects as they are now. Either may be None."""
    if model is not None:
        depth = structure.layers_in(model)
        device = str(next(model.parameters()).device)
        layer = min(_layer.get(model, depth), depth)
        settings = settings.changed(model=model, num_layers=layer, device=device)
    if tokenizer is not None:
        # Before transformers 5, the class of a tokenizer with this attribute ended in "Fast".
        is_fast = _is_fast.get(tokenizer, hasattr(tokenizer, "backend_tokenizer"))
        settings = settings.changed(tokenizer=tokenizer, use_fast_tokenizer=is_fast)
    return settings


def _metric(model: Any, tokenizer: Any, all_layers: bool = False) -> Metric:
    """Our copy is made once, and again only after a change."""
    given, state = model or tokenizer, (state_of(model, tokenizer), all_layers)

    name = given.name_or_path or None
    settings = Settings(
        model_type=name, num_layers=0, all_layers=all_layers, device="cpu", **THEIR_OPTIONS
    )
    factory = MetricFactory(following(settings, model, tokenizer))
    return factory.around(RECENT_MODELS.get_or_load_by_key(ref(given), state, factory.settings))
