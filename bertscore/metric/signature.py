"""The two names of a configuration: the short hash that papers quote, and the full signature."""

from collections.abc import Mapping
from dataclasses import dataclass

from bertscore.model.embedder import Embedder
from bertscore.options.settings import Settings
from bertscore.version import __version__, installed


@dataclass(frozen=True)
class Signature:
    """All that can move a result. It prints as "name:value|name:value"."""

    parts: Mapping[str, object]

    def __str__(self) -> str:
        parts = {**self.parts, "version": __version__, **versions("transformers")}
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def with_parts(self, **more: object) -> "Signature":
        return Signature({**self.parts, **more})

    def in_words(self) -> str:
        """For a caption, such as "BERTScore (roberta-large, layer 17, rescaled)"."""
        parts = self.parts
        details = [str(parts["model"]), f"layer {parts['layer']}"]
        if parts["idf"] != "no":
            details.append("IDF")
        if parts["preset"] != "no":
            details.append(f"preset {parts['preset']}")
        if str(parts["baseline"]).startswith("references"):
            details.append("rescaled by the references")
        elif parts["preset"] == "no":
            details.append("not rescaled" if parts["baseline"] == "no" else "rescaled")
        return f"BERTScore ({', '.join(details)})"


def base_hash(
    model: str,
    num_layers: int,
    idf: object,
    rescale_with_baseline: bool,
    use_custom_baseline: bool,
    use_fast_tokenizer: bool,
) -> str:
    """The format of bert-score, so that papers stay comparable."""
    rescaled = "-custom-rescaled" if use_custom_baseline else "-rescaled"
    return (
        f"{model}_L{num_layers}_{'idf' if idf else 'no-idf'}"
        f"_version={__version__}(hug_trans={installed('transformers')})"
        + (rescaled if rescale_with_baseline else "")
        + ("_fast-tokenizer" if use_fast_tokenizer else "")
    )


def short_hash(settings: Settings, embedder: Embedder) -> str:
    """bert-score's form, then a suffix for each of our own options that can move a score."""
    dtype = embedder.encoder.dtype_name
    flags = (
        bool(settings.rescale_with_baseline),
        bool(settings.baseline_path) or settings.rescales_by_references,
        settings.use_fast_tokenizer,
    )
    base = base_hash(settings.name, embedder.layer, settings.idf, *flags)
    suffixes = [
        settings.rescales_by_references and "baseline-references",
        len(embedder.tokenizer.start) > 0 and "start-token",
        settings.revision and f"revision-{settings.revision}",
        dtype != "float32" and dtype,
        settings.clean != "none" and f"clean-{settings.clean}",
        settings.long_text != "truncate" and "window",  # "error" gives its scores, or none at all
        settings.max_length and f"max-length-{settings.max_length}",
        settings.lowercase and "lowercase",
        settings.multi_ref != "max" and f"multi-ref-{settings.multi_ref}",
    ]
    return "_".join([base, *(suffix for suffix in suffixes if suffix)])


def versions(*packages: str) -> dict[str, object]:
    """Of the parsers that a result depends on."""
    return {package: installed(package) for package in packages}
