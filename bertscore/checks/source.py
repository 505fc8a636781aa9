"""A source, ready to be searched for the sentences that bear on a claim."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from bertscore.checks.sentences import split
from bertscore.checks.words import words
from bertscore.corpus.chunks import chunks
from bertscore.metric.matching import similarity
from bertscore.model.devices import send
from bertscore.model.embedder import Embedder


class Source:
    def __init__(self, passages: Sequence[str], lang: str, embedder: Embedder) -> None:
        found = [(n, one) for n, text in enumerate(passages) for one in split(text, lang)]
        tokens = embedder.tokenizer([one.words for _, one in found], False) if found else []
        found = [entry for entry, own in zip(found, tokens, strict=True) if not own.blank]
        self.passages, self.tokens = passages, [own for own in tokens if not own.blank]
        self.spans = [(passage, one.start, one.end) for passage, one in found]
        self.numbers = {one.words.casefold(): n for n, (_, one) in enumerate(found)}
        self.word_pairs = set(pairwise(word for _, one in found for word in words(one.words)))
        self._slices: list[tuple[Tensor, Tensor]] = []  # vectors, and the sentence of each
        done = 0
        for chunk in chunks(((own, ()) for own in self.tokens), embedder.chunk_tokens):
            sentences = [own for own, _ in chunk]
            vectors = embedder.embed([], sentences, embedder.settings.most_rows)
            parts = [inner(vectors[own], embedder) for own in sentences]
            owners = np.repeat(np.arange(done, done := done + len(parts)), list(map(len, parts)))
            self._slices.append((torch.cat(parts).half(), send(owners, embedder.encoder.device)))

    def cover(self, claim: Tensor, most: int) -> list[int]:
        """The sentences that together match the claim's vectors best, the most useful first."""
        best = claim.new_full((len(self.spans), len(claim)), -1.0)
        for vectors, owners in self._slices:
            cosines = similarity(vectors.float(), claim)
            best.scatter_reduce_(0, owners[:, None].expand_as(cosines), cosines, "amax")
        matches, chosen = best.cpu().numpy(), list[int]()
        while len(chosen) < min(most, len(matches)):
            gains = np.maximum(matches, matches[chosen].max(0, initial=-1)).mean(1)
            gains[chosen] = -np.inf
            chosen.append(int(gains.round(5).argmax()))  # so that rounding does not break a tie
        return chosen


def inner(vectors: Tensor, embedder: Embedder) -> Tensor:
    """(tokens, width), without the special tokens."""
    tokenizer = embedder.tokenizer
    return vectors[0, len(tokenizer.prefix) : vectors.shape[1] - len(tokenizer.suffix)]
