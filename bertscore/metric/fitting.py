"""Derive from the references what a metric lacks, and then score rows with it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from bertscore.metric.chunks import blocks
from bertscore.metric.metric import Metric
from bertscore.metric.result import Result
from bertscore.metric.scoring import score_rows
from bertscore.metric.weights import Frequencies, TokenWeights, documents_with_each, idf_table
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
    """With the IDF table of the `references`, if it needs one. Without them, that is an error."""
    if not metric.needs_idf:
        return metric
    if references is None:
        return replace(metric, idf=metric.idf_table())
    return replace(metric, idf=idf_of(metric, chain.from_iterable(references)))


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
