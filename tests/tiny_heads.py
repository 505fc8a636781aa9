"""Random heads for a tiny DeBERTa, so that quick tests take the default models' code paths."""

import torch

from bertscore.checks import readers
from bertscore.checks.head import Learned
from bertscore.model.embedder import Embedder
from bertscore.options.settings import Settings
from training import head_fitting


def use_random_heads(folder, monkeypatch):
    embedder = Embedder.load(Settings(model_type=folder), "classifier")
    torch.manual_seed(0)
    heads = {}
    for name, features in [("support", 16), ("answers", 38)]:
        tensors = head_fitting._start(embedder, features, head_fitting.Recipe(2, 3, 1, None))
        tensors = {key: tensor.detach() for key, tensor in tensors.items()}
        heads[name] = Learned(tensors, [embedder.checkpoint.revision], name)
    monkeypatch.setattr(readers, "learned", lambda name: heads[name.partition("-")[0]])
