"""Find a model and its tokenizer, check them, and put off the rest until a text needs it."""

import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bertscore.errors import InputTypeError, ModelError, brief
from bertscore.model.fast import PackedNetwork
from bertscore.model.hf_network import HFNetwork
from bertscore.model.inference import inference_context
from bertscore.model.loading import copies, direct, hf_loading, hub, peft_adapters
from bertscore.model.loading.interrupts import keeping_interrupts
from bertscore.model.loading.revision import Revision, revision_of
from bertscore.model.network import NetworkFactory
from bertscore.model.spec import ModelSpec
from bertscore.model.tokenizing import vocabulary
from bertscore.model.tokenizing.vocabulary import Vocabulary
from bertscore.options.settings import Settings
from bertscore.storage import derived

Head = Literal["masked-lm", "causal-lm", "classifier", "token-classifier"]


@dataclass(frozen=True)
class Checkpoint:
    """What is needed to name a model and to tokenize for it."""

    spec: ModelSpec
    vocabulary: Vocabulary
    head: Head | None
    commit: str | None  # on the hub, if that alone decides the weights
    revision: str  # the start of the commit, or else a digest of the config and the weights
    weights_digest: str | None  # of a model without a commit

    @property
    def depth(self) -> int:
        return self.spec.depth


class _Weights(NamedTuple):
    spec: ModelSpec
    factory: NetworkFactory
    revision: Revision


def load(settings: Settings, head: Head | None = None) -> tuple[Checkpoint, NetworkFactory]:
    """The encoder up to the layer that the settings need, or with `head` the whole model.

    The user's own model is copied, so neither side can change the other afterwards.
    """
    if (given := settings.tokenizer) is not None and not hasattr(given, "convert_ids_to_tokens"):
        raise InputTypeError(f"tokenizer={brief(given)} is not a transformers tokenizer.")
    own = None
    if settings.model is not None:
        head = _exact_head(head, [type(settings.model).__name__])
        with keeping_interrupts():
            own = _from_hf_model(settings, *hf_loading.copy_of_model(settings, head), head, None)
    if own and given is not None:
        return _loaded(settings, head, own, Path())
    return hub.fetch(settings, partial(_loaded, settings, head, own))


def folder_state(name: str) -> object:
    """Changes when a checkpoint is saved over, which training loops do."""
    if not os.path.isdir(name):
        return None
    files = [(file.name, file.stat()) for file in hub.model_files(Path(name))]
    return frozenset((n, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in files)


def _exact_head(head: Head | None, classes: list[str]) -> Head | None:
    """A classifier may be one of tokens."""
    is_for_tokens = any(name.endswith("ForTokenClassification") for name in classes)
    return "token-classifier" if head == "classifier" and is_for_tokens else head


def _loaded(
    settings: Settings, head: Head | None, own: _Weights | None, folder: Path
) -> tuple[Checkpoint, NetworkFactory]:
    """`folder` has whichever of the model and the tokenizer the user did not give."""
    before = folder_state(settings.name)
    if not own and head == "classifier" and (config := folder / "config.json").is_file():
        head = _exact_head(head, json.loads(config.read_bytes()).get("architectures") or [])
    is_from_hub = not (own or os.path.isdir(settings.name) or hub.has_adapter(folder))
    commit = folder.name if is_from_hub else None
    with inference_context():
        weights = own or _weights(settings, head, folder, commit)
    lacks_tokenizer = settings.tokenizer is None and not hub.tokenizer_files(folder)
    if lacks_tokenizer and hub.has_adapter(folder):
        base = hub.redirected(settings, *peft_adapters.base_of(folder))
        words = hub.fetch(base, partial(vocabulary.load, base, weights.spec, bool(head)))
    else:
        words = vocabulary.load(settings, weights.spec, bool(head), folder)
    if not own and folder_state(settings.name) != before:
        raise ModelError(f"{settings.name} was written to while it was read. Try again.")
    checkpoint = Checkpoint(
        spec=weights.spec,
        vocabulary=words,
        head=head,
        commit=commit,
        revision=weights.revision.name,
        weights_digest=weights.revision.weights,
    )
    return checkpoint, weights.factory


def _weights(settings: Settings, head: Head | None, folder: Path, commit: str | None) -> _Weights:
    if found := direct.load(settings, head, folder):
        spec, config, tensors = found
        if settings.copy_of:
            copies.check_copy(settings, spec, tensors[direct.WORD_EMBEDDINGS])
        if not commit:  # A local file may be saved over.
            tensors = {name: tensor.clone() for name, tensor in tensors.items()}
        revision = Revision(commit[:12]) if commit else revision_of(config, tensors.items())
        return _Weights(spec, lambda dtype: PackedNetwork(config, tensors, head), revision)
    if not (settings.store and commit) or settings.trust_remote_code or settings.copy_of:
        return _from_hf_model(settings, *hf_loading.model_in(settings, head, folder), head, commit)
    # The store may hold every row. A commit that has loaded before need not load to show that.
    loaded: list[Any] = []

    def checked_spec() -> dict[str, Any]:
        loaded.extend(hf_loading.model_in(settings, head, folder))
        return dict(loaded[0]._asdict())

    def factory(dtype: str) -> HFNetwork:
        model = loaded[1] if loaded else hf_loading.model(settings.changed(revision=commit), head)
        return HFNetwork.of(model, head, dtype)

    key = ["spec", ModelSpec._fields, commit, head, settings.num_layers, settings.all_layers]
    spec = ModelSpec(**derived.get_or_compute(key, checked_spec))
    return _Weights(spec, factory, Revision(commit[:12]))


def _from_hf_model(
    settings: Settings, spec: ModelSpec, model: Any, head: Head | None, commit: str | None
) -> _Weights:
    if settings.copy_of:
        table = getattr(model, "embed_tokens", None) or model.get_input_embeddings()
        copies.check_copy(settings, spec, table.weight)
    # A weight that a masked LM's decoder shares goes by its other name, as in the file.
    named = sorted(model.named_parameters(remove_duplicate=False), key=lambda p: "decoder." in p[0])
    weights = {id(weight): (name, weight) for name, weight in reversed(named)}.values()
    revision = Revision(commit[:12]) if commit else revision_of(model.config.to_dict(), weights)
    return _Weights(spec, partial(HFNetwork.of, model, head), revision)
