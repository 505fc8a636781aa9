"""The forward pass of transformers itself, for every family."""

import copy
import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bertscore.errors import ModelError
from bertscore.locks import new_lock
from bertscore.model import families, structure
from bertscore.model.devices import send
from bertscore.model.fast import FloatLinear
from bertscore.model.network import Batch, Network
from bertscore.model.ragged import Ids

_LOGIT_ROWS = 1024
_STATES_FOR_HEAD: ContextVar[Tensor] = ContextVar("states")


class LinearModule(nn.Module):
    """Takes the place of a linear layer. An unknown family may still read that layer's `weight`."""

    def __init__(self, linear: Any, original: nn.Linear | None) -> None:
        super().__init__()
        self.linear: Callable[[Tensor], Tensor] = linear
        self.weight: Tensor | None = original.weight if original else None
        self.bias: Tensor | None = original.bias if original else None

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x).float()


class HFNetwork(Network):
    """Only copies of its model are run.

    transformers adds hooks to a model on first use, and those could not be pickled.
    """

    def __init__(self, model: Any, head: str | None, device: torch.device) -> None:
        self._model, self._head, self.device = model, head, device
        encoder = structure.encoder_of(model)
        self._config = encoder.config
        self._is_known = structure.is_known(encoder)
        self.depth = structure.depth(encoder.config)
        self._has_stack = structure.layer_stack(encoder, self.depth) is not None
        norm = families.FINAL_NORMS[encoder.config.model_type] if self._is_known else None
        self._final_norm = encoder.get_submodule(norm) if norm else nn.Identity()
        takes_cache = "use_cache" in inspect.signature(encoder.forward).parameters
        self._options = {"return_dict": True, **({"use_cache": False} if takes_cache else {})}
        self._copies: dict[int, Any] = {}  # by their depth
        self._lock = new_lock()

    @classmethod
    def of(cls, model: Any, head: str | None, dtype: str) -> "HFNetwork":
        """On the CPU in float32. An unknown family gets our linear layers only for a `dtype`."""
        model = _copy_around_the_same_weights(model).cpu()
        is_known = structure.is_known(encoder := structure.encoder_of(model))
        for path, layer in list(encoder.named_modules()) if is_known or dtype != "float32" else ():
            if type(layer) is nn.Linear and not layer._forward_pre_hooks:
                has_bias = layer.bias is not None
                bias = layer.bias.data if has_bias else layer.weight.new_zeros(layer.out_features)
                linear = FloatLinear((layer.weight.data,), bias)
                encoder.set_submodule(path, LinearModule(linear, None if is_known else layer))
        return cls(model, head, torch.device("cpu"))

    def linears(self) -> dict[str, Any]:
        return {path: module.linear for path, module in _linear_modules(self._model)}

    def with_linears(self, change: Callable[[str, Any], Any]) -> "HFNetwork":
        model = _copy_around_the_same_weights(self._model)
        for path, module in _linear_modules(model):
            module.linear = change(path, module.linear)
        return HFNetwork(model, self._head, self.device)

    def to(self, device: torch.device) -> "HFNetwork":
        model = self.with_linears(lambda _, linear: linear.to(device))._model.to(device)
        if device.type == "mps":  # whose own attention keeps the first scale that it was given
            model.set_attn_implementation("eager")
        return HFNetwork(model, self._head, device)

    def __reduce__(self) -> tuple[Any, ...]:
        return HFNetwork, (self._model, self._head, self.device)

    def states(self, batch: Batch, layers: Sequence[int], select: Tensor | None = None) -> Tensor:
        """A final norm is applied to every layer that is asked for."""
        ids, mask = self._inputs(batch)
        with self._lock:
            if self._has_stack and not self._is_known:
                # Whatever follows an unknown family's last layer must follow each layer of ours.
                states = [self._run(ids, mask, [layer], layer)[0] for layer in layers]
            else:
                states = self._run(ids, mask, layers, max(layers[-1], 1))
        if any(state.shape[0] != len(ids) or state.shape[1] < ids.shape[1] for state in states):
            raise ModelError(
                f"A {self._config.model_type!r} model does not give one vector per token "
                "at this layer. Use another layer or model."
            )
        # Indices from the host: a mask applied on the device would make the host wait for it.
        real = send(np.flatnonzero(batch.mask), self.device)
        places = real if select is None else real[select]
        return torch.stack([s[:, : ids.shape[1]].flatten(0, 1)[places] for s in states])

    def logits(self, batch: Batch, positions: Sequence[int]) -> Tensor:
        """A classifier knows itself which position it reads.

        One for tokens gives its logits for all of the batch's, one text after another.
        """
        if self._head == "classifier":
            return self._classified(batch)
        if self._head == "token-classifier":
            real = send(np.flatnonzero(batch.mask), self.device)
            return self._classified(batch).flatten(0, 1)[real]
        states = self.states(batch, [self.depth], send(batch.ids.starts + positions, self.device))
        token = torch.full((1, 1), 4, device=self.device)  # any id will do
        before = _STATES_FOR_HEAD.set(states)
        with self._lock:
            logits: Tensor = self._head_alone(input_ids=token, return_dict=True).logits[0]
        _STATES_FOR_HEAD.reset(before)
        return logits

    def log_probabilities(self, batch: Batch, targets: Ids) -> Tensor:
        """A decoder's, for the tokens at the places `targets`, given those before them.

        The logits of all the tokens would not fit the memory. So a hook takes the head's input, and
        gives it a part at a time. What the model does to the head's output still applies.
        """
        ids, mask = self._inputs(batch)
        before = send(np.flatnonzero(batch.mask)[targets - 1], self.device)
        expected = send(batch.ids.values[targets, None], self.device).split(_LOGIT_ROWS)
        parts: list[Tensor] = []
        results: list[Tensor] = []

        def next_part(head: nn.Module, given: tuple[Tensor, ...]) -> Tensor:
            if not parts:
                parts.extend(given[0].flatten(0, 1)[before].split(_LOGIT_ROWS))
            return parts[len(results)][None]

        with self._lock:
            model = self._cut_to(self.depth)
            with model.get_output_embeddings().register_forward_pre_hook(next_part):
                for tokens in expected:
                    logits = model(input_ids=ids, attention_mask=mask, **self._options).logits[0]
                    results.append(logits.gather(1, tokens)[:, 0] - logits.logsumexp(1))
                    ids, mask = ids[:1, :1], mask[:1, :1]  # From here on, only the head matters.
        return torch.cat(results)

    @cached_property
    def _head_alone(self) -> Any:
        """transformers has no call for it. So this copy swaps its encoder's output for ours."""

        def swap(module: Any, arguments: Any, output: Any) -> Any:
            if isinstance(output, tuple):
                return (_STATES_FOR_HEAD.get(), *output[1:])
            output["last_hidden_state"] = _STATES_FOR_HEAD.get()
            return output

        model = _copy_around_the_same_weights(self._model)
        structure.encoder_of(model).register_forward_hook(swap)
        return model

    def _classified(self, batch: Batch) -> Tensor:
        model = self._cut_to(self.depth)
        given = dict(zip(("input_ids", "attention_mask"), self._inputs(batch), strict=True))
        if batch.segments and "token_type_ids" in inspect.signature(model.forward).parameters:
            given["token_type_ids"] = send(batch.padded(batch.segments, 0), self.device)
        # Without a padding id, as in GPT-2, a classifier takes only one text at a time.
        size = 1 if getattr(model.config, "pad_token_id", None) is None else batch.shape[0]
        with self._lock:
            parts = [
                model(**{name: value[row : row + size] for name, value in given.items()}).logits
                for row in range(0, batch.shape[0], size)
            ]
        return torch.cat(parts)

    def _inputs(self, batch: Batch) -> tuple[Tensor, Tensor]:
        ids = batch.padded(batch.ids, batch.pad_id)
        return send(ids, self.device), send(batch.mask * 1, self.device)

    def _run(self, ids: Tensor, mask: Tensor, layers: Sequence[int], depth: int) -> list[Tensor]:
        ids, mask = self._in_whole_windows(ids, mask)
        top = depth if self._has_stack else self.depth
        output = structure.encoder_of(self._cut_to(top))(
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
        config = self._config
        if not isinstance(windows := getattr(config, "attention_window", None), list):
            return ids, mask
        extra = (0, -ids.shape[1] % max(windows))
        return F.pad(ids, extra, value=config.pad_token_id), F.pad(mask, extra)

    def _cut_to(self, depth: int) -> Any:
        if depth not in self._copies:
            model = _copy_around_the_same_weights(self._model)
            stack = structure.layer_stack(structure.encoder_of(model), self.depth)
            if stack and depth < self.depth:
                setattr(*stack, getattr(*stack)[:depth])
            self._copies[depth] = model
        return self._copies[depth]


def _linear_modules(model: Any) -> list[tuple[str, LinearModule]]:
    return [(path, m) for path, m in model.named_modules() if isinstance(m, LinearModule)]


def _copy_around_the_same_weights(model: Any) -> Any:
    """The copy has parameters of its own, so that it can be moved alone."""
    shared: dict[int, Any] = {id(w): nn.Parameter(w.data, False) for w in model.parameters()}
    shared |= {id(buffer): buffer for buffer in model.buffers()}
    shared |= {id(module.linear): module.linear for _, module in _linear_modules(model)}
    return copy.deepcopy(model, shared)
