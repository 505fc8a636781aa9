"""What differs between model architectures: layout, depth, final norm, precision and length."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from bertscore.errors import ModelError

# The families that are tested against bert-score, each with the path of its final norm, if any.
# They ignore padding. Any other family is batched by equal length, and cut layer by layer.
FINAL_NORMS: dict[str, str | None] = {
    **dict.fromkeys("albert bart bert camembert deberta deberta-v2 distilbert electra".split()),
    **dict.fromkeys("longformer mpnet roberta xlm xlm-roberta xlnet".split()),
    **dict.fromkeys(["mbart", "pegasus"], "layer_norm"),
    **dict.fromkeys(["t5", "mt5"], "final_layer_norm"),
    "modernbert": "final_norm",
}


class Layout(NamedTuple):
    """Where a layer of the packed pass keeps its parts."""

    qkv: tuple[str, ...]
    products: tuple[str, str, str] = "attention.output.dense", "intermediate.dense", "output.dense"
    norms: tuple[str, str] = "attention.output.LayerNorm", "output.LayerNorm"


_BERT = Layout(tuple(f"attention.self.{part}" for part in ("query", "key", "value")))
LAYOUTS = {
    **dict.fromkeys(["bert", "camembert", "electra", "roberta", "xlm-roberta"], _BERT),
    "distilbert": Layout(
        ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        ("attention.out_lin", "ffn.lin1", "ffn.lin2"),
        ("sa_layer_norm", "output_layer_norm"),
    ),
    "deberta": Layout(("attention.self.in_proj",)),
    "deberta-v2": Layout(tuple(f"{path}_proj" for path in _BERT.qkv)),
}
FIT_FLOAT16 = LAYOUTS.keys() - {"deberta", "deberta-v2"}  # others, such as T5, may overflow it
# Those whose real checkpoints keep the error bounds in benchmarks/precision.py.
_ACCURATE_IN_INT8 = ("bert", "roberta", "xlm-roberta", "distilbert")
_NARROWEST_IN_INT8 = 768

# Where neither the tokenizer nor the config has a limit (XLNet), attention's memory sets one.
FALLBACK_LENGTH = 4096
_NO_LIMIT = 1_000_000  # tokenizers say "none" with a huge number


def is_known(model: Any) -> bool:
    """Remote code can reuse a family's name for a different network."""
    return type(model).__module__.startswith("transformers.") and is_known_config(model.config)


def is_known_config(config: Any) -> bool:
    return config.model_type in FINAL_NORMS and type(config).__module__.startswith("transformers.")


def has_plain_layers(config: Any) -> bool:
    """Whether a family with a layout computes what the packed pass does."""
    if config.model_type.startswith("deberta"):
        width = config.hidden_size // config.num_attention_heads
        is_usual = (
            config.relative_attention
            and sorted(config.pos_att_type or ()) == ["c2p", "p2c"]
            and getattr(config, "attention_head_size", width) == width
            and not getattr(config, "talking_head", False)
        )
    else:
        is_usual = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return bool(
        is_usual
        and getattr(config, "hidden_act", getattr(config, "activation", None)) == "gelu"
        and not getattr(config, "is_decoder", False)
        and not getattr(config, "pruned_heads", None)
    )


def keeps_accuracy_in_int8(config: Any) -> bool:
    return config.model_type in _ACCURATE_IN_INT8 and config.hidden_size >= _NARROWEST_IN_INT8


def first_token_head(model: Any) -> nn.Module | None:
    """A classifier that reads only the first token's state, and needs no segment ids."""
    if getattr(model.config, "type_vocab_size", 0) > 1 or not is_known(model):
        return None
    if model.config.model_type in ("roberta", "xlm-roberta", "camembert"):
        return nn.Sequential(model.classifier)
    if model.config.model_type.startswith("deberta"):
        return nn.Sequential(model.pooler, model.classifier)
    return None


def distance_projections(layer: Any) -> tuple[nn.Module, nn.Module]:
    """What turns DeBERTa's embedding of a distance into a key, and into a query."""
    own = layer.attention.self
    if hasattr(own, "in_proj"):
        return own.pos_proj, own.pos_q_proj
    if own.share_att_key:
        return own.key_proj, own.query_proj
    return own.pos_key_proj, own.pos_query_proj


def fused_bias(layer: Any) -> Tensor:
    """DeBERTa v1 keeps the biases of its queries and values apart from their one product."""
    own = layer.attention.self
    biases = own.q_bias, torch.zeros_like(own.q_bias), own.v_bias
    return torch.stack([bias.view(own.num_attention_heads, -1) for bias in biases], 1).flatten()


def depth(config: Any) -> int:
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
        config.encoder_layers, config.decoder_layers = layers, 0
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


def layer_stack(encoder: nn.Module, layers: int) -> tuple[nn.Module, str] | None:
    """The module and attribute that hold the list of layers, if there is exactly one."""
    found: list[tuple[nn.Module, str]] = []

    def search(owner: nn.Module) -> None:
        for name, child in owner.named_children():
            if not isinstance(child, nn.ModuleList):
                search(child)
            elif len(child) == layers:
                found.append((owner, name))

    search(encoder)
    return found[0] if len(found) == 1 else None


def max_length(encoder: Any, declared: int | None) -> int:
    """The most tokens in one pass, special ones included. `declared` is the tokenizer's limit."""
    config = encoder.config
    positions = getattr(config, "max_encoder_position_embeddings", None) or getattr(
        config, "max_position_embeddings", 0
    )
    table = getattr(getattr(encoder, "embeddings", encoder), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa and its kin count positions from after the padding id
    if declared and declared < _NO_LIMIT:
        only_relative = not getattr(config, "position_biased_input", True)  # DeBERTa
        return int(declared if positions <= 0 or only_relative else min(declared, positions))
    return int(positions if positions > 0 else getattr(config, "n_positions", FALLBACK_LENGTH))


def _shares_layers_in_groups(config: Any) -> bool:
    """ALBERT picks a layer's weights by its share of the depth, so the depth has to stay."""
    return bool(getattr(config, "num_hidden_groups", 1) > 1)
