"""The forward pass of transformers itself, for every family."""

import copy
import inspect
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bertscore.errors import ModelError
from bertscore.model import families
from bertscore.model.arithmetic import Product, Weights


def _in_float32(product: Product, x: Tensor) -> Tensor:
    return product(x).float()


class StockForward:
    def __init__(self, encoder: Any, weights: Weights, classifier: Any = None) -> None:
        """`classifier` is a model around `encoder`, to be run whole by `classify`."""
        linear = {path: one for path, one in encoder.named_modules() if type(one) is nn.Linear}
        is_as_given = weights.dtype == "float32" and not families.is_known(encoder)
        products = {} if is_as_given else {p: weights.product(p, one) for p, one in linear.items()}
        # New modules around the same weights: our changes, and the hooks that transformers adds
        # on first use, must not reach the checkpoint, which has to stay fit to pickle.
        whole = classifier or encoder
        shared = {id(tensor): tensor for tensor in [*whole.parameters(), *whole.buffers()]}
        self._classifier, encoder = copy.deepcopy((classifier, encoder), shared)
        self._encoder = encoder
        for path, product in products.items():
            encoder.get_submodule(path).forward = partial(_in_float32, product)
        self._depth = families.depth(encoder.config)
        self._is_known = families.is_known(encoder)
        self._stack = families.layer_stack(encoder, self._depth)
        if encoder.config.model_type == "albert":
            self._stack = None  # its list holds shared groups, not layers
        norm = families.FINAL_NORMS[encoder.config.model_type] if self._is_known else None
        self._final_norm = encoder.get_submodule(norm) if norm else torch.nn.Identity()
        takes_cache = "use_cache" in inspect.signature(encoder.forward).parameters
        self._options = {"return_dict": True, **({"use_cache": False} if takes_cache else {})}
        self._lock = threading.Lock()

    def __call__(
        self,
        ids: Tensor,
        real: Tensor,
        lengths: Sequence[int],
        layers: Sequence[int],
        select: Tensor | None = None,
    ) -> Tensor:
        """As `PackedForward`. A final norm is applied to every layer that is asked for."""
        mask = torch.zeros_like(ids).flatten().index_fill_(0, real, 1).view_as(ids)
        with self._lock:
            if self._stack and not self._is_known:
                # Whatever follows an unknown family's last layer must follow each layer of ours.
                states = [self._run(ids, mask, [layer], layer)[0] for layer in layers]
            else:
                states = self._run(ids, mask, layers, max(layers[-1], 1))
        if any(state.shape[0] != len(ids) or state.shape[1] < ids.shape[1] for state in states):
            raise ModelError(
                f"A {self._encoder.config.model_type!r} model does not give one vector per token "
                "at this layer. Use another layer or model."
            )
        places = real if select is None else real[select]
        return torch.stack([s[:, : ids.shape[1]].flatten(0, 1)[places] for s in states])

    def classify(self, ids: Tensor, mask: Tensor, segments: Tensor) -> Tensor:
        given = {"token_type_ids": segments}
        if "token_type_ids" not in inspect.signature(self._classifier.forward).parameters:
            given = {}
        with self._lock:
            logits: Tensor = self._classifier(input_ids=ids, attention_mask=mask, **given).logits
        return logits

    def _run(self, ids: Tensor, mask: Tensor, layers: Sequence[int], depth: int) -> list[Tensor]:
        ids, mask = self._in_whole_windows(ids, mask)
        top = depth if self._stack else self._depth
        with self._cut_to(depth):
            output = self._encoder(
                input_ids=ids,
                attention_mask=mask,
                output_hidden_states=list(layers) != [top],
                **self._options,
            )
        return [
            output[0] if layer == top else self._final_norm(output.hidden_states[layer])
            for layer in layers
        ]

    def _in_whole_windows(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Longformer and LED would add this padding themselves, and log a line each time."""
        config = self._encoder.config
        if not isinstance(windows := getattr(config, "attention_window", None), list):
            return ids, mask
        extra = (0, -ids.shape[1] % max(windows))
        return F.pad(ids, extra, value=config.pad_token_id), F.pad(mask, extra)

    @contextmanager
    def _cut_to(self, depth: int) -> Iterator[None]:
        if self._stack is None or depth == self._depth:
            yield
            return
        owner, name = self._stack
        whole = getattr(owner, name)
        setattr(owner, name, whole[:depth])
        try:
            yield
        finally:
            setattr(owner, name, whole)
