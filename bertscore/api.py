"""The functions for one-off use. They keep the last model loaded, for the next call."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import torch

from bertscore.metric.by_language import evaluate_with_options
from bertscore.metric.factory import MetricFactory
from bertscore.metric.result import Scores
from bertscore.options import inputs, pairing
from bertscore.options.inputs import References, Texts
from bertscore.options.settings import CACHE_MB, Settings, documents_options
from bertscore.options.validation import StrPath
from bertscore.scorer import BERTScorer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bertscore.explain.figures import Target


@overload
def score(
    cands: Texts,
    refs: References,
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    verbose: bool = False,
    idf: bool | Mapping[int, float] = False,
    device: str | int | torch.device | None = None,
    batch_size: int | None = None,
    nthreads: int = 4,
    all_layers: bool = False,
    lang: str | Iterable[str] | None = None,
    return_hash: Literal[False] = False,
    rescale_with_baseline: bool | str = False,
    baseline_path: StrPath | None = None,
    use_fast_tokenizer: bool = False,
    *,
    dtype: str | torch.dtype = "float32",
    clean: str = "safe",
    long_text: str = "window",
    multi_ref: str = "max",
    cache_mb: float = CACHE_MB,
    model: Any = None,
    tokenizer: Any = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    preset: str | None = None,
    max_length: int | None = None,
    lowercase: bool = False,
    store: StrPath | None = None,
    token: str | bool | None = None,
    cache_dir: StrPath | None = None,
    copy_of: str | None = None,
    start_token: bool = True,
    questions: Texts | None = None,
) -> Scores: ...


@overload
def score(
    cands: Texts,
    refs: References,
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    verbose: bool = False,
    idf: bool | Mapping[int, float] = False,
    device: str | int | torch.device | None = None,
    batch_size: int | None = None,
    nthreads: int = 4,
    all_layers: bool = False,
    lang: str | Iterable[str] | None = None,
    *,
    return_hash: Literal[True],
    **options: Any,
) -> tuple[Scores, str]: ...


@overload
def score(
    cands: Texts,
    refs: References,
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    verbose: bool = False,
    idf: bool | Mapping[int, float] = False,
    device: str | int | torch.device | None = None,
    batch_size: int | None = None,
    nthreads: int = 4,
    all_layers: bool = False,
    lang: str | Iterable[str] | None = None,
    return_hash: bool = False,
    rescale_with_baseline: bool | str = False,
    baseline_path: StrPath | None = None,
    use_fast_tokenizer: bool = False,
    **options: Any,
) -> Scores | tuple[Scores, str]: ...


@inputs.naming_the_sides  # type: ignore[misc]
@documents_options
def score(
    cands: Texts,
    refs: References,
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    verbose: bool = False,
    idf: bool | Mapping[int, float] = False,
    device: str | int | torch.device | None = None,
    batch_size: int | None = None,
    nthreads: int = 4,
    all_layers: bool = False,
    lang: str | Iterable[str] | None = None,
    return_hash: bool = False,
    rescale_with_baseline: bool | str = False,
    baseline_path: StrPath | None = None,
    use_fast_tokenizer: bool = False,
    *,
    dtype: str | torch.dtype = "float32",
    clean: str = "safe",
    long_text: str = "window",
    multi_ref: str = "max",
    cache_mb: float = CACHE_MB,
    model: Any = None,
    tokenizer: Any = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    preset: str | None = None,
    max_length: int | None = None,
    lowercase: bool = False,
    store: StrPath | None = None,
    token: str | bool | None = None,
    cache_dir: StrPath | None = None,
    copy_of: str | None = None,
    start_token: bool = True,
    questions: Texts | None = None,
) -> Scores | tuple[Scores, str]:
    """The precision, recall and F1 of each candidate, as `Scores`: a tuple of three tensors.

    >>> import bertscore
    >>> cands = ["A downpour shut the mountain road."]
    >>> refs = ["Heavy rain closed the mountain road."]
    >>> P, R, F1 = bertscore.score(cands, refs, lang="en", rescale_with_baseline=True)
    >>> print(f"{F1.mean():.2f}")
    0.84

    Args:
        cands: The generated texts, in any ordered collection. A lone string is one text.
        refs: A reference, or a list of references, for each candidate.
        lang: The language, as a code such as en, ja, sr-Latn or en-sci, or as a name. It picks the
            model and the baseline. A list gives each row a language of its own.
        verbose: Show a progress bar.
        return_hash: Return `(scores, hash)`, where the hash names the settings.
        idf: Give rare tokens more weight. True derives the weights from `refs`; a dict maps
            token ids to weights.
        questions: The question of each candidate, for `preset="long_answer"`.
    """
    options = dict(locals())
    del options["verbose"], options["return_hash"], options["questions"]
    index = pairing.check({"cands": cands, "refs": refs, "lang": lang, "questions": questions})
    rows = inputs.rows(options.pop("cands"), options.pop("refs"))
    result = evaluate_with_options(options, rows, questions, verbose)
    scores = result.scores_of(rows, None if inputs.is_lone(cands) else index)
    return (scores, result.hash) if return_hash else scores


@documents_options
def plot_example(
    candidate: str,
    reference: str | Iterable[str],
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    lang: str | None = None,
    rescale_with_baseline: bool | str = False,
    baseline_path: StrPath | None = None,
    use_fast_tokenizer: bool = False,
    fname: "Target" = "",
    *,
    ax: "Axes | None" = None,
    level: str | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    **options: Any,
) -> "Figure":
    """Show the heatmap of token similarities for one pair, and return its figure.

    Args:
        candidate: The generated text.
        reference: Its reference. Of several, the one with the highest F1 is shown.
        fname: Save the picture here, as PNG, SVG or PDF. An open binary file gets a PNG.
        ax: Draw on these matplotlib axes.
        level: Draw a cell for each pair of tokens ("token"), words ("word") or sentences
            ("sentence"). The default is the finest one whose labels fit.
        vmin: The similarity that gets the palest colour. By default it suits the pair.
        vmax: The similarity that gets the darkest colour.
        options: Any other options of `BERTScorer`.
    """
    given = dict(locals())
    row = inputs.row(given.pop("candidate"), given.pop("reference"))
    drawing = {name: given.pop(name) for name in ("fname", "ax", "level", "vmin", "vmax")}
    metric = MetricFactory(Settings(**given.pop("options"), **given)).cached()
    return BERTScorer.from_metric(metric).plot_example(row.candidate, row.references, **drawing)
