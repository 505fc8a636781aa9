"""Random heads for a tiny DeBERTa, so that quick tests take the default models' code paths."""

import torch

from bertscore.checks import checker
from bertscore.checks.answer_features import AnswerFeatures
from bertscore.checks.models import classifiers, encoding
from bertscore.checks.models.head import BaseModel, TrainedHead
from bertscore.model.embedder import Embedder
from bertscore.options.settings import Settings
from training.head_training import initial_weights


def use_random_heads(folder, monkeypatch, bias=0.0):
    """Make the model in the `folder` the default one. A negative `bias` makes every row pass."""
    embedder = Embedder.load(Settings(model_type=folder), "classifier")
    base = BaseModel(str(folder), "main", embedder.checkpoint.weights_digest)
    of_encoder = encoding.feature_names(embedder.checkpoint.spec.labels)
    torch.manual_seed(0)
    heads = {}
    for check, features in [
        ("support", of_encoder),
        ("answers", [*of_encoder, *AnswerFeatures._fields]),
    ]:
        weights = initial_weights(2 * embedder.encoder.width, len(features), 3)
        weights["output_bias"] += bias
        heads[check] = TrainedHead(base, [1, 2], features, weights)
    for module in (checker, classifiers):
        monkeypatch.setattr(module, "shipped_head", lambda name: heads[name.partition("-")[0]])
