"""Run a masked language model's output head on chosen states only."""

import threading
from typing import Any

import torch
from torch import Tensor

from bertscore.model import families
from bertscore.model.devices import exact_arithmetic


class OutputHead:
    """Each family lays its head out differently, and transformers has no call for it alone.

    So the model is called on one token, with a hook that swaps the encoder's output for our states.
    """

    def __init__(self, model: Any, any_id: int) -> None:
        self._model, self._any_id = model, any_id
        self._lock = threading.Lock()

    def __call__(self, states: Tensor) -> Tensor:
        """States (rows, width) to log-probabilities (rows, vocabulary)."""

        def swap(module: Any, arguments: Any, output: Any) -> Any:
            if isinstance(output, tuple):
                return (states[None], *output[1:])
            output["last_hidden_state"] = states[None]
            return output

        token = torch.full((1, 1), self._any_id, device=states.device)
        encoder = families.encoder_of(self._model)
        with self._lock, exact_arithmetic(states.device), encoder.register_forward_hook(swap):
            logits: Tensor = self._model(input_ids=token, return_dict=True).logits[0]
            return logits.log_softmax(-1)
