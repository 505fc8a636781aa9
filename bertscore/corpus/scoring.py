"""Take rows of strings through a metric, a chunk at a time, and warn about what was noticed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from bertscore import progress
from bertscore.corpus import recall
from bertscore.corpus.chunks import blocks, chunks, map_ahead
from bertscore.corpus.notices import Tally
from bertscore.corpus.result import Result
from bertscore.errors import InputError
from bertscore.metric.bertscore import BERTScore, Observer
from bertscore.metric.pairs import Grid, Pairs, TokenRow
from bertscore.metric.weights import Frequencies, Weights, count_documents, idf_table
from bertscore.model.devices import release_free_memory
from bertscore.model.tokens import Tokens
from bertscore.notes import Note, Notes
from bertscore.options.inputs import ROW, Place, Row


def score_rows(
    metric: BERTScore, rows: Sequence[Row], verbose: bool, place: Place, quiet: bool = False
) -> Result:
    if metric.settings.long_text == "error":
        for _ in tokenize_rows(metric, rows, place):  # fail before the work, not hours into it
            pass
    parts = list(score_chunks(metric, rows, verbose, len(rows), place, quiet))
    return Result.joined(parts or [score_chunk(metric, [])])


def score_chunks(
    metric: BERTScore,
    rows: Iterable[Row],
    verbose: bool,
    total: int | None,
    place: Place,
    quiet: bool = False,
) -> Iterator[Result]:
    results = _recalled if metric.settings.store else _computed
    limit = metric.embedder.tokenizer.max_length
    with Tally(limit, place) as tally, progress.bar(verbose, total) as step:
        for result in results(metric, rows, place, step):
            if not quiet:
                f1 = result.measures["f1"]
                tally.add(result.notes, (f1[metric.embedder.layer] if f1.ndim > 1 else f1).tolist())
            yield result


def _computed(
    metric: BERTScore, rows: Iterable[Row], place: Place, step: progress.Step
) -> Iterator[Result]:
    tokenized = tokenize_rows(metric, rows, place)
    for number, chunk in enumerate(chunks(tokenized, metric.embedder.chunk_tokens)):
        if number:
            release_free_memory()
        with step(len(chunk)):
            result = score_chunk(metric, chunk)
        yield result


def _recalled(
    metric: BERTScore, rows: Iterable[Row], place: Place, step: progress.Step
) -> Iterator[Result]:
    def compute(rows: list[Row], place: Place, step: progress.Step) -> Iterator[list[Any]]:
        return map(Result.to_records, _computed(metric, rows, place, step))

    found = recall.records(rows, compute, metric.settings.store, metric.signature, place, step)
    return (Result.from_records(metric, records) for records in found)


def score_chunk(
    metric: BERTScore, chunk: Sequence[TokenRow], observe: Observer | None = None
) -> Result:
    values = metric.score(Pairs.of_rows(chunk), observe)
    return Result.of(metric, values, [_row_notes(metric, *row) for row in chunk])


def score_grid(metric: BERTScore, texts: Sequence[str], others: Sequence[str] | None) -> Result:
    """Measures of the shape (texts, others), and the notes of `texts`, then of `others`."""

    def place(index: int) -> str:
        return f"texts[{index}]" if index < len(texts) else f"others[{index - len(texts)}]"

    tokens = metric.tokenize([*texts, *(others or ())])
    for index, one in enumerate(tokens):
        check_length(metric, one, place(index))
    down, across = tokens[: len(texts)], tokens if others is None else tokens[len(texts) :]
    values = metric.score(Grid.of_texts(down, across))
    notes = [metric.notes([one]) for one in tokens]
    with Tally(metric.embedder.tokenizer.max_length, place) as tally:
        tally.add(notes)
    return Result.of(metric, values.view(*values.shape[:2], len(down), len(across)), notes)


def tokenize_rows(
    metric: BERTScore, rows: Iterable[Row], place: Place = ROW, spans: bool = False
) -> Iterator[TokenRow]:
    # On a CPU the model needs every core; an accelerator leaves them free to tokenize.
    each = map if metric.embedder.encoder.device.type == "cpu" else map_ahead
    tokenized = each(partial(_tokenize_block, metric, spans), blocks(rows, Row.characters))
    for number, (candidate, references) in enumerate(chain.from_iterable(tokenized)):
        if metric.settings.long_text == "error":
            check_length(metric, candidate, f"The candidate in {place(number)}")
            for reference in references:
                check_length(metric, reference, f"A reference in {place(number)}")
        yield candidate, references


def check_length(metric: BERTScore, tokens: Tokens, where: str) -> None:
    if metric.settings.long_text == "error" and Note.TRUNCATED in tokens.notes:
        raise InputError(
            f"{where} has {tokens.length:,} tokens; the model's limit is "
            f"{metric.embedder.tokenizer.max_length}. Use long_text='window' to score all of "
            "it, or 'truncate' to score its start."
        )


def document_frequencies(metric: BERTScore, documents: Iterable[str]) -> Frequencies:
    tokenized = chain.from_iterable(map(metric.tokenize, blocks(documents, len)))
    return count_documents((t.scored_ids for t in tokenized), metric.embedder.tokenizer.size)


def idf_of(metric: BERTScore, documents: Iterable[str]) -> Weights:
    return Weights(*idf_table(document_frequencies(metric, documents)), metric.embedder.tokenizer)


def _tokenize_block(metric: BERTScore, spans: bool, rows: list[Row]) -> list[TokenRow]:
    texts = list(dict.fromkeys(t for row in rows for t in (row.candidate, *row.references)))
    tokens = dict(zip(texts, metric.tokenize(texts, spans), strict=True))
    return [(tokens[candidate], [tokens[r] for r in refs]) for candidate, refs in rows]


def _row_notes(metric: BERTScore, candidate: Tokens, references: Sequence[Tokens]) -> Notes:
    notes = metric.notes([candidate, *references])
    if Note.BLANK in notes and not (candidate.blank or all(r.blank for r in references)):
        return notes - {Note.BLANK} | {Note.BLANK_REFERENCE}
    return notes
