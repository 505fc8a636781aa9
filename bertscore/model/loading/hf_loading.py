"""Have transformers load a model in float32, and refuse one that would give false scores."""

import copy
import os
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch

from bertscore.errors import InputError, ModelError
from bertscore.model import families, structure
from bertscore.model.inference import isolated_loading
from bertscore.model.loading import hub, peft_adapters
from bertscore.model.spec import ModelSpec, checked_depth
from bertscore.options.settings import Settings
from bertscore.version import installed


class _Loaded(NamedTuple):
    depth: int  # of the whole encoder, loaded or not
    model: Any
    missing: set[str]  # the weights that its files lack


def model(settings: Settings, head: str | None = None) -> Any:
    return hub.fetch(settings, partial(model_in, settings, head))[1]


def model_in(settings: Settings, head: str | None, folder: Path) -> tuple[ModelSpec, Any]:
    with isolated_loading():
        depth, used = _checked_model(settings, head, folder)
    config = used.config
    relative = str(getattr(config, "position_embedding_type", "")).startswith("relative_key")
    if relative and not any("distance_embedding" in name for name, _ in used.named_modules()):
        raise ModelError(
            f"{settings.name!r} uses relative positions, which transformers "
            f"{installed('transformers')} ignores for this family. Install 'transformers<5'."
        )
    used.name_or_path = settings.name
    return structure.spec_of(used, depth, head), used.eval().requires_grad_(False)


def copy_of_model(settings: Settings, head: str | None) -> tuple[ModelSpec, Any]:
    given = settings.model
    bare = given.get_base_model() if hasattr(given, "get_base_model") else given
    if head == "masked-lm" and not type(bare).__name__.endswith(("MaskedLM", "WithLMHeadModel")):
        raise ModelError(
            f"A {type(bare).__name__} has no masked-LM head. Use AutoModelForMaskedLM."
        )
    if head == "causal-lm":
        _check_decoder(settings, given.config)
        if bare.get_output_embeddings() is None:
            raise ModelError(f"A {type(bare).__name__} has no LM head. Use AutoModelForCausalLM.")
    depth = checked_depth(settings, structure.layers_in(given))

    with isolated_loading():
        is_whole = head or hasattr(given, "peft_config")
        private = copy.deepcopy(given if is_whole else structure.encoder_of(given)).float()
        private = _without_flash_attention(peft_adapters.merged(private))
        private = private if head else structure.encoder_of(private)
    if depth < structure.depth(private.config):
        structure.shorten_config(private.config, depth)
    for module in private.modules():
        if vars(module).pop("_original_forward", None):  # accelerate's mixed precision
            del module.forward
    return structure.spec_of(private, depth, head), private.eval().requires_grad_(False)


def _without_flash_attention(model: Any) -> Any:
    """FlashAttention works only in half precision, and a model builds other layers for it."""
    if "flash" not in str(getattr(model.config, "_attn_implementation", "")):
        return model
    model.config._attn_implementation = "eager"
    rebuilt = type(model)(model.config)
    rebuilt.load_state_dict(model.state_dict())
    return rebuilt


def _checked_model(settings: Settings, head: str | None, folder: Path) -> tuple[int, Any]:
    """The depth of the whole encoder, and the part of the model that is used."""
    if not hub.has_adapter(folder):
        depth, whole, missing = _without_adapter(settings, head, folder)
    elif hub.weight_files(folder):
        depth, whole, missing = _with_adapter(settings, head, folder, folder)
    else:
        base = hub.redirected(settings, *peft_adapters.base_of(folder))
        depth, whole, missing = hub.fetch(base, partial(_with_adapter, base, head, folder))
    used = whole if head else structure.encoder_of(whole)
    _check_weights(settings, whole, used, missing, head)
    if os.path.isdir(settings.name) or hub.has_adapter(folder):
        for tensor in chain(used.parameters(), used.buffers()):
            tensor.data = tensor.data.clone()  # else they map a file that may be saved over
    return depth, used


def _without_adapter(settings: Settings, head: str | None, folder: Path) -> _Loaded:
    config = _config(settings, folder)
    depth = checked_depth(settings, structure.depth(config))
    if head is None:
        structure.shorten_config(config, depth if settings.all_layers else settings.num_layers or 0)
    model_class = _model_class(settings, config, head)
    return _Loaded(depth, *_pretrained(model_class, config, settings, folder))


def _with_adapter(settings: Settings, head: str | None, adapter: Path, base: Path) -> _Loaded:
    """The model in the folder `base`, with the one in `adapter` merged into it by PEFT."""
    config = _config(settings, base)
    depth = checked_depth(settings, structure.depth(config))
    wanted = _model_class(settings, config, head)
    for model_class in peft_adapters.likely_classes(adapter, wanted):
        try:
            model, missing = _pretrained(model_class, copy.deepcopy(config), settings, base)
        except (ValueError, KeyError, AttributeError):  # The class is not one of this family.
            continue
        if found := peft_adapters.load_and_merge(adapter, model, needs_head=head is not None):
            break
    else:
        raise ModelError(
            f"The adapter in {adapter} does not fit its base model, a {config.model_type} model. "
            "Merge it with PEFT's merge_and_unload, and save that model."
        )
    merged, replaced = found
    missing = {name for name in missing if not name.startswith(tuple(replaced))}
    if head is None or type(merged) is wanted._model_mapping.get(type(config), type(merged)):
        return _Loaded(depth, merged, missing)
    # The adapter was trained under another head. The base model's own goes on top of it.
    model, missing = _pretrained(wanted, config, settings, base)
    model.resize_token_embeddings(len(merged.get_input_embeddings().weight), mean_resizing=False)
    model.base_model.load_state_dict(merged.base_model.state_dict(), strict=False)
    return _Loaded(depth, model, missing)


def _config(settings: Settings, folder: Path) -> Any:
    import transformers

    config = transformers.AutoConfig.from_pretrained(**hub.source(settings, folder))
    if config.model_type == "big_bird":
        # Left sparse, it turns to full attention for good at the first short batch.
        config.attention_type = "original_full"
    return config


def _pretrained(
    model_class: Any, config: Any, settings: Settings, folder: Path
) -> tuple[Any, set[str]]:
    """The model in float32, and the names of the weights that its files lack."""
    options = hub.source(settings, folder)
    if hub.has_adapter(folder):
        # Given this folder, transformers would apply the adapter or not, by its release.
        options = {"pretrained_model_name_or_path": None, "state_dict": _state_dict(folder)}
        if hasattr(model_class, "_model_mapping"):
            model_class = model_class._model_mapping[type(config)]
    if config.model_type == "modernbert":
        # transformers 4 would pick FlashAttention if it is installed, which runs in bfloat16.
        options["attn_implementation"] = "sdpa"
    model, report = model_class.from_pretrained(
        config=config, dtype=torch.float32, output_loading_info=True, **options
    )
    return model, set(report["missing_keys"])


def _state_dict(folder: Path) -> dict[str, torch.Tensor]:
    tensors: dict[str, torch.Tensor] = {}
    for file in hub.weight_files(folder):
        if file.suffix == ".safetensors":
            tensors |= safetensors.torch.load_file(file)
        else:
            tensors |= torch.load(file, "cpu", weights_only=True)
    return tensors


def _model_class(settings: Settings, config: Any, head: str | None) -> Any:
    import transformers

    if head == "classifier":
        return transformers.AutoModelForSequenceClassification
    if head == "token-classifier":
        return transformers.AutoModelForTokenClassification
    if head == "causal-lm":
        _check_decoder(settings, config)
        return transformers.AutoModelForCausalLM
    if head == "masked-lm":
        is_stock = type(config).__module__.startswith("transformers.")
        if config.is_encoder_decoder or (
            is_stock and type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING
        ):
            raise InputError(
                f"{settings.name!r} is a {config.model_type} model, not a masked language model. "
                "Use one such as 'roberta-base', or CausalLMScorer for a decoder."
            )
        return transformers.AutoModelForMaskedLM
    if config.model_type in families.ENCODER_ONLY:
        return transformers.AutoModelForTextEncoding
    return transformers.AutoModel


def _check_decoder(settings: Settings, config: Any) -> None:
    if not structure.is_decoder(config):
        raise InputError(
            f"{settings.name!r} is a {config.model_type} model, not a causal language model. "
            "Use one such as 'gpt2', or MaskedLMScorer for an encoder."
        )


def _check_weights(
    settings: Settings, whole: Any, used: Any, missing: set[str], head: str | None
) -> None:
    """transformers fills missing weights with random numbers, and only logs it."""
    reads_pooler = head == "classifier"
    needed = {id(w) for name, w in used.named_parameters() if reads_pooler or "pooler" not in name}
    weights = list(whole.named_parameters(remove_duplicate=False))
    loaded = {id(weight) for name, weight in weights if name not in missing}
    if absent := [name for name, weight in weights if id(weight) in needed - loaded]:
        what = f"trained {head} head" if head else "complete encoder"
        raise ModelError(
            f"{settings.name!r} has no {what}: {len(absent)} weights are missing, such as "
            f"{absent[0]}, so its scores would be random. Use a checkpoint that has them."
        )
