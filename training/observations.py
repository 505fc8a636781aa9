"""Keep on disk what a model makes of each pass, so that fits and reports compute it once."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch

from bertscore import Checker
from bertscore.checks.observing import Observation, Sides, observed
from bertscore.checks.readers import Reader
from bertscore.model.embedder import Embedder
from bertscore.model.network.adapters import Frozen


class SavedObservations:
    """It is called as `observed` is. A token takes 6 KB. Processes may share the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "observations"
        self._folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, embedder: Embedder, batch: Sequence[Sides]) -> list[Observation]:
        self._keep(embedder, self._missing(embedder, batch))
        return [self._read(self._path(embedder, sides)) for sides in batch]

    def fill(self, embedder: Embedder, passes: Sequence[Sides]) -> None:
        missing = self._missing(embedder, passes)
        for attempt in embedder.encoder.batches([sum(map(len, s)) + 3 for s in missing], 64):
            with attempt as batch:
                self._keep(embedder, self._missing(embedder, [missing[index] for index in batch]))

    def _missing(self, embedder: Embedder, passes: Sequence[Sides]) -> list[Sides]:
        return [sides for sides in passes if not self._path(embedder, sides).exists()]

    def _path(self, embedder: Embedder, sides: Sides) -> Path:
        key = repr([embedder.checkpoint.revision, *(ids.tolist() for ids in sides)])
        return self._folder / hashlib.sha256(key.encode()).hexdigest()[:24]

    def _keep(self, embedder: Embedder, batch: Sequence[Sides]) -> None:
        for sides, (frozen, max_cosine) in zip(
            batch, batch and observed(embedder, batch), strict=True
        ):
            tensors = {
                "inputs": frozen.inputs.half().contiguous(),
                "start": torch.tensor(frozen.start),
                "max_cosine": max_cosine.contiguous(),
            }
            path = self._path(embedder, sides)
            safetensors.torch.save_file(tensors, draft := path.with_suffix(f".{os.getpid()}"))
            draft.replace(path)

    def _read(self, path: Path) -> Observation:
        tensors = safetensors.torch.load_file(path)
        return Observation(Frozen(tensors["inputs"], int(tensors["start"])), tensors["max_cosine"])


class SavingChecker(Checker):
    """The default one, but a head that was fitted again is measured without the long passes."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._observe = SavedObservations(folder)

    def _reader(self, default_model: str, heads: Sequence[str]) -> Reader:
        return replace(super()._reader(default_model, heads), observe=self._observe)
