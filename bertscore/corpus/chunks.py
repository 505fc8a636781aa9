"""Cut a stream of rows into tokenized pieces of work, whose size does not depend on the corpus."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import TypeVar

from bertscore.errors import InputError
from bertscore.metric.metric import Metric
from bertscore.metric.pairs import TokenRow
from bertscore.model.devices import release_free_memory
from bertscore.model.tokenizing.tokens import Tokenizer, Tokens
from bertscore.options.inputs import ROW, Place, Row

T = TypeVar("T")
U = TypeVar("U")

_BLOCK_ITEMS, _BLOCK_CHARACTERS = 1024, 500_000
_CHUNK_PAIRS = 4096


def blocks(
    items: Iterable[T], characters: Callable[[T], int], most: int = _BLOCK_ITEMS
) -> Iterator[list[T]]:
    """As much text as is worth one call to the tokenizer."""
    block = []
    size = 0
    for item in items:
        block.append(item)
        size += characters(item)
        if len(block) >= most or size >= _BLOCK_CHARACTERS:
            yield block
            block = []
            size = 0
    if block:
        yield block


def token_chunks(metric: Metric, rows: Iterable[Row], place: Place) -> Iterator[list[TokenRow]]:
    """Rows whose distinct texts have about as many tokens as the model's budget.

    Neighbours that share their references (systems on one segment, samples for one prompt) stay
    together, up to twice the budget, so that those are encoded once even without a cache.
    """
    budget = metric.embedder.chunk_tokens
    chunk: list[TokenRow] = []
    seen: set[bytes] = set()
    tokens = pairs = 0
    last: list[bytes] = []
    for candidate, group in tokenize_rows(metric, rows, place):
        references = [reference.ids.tobytes() for reference in group]
        allowance = 2 if references == last else 1
        if tokens >= allowance * budget or pairs >= allowance * _CHUNK_PAIRS:
            yield chunk
            release_free_memory()
            chunk = []
            seen = set()
            tokens = 0
            pairs = 0
        fresh = {candidate.ids.tobytes(), *references} - seen
        tokens += sum(map(len, fresh)) // candidate.ids.itemsize
        pairs += len(references)
        seen |= fresh
        last = references
        chunk.append((candidate, group))
    if chunk:
        yield chunk


def tokenize_rows(
    metric: Metric, rows: Iterable[Row], place: Place = ROW, spans: bool = False
) -> Iterator[TokenRow]:
    # On a CPU the model needs every core; an accelerator leaves them free to tokenize.
    each = map if metric.embedder.encoder.device.type == "cpu" else map_ahead
    tokenized = each(partial(_tokenize_block, metric, spans), blocks(rows, Row.characters))
    for number, (candidate, references) in enumerate(chain.from_iterable(tokenized)):
        if metric.settings.long_text == "error":
            tokenizer = metric.embedder.tokenizer
            refuse_if_long(tokenizer, candidate, f"The candidate in {place(number)}")
            for reference in references:
                refuse_if_long(tokenizer, reference, f"A reference in {place(number)}")
        yield candidate, references


def refuse_long_texts(metric: Metric, rows: Iterable[Row], place: Place) -> None:
    """With long_text="error", fail before the work, and not hours into it."""
    if metric.settings.long_text == "error":
        for _ in tokenize_rows(metric, rows, place):
            pass


def refuse_if_long(tokenizer: Tokenizer, tokens: Tokens, where: str) -> None:
    limit = tokenizer.max_length
    if tokens.length > limit:
        raise InputError(
            f"{where} has {tokens.length:,} tokens; the model's limit is {limit}. Split it, or use "
            "long_text='window' to score all of it."
        )


def _tokenize_block(metric: Metric, spans: bool, rows: list[Row]) -> list[TokenRow]:
    keys = [[(text, row.question) for text in (row.candidate, *row.references)] for row in rows]
    distinct = list(dict.fromkeys(chain.from_iterable(keys)))
    texts, questions = zip(*distinct, strict=True)
    tokens = dict(zip(distinct, metric.tokenize(texts, spans, questions), strict=True))
    return [(tokens[candidate], [tokens[key] for key in others]) for candidate, *others in keys]


def map_ahead(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map`, with the next item worked on in a thread while the caller uses this one.

    `items` is read on the caller's thread, since a database cursor allows no other.
    """
    with ThreadPoolExecutor(1) as pool:
        pending = None
        for item in items:
            ready = pending
            pending = pool.submit(work, item)
            if ready:
                yield ready.result()
        if pending:
            yield pending.result()
