"""The two names of a configuration: the short hash that papers quote, and the full signature."""

from bertscore.model.embedder import Embedder
from bertscore.options.settings import Settings
from bertscore.storage.derived import installed
from bertscore.version import __version__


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
        settings.rescale_with_baseline,
        bool(settings.baseline_path),
        settings.use_fast_tokenizer,
    )
    base = base_hash(settings.name, embedder.layer, settings.idf, *flags)
    suffixes = [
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
    """Of the parsers that a score or a verdict depends on."""
    return {package: installed(package) for package in packages}


def join(parts: dict[str, object]) -> str:
    parts = parts | {"version": __version__, "transformers": installed("transformers")}
    return "|".join(f"{name}:{value}" for name, value in parts.items())
