"""Derive from the references what a metric lacks, and then score rows with it."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from bertscore.errors import InputError
from bertscore.metric.chunks import blocks
from bertscore.metric.metric import Metric
from bertscore.metric.result import Result
from bertscore.metric.scoring import score_rows
from bertscore.metric.unrelated import ReferenceSample
from bertscore.metric.weights import Frequencies, TokenWeights, documents_with_each, idf_table
from bertscore.notes import Note
from bertscore.options.inputs import ROW, Place, Row

Groups = Iterable[Sequence[str]]  # each row's references


def evaluate(
    metric: Metric,
    rows: Sequence[Row],
    has_questions: bool = False,
    verbose: bool = False,
    place: Place = ROW,
    quiet: bool = False,
) -> Result:
    """The result of a whole call. Its arguments are those of `BERTScorer.evaluate`."""
    if has_questions or any(row.question for row in rows):
        metric = metric.with_questions()
    metric = fitted(metric, (row.references for row in rows))
    return score_rows(metric, rows, verbose, place, quiet)


def fitted(metric: Metric, references: Groups | None) -> Metric:
    """With the IDF table and the baseline that it lacks. Without `references`, that is an error."""
    if not metric.needs_references:
        return metric
    if references is None:
        if metric.needs_idf:
            metric.idf_table()  # raises
        raise InputError(
            "This scorer has no baseline yet. Call compute_baseline(references) first."
        )
    sample = ReferenceSample()
    groups = sample.watch(references) if metric.needs_baseline else iter(references)
    if metric.needs_idf:
        metric = replace(metric, idf=idf_of(metric, chain.from_iterable(groups)))
    if metric.needs_baseline:
        deque(groups, 0)  # Any that IDF has not read pass the sample now.
        metric = replace(metric, baseline=_baseline_of(metric.raw(), sample.rows()))
    return metric


def _baseline_of(metric: Metric, rows: Sequence[Row]) -> Tensor:
    """The mean of each measure over the rows that are not blank: (measures, layers)."""
    result = score_rows(metric, rows, place=lambda _: "the baseline's sample", quiet=True)
    scores = np.stack([measure.numpy() for measure in result.measures.values()])
    has_words = [Note.BLANK not in notes for notes in result.notes]
    kept = scores.reshape(len(scores), -1, len(rows))[..., has_words]
    if not kept.size or (means := kept.mean(-1, np.float64)).max() > 1 - 1e-4:
        raise InputError(
            "The references all look alike to this model, so they give no baseline. Use more "
            "varied ones, or a model that knows their language."
        )
    return torch.from_numpy(means.round(6).astype(np.float32))


def document_frequencies(metric: Metric, documents: Iterable[str]) -> Frequencies:
    size = metric.embedder.tokenizer.size
    by_id, count = np.zeros(size, np.int64), 0
    for block in blocks(documents, len):
        by_id += documents_with_each(metric.tokenize(block).scored_ids, size)
        count += len(block)
    return Frequencies(by_id, count)


def idf_of(metric: Metric, documents: Iterable[str]) -> TokenWeights:
    listed, default = idf_table(document_frequencies(metric, documents))
    return TokenWeights(listed, default, metric.embedder.tokenizer)
