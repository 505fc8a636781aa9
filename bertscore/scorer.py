"""`BERTScorer`: one model and one set of options, kept across evaluations."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Literal, overload

import torch

from bertscore.errors import InputError, InputTypeError, brief, warn
from bertscore.metric import fitting, rescaling, scoring
from bertscore.metric.factory import MetricFactory, idf_of_sentences, with_idf
from bertscore.metric.metric import Metric
from bertscore.metric.note_warnings import warn_about
from bertscore.metric.result import Result, Scores
from bertscore.metric.weights import TokenWeights
from bertscore.options import inputs, pairing, validation
from bertscore.options.inputs import ROW, Place, References, Texts
from bertscore.options.settings import CACHE_MB, Settings, documents_options
from bertscore.options.validation import StrPath
from bertscore.storage.idf import read_idf, write_idf
from bertscore.storage.writing import check_targets

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bertscore.explain.alignment import Alignment, Alignments
    from bertscore.explain.figures import Target


# Code written for bert-score assigns to these. Ignoring that would give other scores than it means.
_INSTEAD = {
    "_tokenizer": "BERTScorer(max_length=...) or tokenizer=",
    "_model": "BERTScorer(model=...)",
    "_idf_dict": "BERTScorer(idf={token id: weight})",
    "_baseline_vals": "BERTScorer(baseline_path=...)",
    "device": "scorer.to(device)",
}
_FIXED_OPTIONS = {option.name for option in fields(Settings)} - {"batch_size", "nthreads"}


def _setting(name: str) -> Any:
    return property(lambda self: getattr(self.metric.settings, name), doc=f"The option {name}.")


@documents_options
class BERTScorer:
    """Scores candidates against references. It can be shared between threads, and pickled.

    >>> import bertscore
    >>> scorer = bertscore.BERTScorer(lang="en", rescale_with_baseline=True)
    >>> refs = ["Heavy rain closed the mountain road."]
    >>> P, R, F1 = scorer.score(["A downpour shut the mountain road."], refs)
    >>> print(f"{F1.mean():.2f}")
    0.84

    Args:
        idf: Give rare tokens more weight. True needs `idf_sents`, `compute_idf` or `load_idf`;
            a dict maps token ids to weights.
    """

    metric: Metric

    def __init__(
        self,
        model_type: StrPath | None = None,
        num_layers: int | None = None,
        batch_size: int | None = None,
        nthreads: int = 4,
        all_layers: bool = False,
        idf: bool | Mapping[int, float] = False,
        idf_sents: References | None = None,
        device: str | int | torch.device | None = None,
        lang: str | None = None,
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
    ) -> None:
        options = dict(locals())
        del options["self"]
        self.metric = self._load(MetricFactory(Settings(**options)))
        self.nthreads = nthreads

    @classmethod
    def from_metric(cls, metric: Metric) -> "BERTScorer":
        """A scorer around a `metric` that is loaded already."""
        scorer = super().__new__(cls)
        scorer.metric = metric
        scorer.nthreads = metric.settings.nthreads
        return scorer

    def _load(self, factory: MetricFactory) -> Metric:
        return factory.load()

    def _current(self) -> Metric:
        """Every way to score starts here."""
        return self.metric

    @overload
    def score(
        self,
        cands: Texts,
        refs: References,
        verbose: bool = False,
        batch_size: int | None = None,
        return_hash: Literal[False] = False,
        *,
        questions: Texts | None = None,
    ) -> Scores: ...

    @overload
    def score(
        self,
        cands: Texts,
        refs: References,
        verbose: bool = False,
        batch_size: int | None = None,
        *,
        return_hash: Literal[True],
        questions: Texts | None = None,
    ) -> tuple[Scores, str]: ...

    @overload
    def score(
        self,
        cands: Texts,
        refs: References,
        verbose: bool = False,
        batch_size: int | None = None,
        return_hash: bool = False,
        *,
        questions: Texts | None = None,
    ) -> Scores | tuple[Scores, str]: ...

    @inputs.naming_the_sides
    def score(
        self,
        cands: Texts,
        refs: References,
        verbose: bool = False,
        batch_size: int | None = None,
        return_hash: bool = False,
        *,
        questions: Texts | None = None,
    ) -> Scores | tuple[Scores, str]:
        """The precision, recall and F1 of each candidate, as `Scores`: a tuple of three tensors.

        Args:
            cands: The generated texts, in any ordered collection. A lone string is one text.
            refs: A reference, or a list of references, for each candidate.
            verbose: Show a progress bar.
            batch_size: Use this in place of the scorer's own.
            return_hash: Return `(scores, hash)`, where the hash names the settings.
            questions: The question of each candidate, for `preset="long_answer"`.
        """
        index = pairing.check({"cands": cands, "refs": refs, "questions": questions})
        rows = inputs.with_questions(inputs.rows(cands, refs), questions)
        metric = fitting.fitted(self._current(), None)
        if batch_size is not None:
            metric = _with_batch_size(metric, batch_size)
        result = fitting.evaluate(metric, rows, questions is not None, verbose)
        scores = result.scores_of(rows, None if inputs.is_lone(cands) else index)
        return (scores, result.hash) if return_hash else scores

    def worst(
        self,
        cands: Texts,
        refs: References,
        n: int = 10,
        *,
        measure: str = "f1",
        questions: Texts | None = None,
        verbose: bool = False,
    ) -> "Alignments":
        """A list of the `Alignment` of each of the `n` lowest rows, the worst first.

        Each has its `row`: its label in a pandas index, or else its position. A notebook shows them
        tinted. `measure` ranks them, and `cands`, `refs`, `questions` and `verbose` are as in
        `score`.
        """
        from bertscore.explain.aligning import worst

        validation.choice("measure", measure, Scores._fields)
        count = validation.whole_number("n", n, 1)
        index = pairing.check({"cands": cands, "refs": refs, "questions": questions})
        rows = inputs.with_questions(inputs.rows(cands, refs), questions)
        labels = None if inputs.is_lone(cands) else pairing.labels_of(index)
        metric = fitting.fitted(self._current(), None)
        metric = metric if questions is None else metric.with_questions()
        return worst(metric, rows, labels or range(len(rows)), count, measure, verbose)

    def evaluate(
        self,
        pairs: Iterable[Any],
        *,
        questions: Texts | None = None,
        verbose: bool = False,
        place: Place = ROW,
        quiet: bool = False,
    ) -> Result:
        """The entry point to build on. Its `Result` has the measures, notes, hash and signature.

        An IDF table or a baseline that is missing is derived from this call's own references.

        Args:
            pairs: `(candidate, references)` for each row.
            questions: The question of each row, for `preset="long_answer"`.
            verbose: Show a progress bar.
            place: Names a row in warnings and errors, given its number.
            quiet: Do not warn about the notes, since the caller will.
        """
        pairing.check({"pairs": pairs, "questions": questions})
        rows = inputs.with_questions(list(inputs.each_pair(pairs)), questions)
        return fitting.evaluate(self._current(), rows, questions is not None, verbose, place, quiet)

    def evaluate_chunks(
        self, pairs: Iterable[Any], *, verbose: bool = False, place: Place = ROW, total: int = 0
    ) -> Iterator[Result]:
        """`evaluate` in flat memory: it reads `pairs` lazily, and yields a result for each chunk.

        `verbose` and `place` are as there, and `total` tells the bar how many pairs will come.
        An IDF table or a baseline must be there first: see `for_references`.
        """
        metric = fitting.fitted(self._current(), None)
        return scoring.score_chunks(metric, inputs.each_pair(pairs), verbose, total or None, place)

    def for_references(self, references: References | None) -> "BERTScorer":
        """A copy with the same model, and any missing IDF table or baseline from `references`."""
        groups = None if references is None else inputs.each_group(references, "references")
        metric = fitting.fitted(self._current(), groups)
        scorer = copy.copy(self)
        scorer.metric = metric
        return scorer

    def stream(self, pairs: Iterable[Any], *, verbose: bool = False) -> Iterator[Scores]:
        """Yield `Scores` for each chunk of any number of `pairs`, in order and in flat memory.

        Each pair is `(candidate, references)`. `verbose` shows a progress bar.
        """
        return (result.scores for result in self.evaluate_chunks(pairs, verbose=verbose))

    def matrix(self, texts: Texts, others: Texts | None = None) -> Scores:
        """Each of `texts` (rows, as candidates) against each of `others`, or else of `texts`."""
        rows = inputs.texts(texts, "texts")
        columns = None if others is None else inputs.texts(others, "others")
        metric = fitting.fitted(self._current(), None)

        def place(index: int) -> str:
            return f"texts[{index}]" if index < len(rows) else f"others[{index - len(rows)}]"

        (result,) = scoring.score_grids(
            metric, [(rows, rows if columns is None else columns)], place
        )
        noticed = result.notes[: len(rows)] if columns is None else result.notes
        warn_about(noticed, place, metric.embedder.tokenizer.max_length)
        return result.scores

    def align(
        self, candidate: str, reference: str | Iterable[str], *, questions: Texts | None = None
    ) -> "Alignment":
        """Which token of the `candidate` matched which of the `reference`, and how well.

        `questions` is the pair's one question, for `preset="long_answer"`.
        """
        from bertscore.explain.aligning import align  # A plain score starts without it.

        (row,) = inputs.with_questions([inputs.row(candidate, reference)], questions)
        metric = fitting.fitted(self._current(), None)
        return align(metric if questions is None else metric.with_questions(), row)

    def plot_example(
        self,
        candidate: str,
        reference: str | Iterable[str],
        fname: "Target" = "",
        *,
        ax: "Axes | None" = None,
        level: str | None = None,
        vmin: float | None = None,
        vmax: float | None = None,
    ) -> "Figure":
        """Show the heatmap of the similarities between a `candidate` and its `reference`.

        `fname` saves the picture, and `ax` takes matplotlib axes to draw on. `level`, `vmin`
        and `vmax` are as in `Alignment.plot`.
        """
        row = inputs.row(candidate, reference)
        alignment = self.for_references([row.references]).align(row.candidate, row.references)
        return alignment.plot(fname, ax=ax, level=level, vmin=vmin, vmax=vmax, show=True)

    def compute_idf(self, sents: References) -> None:
        """Compute IDF weights from `sents`, which are usually all the references."""
        self._set_idf(idf_of_sentences(self.metric, sents))

    def compute_baseline(self, refs: References) -> None:
        """Compute the baseline of `rescale_with_baseline="references"` from all the `refs`.

        They have the form that `score` takes. With `idf=True`, compute the IDF weights first.
        """
        metric = self._current()
        if not metric.settings.rescales_by_references:
            warn("Without rescale_with_baseline='references', compute_baseline has no effect.")
            return
        fitting.fitted(metric.raw(), None)  # raises if the IDF weights are missing
        self.metric = fitting.fitted(
            replace(metric, baseline=None), inputs.each_group(refs, "refs")
        )

    def save_idf(self, path: StrPath) -> None:
        """Write the IDF table to `path` as JSON, for `load_idf`."""
        table = self.metric.idf_table()
        settings = self.metric.settings
        check_targets([path], [settings.baseline_path], settings.store)
        write_idf(path, table.listed, table.default, *self._tokenizer_identity())

    def load_idf(self, path: StrPath) -> None:
        """Use the table that `save_idf` wrote to `path`. It must come from the same tokenizer."""
        table = read_idf(path, *self._tokenizer_identity())
        self._set_idf(TokenWeights.from_mapping(table, self.metric.embedder.tokenizer))

    def to(self, device: str | int | torch.device) -> "BERTScorer":
        """Move the model to another `device`, while no call is running. Returns the scorer."""
        embedder = self.metric.embedder.moved_to(
            None if device is None else validation.device("", device)
        )
        self.metric = replace(self.metric, embedder=embedder)
        return self

    lang: str | None = _setting("lang")
    idf: bool = _setting("idf")
    model_type: str = _setting("model_type")
    all_layers: bool = _setting("all_layers")
    rescale_with_baseline: bool | str = _setting("rescale_with_baseline")
    baseline_path: str | None = _setting("baseline_path")
    use_fast_tokenizer: bool = _setting("use_fast_tokenizer")

    @property
    def hash(self) -> str:
        """The settings in bert-score's format, to quote in a paper."""
        return self.metric.hash

    @property
    def signature(self) -> str:
        """All that can move a score: equal signatures give equal scores."""
        return str(self.metric.signature)

    @property
    def batch_size(self) -> int | None:
        return self.metric.settings.batch_size

    @batch_size.setter
    def batch_size(self, size: int | None) -> None:
        self.metric = _with_batch_size(self.metric, size)

    @property
    def num_layers(self) -> int:
        return self.metric.embedder.layer

    @property
    def device(self) -> str:
        return str(self.metric.embedder.encoder.device)

    @property
    def use_custom_baseline(self) -> bool:
        return self.baseline_path is not None

    @property
    def baseline_vals(self) -> torch.Tensor:
        """The baseline's P, R and F1: shape (3,), or (layers + 1, 1, 3) with `all_layers`."""
        baseline, settings = self.metric.baseline, self.metric.settings
        if self.metric.needs_baseline:
            fitting.fitted(self.metric, None)  # raises
        if baseline is None:
            table = rescaling.find_baseline(settings)
            baseline = rescaling.at_layers(table, self.metric.embedder.layers, settings)
        return (baseline.T[:, None] if self.all_layers else baseline[:, 0]).clone()

    def __getattr__(self, name: str) -> Any:
        if name in _INSTEAD and name != "device":
            raise AttributeError(
                f"A scorer has no {name}. Use {_INSTEAD[name]}, or call "
                "bertscore.use_as_bert_score() first to run code that was written for bert-score."
            )
        raise AttributeError(f"A BERTScorer has no attribute {name!r}.")

    def __setattr__(self, name: str, value: object) -> None:
        if name in _INSTEAD:
            raise AttributeError(f"A scorer's {name} cannot be set. Use {_INSTEAD[name]}.")
        if (option := name.removeprefix("_")) in _FIXED_OPTIONS:
            raise AttributeError(f"A scorer's {name} cannot be set. Use BERTScorer({option}=...).")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        sizes = f"batch_size={self.batch_size}, nthreads={self.nthreads}"
        return f"BERTScorer(hash={self.hash}, {sizes})"

    def _set_idf(self, weights: TokenWeights) -> None:
        self.metric = with_idf(self.metric, weights)

    def _tokenizer_identity(self) -> tuple[str, str]:
        return self.model_type, self.metric.embedder.tokenizer.vocabulary_digest


def _with_batch_size(metric: Metric, size: int | None) -> Metric:
    checked = None if size is None else validation.whole_number("batch_size", size, 1)
    return replace(metric, settings=metric.settings.changed(batch_size=checked))


def metric_of(scorer: object, all_layers: bool | None = False) -> Metric:
    """The metric of the `scorer` argument of a feature. `all_layers` is as in `checked_scorer`."""
    return checked_scorer(scorer, all_layers)._current()


def checked_scorer(scorer: object, all_layers: bool | None = False) -> BERTScorer:
    """The `scorer` argument of a feature that needs one layer, every layer, or (None) either."""
    if not isinstance(scorer, BERTScorer):
        raise InputTypeError(f"scorer is {brief(scorer)}. Pass a BERTScorer(lang=...).")
    if all_layers not in (scorer.all_layers, None):
        raise InputError(f"This needs a scorer with all_layers={all_layers}.")
    return scorer
