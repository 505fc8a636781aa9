"""The two names of a configuration: the short hash that papers quote, and the full signature."""

import transformers

from bertscore.corpus.pipeline import Pipeline
from bertscore.digests import digest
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
        f"_version={__version__}(hug_trans={transformers.__version__})"
        + (rescaled if rescale_with_baseline else "")
        + ("_fast-tokenizer" if use_fast_tokenizer else "")
    )


def hash_of(pipeline: Pipeline) -> str:
    settings, model = pipeline.settings, pipeline.settings.model
    dtype = pipeline.embedder.encoder.dtype_name
    base = base_hash(
        model.source.name,
        pipeline.embedder.layer,
        settings.idf,
        settings.rescale_with_baseline,
        settings.baseline_path is not None,
        model.use_fast_tokenizer,
    )
    suffixes = [
        model.source.revision and f"revision-{model.source.revision}",
        dtype != "float32" and dtype,
        settings.long_text == "window" and "window",
        settings.multi_ref != "max" and f"multi-ref-{settings.multi_ref}",
        model.preset,
    ]
    return "_".join([base, *(suffix for suffix in suffixes if suffix)])


def signature_of(pipeline: Pipeline, idf_is_ready: bool = True, **more: object) -> str:
    settings, embedder, baseline = pipeline.settings, pipeline.embedder, pipeline.baseline
    idf = pipeline.weights.digest if idf_is_ready else "pending"
    return join_signature(
        model=settings.model.source.name,
        revision=embedder.checkpoint.revision,
        layer="all" if settings.model.all_layers else embedder.layer,
        tokenizer=embedder.tokenizer.digest,
        leading_space="yes" if embedder.tokenizer.leading_space else "no",
        max_length=embedder.tokenizer.max_length,
        dtype=embedder.encoder.dtype_name,
        long_text=settings.long_text,
        multi_ref=settings.multi_ref,
        idf=idf if settings.idf else "no",
        baseline="no" if baseline is None else digest([baseline.contiguous().numpy()]),
        preset=settings.model.preset or "no",
        **more,
    )


def join_signature(**parts: object) -> str:
    parts |= {"version": __version__, "transformers": transformers.__version__}
    return "|".join(f"{name}:{value}" for name, value in parts.items())
