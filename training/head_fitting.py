"""Fit a head, and low-rank adapters in a model's top layers, to observations that are on disk."""

import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.checks.head import token_log_odds
from bertscore.checks.observing import Sides, top_layers
from bertscore.model import hub
from bertscore.model.embedder import Embedder
from bertscore.model.network.linear import FloatLinear
from training.observations import SavedObservations

HIDDEN_UNITS, DROPOUT, LEARNING_RATE, TOKENS_IN_A_STEP = 64, 0.15, 8e-4, 700
_ROLES = ("qkv", "output", "up", "down")


class Example(NamedTuple):
    sides: Sides
    features: Tensor
    labels: Any  # for the loss
    is_repeated: bool = True  # whether each epoch has it, or only two in three


class Recipe(NamedTuple):
    rank: int
    outputs: int
    epochs: int
    loss: Callable[[Tensor, Any], Tensor]  # given an example's log-odds and its labels
    goes_on: bool = False  # from the tensors that the output holds, at half the learning rate


def fit(
    embedder: Embedder, examples: Sequence[Example], recipe: Recipe, saved: Path, output: Path
) -> None:
    """Writes the tensors to `output`. An interrupted fit goes on from where it last saved."""
    observe = SavedObservations(saved)
    observe.fill(embedder, [example.sides for example in examples])
    network = embedder.encoder.network
    layers = top_layers(network.depth)
    network = network.with_linears(
        lambda name, linear: (
            _differentiable(linear) if int(name.split(".")[0]) in layers else linear
        )
    )
    torch.manual_seed(0)
    tensors = _start(embedder, examples[0].features.shape[1], recipe)
    for name, tensor in safetensors.torch.load_file(output).items() if recipe.goes_on else ():
        tensors[name].data = tensor.float()
    optimizer = torch.optim.AdamW(tensors.values(), LEARNING_RATE, weight_decay=0.05)
    steps = list(_steps(examples, recipe.epochs))
    progress, done = saved / f"{output.stem}-{len(examples)}-{len(steps)}.pt", 0
    if progress.exists():
        done, values, state = torch.load(progress)
        for name, tensor in tensors.items():
            tensor.data = values[name].data
        optimizer.load_state_dict(state)
    started, losses = time.perf_counter(), []
    for number, batch in list(enumerate(steps, 1))[done:]:
        share = min(number / (0.05 * len(steps)), (len(steps) + 1 - number) / (0.8 * len(steps)), 1)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * share / (1 + recipe.goes_on)
        observations = observe(embedder, [example.sides for example in batch])
        features = [example.features for example in batch]
        odds = token_log_odds(
            network, tensors, observations, features, partial(F.dropout, p=DROPOUT)
        )
        loss = sum(map(recipe.loss, odds, (example.labels for example in batch)))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tensors.values(), 1.0)
        optimizer.step()
        losses.append(loss.item() / len(batch))
        if number % 50 == 0 or number == len(steps):
            torch.save((number, tensors, optimizer.state_dict()), progress)
            seconds = time.perf_counter() - started
            print(
                f"{number}/{len(steps)}: {sum(losses) / len(losses):.3f}, {seconds:.0f} s",
                flush=True,
            )
            losses = []
    halves = {name: tensor.detach().half() for name, tensor in tensors.items()}
    safetensors.torch.save_file(halves, output, {"names": json.dumps(_names(embedder))})


def _start(embedder: Embedder, features: int, recipe: Recipe) -> dict[str, Tensor]:
    network, width = embedder.encoder.network, embedder.encoder.width
    evidence = features + 2 * len(embedder.checkpoint.spec.labels) + 2
    tensors = {
        "token": torch.randn(width, HIDDEN_UNITS) * 0.01,
        "whole": torch.randn(width, HIDDEN_UNITS) * 0.005,
        "evidence": torch.randn(evidence, HIDDEN_UNITS) * 0.4,
        "hidden_bias": torch.zeros(HIDDEN_UNITS),
        "output": torch.randn(HIDDEN_UNITS + evidence, recipe.outputs) * 0.05,
        "output_bias": torch.zeros(recipe.outputs),
    }
    for name in (f"{number}.{role}" for number in top_layers(network.depth) for role in _ROLES):
        outputs, inputs = network.linears()[name].weight.shape
        tensors[f"{name}.in"] = torch.randn(inputs, recipe.rank) * inputs**-0.5
        tensors[f"{name}.out"] = torch.zeros(recipe.rank, outputs)
    return {name: tensor.requires_grad_() for name, tensor in tensors.items()}


def _steps(examples: Sequence[Example], epochs: int) -> Iterator[list[Example]]:
    draw = random.Random(0)
    for epoch in range(epochs):
        chosen = [e for n, e in enumerate(examples) if e.is_repeated or (n // 2 + epoch) % 3]
        batch: list[Example] = []
        for example in draw.sample(chosen, len(chosen)):
            batch.append(example)
            if sum(len(each.sides.text) + 20 for each in batch) >= TOKENS_IN_A_STEP:
                yield batch
                batch = []
        yield from [batch] if batch else []


class _Product(torch.autograd.Function):
    """The product of a frozen layer, through our own quick routines in both directions."""

    @staticmethod
    def forward(context: Any, x: Tensor, linear: FloatLinear, transposed: FloatLinear) -> Tensor:
        context.transposed = transposed
        return linear(x).clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return context.transposed(gradient), None, None


def _differentiable(linear: FloatLinear) -> Callable[[Tensor], Tensor]:
    weight = linear.weight.T.contiguous()
    pair = linear.prepack(), FloatLinear((weight,), torch.zeros(len(weight))).prepack()
    return lambda x: _Product.apply(x, *pair) if x.requires_grad else pair[0](x)


def _names(embedder: Embedder) -> list[str]:
    """The model's name, and the revision that a folder with a copy of it has."""
    folder = hub.fetch(embedder.settings, lambda folder: folder)
    copy = Embedder.load(replace(embedder.settings, model_type=str(folder)), "classifier")
    return [embedder.settings.name, copy.checkpoint.revision]
