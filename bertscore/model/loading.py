"""Load a model and its tokenizer in float32, and refuse one that would give false scores."""

import copy
import json
import os
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import torch
import transformers

from bertscore.digests import digest
from bertscore.errors import InputError, InputTypeError, ModelError, brief
from bertscore.model import families, hub
from bertscore.model.arithmetic import Weights
from bertscore.model.guard import neutral_loading
from bertscore.options.settings import Settings

Head = Literal["masked-lm", "classifier"]

_TRANSFORMERS_5 = int(transformers.__version__.partition(".")[0]) >= 5
_ENCODER_ONLY = {"t5", "mt5", "umt5"}
# transformers 5 gives these RoBERTa's tokenizer class, and writes that name when it saves them.
_RENAMED_TO_ROBERTA = {"bart", "led", "longformer", "mvp"}
# The model types that had RoBERTa's or GPT-2's tokenizer class in transformers 4.57.
_SPACED_TYPES = {
    *("roberta", "roberta-prelayernorm", "data2vec-text", "ibert", "mega", "mra"),
    *("gpt2", "gpt_bigcode", "gpt_neo", "gptj", "opt", "starcoder2", "dbrx", "exaone4", "minimax"),
    *("granite", "granitemoe", "granitemoehybrid", "granitemoeshared"),
}


@dataclass
class Checkpoint:
    """A private model in evaluation mode, with what is needed to name and tokenize for it."""

    model: Any
    tokenizer: Any
    depth: int  # layers of the whole encoder, loaded or not
    takes_leading_space: bool
    commit: str | None
    head: Head | None
    weights: Weights | None = None  # once an encoder has taken them out of the model

    @cached_property
    def revision(self) -> str:
        """The hub commit, or else a digest of the config and the weights."""
        if self.commit:
            return self.commit[:12]
        config = self.model.config.to_dict()
        config = {key: value for key, value in config.items() if not key.startswith("_")}
        weights = (w.detach().cpu().contiguous().numpy() for w in self.model.parameters())
        return "local-" + digest([json.dumps(config, sort_keys=True, default=str)], weights)


def load(settings: Settings, head: Head | None = None) -> Checkpoint:
    """The encoder up to the layer that the settings need, or with `head` the whole model.

    The user's own model is copied, so neither side can change the other afterwards.
    """
    if (given := settings.tokenizer) is not None and not hasattr(given, "convert_ids_to_tokens"):
        raise InputTypeError(f"tokenizer={brief(given)} is not a transformers tokenizer.")
    with neutral_loading():
        own = None if settings.model is None else _copy_model(settings, head)
        if own and given is not None:
            return _checkpoint(settings, head, own, Path())
        return hub.fetch(settings, partial(_checkpoint, settings, head, own))


def _checkpoint(
    settings: Settings, head: Head | None, own: tuple[Any, int] | None, folder: Path
) -> Checkpoint:
    """`folder` has whichever of the model and the tokenizer the user did not give."""
    network, depth = own or _load_model(settings, head, hub.source(settings, folder))
    commit = None if own or os.path.isdir(settings.name) else folder.name
    if not own and not commit:
        for weight in network.parameters():  # else they map a file that may be saved over
            weight.data = weight.data.clone()
    if settings.tokenizer is None:
        tokenizer = _load_tokenizer(settings, hub.source(settings, folder))
        file = folder / "tokenizer_config.json"  # as its author saved it
        saved = json.loads(file.read_bytes()) if file.exists() else {}
        name = saved.get("tokenizer_class") or getattr(network.config, "tokenizer_class", None)
        named_by_5 = "backend" in saved
        tokenizer.name_or_path = settings.name
    else:
        tokenizer = copy.deepcopy(settings.tokenizer)
        name, named_by_5 = type(tokenizer).__name__, _TRANSFORMERS_5
    spaced = _takes_leading_space(name, network.config.model_type, named_by_5)
    return Checkpoint(network.eval().requires_grad_(False), tokenizer, depth, spaced, commit, head)


def _copy_model(settings: Settings, head: Head | None) -> tuple[Any, int]:
    model = settings.model
    if head == "masked-lm" and not type(model).__name__.endswith(("MaskedLM", "WithLMHeadModel")):
        raise ModelError(
            f"A {type(model).__name__} has no masked-LM head. Use AutoModelForMaskedLM."
        )
    depth = _checked_depth(settings, families.layers_in(model))
    network = copy.deepcopy(model if head else families.encoder_of(model)).float()
    if depth < families.depth(network.config):
        families.shorten_config(network.config, depth)
    for module in network.modules():
        if vars(module).pop("_original_forward", None):  # accelerate's mixed precision
            del module.forward
    return network, depth


def _takes_leading_space(tokenizer_class: str | None, model_type: str, named_by_5: bool) -> bool:
    """bert-score's published figures put a space before the text for just these two classes."""
    if tokenizer_class is None or (named_by_5 and model_type in _RENAMED_TO_ROBERTA):
        return model_type in _SPACED_TYPES
    return tokenizer_class.removesuffix("Fast") in ("RobertaTokenizer", "GPT2Tokenizer")


def _checked_depth(settings: Settings, depth: int) -> int:
    if (layer := settings.num_layers or 0) > depth:
        raise InputError(f"num_layers={layer} must be between 0 and {depth} for {settings.name!r}.")
    return depth


def _load_model(settings: Settings, head: Head | None, options: dict[str, Any]) -> tuple[Any, int]:
    config = transformers.AutoConfig.from_pretrained(**options)
    depth = _checked_depth(settings, families.depth(config))
    if head is None:
        families.shorten_config(config, depth if settings.all_layers else settings.num_layers or 0)
    if config.model_type == "big_bird":
        # Left sparse, it turns to full attention for good at the first short batch.
        config.attention_type = "original_full"
    model, report = _model_class(settings, config, head).from_pretrained(
        config=config, dtype=torch.float32, output_loading_info=True, **options
    )
    used = model if head else families.encoder_of(model)
    _check_weights(settings, model, used, set(report["missing_keys"]), head)
    relative = str(getattr(config, "position_embedding_type", "")).startswith("relative_key")
    if relative and not any("distance_embedding" in name for name, _ in used.named_modules()):
        raise ModelError(
            f"{settings.name!r} uses relative positions, which transformers "
            f"{transformers.__version__} ignores for this family. Install 'transformers<5'."
        )
    used.name_or_path = settings.name
    return used, depth


def _model_class(settings: Settings, config: Any, head: Head | None) -> Any:
    if head == "classifier":
        return transformers.AutoModelForSequenceClassification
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
    if config.model_type in _ENCODER_ONLY:
        return transformers.AutoModelForTextEncoding
    return transformers.AutoModel


def _check_weights(
    settings: Settings, model: Any, used: Any, missing: set[str], head: Head | None
) -> None:
    """transformers fills missing weights with random numbers, and only logs it."""
    needed = {id(weight) for name, weight in used.named_parameters() if "pooler" not in name}
    weights = list(model.named_parameters(remove_duplicate=False))
    loaded = {id(weight) for name, weight in weights if name not in missing}
    if absent := [name for name, weight in weights if id(weight) in needed - loaded]:
        what = f"trained {head} head" if head else "complete encoder"
        raise ModelError(
            f"{settings.name!r} has no {what}: {len(absent)} weights are missing, such as "
            f"{absent[0]}, so its scores would be random. Use a checkpoint that has them."
        )


def _load_tokenizer(settings: Settings, options: dict[str, Any]) -> Any:
    no_files = ModelError(
        f"{settings.name!r} has no usable tokenizer files. Save the tokenizer beside the model, "
        "or pass tokenizer=."
    )
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(**options)
    except (TypeError, AttributeError) as error:  # how transformers 4 reports an absent file
        raise no_files from error
    # Without files, transformers 5 makes up a vocabulary of the special tokens alone.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 2:
        raise no_files
    return tokenizer
