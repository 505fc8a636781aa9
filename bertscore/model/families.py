"""All that is special to a family of models. It is plain data, and imports no model."""

from typing import Any, NamedTuple

Config = dict[str, Any]  # as transformers fills it in


class HeadLayout(NamedTuple):
    """A linear layer, an activation, perhaps a norm, and the linear layer that gives the logits."""

    dense: str
    output: str
    activation: str = "gelu"
    norm: str | None = None
    bias: str | None = None  # of the output, where it is kept apart


class Layout(NamedTuple):
    """Where a checkpoint of a packed family keeps its weights."""

    prefix: str  # of the encoder's names, in a model with a head
    classifier: HeadLayout
    masked_lm: HeadLayout | None
    layer: str = "encoder.layer"
    qkv: tuple[str, ...] = "attention.self.query", "attention.self.key", "attention.self.value"
    linears: tuple[str, str, str] = "attention.output.dense", "intermediate.dense", "output.dense"
    norms: tuple[str, str] = "attention.output.LayerNorm", "output.LayerNorm"
    sizes: tuple[str, str, str] = "hidden_size", "intermediate_size", "num_attention_heads"
    depth: str = "num_hidden_layers"
    activation: str = "hidden_act"
    counts_from_padding: bool = False  # Its positions start after the padding id, and skip padding.
    is_relative: bool = False  # It has DeBERTa's attention to distances.
    suits_int8: bool = False  # Its real checkpoints have been measured in it, and stay close.


_ROBERTA = Layout(
    prefix="roberta",
    classifier=HeadLayout(
        dense="classifier.dense", activation="tanh", output="classifier.out_proj"
    ),
    masked_lm=HeadLayout(
        dense="lm_head.dense",
        output="lm_head.decoder",
        norm="lm_head.layer_norm",
        bias="lm_head.bias",
    ),
    counts_from_padding=True,
    suits_int8=True,
)
_DEBERTA = Layout(
    prefix="deberta",
    classifier=HeadLayout(dense="pooler.dense", output="classifier"),
    masked_lm=None,
    is_relative=True,
)
LAYOUTS = {
    "bert": Layout(
        prefix="bert",
        classifier=HeadLayout(dense="bert.pooler.dense", activation="tanh", output="classifier"),
        masked_lm=HeadLayout(
            dense="cls.predictions.transform.dense",
            output="cls.predictions.decoder",
            norm="cls.predictions.transform.LayerNorm",
            bias="cls.predictions.bias",
        ),
        suits_int8=True,
    ),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "camembert": _ROBERTA._replace(suits_int8=False),
    "electra": Layout(
        prefix="electra",
        classifier=HeadLayout(dense="classifier.dense", output="classifier.out_proj"),
        masked_lm=HeadLayout(
            dense="generator_predictions.dense",
            output="generator_lm_head",
            norm="generator_predictions.LayerNorm",
        ),
    ),
    "distilbert": Layout(
        prefix="distilbert",
        classifier=HeadLayout(dense="pre_classifier", activation="relu", output="classifier"),
        masked_lm=HeadLayout(
            dense="vocab_transform", output="vocab_projector", norm="vocab_layer_norm"
        ),
        layer="transformer.layer",
        qkv=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        linears=("attention.out_lin", "ffn.lin1", "ffn.lin2"),
        norms=("sa_layer_norm", "output_layer_norm"),
        sizes=("dim", "hidden_dim", "n_heads"),
        depth="n_layers",
        activation="activation",
        suits_int8=True,
    ),
    "deberta": _DEBERTA._replace(qkv=("attention.self.in_proj",)),
    "deberta-v2": _DEBERTA._replace(qkv=tuple(f"{path}_proj" for path in _ROBERTA.qkv)),
}
FITS_FLOAT16 = LAYOUTS.keys() - {"deberta", "deberta-v2"}  # Others, such as T5, may overflow it.
NARROWEST_IN_INT8 = 768

# The families that are tested against bert-score, each with the path of its final norm, if any.
# They ignore padding. Any other family is batched by equal length, and cut layer by layer.
FINAL_NORMS: dict[str, str | None] = {
    **dict.fromkeys([*LAYOUTS, "albert", "bart", "longformer", "mpnet", "xlm", "xlnet"]),
    **dict.fromkeys(["mbart", "pegasus"], "layer_norm"),
    **dict.fromkeys(["t5", "mt5"], "final_layer_norm"),
    "modernbert": "final_norm",
}
ENCODER_ONLY = {"t5", "mt5", "umt5"}  # transformers can load these without their decoder

# transformers 5 gives these RoBERTa's tokenizer class, and writes that name when it saves them.
_RENAMED_TO_ROBERTA = {"bart", "led", "longformer", "mvp"}
# The model types that had RoBERTa's or GPT-2's tokenizer class in transformers 4.57.
_SPACED_TYPES = {
    *("roberta", "roberta-prelayernorm", "data2vec-text", "ibert", "mega", "mra"),
    *("gpt2", "gpt_bigcode", "gpt_neo", "gptj", "opt", "starcoder2", "dbrx", "exaone4", "minimax"),
    *("granite", "granitemoe", "granitemoehybrid", "granitemoeshared"),
}
# With any of these set, a model is not the plain network that the packed pass computes.
_UNUSUAL = """is_decoder add_cross_attention pruned_heads talking_head sinusoidal_pos_embds
    quantization_config transformers_weights is_encoder_decoder""".split()


def layout_of(config: Config) -> Layout | None:
    """Only for a model that computes just what the packed pass does."""
    layout = LAYOUTS.get(config["model_type"])
    if layout is None or any(map(config.get, _UNUSUAL)):
        return None
    width, _, heads = (config[name] for name in layout.sizes)
    if layout.is_relative:
        is_usual = (
            config["relative_attention"]
            and sorted(config["pos_att_type"] or ()) == ["c2p", "p2c"]
            and config.get("attention_head_size", width // heads) == width // heads
            and config["pooler_hidden_act"] == "gelu"
            and config.get("conv_act", "tanh") in ("tanh", "gelu")
            and config.get("conv_groups", 1) == 1
        )
    else:
        is_usual = config.get("position_embedding_type", "absolute") == "absolute"
        is_usual = is_usual and (
            config["pad_token_id"] is not None or not layout.counts_from_padding
        )
    is_usual = is_usual and config[layout.activation] == "gelu"
    return layout if is_usual and width % heads == 0 else None


def has_only_relative_positions(config: Config) -> bool:
    """Another family's config may carry DeBERTa's key, which its network does not read."""
    is_deberta = config["model_type"] in ("deberta", "deberta-v2")
    return is_deberta and not config.get("position_biased_input", True)


def takes_leading_space(tokenizer_class: str | None, model_type: str, named_by_5: bool) -> bool:
    """bert-score's published figures put a space before the text for just these two classes."""
    if tokenizer_class is None or (named_by_5 and model_type in _RENAMED_TO_ROBERTA):
        return model_type in _SPACED_TYPES
    return tokenizer_class.removesuffix("Fast") in ("RobertaTokenizer", "GPT2Tokenizer")
