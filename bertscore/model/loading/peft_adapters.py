"""Merge the adapters of a model that was fine-tuned with PEFT into its weights."""

import json
import re
from pathlib import Path
from typing import Any

from bertscore.errors import ModelError, require

# The classes of transformers that an adapter may have been trained in, by its `task_type`.
_AUTO_CLASSES = {
    "FEATURE_EXTRACTION": "AutoModel",
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "MASKED_LM": "AutoModelForMaskedLM",
    "TOKEN_CLS": "AutoModelForTokenClassification",
    "SEQ_2_SEQ_LM": "AutoModelForSeq2SeqLM",
    "CAUSAL_LM": "AutoModelForCausalLM",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
    "TEXT_ENCODING": "AutoModelForTextEncoding",
}


def merged(model: Any) -> Any:
    """The `model`, which is changed, with plain layers in place of those that PEFT wraps."""
    if hasattr(model, "get_base_model"):
        _refuse_prompts(model.active_peft_config, model.name_or_path)
        model = model.get_base_model()
    for path, module in list(model.named_modules()):
        if hasattr(module, "get_base_layer") and hasattr(module, "merge"):
            if module.disable_adapters:
                module.unmerge() if module.merged else None
            elif not module.merged:
                module.merge()
            model.set_submodule(path, module.get_base_layer())
        elif hasattr(module, "modules_to_save") and hasattr(module, "original_module"):
            active = [name for name in module.active_adapters if name in module.modules_to_save]
            is_replaced = active and not module.disable_adapters
            replacement = module.modules_to_save[active[0]] if is_replaced else None
            model.set_submodule(path, replacement or module.original_module)
    vars(model).pop("peft_config", None)
    model._hf_peft_config_loaded = False
    return model


def base_of(folder: Path) -> tuple[str, str | None]:
    """The name and the revision of the model that the adapter in this folder was trained on."""
    config = json.loads((folder / "adapter_config.json").read_bytes())
    if not config.get("base_model_name_or_path"):
        raise ModelError(
            f"The adapter in {folder} does not name its base model. Set base_model_name_or_path "
            "in its adapter_config.json."
        )
    return config["base_model_name_or_path"], config.get("revision")


def likely_classes(folder: Path, wanted: Any) -> list[Any]:
    """The model classes that the adapter may have been trained in, the likeliest first.

    Its keys fit only that class. Its config names it, but users often give a wrong `task_type`.
    """
    import transformers

    config = json.loads((folder / "adapter_config.json").read_bytes())
    recorded = (config.get("auto_mapping") or {}).get("base_model_class")
    names = [recorded, _AUTO_CLASSES.get(config.get("task_type")), wanted.__name__]
    names += _AUTO_CLASSES.values()
    return [
        kind for name in dict.fromkeys(names) if (kind := getattr(transformers, name or "", None))
    ]


def load_and_merge(folder: Path, model: Any, needs_head: bool) -> tuple[Any, set[str]] | None:
    """Have PEFT load the adapter into the `model`, and merge it.

    Returns:
        The merged model and the names of the modules that the adapter brought whole, or None if
        the adapter was trained in another class of model.
    """
    peft = require("peft", "peft")
    config = peft.PeftConfig.from_pretrained(str(folder))
    _refuse_prompts(config, str(folder))
    config.inference_mode = True
    _fit_vocabulary(model, peft.load_peft_weights(str(folder), device="cpu"))
    wrapper = peft.MODEL_TYPE_TO_PEFT_MODEL_MAPPING.get(config.task_type, peft.PeftModel)
    try:
        wrapped = wrapper(model, config)
        # A classifier may have been trained with other labels, which a score does not read.
        report = wrapped.load_adapter(
            str(folder), "default", torch_device="cpu", ignore_mismatched_sizes=not needs_head
        )
    except (ValueError, KeyError, AttributeError):  # The modules that it names are not there.
        return None
    # PEFT only warns of keys that do not fit, and would leave those layers as they were.
    if report.missing_keys or report.unexpected_keys:
        return None
    modules = wrapped.get_base_model().named_modules()
    whole = {name for name, module in modules if hasattr(module, "original_module")}
    return wrapped.merge_and_unload(), whole


def _fit_vocabulary(model: Any, weights: dict[str, Any]) -> None:
    """An adapter that was trained with new tokens holds a larger table of embeddings."""
    table = model.get_input_embeddings()
    path = next(name for name, module in model.named_modules() if module is table)
    pattern = re.compile(rf"\.{re.escape(path)}\.(?:base_layer\.)?weight$")
    sizes = {len(weight) for name, weight in weights.items() if pattern.search(name)}
    if sizes - {len(table.weight)}:
        model.resize_token_embeddings(max(sizes), mean_resizing=False)


def _refuse_prompts(config: Any, name: str) -> None:
    if config.is_prompt_learning:
        raise ModelError(
            f"{name!r} was tuned with virtual tokens, which cannot be merged into its weights. "
            "Score with its base model, or with a LoRA adapter."
        )
