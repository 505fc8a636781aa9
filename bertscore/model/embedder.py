"""A loaded model that turns tokens into unit vectors, and remembers the recent ones."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from bertscore.errors import InputError, ModelError
from bertscore.model import loading
from bertscore.model.devices import find_device, send
from bertscore.model.encoder import Encoder
from bertscore.model.network.dtypes import Network, choose_dtype
from bertscore.model.tokenizing.tokens import Ids, Tokenizer, Tokens
from bertscore.model.tokenizing.windows import windows
from bertscore.model.vector_cache import VectorCache
from bertscore.options.settings import Settings

_CHUNK_BYTES = 96 * 2**20
_MIN_CHUNK_TOKENS = 4096
_PART_TOKENS = 8192


class Embedder:
    def __init__(
        self,
        settings: Settings,
        checkpoint: loading.Checkpoint,
        encoder: Encoder,
        cache: VectorCache | None = None,
    ) -> None:
        self.settings = settings.without_user_objects()
        self.checkpoint = checkpoint
        self.encoder = encoder
        self.tokenizer = Tokenizer(checkpoint, settings)
        self.cache = cache or VectorCache(settings.cache_mb)

    @property
    def layer(self) -> int:
        chosen = self.settings.num_layers
        return self.checkpoint.depth if chosen is None else chosen

    @property
    def layers(self) -> list[int]:
        return list(range(self.checkpoint.depth + 1)) if self.settings.all_layers else [self.layer]

    @classmethod
    def load(cls, settings: Settings, head: loading.Head | None = None) -> "Embedder":
        device = find_device(settings.device)  # a wrong name should not cost a download first
        checkpoint, factory = loading.load(settings, head)
        dtype = choose_dtype(settings.dtype, device, checkpoint.spec, bool(head))
        encoder = Encoder(checkpoint, factory, device, dtype)
        return cls(settings, checkpoint, encoder)

    def with_settings(self, settings: Settings) -> "Embedder":
        """The same model and cache, for settings that differ only in what needs no loading."""
        return Embedder(settings, self.checkpoint, self.encoder, self.cache)

    def moved_to(self, device: str | None) -> "Embedder":
        """The same model on another device. This embedder stays as it is."""
        settings = replace(self.settings, device=device)
        checkpoint = self.checkpoint
        target = find_device(device)
        best = choose_dtype(settings.dtype, target, checkpoint.spec, bool(checkpoint.head))
        can_reload = checkpoint.commit or os.path.isdir(settings.name)
        if best != self.encoder.dtype_name and can_reload:  # "fast" starts from float32 weights
            with suppress(InputError):
                pinned = replace(settings, revision=checkpoint.commit)
                again, factory = loading.load(pinned, checkpoint.head)
                if again.revision == checkpoint.revision:
                    return Embedder(
                        settings, checkpoint, Encoder(checkpoint, factory, target, best)
                    )
        return Embedder(settings, checkpoint, self.encoder.moved_to(target, best))

    def __reduce__(self) -> tuple[Any, ...]:
        """With its network built, so that the pickle needs no files."""
        encoder = self.encoder
        return _unpickled, (self.settings, self.checkpoint, encoder.network, encoder.dtype_name)

    @property
    def chunk_tokens(self) -> int:
        """How many tokens' vectors a caller should ask for at once."""
        return max(_MIN_CHUNK_TOKENS, _CHUNK_BYTES // (4 * self.encoder.width * len(self.layers)))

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
            "dtype": self.encoder.dtype_name,
        }

    def embed(
        self, candidates: Sequence[Tokens], references: Sequence[Tokens], batch_size: int | None
    ) -> dict[Tokens, Tensor]:
        """Each text's vectors: (layers, scored tokens, width). Equal texts are encoded once."""
        how = f"{self.layer} {self.tokenizer.max_length} ".encode()  # the limit sets the windows
        keys = {tokens: how + tokens.ids.tobytes() for tokens in [*candidates, *references]}
        distinct = {key: tokens.ids for tokens, key in keys.items()}
        by_key = {key: hit for key in distinct if (hit := self.cache.get(key)) is not None}
        missing = {key: ids for key, ids in distinct.items() if key not in by_key}
        by_key.update(self._encode(missing, batch_size))
        reference_keys = {keys[tokens] for tokens in references}
        for key, vectors in by_key.items():
            self.cache.put(key, vectors, key in reference_keys)
        return {
            t: by_key[key] if t.kept is None else by_key[key][:, send(t.kept, self.encoder.device)]
            for t, key in keys.items()
        }

    def embed_in_parts(self, tokens: Tokens, batch_size: int | None) -> Iterator[Tensor]:
        """As `embed`, for one text, of whose vectors only a few thousand are held at once."""
        cut = windows(tokens.ids, self.tokenizer)
        count = max(_PART_TOKENS // self.tokenizer.max_length // len(self.layers), 1)
        for part in (cut[start : start + count] for start in range(0, len(cut), count)):
            found = dict(self.encoder.vectors([w.ids for w in part], self.layers, batch_size))
            yield torch.cat([found[index][:, w.keep] for index, w in enumerate(part)], 1)

    def check_finite(self, values: Tensor) -> None:
        """Refuse scores or logits that hold NaN or infinity. They must be on the host."""
        if not values.isfinite().all():
            raise ModelError(
                f"{self.settings.name!r} gave values that are not finite, in "
                f"{self.encoder.dtype_name}. Use dtype='float32', and check the weights."
            )

    def _encode(
        self, texts: dict[bytes, Ids], batch_size: int | None
    ) -> Iterator[tuple[bytes, Tensor]]:
        cut = {key: windows(ids, self.tokenizer) for key, ids in texts.items()}
        jobs = [(key, window) for key, parts in cut.items() for window in parts]
        sequences = [window.ids for _, window in jobs]
        waiting: defaultdict[bytes, dict[int, Tensor]] = defaultdict(dict)
        for index, vectors in self.encoder.vectors(sequences, self.layers, batch_size):
            key, window = jobs[index]
            if len(cut[key]) == 1:
                yield key, vectors
                continue
            waiting[key][index] = vectors[:, window.keep].clone()
            if len(waiting[key]) == len(cut[key]):
                yield key, torch.cat([part for _, part in sorted(waiting.pop(key).items())], 1)


def _unpickled(
    settings: Settings, checkpoint: loading.Checkpoint, network: Network, dtype: str
) -> Embedder:
    return Embedder(settings, checkpoint, Encoder(checkpoint, network, network.device, dtype))
