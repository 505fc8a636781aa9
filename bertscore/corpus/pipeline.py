"""The one scoring path: tokenize, embed, weigh, match, combine references, rescale."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from bertscore.corpus.chunks import TokenRow, blocks, chunks, map_ahead
from bertscore.corpus.notices import Notice, Tally
from bertscore.errors import InputError, ModelError
from bertscore.metric import matching, references, robust
from bertscore.metric.matching import Embedded
from bertscore.metric.rescaling import rescale
from bertscore.metric.weights import Frequencies, Weights, count_documents, idf_table
from bertscore.model import entailment
from bertscore.model.devices import release_free_memory
from bertscore.model.embedder import Embedder
from bertscore.model.tokens import Tokens
from bertscore.options.inputs import Row
from bertscore.options.settings import Settings
from bertscore.progress import Share, progress

_CHUNK_BYTES, _MIN_CHUNK_TOKENS = 96 * 2**20, 4096

Place = Callable[[int], str]
ROW: Place = "row {}".format


class Scores(NamedTuple):
    """CPU float32 tensors of shape (pairs,), or (layers + 1, pairs) with `all_layers`."""

    precision: Tensor
    recall: Tensor
    f1: Tensor


class Scored(NamedTuple):
    values: Tensor  # (3, layers, rows)
    notices: list[frozenset[Notice]]  # by row


@dataclass(frozen=True)
class Pipeline:
    """Never changed, only replaced, so threads can share one."""

    settings: Settings
    embedder: Embedder
    weights: Weights
    baseline: Tensor | None  # (3, layers)
    batch_size: int

    measures: ClassVar[int] = 3  # precision, recall, F1, and any that a subclass's `finish` adds

    def run(
        self,
        rows: Iterable[Row],
        *,
        verbose: bool = False,
        total: int | None = None,
        place: Place = ROW,
    ) -> Iterator[Scored]:
        """Score chunk by chunk, in order, then warn once about what was noticed."""
        tally = Tally(self.embedder.tokenizer.max_length, place)
        try:
            with progress(verbose, total) as advance:
                pieces = chunks(self.tokenize_rows(rows, place), self.chunk_tokens)
                for number, chunk in enumerate(pieces):
                    if number:
                        release_free_memory()
                    share = Share(advance, len(chunk))
                    scored = self.score_chunk(chunk, share)
                    share.finish()
                    f1 = scored.values[2, self.shown_layer].tolist()
                    for notices, value in zip(scored.notices, f1, strict=True):
                        tally.add(notices, value)
                    yield scored
        except GeneratorExit:  # the caller has used the scores so far
            tally.warn()
            raise
        tally.warn()

    def score(self, rows: Sequence[Row], *, verbose: bool = False, place: Place = ROW) -> Scored:
        if self.settings.long_text == "error":
            for _ in self.tokenize_rows(rows, place):  # fail before the work, not hours into it
                pass
        parts = list(self.run(rows, verbose=verbose, total=len(rows), place=place))
        values = torch.cat([self.zeros(0), *(part.values for part in parts)], 2)
        return Scored(values, [notices for part in parts for notices in part.notices])

    def score_chunk(self, chunk: Sequence[TokenRow], share: Share | None = None) -> Scored:
        pairs = [
            (number, row.candidate, reference)
            for number, row in enumerate(chunk)
            for reference in row.references
            if not (row.candidate.blank or reference.blank)
        ]
        raw, weightless = self.zeros(len(chunk)), set[int]()
        if pairs:
            owners, cands, refs = zip(*pairs, strict=True)
            # Under a preset, most of the work comes after the embedding.
            first = None if self.settings.model.preset else share
            left, right, weightless = self.embed(cands, refs, first)
            matched = self.revise(matching.match_pairs(left, right, self.power), cands, refs, share)
            raw = references.combine(
                self.finish(matched), torch.tensor(owners), len(chunk), self.settings.multi_ref
            )
        notices = [_row_notices(row, weightless) for row in chunk]
        return Scored(rescale(raw, self.baseline), notices)

    def embed(
        self, cands: Sequence[Tokens], refs: Sequence[Tokens], share: Share | None = None
    ) -> tuple[list[Embedded], list[Embedded], set[int]]:
        """Both sides' vectors and weights, and the `id` of each text that had no IDF weight."""
        texts = [*cands, *refs]
        vectors = self.embedder.embed(cands, refs, self.batch_size, share)
        distinct = {id(tokens): tokens for tokens in texts}
        weighed = {key: self.weights.shares(tokens.scored_ids) for key, tokens in distinct.items()}
        embedded = [Embedded(v, weighed[id(t)][0]) for v, t in zip(vectors, texts, strict=True)]
        weightless = {key for key, (_, is_weightless) in weighed.items() if is_weightless}
        return embedded[: len(cands)], embedded[len(cands) :], weightless

    def revise(
        self,
        matched: Tensor,
        cands: Iterable[Tokens],
        refs: Iterable[Tokens],
        share: Share | None = None,
    ) -> Tensor:
        """Apply the preset, if any, to (2, layers, ...) with one place for each pair."""
        if not self.settings.model.preset:
            return matched
        margins = entailment.margins(self.embedder, list(cands), list(refs), self.batch_size, share)
        return robust.revise(matched.cpu(), margins.view_as(matched))

    def finish(self, matched: Tensor) -> Tensor:
        """Precision and recall on the device, to precision, recall and F1 on the host."""
        matched = matched.cpu()  # the one wait for the device in a chunk
        if not matched.isfinite().all():
            raise ModelError(
                f"{self.settings.model.source.name!r} gave vectors that are not finite, in "
                f"{self.embedder.encoder.dtype_name}. Use dtype='float32', and check the weights."
            )
        return matching.with_f1(matched)

    def tokenize(self, texts: Sequence[str], spans: bool = False) -> list[Tokens]:
        return self.embedder.tokenizer(texts, self.settings.long_text != "window", spans)

    def tokenize_rows(self, rows: Iterable[Row], place: Place = ROW) -> Iterator[TokenRow]:
        # On a CPU the model needs every core; an accelerator leaves them free to tokenize.
        each = map if self.embedder.encoder.device.type == "cpu" else map_ahead
        pieces = blocks(rows, lambda row: len(row.candidate) + sum(map(len, row.references)))
        for number, row in enumerate(chain.from_iterable(each(self._tokenize_block, pieces))):
            if self.settings.long_text == "error":
                self.check_length(row.candidate, f"The candidate in {place(number)}")
                for reference in row.references:
                    self.check_length(reference, f"A reference in {place(number)}")
            yield row

    def check_length(self, tokens: Tokens, where: str) -> None:
        if self.settings.long_text == "error" and Notice.TRUNCATED in tokens.notices:
            raise InputError(
                f"{where} has {tokens.length:,} tokens; the model's limit is "
                f"{self.embedder.tokenizer.max_length}. Use long_text='window' to score all of "
                "it, or 'truncate' to score its start."
            )

    def document_frequencies(self, documents: Iterable[str]) -> Frequencies:
        tokenized = chain.from_iterable(map(self.tokenize, blocks(documents, len)))
        return count_documents((t.scored_ids for t in tokenized), self.embedder.tokenizer.size)

    def idf_of(self, documents: Iterable[str]) -> Weights:
        return Weights(*idf_table(self.document_frequencies(documents)), self.embedder.tokenizer)

    def as_scores(self, values: Tensor) -> Scores:
        return Scores(*(values if self.settings.model.all_layers else values[:, 0]))

    def zeros(self, *shape: int) -> Tensor:
        shape = (self.measures, len(self.embedder.layers), *shape)
        return torch.zeros(shape, dtype=torch.float32, device="cpu")

    @property
    def power(self) -> float:
        return robust.FITTED.power if self.settings.model.preset else 1.0

    @property
    def shown_layer(self) -> int:
        """The index on the layer axis that stands for the scorer where one number is needed."""
        return self.embedder.layers.index(self.embedder.layer)

    @property
    def chunk_tokens(self) -> int:
        token_bytes = 4 * self.embedder.encoder.width * len(self.embedder.layers)
        return max(_MIN_CHUNK_TOKENS, _CHUNK_BYTES // token_bytes)

    def _tokenize_block(self, rows: list[Row]) -> list[TokenRow]:
        texts = list(dict.fromkeys(t for row in rows for t in (row.candidate, *row.references)))
        tokens = dict(zip(texts, self.tokenize(texts), strict=True))
        return [TokenRow(tokens[c], tuple(tokens[r] for r in refs)) for c, refs in rows]


def _row_notices(row: TokenRow, weightless: set[int]) -> frozenset[Notice]:
    texts = [row.candidate, *row.references]
    notices = frozenset().union(*(tokens.notices for tokens in texts))
    if Notice.BLANK in notices and not (
        row.candidate.blank or all(r.blank for r in row.references)
    ):
        notices = notices - {Notice.BLANK} | {Notice.BLANK_REFERENCE}
    if weightless and any(id(tokens) in weightless for tokens in texts):
        notices |= {Notice.EQUAL_WEIGHTS}
    return notices
