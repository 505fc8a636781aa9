"""Load a packed family from its config and its mapped weights, without transformers' models."""

import json
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import safetensors
import torch
from torch import Tensor

from bertscore.model import families
from bertscore.model.families import Config, Layout
from bertscore.model.inference import quiet_transformers
from bertscore.model.loading import hub
from bertscore.model.spec import FALLBACK_LENGTH, ModelSpec, checked_depth
from bertscore.options.settings import Settings
from bertscore.storage import derived

Shapes = Iterator[tuple[str, tuple[int, ...]]]
_OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}
WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
_LAYERS_IN_A_MAPPING = 6


def load(
    settings: Settings, head: str | None, folder: Path
) -> tuple[ModelSpec, Config, dict[str, Tensor]] | None:
    """The config has only the layers that are needed, and the tensors' names have no prefix.

    None for anything unexpected, which transformers then loads, or refuses with its reason.
    """
    if head in ("token-classifier", "causal-lm") or hub.has_adapter(folder):
        return None
    written = json.loads((file := folder / "config.json").read_bytes())
    has_own_code = settings.trust_remote_code and "auto_map" in written
    if written.get("model_type") not in families.LAYOUTS or has_own_code:
        return None
    config = derived.get_or_compute("config", lambda: _with_defaults(folder), [file])
    if (layout := families.layout_of(config)) is None:
        return None
    if head == "masked-lm" and not (layout.masked_lm and config.get("tie_word_embeddings", True)):
        return None
    depth = checked_depth(settings, config[layout.depth])
    if head is None and not settings.all_layers:
        config[layout.depth] = max(settings.num_layers or 0, 1)
    stored = _stored_tensors(folder, layout.prefix + ".")
    if stored is None or (tensors := _chosen(stored, config, layout, head)) is None:
        return None
    positions = config["max_position_embeddings"]
    spec = ModelSpec(
        family=config["model_type"],
        depth=depth,
        width=config[layout.sizes[0]],
        vocabulary=config["vocab_size"],
        labels=[config["id2label"][number] for number in sorted(config["id2label"], key=int)],
        positions=positions - (config["pad_token_id"] + 1 if layout.counts_from_padding else 0),
        usual_length=FALLBACK_LENGTH,
        only_relative=families.has_only_relative_positions(config),
        ignores_padding=True,
        is_packed=True,
        tokenizer_class=config.get("tokenizer_class"),
    )
    return spec, config, tensors


def _with_defaults(folder: Path) -> Config:
    with quiet_transformers() as transformers:
        config = transformers.AutoConfig.from_pretrained(folder, local_files_only=True)
    return dict(config.to_dict())


def _stored_tensors(folder: Path, prefix: str) -> dict[str, Tensor] | None:
    """They map their files where the format allows it, so nothing is read before it is used."""
    tensors: dict[str, Tensor] = {}
    for file in hub.weight_files(folder):
        read = _safetensors if file.suffix == ".safetensors" else _pickled_tensors
        for name, tensor in read(file).items():
            for old, new in _OLD_NAMES.items():
                name = name.replace(old, new)
            if tensors.setdefault(name.removeprefix(prefix), tensor) is not tensor:
                return None
    return tensors


def _safetensors(file: Path) -> dict[str, Tensor]:
    with safetensors.safe_open(file, "pt") as opened:
        groups = _mapping_groups(opened.keys())
    tensors: dict[str, Tensor] = {}
    for names in groups:
        with safetensors.safe_open(file, "pt") as opened:
            tensors |= {name: opened.get_tensor(name) for name in names}
    return tensors


def _pickled_tensors(file: Path) -> dict[str, Tensor]:
    can_map = zipfile.is_zipfile(file)
    tensors: dict[str, Tensor] = torch.load(file, "cpu", weights_only=True, mmap=can_map)
    for names in _mapping_groups(tensors)[1:] if can_map else ():
        mapped_again = torch.load(file, "cpu", weights_only=True, mmap=True)
        tensors |= {name: mapped_again[name] for name in names}
    return tensors


def _mapping_groups(names: Iterable[str]) -> list[list[str]]:
    """The word embeddings, and then the other tensors by a few layers at a time.

    A mapping stays in memory while any tensor uses it. With one for each group, prepacking can let
    go of the file piece by piece. Windows counts each mapping, whole, against its commit limit.
    """
    if sys.platform == "win32":
        return [list(names)]
    groups: dict[int | None, list[str]] = {}
    for name in names:
        layer = re.search(r"\.layer\.(\d+)\.", name)
        number = int(layer[1]) // _LAYERS_IN_A_MAPPING if layer else 0
        groups.setdefault(None if name.endswith(WORD_EMBEDDINGS) else number, []).append(name)
    return list(groups.values())


def _chosen(
    stored: dict[str, Tensor], config: Config, layout: Layout, head: str | None
) -> dict[str, Tensor] | None:
    shapes = dict(_encoder_shapes(config, layout))
    shapes.update(_head_shapes(config, layout, head) if head else ())
    is_whole = all(
        name in stored and stored[name].shape == shape and stored[name].is_floating_point()
        for name, shape in shapes.items()
    )
    layers = tuple(f"{layout.layer}.{number}." for number in range(config[layout.depth]))
    if not is_whole or any(name.startswith(layers) and name not in shapes for name in stored):
        return None
    if head == "masked-lm" and layout.masked_lm:
        # A checkpoint may hold a second copy of what is tied, and must then hold the same.
        output, bias = layout.masked_lm.output, layout.masked_lm.bias
        for copy, original in [(f"{output}.weight", WORD_EMBEDDINGS), (f"{output}.bias", bias)]:
            if original and copy in stored and not torch.equal(stored[copy], stored[original]):
                return None
    return {name: stored[name].detach() for name in shapes}


def _encoder_shapes(config: Config, layout: Layout) -> Shapes:
    width, inner, _ = (config[name] for name in layout.sizes)
    yield from _embedding_shapes(config, layout, width)
    for number in range(config[layout.depth]):
        layer = f"{layout.layer}.{number}."
        yield from _attention_shapes(config, layout, layer, width)
        output, up, down = (layer + name for name in layout.linears)
        yield from [*_linear(output, width, width), *_norm(layer + layout.norms[0], width)]
        yield from [*_linear(up, inner, width), *_linear(down, width, inner)]
        yield from _norm(layer + layout.norms[1], width)
    if not layout.is_relative:
        return
    reach = config["max_relative_positions"]
    reach = reach if reach > 0 else config["max_position_embeddings"]
    is_v2 = config["model_type"] == "deberta-v2"
    buckets = config.get("position_buckets", -1) if is_v2 else -1
    yield "encoder.rel_embeddings.weight", (2 * (buckets if buckets > 0 else reach), width)
    if is_v2 and "layer_norm" in config.get("norm_rel_ebd", "").lower():
        yield from _norm("encoder.LayerNorm", width)
    if is_v2 and (kernel := config.get("conv_kernel_size", 0)) > 0:
        yield "encoder.conv.conv.weight", (width, width, kernel)
        yield from [("encoder.conv.conv.bias", (width,)), *_norm("encoder.conv.LayerNorm", width)]


def _embedding_shapes(config: Config, layout: Layout, width: int) -> Shapes:
    size = _embedding_size(config, width)
    yield WORD_EMBEDDINGS, (config["vocab_size"], size)
    if not families.has_only_relative_positions(config):
        yield "embeddings.position_embeddings.weight", (config["max_position_embeddings"], size)
    if config["model_type"] != "distilbert" and config["type_vocab_size"] > 0:
        yield "embeddings.token_type_embeddings.weight", (config["type_vocab_size"], size)
    if layout.is_relative and size != width:
        yield "embeddings.embed_proj.weight", (width, size)
    yield from _norm("embeddings.LayerNorm", width if layout.is_relative else size)
    if not layout.is_relative and size != width:
        yield from _linear("embeddings_project", width, size)


def _attention_shapes(config: Config, layout: Layout, layer: str, width: int) -> Shapes:
    attention = layer + "attention.self."
    if config["model_type"] == "deberta":
        yield from [(attention + "q_bias", (width,)), (attention + "v_bias", (width,))]
        yield attention + "in_proj.weight", (3 * width, width)
        yield attention + "pos_proj.weight", (width, width)
        yield from _linear(attention + "pos_q_proj", width, width)
        return
    for name in layout.qkv:
        yield from _linear(layer + name, width, width)
    if layout.is_relative and not config.get("share_att_key"):
        yield from _linear(attention + "pos_key_proj", width, width)
        yield from _linear(attention + "pos_query_proj", width, width)


def _head_shapes(config: Config, layout: Layout, kind: str) -> Shapes:
    width = config[layout.sizes[0]]
    if kind == "classifier" or layout.masked_lm is None:
        yield from _linear(layout.classifier.dense.removeprefix(layout.prefix + "."), width, width)
        yield from _linear(layout.classifier.output, len(config["id2label"]), width)
        return
    head = layout.masked_lm
    size = _embedding_size(config, width)
    yield from [*_linear(head.dense, size, width), *_norm(str(head.norm), size)]
    yield head.bias or f"{head.output}.bias", (config["vocab_size"],)


def _embedding_size(config: Config, width: int) -> int:
    has_its_own = config["model_type"] in ("electra", "deberta", "deberta-v2")
    return int(config.get("embedding_size", width) if has_its_own else width)


def _linear(name: str, outputs: int, inputs: int) -> list[tuple[str, tuple[int, ...]]]:
    return [(f"{name}.weight", (outputs, inputs)), (f"{name}.bias", (outputs,))]


def _norm(name: str, width: int) -> list[tuple[str, tuple[int, ...]]]:
    return [(f"{name}.weight", (width,)), (f"{name}.bias", (width,))]
