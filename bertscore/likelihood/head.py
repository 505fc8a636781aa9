"""Run a masked language model's output head on chosen states only."""

import threading
from typing import Any

import torch
from torch import Tensor

from bertscore.model import families

_HOOKING = threading.Lock()


def log_probabilities(model: Any, states: Tensor) -> Tensor:
    """From states (rows, width) to (rows, vocabulary).

    Each family lays its head out differently, and transformers has no call for it alone. So the
    model is called on one token, with a hook that swaps the encoder's output for our states.
    """

    def swap(module: Any, arguments: Any, output: Any) -> Any:
        if isinstance(output, tuple):
            return (states[None], *output[1:])
        output["last_hidden_state"] = states[None]
        return output

    token = torch.full((1, 1), 4, device=states.device)  # any id will do
    with _HOOKING, families.encoder_of(model).register_forward_hook(swap):
        logits: Tensor = model(input_ids=token, return_dict=True).logits[0]
        return logits.log_softmax(-1)
