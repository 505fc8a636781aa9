"""The functions for one-off use. They keep the last model loaded, for the next call."""

import gc
import os
import threading
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import torch

from bertscore.corpus.pipeline import Scores
from bertscore.model.embedder import Embedder
from bertscore.options import inputs
from bertscore.options.inputs import References, Texts
from bertscore.options.settings import DEFAULT_CACHE_MB, ModelSettings, StrPath
from bertscore.scorer import BERTScorer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_kept: dict[object, Embedder] = {}  # at most one
_lock = threading.Lock()


class KeepingScorer(BERTScorer):
    """A scorer that takes over the model of the last one, if it is the same."""

    def _load(self, chosen: ModelSettings, model: Any, tokenizer: Any) -> Embedder:
        if model is not None or tokenizer is not None:
            return super()._load(chosen, model, tokenizer)  # it may have been trained since
        key = chosen, _folder_state(chosen.source.name)
        with _lock:
            if key not in _kept:
                _kept.clear()
                _kept[key] = super()._load(chosen, None, None)
            return _kept[key]


def _folder_state(name: str) -> object:
    """Changes when a checkpoint is saved over, which training loops do."""
    if not os.path.isdir(name):
        return None
    files = [(file.name, file.stat()) for file in os.scandir(name) if file.is_file()]
    return frozenset((n, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in files)


def clear_cache() -> None:
    """Free the model and the vectors that `score`, `plot_example` and `code_score` keep."""
    with _lock:
        _kept.clear()
    gc.collect()
    torch.cuda.empty_cache()


@overload
def score(
    cands: Texts, refs: References, *args: Any, return_hash: Literal[True], **options: Any
) -> tuple[Scores, str]: ...


@overload
def score(cands: Texts, refs: References, *args: Any, **options: Any) -> Scores: ...


def score(  # type: ignore[misc]  # the overloads only say what `return_hash` does to the result
    cands: Texts,
    refs: References,
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    verbose: bool = False,
    idf: bool | Mapping[int, float] = False,
    device: str | int | torch.device | None = None,
    batch_size: int = 64,
    nthreads: int = 4,
    all_layers: bool = False,
    lang: str | None = None,
    return_hash: bool = False,
    rescale_with_baseline: bool = False,
    baseline_path: StrPath | None = None,
    use_fast_tokenizer: bool = False,
    *,
    dtype: str | torch.dtype = "float32",
    long_text: str = "truncate",
    multi_ref: str = "max",
    cache_mb: float = DEFAULT_CACHE_MB,
    model: Any = None,
    tokenizer: Any = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    preset: str | None = None,
) -> Scores | tuple[Scores, str]:
    """Precision, recall and F1 of each candidate against its reference, or list of them.

    The options are those of `BERTScorer`. `idf=True` computes the weights from `refs`;
    `return_hash=True` gives `(scores, hash)`.
    """
    rows = inputs.rows(cands, refs)
    scorer = KeepingScorer(
        model_type=model_type,
        num_layers=num_layers,
        batch_size=batch_size,
        nthreads=nthreads,
        all_layers=all_layers,
        idf=idf,
        device=device,
        lang=lang,
        rescale_with_baseline=rescale_with_baseline,
        baseline_path=baseline_path,
        use_fast_tokenizer=use_fast_tokenizer,
        dtype=dtype,
        long_text=long_text,
        multi_ref=multi_ref,
        cache_mb=cache_mb,
        model=model,
        tokenizer=tokenizer,
        revision=revision,
        trust_remote_code=trust_remote_code,
        preset=preset,
    )
    pipeline = scorer._pipeline(inputs.all_references(rows))
    scores = pipeline.as_scores(pipeline.score(rows, verbose=verbose).values)
    return (scores, scorer.hash) if return_hash else scores


def plot_example(
    candidate: str,
    reference: str | Iterable[str],
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    lang: str | None = None,
    rescale_with_baseline: bool = False,
    baseline_path: StrPath | None = None,
    use_fast_tokenizer: bool = False,
    fname: StrPath = "",
    *,
    ax: "Axes | None" = None,
    **options: Any,
) -> "Figure":
    """Show the heatmap of token similarities for one pair. `options` go to `BERTScorer`."""
    row = inputs.row(candidate, reference, 0)
    scorer = KeepingScorer(
        model_type=model_type,
        num_layers=num_layers,
        lang=lang,
        rescale_with_baseline=rescale_with_baseline,
        baseline_path=baseline_path,
        use_fast_tokenizer=use_fast_tokenizer,
        **options,
    )
    return scorer.plot_example(row.candidate, row.references, fname, ax=ax)
