"""Take rows of strings through a metric, a chunk at a time, and warn about what was noticed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from bertscore import notes, progress
from bertscore.corpus import pipeline
from bertscore.corpus.chunks import blocks, chunks, map_ahead
from bertscore.corpus.notices import Tally, warn_about
from bertscore.corpus.result import Result
from bertscore.metric.bertscore import BERTScoreMetric, Observer
from bertscore.metric.pairs import Grid, Pairs, TokenRow
from bertscore.metric.weights import Frequencies, TokenWeights, count_documents, idf_table
from bertscore.model.devices import release_free_memory
from bertscore.model.tokenizing.tokens import Tokens
from bertscore.notes import Notes
from bertscore.options.inputs import ROW, Place, Row


def score_rows(
    metric: BERTScoreMetric, rows: Sequence[Row], verbose: bool, place: Place, quiet: bool = False
) -> Result:
    if metric.settings.long_text == "error":
        for _ in tokenize_rows(metric, rows, place):  # fail before the work, not hours into it
            pass
    parts = list(score_chunks(metric, rows, verbose, len(rows), place, quiet))
    return Result.joined(parts or [score_chunk(metric, [])])


def score_chunks(
    metric: BERTScoreMetric,
    rows: Iterable[Row],
    verbose: bool,
    total: int | None,
    place: Place,
    quiet: bool = False,
) -> Iterator[Result]:
    return pipeline.run(_Scoring(metric), rows, verbose, total, place, quiet)


@dataclass(frozen=True)
class _Scoring:
    """A metric as a job for the pipeline."""

    metric: BERTScoreMetric

    @property
    def store(self) -> str | None:
        return self.metric.settings.store

    @property
    def signature(self) -> str:
        """With the language, which moves no score, but decides a row's notes."""
        lang = self.metric.settings.lang
        return self.metric.signature + (f"|lang:{lang}" if lang else "")

    def compute(self, rows: Iterable[Row], place: Place, step: progress.Step) -> Iterator[Result]:
        tokenized = tokenize_rows(self.metric, rows, place)
        for number, chunk in enumerate(chunks(tokenized, self.metric.embedder.chunk_tokens)):
            if number:
                release_free_memory()
            with step(len(chunk)):
                result = score_chunk(self.metric, chunk)
            yield result

    def to_records(self, part: Result) -> list[Any]:
        return part.to_records()

    def from_records(self, records: list[Any]) -> Result:
        return Result.from_records(self.metric, records)

    def count_notes(self, part: Result, tally: Tally) -> None:
        f1, embedder = part.measures["f1"], self.metric.embedder
        f1 = f1[embedder.layer] if f1.ndim > 1 else f1
        tally.add(part.notes, f1.tolist(), embedder.tokenizer.max_length)


def score_chunk(
    metric: BERTScoreMetric, chunk: Sequence[TokenRow], observe: Observer | None = None
) -> Result:
    values = metric.score(Pairs.of_rows(chunk), observe)
    return Result.of(metric, values, [_row_notes(metric, *row) for row in chunk])


def score_grid(
    metric: BERTScoreMetric, texts: Sequence[str], others: Sequence[str] | None
) -> Result:
    """Measures of the shape (texts, others), and the notes of `texts`, then of `others`."""

    def place(index: int) -> str:
        return f"texts[{index}]" if index < len(texts) else f"others[{index - len(texts)}]"

    tokens = metric.tokenize([*texts, *(others or ())])
    for index, text_tokens in enumerate(tokens):
        check_length(metric, text_tokens, place(index))
    down, across = tokens[: len(texts)], tokens if others is None else tokens[len(texts) :]
    values = metric.score(Grid.of_texts(down, across))
    noticed = [metric.notes([text]) for text in tokens]
    warn_about(noticed, place, metric.embedder.tokenizer.max_length)
    return Result.of(metric, values.view(*values.shape[:2], len(down), len(across)), noticed)


def tokenize_rows(
    metric: BERTScoreMetric, rows: Iterable[Row], place: Place = ROW, spans: bool = False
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


def check_length(metric: BERTScoreMetric, tokens: Tokens, where: str) -> None:
    if metric.settings.long_text == "error":
        remedy = "Use long_text='window' to score all of it, or 'truncate' to score its start."
        metric.embedder.tokenizer.check_length(tokens, where, remedy)


def document_frequencies(metric: BERTScoreMetric, documents: Iterable[str]) -> Frequencies:
    tokenized = chain.from_iterable(map(metric.tokenize, blocks(documents, len)))
    return count_documents((t.scored_ids for t in tokenized), metric.embedder.tokenizer.size)


def idf_of(metric: BERTScoreMetric, documents: Iterable[str]) -> TokenWeights:
    return TokenWeights(
        *idf_table(document_frequencies(metric, documents)), metric.embedder.tokenizer
    )


def _tokenize_block(metric: BERTScoreMetric, spans: bool, rows: list[Row]) -> list[TokenRow]:
    keys = [[(text, row.question) for text in (row.candidate, *row.references)] for row in rows]
    distinct = list(dict.fromkeys(chain.from_iterable(keys)))
    texts, questions = zip(*distinct, strict=True)
    tokens = dict(zip(distinct, metric.tokenize(texts, spans, questions), strict=True))
    return [(tokens[candidate], [tokens[key] for key in others]) for candidate, *others in keys]


def _row_notes(metric: BERTScoreMetric, candidate: Tokens, references: Sequence[Tokens]) -> Notes:
    return notes.of_row(metric.notes([candidate]), [metric.notes([text]) for text in references])
