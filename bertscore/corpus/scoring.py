"""Score any number of rows, a chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from bertscore import notes
from bertscore.corpus.chunks import blocks, refuse_if_long, refuse_long_texts, token_chunks
from bertscore.corpus.note_warnings import NoteCounter, warn_about, warn_about_language
from bertscore.corpus.result import Result
from bertscore.corpus.stored import StoredBlock
from bertscore.metric.metric import Metric
from bertscore.metric.pairs import Grid, Pairs, TokenRow
from bertscore.metric.weights import Frequencies, TokenWeights, count_documents, idf_table
from bertscore.notes import Notes
from bertscore.options.inputs import Place, Row, renumbered
from bertscore.progress import Progress
from bertscore.prose.language import LanguageSample
from bertscore.storage.store import Store


def score_rows(
    metric: Metric, rows: Sequence[Row], verbose: bool, place: Place, quiet: bool = False
) -> Result:
    refuse_long_texts(metric, rows, place)
    parts = list(score_chunks(metric, rows, verbose, len(rows), place, quiet))
    parts = parts or [score_chunk(metric, [])]
    measures = {name: torch.cat([p.measures[name] for p in parts], -1) for name in metric.measures}
    noticed = [row_notes for part in parts for row_notes in part.notes]
    return replace(parts[0], measures=measures, notes=noticed)


def score_chunks(
    metric: Metric,
    rows: Iterable[Row],
    verbose: bool,
    total: int | None,
    place: Place,
    quiet: bool = False,
) -> Iterator[Result]:
    """A result for each chunk of the rows, in order. With `quiet`, the caller gives warnings."""
    sample = LanguageSample()
    rows = sample.watch(rows)
    counter = NoteCounter(place, metric.embedder.tokenizer.max_length)
    with counter, Progress(verbose, total) as bar:
        if metric.settings.store is None:
            results = _computed(metric, rows, place, bar)
        else:
            results = _stored_or_computed(metric, Store(metric.settings.store), rows, place, bar)
        for result in results:
            if not quiet:
                f1 = result.measures["f1"]
                at_layer = f1[metric.embedder.layer] if f1.ndim > 1 else f1
                counter.add(result.notes, at_layer.tolist())
            yield result
    if not quiet:
        warn_about_language(sample, metric.settings.lang, counter)


def _computed(metric: Metric, rows: Iterable[Row], place: Place, bar: Progress) -> Iterator[Result]:
    for chunk in token_chunks(metric, rows, place):
        with bar.step(len(chunk)):
            result = score_chunk(metric, chunk)
        yield result


def score_chunk(metric: Metric, chunk: Sequence[TokenRow]) -> Result:
    scores = metric.score(Pairs.of_rows(chunk))
    return _result(metric, scores, [notes_of(metric, row) for row in chunk])


def notes_of(metric: Metric, row: TokenRow) -> Notes:
    candidate, references = row
    return notes.of_row(metric.notes(candidate), list(map(metric.notes, references)))


def score_grid(
    metric: Metric, texts: Sequence[str], others: Sequence[str] | None, quiet: bool = False
) -> Result:
    """Measures of the shape (texts, others), and the notes of `texts`, then of `others`."""

    def place(index: int) -> str:
        return f"texts[{index}]" if index < len(texts) else f"others[{index - len(texts)}]"

    tokens = metric.tokenize([*texts, *(others or ())])
    if metric.settings.long_text == "error":
        for index, text_tokens in enumerate(tokens):
            refuse_if_long(metric.embedder.tokenizer, text_tokens, place(index))
    down = tokens[: len(texts)]
    across = tokens if others is None else tokens[len(texts) :]
    values = metric.score_grid(Grid.of_texts(down, across))
    noticed = [metric.notes(text) for text in tokens]
    if not quiet:
        warn_about(noticed, place, metric.embedder.tokenizer.max_length)
    return _result(metric, values.view(*values.shape[:2], len(down), len(across)), noticed)


def document_frequencies(metric: Metric, documents: Iterable[str]) -> Frequencies:
    tokenized = chain.from_iterable(map(metric.tokenize, blocks(documents, len)))
    return count_documents((t.scored_ids for t in tokenized), metric.embedder.tokenizer.size)


def idf_of(metric: Metric, documents: Iterable[str]) -> TokenWeights:
    listed, default = idf_table(document_frequencies(metric, documents))
    return TokenWeights(listed, default, metric.embedder.tokenizer)


def _result(metric: Metric, values: Tensor, noticed: list[Notes]) -> Result:
    """`values` are (measures, layers, ...)."""
    values = values if metric.settings.all_layers else values[:, 0]
    return Result.of(metric, dict(zip(metric.measures, values, strict=True)), noticed)


def _stored_or_computed(
    metric: Metric, store: Store, rows: Iterable[Row], place: Place, bar: Progress
) -> Iterator[Result]:
    done = 0
    for block in blocks(rows, Row.characters):
        stored = StoredBlock(store, metric.signature, block)
        bar.advance(len(block) - len(stored.missing))
        missing = [block[index] for index in stored.missing]
        numbers = [done + index for index in stored.missing]
        for result in _computed(metric, missing, renumbered(place, numbers), bar):
            stored.add(_to_records(result))
        done += len(block)
        yield _from_records(metric, stored.records())


def _to_records(result: Result) -> list[Any]:
    values = torch.stack(list(result.measures.values())).movedim(-1, 0).tolist()
    return list(zip(values, map(notes.to_names, result.notes), strict=True))


def _from_records(metric: Metric, records: list[Any]) -> Result:
    values, names = zip(*records, strict=True)
    columns = torch.tensor(values, dtype=torch.float32, device="cpu").movedim(0, -1)
    measures = dict(zip(metric.measures, columns.contiguous(), strict=True))
    return Result.of(metric, measures, list(map(notes.from_names, names)))
