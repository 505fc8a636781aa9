"""`BERTScorer`: one model and one set of options, kept across evaluations."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, overload

import torch

from bertscore.corpus.grid import score_grid
from bertscore.corpus.pipeline import Pipeline, Scores
from bertscore.errors import InputError, warn
from bertscore.explain.aligning import align
from bertscore.explain.alignment import Alignment
from bertscore.files.idf import read_idf, write_idf
from bertscore.metric import rescaling, robust, signature
from bertscore.metric.weights import Weights
from bertscore.model.embedder import Embedder
from bertscore.options import inputs, settings
from bertscore.options.inputs import References, Texts
from bertscore.options.settings import DEFAULT_CACHE_MB, ModelSettings, StrPath, whole_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class BERTScorer:
    """Scores candidates against references. Safe to share between threads, and to pickle.

    Args:
        model_type: A hub name or a folder. By default, the model for `lang`.
        num_layers: The layer whose vectors are matched. By default, the model's best one.
        batch_size: The most texts in one pass through the model.
        nthreads: Accepted for bert-score's sake; torch and the tokenizer choose their threads.
        all_layers: Score with every layer: results gain a first axis.
        idf: Weigh tokens by IDF. True needs `idf_sents`, `compute_idf` or `load_idf`; a dict
            maps token ids to weights.
        idf_sents: The texts to compute IDF from.
        device: By default CUDA, else Apple MPS, else the CPU.
        lang: A language code, which picks the default model and the baseline.
        rescale_with_baseline: Stretch scores so that unrelated sentences get about 0.
        baseline_path: A baseline CSV to use in place of the built-in one.
        use_fast_tokenizer: Follow bert-score's fast tokenizers: no space before a RoBERTa text.
        dtype: "float32", "bfloat16", "float16", or "fast" for the quickest accurate one.
        long_text: "truncate" with a warning, "window" to score it all, or "error".
        multi_ref: "max" of each measure, all from the "best" reference by F1, or their "mean".
        cache_mb: Megabytes of vectors kept between calls; 0 turns that off.
        model: A loaded transformers model. The scorer works on a copy, taken now.
        tokenizer: A loaded tokenizer, also copied.
        revision: A branch, tag or commit on the hub.
        trust_remote_code: Allow a model to run the Python code that comes with it.
        preset: "robust" also asks an entailment model, for English.
    """

    def __init__(
        self,
        model_type: StrPath | None = None,
        num_layers: int | None = None,
        batch_size: int = 64,
        nthreads: int = 4,
        all_layers: bool = False,
        idf: bool | Mapping[int, float] = False,
        idf_sents: References | None = None,
        device: str | int | torch.device | None = None,
        lang: str | None = None,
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
    ) -> None:
        chosen = settings.resolve(
            model_type=model_type,
            num_layers=num_layers,
            all_layers=all_layers,
            idf=bool(idf) if isinstance(idf, Mapping) else idf,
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
            revision=revision,
            trust_remote_code=trust_remote_code,
            preset=preset,
        )
        self.batch_size = whole_number("batch_size", batch_size, 1)
        self.nthreads = nthreads
        table = rescaling.find_baseline(chosen) if chosen.rescale_with_baseline else None
        if baseline_path is not None and table is None:
            warn("baseline_path has no effect without rescale_with_baseline=True: scores are raw.")
        embedder = self._load(chosen.model, model, tokenizer)
        baseline = None if table is None else rescaling.at_layers(table, embedder.layers, chosen)
        weights = (robust.rarity_weights if preset else Weights.equal)(embedder.tokenizer)
        self._base = Pipeline(chosen, embedder, weights, baseline, self.batch_size)
        self._idf: Weights | None = None
        if idf and isinstance(idf, Mapping):
            self._idf = Weights.from_mapping(idf, embedder.tokenizer)
        if idf_sents is not None:
            self.compute_idf(idf_sents)

    @overload
    def score(
        self,
        cands: Texts,
        refs: References,
        verbose: bool = ...,
        batch_size: int | None = ...,
        return_hash: Literal[False] = ...,
    ) -> Scores: ...

    @overload
    def score(
        self,
        cands: Texts,
        refs: References,
        verbose: bool = ...,
        batch_size: int | None = ...,
        return_hash: Literal[True] = ...,
    ) -> tuple[Scores, str]: ...

    def score(
        self,
        cands: Texts,
        refs: References,
        verbose: bool = False,
        batch_size: int | None = None,
        return_hash: bool = False,
    ) -> Scores | tuple[Scores, str]:
        """Precision, recall and F1 of each candidate against its reference, or list of them."""
        rows = inputs.rows(cands, refs)
        pipeline = self._pipeline(batch_size=batch_size)
        scores = pipeline.as_scores(pipeline.score(rows, verbose=verbose).values)
        return (scores, self.hash) if return_hash else scores

    def stream(self, pairs: Iterable[Any], *, verbose: bool = False) -> Iterator[Scores]:
        """Score any iterable of (candidate, references) in flat memory: one `Scores` per chunk."""
        pipeline = self._pipeline()
        chunks = pipeline.run(inputs.each_pair(pairs), verbose=verbose)
        return (pipeline.as_scores(chunk.values) for chunk in chunks)

    def matrix(self, texts: Texts, others: Texts | None = None) -> Scores:
        """Each of `texts` (rows, as candidates) against each of `others`, or else of `texts`."""
        rows = inputs.texts(texts, "texts")
        columns = None if others is None else inputs.texts(others, "others")
        pipeline = self._pipeline()
        return pipeline.as_scores(score_grid(pipeline, rows, columns))

    def align(self, candidate: str, reference: str | Iterable[str]) -> Alignment:
        """Which token matched which, and how well, with the scores that `score` gives."""
        return align(self._pipeline(), inputs.row(candidate, reference, 0))

    def plot_example(
        self,
        candidate: str,
        reference: str | Iterable[str],
        fname: StrPath = "",
        *,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Show the heatmap of token similarities, and save it if `fname` is given."""
        row = inputs.row(candidate, reference, 0)
        return align(self._pipeline(row.references), row).plot(fname, ax=ax, show=True)

    def compute_idf(self, sents: References) -> None:
        """Compute IDF weights from these texts, usually all the references."""
        items = inputs.in_order(sents, "idf_sents")
        groups = (
            inputs.references(item, f"idf_sents[{i}] (row {i})") for i, item in enumerate(items)
        )
        weights = self._base.idf_of(chain.from_iterable(groups))
        if not weights.default:
            raise InputError("idf_sents is empty. Give the texts to compute IDF from.")
        self._set_idf(weights)

    def save_idf(self, path: StrPath) -> None:
        """Write the IDF table as JSON, for `load_idf`."""
        table = self._idf_table()
        write_idf(path, table.listed, table.default, *self._tokenizer_identity())

    def load_idf(self, path: StrPath) -> None:
        """Use a table from `save_idf`. It must come from the same tokenizer."""
        table = read_idf(path, *self._tokenizer_identity())
        self._set_idf(Weights.from_mapping(table, self._base.embedder.tokenizer))

    def to(self, device: str | int | torch.device) -> "BERTScorer":
        """Move the model to another device, while no call is running. Returns the scorer."""
        self._base = replace(
            self._base, embedder=self._base.embedder.on(settings.device_name(device))
        )
        return self

    @property
    def hash(self) -> str:
        """The configuration in bert-score's format, to quote in a paper."""
        return signature.hash_of(self._base)

    @property
    def signature(self) -> str:
        """All that can move a score: equal signatures give equal scores."""
        is_ready = self._idf is not None or not self.idf
        return signature.signature_of(self._pipeline() if is_ready else self._base, is_ready)

    @property
    def lang(self) -> str | None:
        return self._base.settings.lang

    @property
    def idf(self) -> bool:
        return self._base.settings.idf

    @property
    def model_type(self) -> str:
        return self._base.settings.model.source.name

    @property
    def num_layers(self) -> int:
        return self._base.embedder.layer

    @property
    def all_layers(self) -> bool:
        return self._base.settings.model.all_layers

    @property
    def rescale_with_baseline(self) -> bool:
        return self._base.settings.rescale_with_baseline

    @property
    def baseline_path(self) -> str | None:
        """The user's baseline file; None for a built-in baseline."""
        return self._base.settings.baseline_path

    @property
    def use_custom_baseline(self) -> bool:
        return self.baseline_path is not None

    @property
    def baseline_vals(self) -> torch.Tensor:
        """The baseline's P, R and F1: shape (3,), or (layers + 1, 1, 3) with `all_layers`."""
        values = self._base.baseline
        if values is None:
            table = rescaling.find_baseline(self._base.settings)
            values = rescaling.at_layers(table, self._base.embedder.layers, self._base.settings)
        return (values.T[:, None] if self.all_layers else values[:, 0]).clone()

    @property
    def use_fast_tokenizer(self) -> bool:
        return self._base.settings.model.use_fast_tokenizer

    @property
    def device(self) -> str:
        return str(self._base.embedder.encoder.device)

    def __repr__(self) -> str:
        return (
            f"BERTScorer(hash={self.hash}, batch_size={self.batch_size}, nthreads={self.nthreads})"
        )

    def _load(self, chosen: ModelSettings, model: Any, tokenizer: Any) -> Embedder:
        return Embedder.load(chosen, model, tokenizer)

    def _pipeline(
        self, references: Iterable[str] | None = None, batch_size: int | None = None
    ) -> Pipeline:
        """The way in for this package's features. The scorer itself stays as it is.

        Where IDF is on but has no table yet, one is derived from `references`, if given.
        """
        size = whole_number("batch_size", self.batch_size if batch_size is None else batch_size, 1)
        pipeline = replace(self._base, batch_size=size)
        if not self.idf:
            return pipeline
        if self._idf is None and references is not None:
            return replace(pipeline, weights=pipeline.idf_of(references))
        return replace(pipeline, weights=self._idf_table())

    def _idf_table(self) -> Weights:
        if self._idf is None:
            raise InputError(
                "This scorer has no IDF weights yet. Pass idf_sents, or call "
                "compute_idf(references) or load_idf(path) first."
            )
        return self._idf

    def _set_idf(self, weights: Weights) -> None:
        if not self.idf:
            warn("This scorer has idf=False, so its IDF weights will not be used. Pass idf=True.")
        elif self._idf is not None:
            warn("Overwriting the previous IDF weights.")
        self._idf = weights

    def _tokenizer_identity(self) -> tuple[str, str]:
        return self.model_type, self._base.embedder.tokenizer.vocabulary_digest
