"""Keep the encoder's output on disk, so that training and the benchmarks compute it once."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch

from bertscore import Checker
from bertscore.checks.models.classifiers import Classifier
from bertscore.checks.models.encoding import Encoded, InputIds, encode
from bertscore.model.embedder import Embedder


class SavedEncodings:
    """It is called as `encode` is. A token takes up to 6 KB. Processes may share the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "encodings"
        self._folder.mkdir(parents=True, exist_ok=True)

    def __call__(
        self, embedder: Embedder, batch: Sequence[InputIds], layers: Sequence[int]
    ) -> list[Encoded]:
        model = [embedder.checkpoint.revision, embedder.encoder.dtype_name, list(layers)]
        keys = [repr([model, *(part.tolist() for part in ids)]) for ids in batch]
        paths = [self._folder / hashlib.sha256(key.encode()).hexdigest()[:24] for key in keys]
        missing = {path: ids for path, ids in zip(paths, batch, strict=True) if not path.exists()}
        if missing:
            results = encode(embedder, list(missing.values()), layers)
            for path, encoded in zip(missing, results, strict=True):
                _save(encoded, path)
        return [_load(path, embedder) for path in paths]


def _save(encoded: Encoded, path: Path) -> None:
    tensors = {name: tensor.half().contiguous() for name, tensor in encoded._asdict().items()}
    partial = path.with_suffix(f".{os.getpid()}")
    safetensors.torch.save_file(tensors, partial)
    partial.replace(path)


def _load(path: Path, embedder: Embedder) -> Encoded:
    tensors = safetensors.torch.load_file(path, str(embedder.encoder.device))
    return Encoded(**{name: tensor.float() for name, tensor in tensors.items()})


class SavingChecker(Checker):
    """The default checker. With it, a retrained head is measured without the slow encoding."""

    def __init__(self, folder: Path, **options: Any) -> None:
        super().__init__(**options)
        self._encode = SavedEncodings(folder)

    def _classifier(self, languages: str, heads: Mapping[str, str]) -> Classifier:
        return replace(super()._classifier(languages, heads), encode=self._encode)
