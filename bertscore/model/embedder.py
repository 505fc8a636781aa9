"""A loaded model that turns tokens into unit vectors, and remembers the recent ones."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from torch import Tensor

from bertscore.errors import InputError, ModelError
from bertscore.model.devices import find_device, send
from bertscore.model.encoder import Encoder
from bertscore.model.fast import choose_dtype
from bertscore.model.loading import checkpoints
from bertscore.model.network import Network
from bertscore.model.ragged import Ids, Mask, Ragged, numbered
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.model.tokenizing.windows import DROPPED, model_inputs, placed, windows
from bertscore.model.vector_cache import VectorCache, with_room
from bertscore.options.settings import Settings

_FEWEST_CHUNK_TOKENS, _MOST_CHUNK_TOKENS = 4096, 2**18
_VECTORS = "the vectors of a chunk of texts"
_PART_TOKENS = 8192


class Embedder:
    def __init__(
        self,
        settings: Settings,
        checkpoint: checkpoints.Checkpoint,
        encoder: Encoder,
        cache: VectorCache | None = None,
    ) -> None:
        self.settings = settings.without_user_objects()
        self.checkpoint = checkpoint
        self.encoder = encoder
        self.tokenizer = Tokenizer(checkpoint.vocabulary, checkpoint.spec, settings)
        self.cache = cache or VectorCache(settings.cache_mb)

    @property
    def layer(self) -> int:
        chosen = self.settings.num_layers
        return self.checkpoint.depth if chosen is None else chosen

    @property
    def layers(self) -> list[int]:
        return list(range(self.checkpoint.depth + 1)) if self.settings.all_layers else [self.layer]

    @classmethod
    def load(cls, settings: Settings, head: checkpoints.Head | None = None) -> "Embedder":
        device = find_device(settings.device)  # a wrong name should not cost a download first
        checkpoint, factory = checkpoints.load(settings, head)
        dtype = choose_dtype(
            settings.dtype, device, checkpoint.spec, bool(head), settings.suits_int8
        )
        encoder = Encoder(checkpoint, factory, device, dtype)
        return cls(settings, checkpoint, encoder)

    def with_settings(self, settings: Settings) -> "Embedder":
        """The same model and cache, for settings that differ only in what needs no loading."""
        return Embedder(settings, self.checkpoint, self.encoder, self.cache)

    def moved_to(self, device: str | None) -> "Embedder":
        """The same model on another device. This embedder stays as it is."""
        settings = self.settings.changed(device=device)
        checkpoint = self.checkpoint
        target = find_device(device)
        best = choose_dtype(
            settings.dtype, target, checkpoint.spec, bool(checkpoint.head), settings.suits_int8
        )
        can_reload = checkpoint.commit or os.path.isdir(settings.name)
        if best != self.encoder.dtype_name and can_reload:  # "fast" starts from float32 weights
            with suppress(InputError):
                pinned = settings.changed(revision=checkpoint.commit)
                again, factory = checkpoints.load(pinned, checkpoint.head)
                if again.revision == checkpoint.revision:
                    return Embedder(
                        settings, checkpoint, Encoder(checkpoint, factory, target, best)
                    )
        return Embedder(settings, checkpoint, self.encoder.moved_to(target, best))

    def __reduce__(self) -> tuple[Any, ...]:
        """With its network built, so that the pickle needs no files."""
        encoder = self.encoder
        return _unpickled, (self.settings, self.checkpoint, encoder.network, encoder.dtype_name)

    def chunk_tokens(self, layers: Sequence[int]) -> int:
        """How many tokens' vectors a caller should ask for at once."""
        tokens = self.encoder.chunk_bytes // (4 * self.encoder.width * len(layers))
        return min(max(tokens, _FEWEST_CHUNK_TOKENS), _MOST_CHUNK_TOKENS)

    def describe(self) -> dict[str, object]:
        """The model's part of a signature."""
        return {
            "model": self.settings.name,
            "revision": self.checkpoint.revision,
            "layer": "all" if self.settings.all_layers else self.layer,
            "tokenizer": self.tokenizer.digest,
            "leading_space": "yes" if self.tokenizer.leading_space else "no",
            "max_length": self.tokenizer.max_length,
            **({"lowercase": "yes"} if self.settings.lowercase else {}),
            **({"start_token": "yes"} if len(self.tokenizer.start) else {}),
            "dtype": self.encoder.dtype_name,
        }

    def embed(
        self, texts: Ragged, is_reference: Mask, layers: Sequence[int], batch_size: int | None
    ) -> tuple[Tensor, Ragged]:
        """One matrix of unit vectors (layers, tokens, width), and each text's rows in it.

        The matrix is the caller's to change. Equal texts share their rows, and are encoded once.
        At least one text must have ids.
        """
        chosen = np.flatnonzero(texts.lengths)
        how = f"{[*layers]} {self.tokenizer.start} {self.tokenizer.longest} ".encode()
        keys, numbers = numbered(texts.take(chosen).keys(how))
        examples = np.empty(len(keys), np.int64)
        examples[numbers] = chosen
        distinct = texts.take(examples)
        rows = Ragged(np.arange(len(distinct.values)), distinct.lengths)
        is_missing = np.ones(len(keys), bool)

        def parts() -> Iterator[tuple[Ids, Tensor]]:
            for block, hits in self.cache.find(keys).items():
                is_missing[hits] = False
                read = partial(block.read, [keys[hit] for hit in hits], distinct.lengths[hits])
                yield rows.places(np.array(hits)), with_room(read, _VECTORS)
            missing = np.flatnonzero(is_missing)
            inputs = model_inputs(distinct.take(missing), rows.take(missing), self.tokenizer)
            yield from self._encoded(*inputs, layers, batch_size)

        vectors = _assembled(parts(), len(rows.values))
        is_kept_longer = np.zeros(len(keys), bool)
        is_kept_longer[numbers[is_reference[chosen]]] = True
        fresh = np.flatnonzero(is_missing)
        fresh_keys = list(compress(keys, is_missing.tolist()))
        self.cache.put(fresh_keys, vectors, rows.take(fresh), is_kept_longer[fresh])
        return vectors, Ragged(rows.places(numbers), texts.lengths)

    def embed_in_parts(
        self, ids: Ids, layers: Sequence[int], batch_size: int | None
    ) -> Iterator[Tensor]:
        """The vectors of one text, of which only a few thousand are held at once."""
        cut = windows(ids, self.tokenizer)
        count = max(_PART_TOKENS // self.tokenizer.max_length // len(layers), 1)
        for part in (cut[start : start + count] for start in range(0, len(cut), count)):
            rows = np.arange(sum(len(window.ids[window.keep]) for window in part))
            yield _assembled(self._encoded(*placed(part, rows), layers, batch_size), len(rows))

    def check_finite(self, values: Tensor) -> None:
        """Refuse scores or logits that hold NaN or infinity. They must be on the host."""
        if not values.isfinite().all():
            raise ModelError(
                f"{self.settings.name!r} gave values that are not finite, in "
                f"{self.encoder.dtype_name}. Use dtype='float32', and check the weights."
            )

    def _encoded(
        self, sequences: Ragged, places: Ragged, layers: Sequence[int], batch_size: int | None
    ) -> Iterator[tuple[Ids, Tensor]]:
        if len(start := self.tokenizer.start):
            sequences = sequences.wrapped(start, start[:0])
            places = places.wrapped(np.full_like(start, DROPPED), start[:0])
        for batch, vectors in self.encoder.vectors(sequences, layers, batch_size):
            yield places.take(batch).values, vectors


def _assembled(parts: Iterable[tuple[Ids, Tensor]], rows: int) -> Tensor:
    """A matrix from its parts, each with its rows. A spare row takes those that are dropped."""
    matrix = None
    for places, part in parts:
        if matrix is None:
            matrix = with_room(
                partial(part.new_empty, len(part), rows + 1, part.shape[2]), _VECTORS
            )
        matrix.index_copy_(1, send(np.where(places == DROPPED, rows, places), part.device), part)
    assert matrix is not None
    return matrix[:, :rows]


def _unpickled(
    settings: Settings, checkpoint: checkpoints.Checkpoint, network: Network, dtype: str
) -> Embedder:
    return Embedder(settings, checkpoint, Encoder(checkpoint, network, network.device, dtype))
