"""Find the way around a model of transformers: its encoder, its layers and its limits."""

from typing import Any

from torch import nn

from bertscore.errors import ModelError
from bertscore.model.families import FINAL_NORMS, LAYOUTS, has_only_relative_positions
from bertscore.model.spec import FALLBACK_LENGTH, ModelSpec


def spec_of(model: Any, depth: int, head: str | None) -> ModelSpec:
    encoder = encoder_of(model)
    config = encoder.config
    labels = model.config.id2label or {}
    positions = getattr(config, "max_encoder_position_embeddings", None) or getattr(
        config, "max_position_embeddings", 0
    )
    table = getattr(getattr(encoder, "embeddings", encoder), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa and its kin count positions from after the padding id
    reads_the_end = head == "classifier" and getattr(config, "summary_type", "first") != "first"
    reads_in_order = head in (None, "causal-lm") and is_decoder(model.config)
    return ModelSpec(
        family=config.model_type,
        depth=depth,
        width=int(config.hidden_size),
        vocabulary=getattr(config, "vocab_size", None),
        labels=[str(labels[number]) for number in sorted(labels, key=int)],
        positions=max(positions, 0),
        usual_length=getattr(config, "n_positions", FALLBACK_LENGTH),
        only_relative=has_only_relative_positions(config.to_dict()),
        ignores_padding=(is_known(encoder) and not reads_the_end) or reads_in_order,
        is_decoder=reads_in_order,
        is_packed=False,
        tokenizer_class=getattr(model.config, "tokenizer_class", None),
    )


def is_decoder(config: Any) -> bool:
    """Whether each token sees only those before it, as in GPT-2."""
    from transformers.models.auto import modeling_auto as auto

    if config.is_encoder_decoder or config.model_type in FINAL_NORMS:
        return config.model_type in LAYOUTS and bool(getattr(config, "is_decoder", False))
    if config.model_type in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return bool(getattr(config, "is_decoder", False))
    has_own_code = "AutoModelForCausalLM" in (getattr(config, "auto_map", None) or ())
    return has_own_code or config.model_type in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES


def is_known(model: Any) -> bool:
    """Remote code can reuse a family's name for a different network."""
    return type(model).__module__.startswith("transformers.") and is_known_config(model.config)


def is_known_config(config: Any) -> bool:
    return config.model_type in FINAL_NORMS and type(config).__module__.startswith("transformers.")


def depth(config: Any) -> int:
    if config.model_type in LAYOUTS:  # whatever other families' keys its config carries
        return int(config.num_hidden_layers)
    for name in ("num_encoder_layers", "encoder_layers", "num_hidden_layers"):
        if isinstance(layers := getattr(config, name, None), int):
            return layers
    raise ModelError(f"A {config.model_type!r} model has no text encoder with layers to score by.")


def layers_in(model: Any) -> int:
    """The depth of a loaded model, whose list of layers the user may have cut short."""
    encoder = encoder_of(model)
    stacks = [len(module) for module in encoder.modules() if isinstance(module, nn.ModuleList)]
    is_plain = stacks and is_known(encoder) and encoder.config.model_type != "albert"
    return min(stacks[0], depth(model.config)) if is_plain else depth(model.config)


def shorten_config(config: Any, layers: int) -> None:
    """Leave the upper layers and the decoder out of a config, so that they are never loaded."""
    if not is_known_config(config) or _shares_layers_in_groups(config):
        return
    layers = max(layers, 1)  # several families cannot be built without a layer
    config.num_hidden_layers = layers
    if hasattr(config, "encoder_layers"):
        config.encoder_layers = layers
        config.decoder_layers = 0
    for per_layer in ("attention_window", "layer_types"):
        if isinstance(values := getattr(config, per_layer, None), list):
            setattr(config, per_layer, values[:layers])


def encoder_of(model: Any) -> Any:
    """The part that turns ids into vectors, without any task head or decoder."""
    if hasattr(model, "get_base_model"):  # a PEFT wrapper: its adapters sit inside the layers
        model = model.get_base_model()
    base = getattr(model, "base_model", model)
    if hasattr(base, "encoder") and (hasattr(base, "decoder") or hasattr(base, "shared")):
        return base.encoder
    return base


def layer_stack(encoder: Any, layers: int) -> tuple[nn.Module, str] | None:
    """The module and attribute that hold the list of layers, if there is exactly one."""
    if encoder.config.model_type == "albert":
        return None  # its list holds shared groups, not layers
    stacks: list[tuple[nn.Module, str]] = []

    def search(owner: nn.Module) -> None:
        for name, child in owner.named_children():
            if not isinstance(child, nn.ModuleList):
                search(child)
            elif len(child) == layers:
                stacks.append((owner, name))

    search(encoder)
    return stacks[0] if len(stacks) == 1 else None


def _shares_layers_in_groups(config: Any) -> bool:
    """ALBERT picks a layer's weights by its share of the depth, so the depth has to stay."""
    return bool(getattr(config, "num_hidden_groups", 1) > 1)
