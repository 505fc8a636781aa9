"""A loaded model that turns tokens into unit vectors, and remembers the recent ones."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from bertscore.metric import robust
from bertscore.model import loading
from bertscore.model.cache import VectorCache
from bertscore.model.devices import find_device, send
from bertscore.model.encoder import Encoder
from bertscore.model.tokens import Ids, Tokenizer, Tokens
from bertscore.model.windows import windows
from bertscore.options.settings import ModelSettings


class Embedder:
    def __init__(self, settings: ModelSettings, checkpoint: loading.Checkpoint) -> None:
        self.settings, self.checkpoint = settings, checkpoint
        self.tokenizer = Tokenizer(checkpoint, published=not settings.use_fast_tokenizer)
        self.encoder = Encoder(checkpoint, find_device(settings.device), settings.dtype)
        self.cache = VectorCache(settings.cache_mb)
        self.layer = checkpoint.depth if settings.num_layers is None else settings.num_layers
        self.layers = list(range(checkpoint.depth + 1)) if settings.all_layers else [self.layer]
        device = self.encoder.device
        self._moments = robust.shipped_moments().to(device) if settings.preset else None

    @classmethod
    def load(cls, settings: ModelSettings, model: Any = None, tokenizer: Any = None) -> "Embedder":
        find_device(settings.device)  # a wrong name should not cost a download first
        checkpoint = loading.load(
            settings.source,
            None if settings.all_layers else settings.num_layers,
            head="classifier" if settings.preset else None,
            model=model,
            tokenizer=tokenizer,
        )
        if settings.num_layers is not None:
            loading.check_layer(settings.source, settings.num_layers, checkpoint.depth)
        return cls(settings, checkpoint)

    def on(self, device: str | None) -> "Embedder":
        """Move the model. This embedder must not be used afterwards."""
        return Embedder(replace(self.settings, device=device), self.checkpoint)

    def __reduce__(self) -> tuple[Any, ...]:
        return Embedder, (self.settings, self.checkpoint)

    def embed(
        self,
        candidates: Sequence[Tokens],
        references: Sequence[Tokens],
        batch_size: int,
        advance: Callable[[float], object] | None = None,
    ) -> list[Tensor]:
        """Vectors (layers, scored tokens, width) for the candidates, then the references.

        Equal texts are encoded once. `advance` hears of each further share of the work done.
        """
        texts = [*candidates, *references]
        keys = [tokens.ids.tobytes() for tokens in texts]
        distinct = {key: tokens.ids for key, tokens in zip(keys, texts, strict=True)}
        found = {key: hit for key in distinct if (hit := self.cache.get(key)) is not None}
        missing = {key: ids for key, ids in distinct.items() if key not in found}
        found.update(self._encode(missing, batch_size, advance))
        reference_keys = set(keys[len(candidates) :])
        for key, vectors in found.items():
            self.cache.put(key, vectors, key in reference_keys)
        return [
            found[key] if t.kept is None else found[key][:, send(t.kept, self.encoder.device)]
            for key, t in zip(keys, texts, strict=True)
        ]

    def _encode(
        self, texts: dict[bytes, Ids], batch_size: int, advance: Callable[[float], object] | None
    ) -> Iterator[tuple[bytes, Tensor]]:
        cut = {key: windows(ids, self.tokenizer) for key, ids in texts.items()}
        jobs = [(key, window) for key, parts in cut.items() for window in parts]
        sequences = [window.ids for _, window in jobs]
        total = sum(map(len, sequences))
        waiting: defaultdict[bytes, dict[int, Tensor]] = defaultdict(dict)
        for index, vectors in self.encoder.unit_vectors(sequences, self.layers, batch_size):
            key, window = jobs[index]
            if self._moments is not None:
                vectors = robust.standardize(vectors, self._moments)
            if advance:
                advance(len(window.ids) / total)
            if len(cut[key]) == 1:
                yield key, vectors
                continue
            waiting[key][index] = vectors[:, window.keep].clone()
            if len(waiting[key]) == len(cut[key]):
                yield key, torch.cat([part for _, part in sorted(waiting.pop(key).items())], 1)
