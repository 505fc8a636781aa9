"""Have transformers load a model in float32, and refuse one that would give false scores."""

import copy
import os
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from bertscore.errors import InputError, ModelError
from bertscore.model import families, hub, lora
from bertscore.model.guard import loaded_neutrally
from bertscore.model.network import structure
from bertscore.model.spec import ModelSpec, checked_depth
from bertscore.options.settings import Settings


def model(settings: Settings, head: str | None = None) -> Any:
    return hub.fetch(settings, partial(model_in, settings, head))[1]


def model_in(settings: Settings, head: str | None, folder: Path) -> tuple[ModelSpec, Any]:
    import transformers

    depth, used = loaded_neutrally(partial(_checked_model, settings, head, folder))
    config = used.config
    relative = str(getattr(config, "position_embedding_type", "")).startswith("relative_key")
    if relative and not any("distance_embedding" in name for name, _ in used.named_modules()):
        raise ModelError(
            f"{settings.name!r} uses relative positions, which transformers "
            f"{transformers.__version__} ignores for this family. Install 'transformers<5'."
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
    depth = checked_depth(settings, structure.layers_in(given))

    def copied() -> Any:
        is_whole = head or hasattr(given, "peft_config")
        whole = lora.merged(
            copy.deepcopy(given if is_whole else structure.encoder_of(given)).float()
        )
        return whole if head else structure.encoder_of(whole)

    private = loaded_neutrally(copied)
    if depth < structure.depth(private.config):
        structure.shorten_config(private.config, depth)
    for module in private.modules():
        if vars(module).pop("_original_forward", None):  # accelerate's mixed precision
            del module.forward
    return structure.spec_of(private, depth, head), private.eval().requires_grad_(False)


def _checked_model(settings: Settings, head: str | None, folder: Path) -> tuple[int, Any]:
    """The depth of the whole encoder, and the part of the model that is used."""
    if not hub.has_adapter(folder):
        depth, whole, missing = _pretrained(settings, head, folder)
    elif hub.weight_files(folder):
        # transformers applies an adapter beside the weights or not, by its release and by PEFT's.
        with tempfile.TemporaryDirectory(prefix="bertscore-") as plain:
            for file in (f for f in folder.iterdir() if not f.name.startswith("adapter_")):
                Path(plain, file.name).symlink_to(file.resolve())
            base = hub.redirected(settings, plain, None)
            depth, whole, missing = _pretrained(base, head, Path(plain))
    else:
        base = hub.redirected(settings, *lora.base_of(folder))
        depth, whole, missing = hub.fetch(base, partial(_pretrained, base, head))
    if hub.has_adapter(folder):
        missing -= lora.merge_from(folder, whole)
    used = whole if head else structure.encoder_of(whole)
    _check_weights(settings, whole, used, missing, head)
    if os.path.isdir(settings.name) or hub.has_adapter(folder):
        for tensor in chain(used.parameters(), used.buffers()):
            tensor.data = tensor.data.clone()  # else they map a file that may be saved over
    return depth, used


def _pretrained(settings: Settings, head: str | None, folder: Path) -> tuple[int, Any, set[str]]:
    """The depth of the whole encoder, the model, and the weights that its files lack."""
    import transformers

    options = hub.source(settings, folder)
    config = transformers.AutoConfig.from_pretrained(**options)
    depth = checked_depth(settings, structure.depth(config))
    if head is None:
        structure.shorten_config(config, depth if settings.all_layers else settings.num_layers or 0)
    if config.model_type == "big_bird":
        # Left sparse, it turns to full attention for good at the first short batch.
        config.attention_type = "original_full"
    whole, report = _model_class(settings, config, head).from_pretrained(
        config=config, dtype=torch.float32, output_loading_info=True, **options
    )
    return depth, whole, set(report["missing_keys"])


def _model_class(settings: Settings, config: Any, head: str | None) -> Any:
    import transformers

    if head == "classifier":
        return transformers.AutoModelForSequenceClassification
    if head == "token-classifier":
        return transformers.AutoModelForTokenClassification
    if head == "masked-lm":
        is_stock = type(config).__module__.startswith("transformers.")
        if config.is_encoder_decoder or (
            is_stock and type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING
        ):
            raise InputError(
                f"{settings.name!r} is a {config.model_type} model, not a masked language model. "
                "Use one such as 'roberta-base'."
            )
        return transformers.AutoModelForMaskedLM
    if config.model_type in families.ENCODER_ONLY:
        return transformers.AutoModelForTextEncoding
    return transformers.AutoModel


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
