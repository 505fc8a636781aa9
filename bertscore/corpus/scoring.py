"""Take rows of strings through a metric, a chunk at a time, and warn about what was noticed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from bertscore import notes
from bertscore.corpus.chunks import blocks, refuse_if_long, refuse_long_texts, token_chunks
from bertscore.corpus.notices import Tally, warn_about
from bertscore.corpus.pipeline import Job, Storing
from bertscore.corpus.result import Result
from bertscore.metric.bertscore import BERTScoreMetric, Observer
from bertscore.metric.pairs import Grid, Pairs, TokenRow
from bertscore.metric.weights import Frequencies, TokenWeights, count_documents, idf_table
from bertscore.notes import Notes
from bertscore.options.inputs import Place, Row


def score_rows(
    metric: BERTScoreMetric, rows: Sequence[Row], verbose: bool, place: Place, quiet: bool = False
) -> Result:
    refuse_long_texts(metric, rows, place)
    parts = list(score_chunks(metric, rows, verbose, len(rows), place, quiet))
    parts = parts or [score_chunk(metric, [])]
    measures = {name: torch.cat([p.measures[name] for p in parts], -1) for name in metric.measures}
    return Result(measures, [notes for part in parts for notes in part.notes], metric)


def score_chunks(
    metric: BERTScoreMetric,
    rows: Iterable[Row],
    verbose: bool,
    total: int | None,
    place: Place,
    quiet: bool = False,
) -> Iterator[Result]:
    """With `quiet`, the caller warns about the notes."""
    job = Job(
        chunks=partial(token_chunks, metric),
        compute=partial(score_chunk, metric),
        storing=_storing(metric),
    )
    with Tally(place, metric.embedder.tokenizer.max_length) as tally:
        for result in job.run(rows, verbose, total, place):
            if not quiet:
                f1 = result.measures["f1"]
                tally.add(result.notes, (f1[metric.embedder.layer] if f1.ndim > 1 else f1).tolist())
            yield result


def score_chunk(
    metric: BERTScoreMetric, chunk: Sequence[TokenRow], observe: Observer | None = None
) -> Result:
    noticed = [
        notes.of_row(metric.notes(candidate), list(map(metric.notes, references)))
        for candidate, references in chunk
    ]
    return _result(metric, metric.score(Pairs.of_rows(chunk), observe), noticed)


def score_grid(
    metric: BERTScoreMetric, texts: Sequence[str], others: Sequence[str] | None
) -> Result:
    """Measures of the shape (texts, others), and the notes of `texts`, then of `others`."""

    def place(index: int) -> str:
        return f"texts[{index}]" if index < len(texts) else f"others[{index - len(texts)}]"

    tokens = metric.tokenize([*texts, *(others or ())])
    for index, text_tokens in enumerate(tokens):
        refuse_if_long(metric, text_tokens, place(index))
    down = tokens[: len(texts)]
    across = tokens if others is None else tokens[len(texts) :]
    values = metric.score(Grid.of_texts(down, across))
    noticed = [metric.notes(text) for text in tokens]
    warn_about(noticed, place, metric.embedder.tokenizer.max_length)
    return _result(metric, values.view(*values.shape[:2], len(down), len(across)), noticed)


def document_frequencies(metric: BERTScoreMetric, documents: Iterable[str]) -> Frequencies:
    tokenized = chain.from_iterable(map(metric.tokenize, blocks(documents, len)))
    return count_documents((t.scored_ids for t in tokenized), metric.embedder.tokenizer.size)


def idf_of(metric: BERTScoreMetric, documents: Iterable[str]) -> TokenWeights:
    return TokenWeights(
        *idf_table(document_frequencies(metric, documents)), metric.embedder.tokenizer
    )


def _result(metric: BERTScoreMetric, values: Tensor, noticed: list[Notes]) -> Result:
    """`values` are (measures, layers, ...)."""
    values = values if metric.settings.all_layers else values[:, 0]
    return Result(dict(zip(metric.measures, values, strict=True)), noticed, metric)


def _storing(metric: BERTScoreMetric) -> Storing[Result] | None:
    def to_records(result: Result) -> list[Any]:
        values = torch.stack(list(result.measures.values())).movedim(-1, 0).tolist()
        return list(zip(values, map(notes.to_names, result.notes), strict=True))

    def from_records(records: list[Any]) -> Result:
        values, names = zip(*records, strict=True)
        columns = torch.tensor(values, dtype=torch.float32, device="cpu").movedim(0, -1)
        measures = dict(zip(metric.measures, columns.contiguous(), strict=True))
        return Result(measures, list(map(notes.from_names, names)), metric)

    if metric.settings.store is None:
        return None
    signature = metric.signature
    if lang := metric.settings.lang:  # It moves no score, but decides a row's notes.
        signature = signature.with_parts(lang=lang)
    return Storing(
        path=metric.settings.store,
        signature=signature,
        to_records=to_records,
        from_records=from_records,
    )
