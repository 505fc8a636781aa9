"""The mean and the deviation of a model's vectors, by which the presets standardize them."""

import numpy as np
import torch
from torch import Tensor

from bertscore.metric.metric import Metric
from bertscore.model.inference import inference_context
from bertscore.model.tokenizing.tokens import TokenBatch


def moments_of(metric: Metric, texts: TokenBatch) -> Tensor:
    """Of the unit vectors of all but the special tokens: (2, layers * width)."""
    embedder, ids = metric.embedder, texts.ids.only(~texts.is_blank)
    with inference_context(embedder.encoder.device):
        vectors, rows = embedder.embed(ids, np.zeros(len(ids), bool), metric.encoded_layers, None)
    tokens = vectors.cpu()[:, embedder.tokenizer.bodies(rows).values].transpose(0, 1).flatten(1)
    return torch.stack([tokens.mean(0), tokens.std(0)])
