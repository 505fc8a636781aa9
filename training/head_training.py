"""Train a head on the hidden states of a frozen model, and save it with what it depends on."""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from bertscore.checks.models.classifiers import HeadClassifier, ModelInput
from bertscore.checks.models.encoding import Encoded, feature_names
from bertscore.checks.models.head import BaseModel, TrainedHead, head_logits
from bertscore.model.embedder import Embedder
from bertscore.model.loading import hub
from bertscore.options import catalog
from bertscore.options.settings import Settings
from training.saved_encodings import SavedEncodings

# The name and the commit of the frozen model.
BASE_MODELS = {
    "english": (
        "MoritzLaurer/deberta-v3-large-zeroshot-v2.0",
        "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2",
    ),
    "multilingual": (
        "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
        "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    ),
}
HIDDEN_UNITS = 32
BATCH_SIZE = 32
DROPOUT = 0.2
# The weights on the hidden states are many, so they learn slowly and decay. The others do not.
LEARNING_RATE, SMALL_WEIGHTS_LEARNING_RATE = 3e-4, 3e-3
WARMUP_STEPS = 20

Loss = Callable[[Tensor, Sequence[Any]], Tensor]  # from a batch's logits and its labels


class Recipe(NamedTuple):
    layers: list[int]
    epochs: int
    weight_decay: float
    # Platt scaling of the first output: logit * scale + shift. The accuracy benchmarks find them.
    scale: float = 1.0
    shift: float = 0.0


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    add = result.add_argument
    add("languages", choices=list(BASE_MODELS))
    add("--data", type=Path, default=Path("build/upstream"), help="where the data is, or is saved")
    add("--saved", type=Path, default=Path("build/saved"), help="the hidden states so far")
    add("--output", type=Path, default=catalog.data_folder(), help="the folder for the head")
    add("--dtype", default="bfloat16", help="of the frozen model")
    return result


def untrained_classifier(arguments: argparse.Namespace, recipe: Recipe) -> HeadClassifier:
    """It builds the head's inputs exactly as the checks will."""
    name, commit = BASE_MODELS[arguments.languages]
    settings = Settings(model_type=name, revision=commit, dtype=arguments.dtype)
    folder = hub.fetch(settings, lambda folder: folder)
    as_local_copy = replace(settings, model_type=str(folder), revision=None)
    weights_digest = Embedder.load(as_local_copy, "classifier").checkpoint.weights_digest
    embedder = Embedder.load(settings, "classifier")
    features = feature_names(embedder.checkpoint.spec.labels)
    head = TrainedHead(BaseModel(name, commit, weights_digest), recipe.layers, features, {})
    return HeadClassifier(embedder, head, SavedEncodings(arguments.saved))


def encode_all(classifier: HeadClassifier, inputs: Sequence[ModelInput]) -> list[Encoded]:
    lengths = [sum(map(len, each.ids)) for each in inputs]
    results = {}
    with tqdm(total=sum(lengths), unit="token", disable=None) as bar:
        for attempt in classifier.embedder.encoder.batches(lengths, None):
            with attempt as batch:
                encoded = classifier.head_inputs([inputs[index] for index in batch])
                for index, (tokens, features) in zip(batch, encoded, strict=True):
                    results[index] = Encoded(tokens.cpu().half(), features.cpu())
                bar.update(sum(lengths[index] for index in batch))
    return [results[index] for index in range(len(inputs))]


def initial_weights(states: int, features: int, outputs: int) -> dict[str, Tensor]:
    return {
        "states": torch.randn(states, HIDDEN_UNITS) * 0.005,
        "features": torch.randn(features, HIDDEN_UNITS) * 0.4,
        "hidden_bias": torch.zeros(HIDDEN_UNITS),
        "output": torch.randn(HIDDEN_UNITS + features, outputs) * 0.05,
        "output_bias": torch.zeros(outputs),
    }


def train(
    inputs: Sequence[Encoded], labels: Sequence[Any], loss: Loss, outputs: int, recipe: Recipe
) -> dict[str, Tensor]:
    """The hidden states are z-scored for training. The weights then absorb that."""
    torch.manual_seed(0)
    sample = torch.cat([each.tokens[:20].float() for each in inputs])
    mean, deviation = sample.mean(0), sample.std(0) + 1e-3
    weights = initial_weights(len(mean), inputs[0].features.shape[1], outputs)
    small = [tensor.requires_grad_() for name, tensor in weights.items() if name != "states"]
    optimizer = torch.optim.AdamW(
        [
            {"params": [weights["states"].requires_grad_()], "weight_decay": recipe.weight_decay},
            {"params": small, "lr": SMALL_WEIGHTS_LEARNING_RATE, "weight_decay": 0},
        ],
        LEARNING_RATE,
    )
    batches = _batches(len(inputs), recipe.epochs)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARMUP_STEPS, 1 - step / len(batches))
    )
    for batch in batches:
        tokens = torch.cat([inputs[index].tokens for index in batch]).float()
        kept = F.dropout(torch.ones_like(mean), DROPOUT)  # whole dimensions, which is far quicker
        features = torch.cat([inputs[index].features for index in batch])
        logits = head_logits(weights, Encoded((tokens - mean) * (kept / deviation), features))
        optimizer.zero_grad()
        (loss(logits, [labels[index] for index in batch]) / len(batch)).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        schedule.step()
    weights = {name: tensor.detach() for name, tensor in weights.items()}
    weights["states"] /= deviation[:, None]
    weights["hidden_bias"] -= mean @ weights["states"]
    weights["output"][:, 0] *= recipe.scale
    weights["output_bias"][0] = weights["output_bias"][0] * recipe.scale + recipe.shift
    return weights


def _batches(count: int, epochs: int) -> list[list[int]]:
    draw = random.Random(0)
    order = [index for _ in range(epochs) for index in draw.sample(range(count), count)]
    return [order[start : start + BATCH_SIZE] for start in range(0, len(order), BATCH_SIZE)]


def save(head: TrainedHead, path: Path) -> None:
    about = {"base": head.base._asdict(), "layers": head.layers, "features": head.features}
    path.parent.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file(dict(head.weights), path, {"head": json.dumps(about)})
    print(f"Wrote {path}")
