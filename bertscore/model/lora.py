"""Merge the adapters of a model that was fine-tuned with PEFT into its weights."""

import json
from pathlib import Path
from typing import Any

from bertscore.errors import ModelError, require

_WRAPPER = "base_model.model."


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


def merge_from(folder: Path, model: Any) -> set[str]:
    """Merge the adapter in `folder` into the `model`. Returns the names of the weights it replaced.

    It may have been trained with another head, and on more layers than the `model` has loaded.
    """
    peft = require("peft", "peft")
    config = peft.PeftConfig.from_pretrained(str(folder))
    _refuse_prompts(config, str(folder))
    modules = dict(model.named_modules())
    prefix = f"{model.base_model_prefix}."

    def in_model(path: str) -> str | None:
        bare = path.removeprefix(_WRAPPER).removeprefix(prefix)
        return next((name for name in (bare, prefix + bare) if name in modules), None)

    own_names = set(model.state_dict())
    adapters = {}
    replaced = {}
    targets = set()
    for name, tensor in peft.load_peft_weights(str(folder), device="cpu").items():
        parts = name.replace(".base_layer", "").split(".")
        for cut in range(len(parts) - 1, max(len(parts) - 3, 0), -1):
            if path := in_model(".".join(parts[:cut])):
                if (key := ".".join([path, *parts[cut:]])) in own_names:
                    replaced[key] = tensor
                elif not list(modules[path].children()):
                    adapters[key] = tensor
                    targets.add(path)
                break
    for key, tensor in replaced.items():  # which may be of another size, as after new tokens
        model.get_parameter(key).data = tensor.float().clone()
    model.config.vocab_size = len(model.get_input_embeddings().weight)
    if not targets:
        raise ModelError(
            f"The adapter in {folder} fits no layer in use of a {model.config.model_type} model. "
            "Merge it with PEFT's merge_and_unload, and save that model."
        )
    config.target_modules = targets
    config.modules_to_save = None
    config.layers_to_transform = config.layers_pattern = None
    for option in ("rank_pattern", "alpha_pattern"):
        if patterns := getattr(config, option, None):
            setattr(config, option, {in_model(p) or p: value for p, value in patterns.items()})
    peft.inject_adapter_in_model(config, model)
    if unused := peft.set_peft_model_state_dict(model, adapters).unexpected_keys:
        raise ModelError(f"The adapter in {folder} has a weight that fits no layer: {unused[0]}.")
    merged(model)
    return set(replaced)


def _refuse_prompts(config: Any, name: str) -> None:
    if config.is_prompt_learning:
        raise ModelError(
            f"{name!r} was tuned with virtual tokens, which cannot be merged into its weights. "
            "Score with its base model, or with a LoRA adapter."
        )
