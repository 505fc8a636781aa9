"""What a model's config alone can tell, before its weights are fetched: its layer and its kind."""

from pathlib import Path
from typing import Any, NamedTuple

from bertscore.errors import InputError
from bertscore.model import structure
from bertscore.model.inference import quiet_transformers
from bertscore.model.loading import hub, peft_adapters
from bertscore.options import catalog
from bertscore.options.settings import Settings
from bertscore.storage import derived

_USUAL_SHARE = 0.7  # of its depth, near which the best layer of most known models lies


class Outline(NamedTuple):
    depth: int
    is_decoder: bool


def outline(settings: Settings) -> Outline:
    if (model := settings.model) is not None:
        return Outline(structure.layers_in(model), structure.is_decoder(model.config))

    def read(folder: Path) -> Outline:
        if not (file := folder / "config.json").is_file():
            return outline(hub.redirected(settings, *peft_adapters.base_of(folder)))

        def from_config() -> list[Any]:
            with quiet_transformers() as transformers:
                config = transformers.AutoConfig.from_pretrained(**hub.source(settings, folder))
                return [structure.depth(config), structure.is_decoder(config)]

        return Outline(*derived.get_or_compute("outline", from_config, [file]))

    return hub.fetch_config(settings, read)


def with_layer(settings: Settings) -> Settings:
    """With a layer that counts from the start. Only `all_layers` can do without one."""
    layer = settings.num_layers
    if settings.all_layers if layer is None else layer >= 0:
        return settings
    depth = outline(settings).depth
    if layer is None and not _is_sentence_embedder(settings):
        raise InputError(
            f"The best layer of {settings.known_name!r} is not known. "
            f"{catalog.copy_hint(settings.name)}"
            f"Try num_layers={max(round(_USUAL_SHARE * depth), 1)} of its {depth}, or "
            "num_layers=-1 for the last one of a sentence embedder. `bertscore tune` finds the "
            "best one from rated data."
        )
    if layer is not None and layer < -depth - 1:
        raise InputError(
            f"num_layers={layer} must be between {-depth - 1} and {depth} for {settings.name!r}."
        )
    return settings.changed(num_layers=depth + 1 + (layer or -1))


def _is_sentence_embedder(settings: Settings) -> bool:
    """Such a model is trained to put the meaning into its last layer, which it then pools."""
    if settings.name.startswith("sentence-transformers/"):
        return True
    modules = hub.optional_file(settings, "modules.json")
    return modules is not None and b"Pooling" in modules.read_bytes()
