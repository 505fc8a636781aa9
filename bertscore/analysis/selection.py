"""Choose among a model's outputs without a reference."""

import torch

from bertscore.analysis.clients import pipeline_of
from bertscore.corpus.grid import score_grid
from bertscore.errors import InputError
from bertscore.options import inputs
from bertscore.options.inputs import Texts
from bertscore.scorer import BERTScorer


def select(candidates: Texts, scorer: BERTScorer) -> int:
    """The index of the candidate with the highest mean F1 against the others (minimum Bayes risk).

    A repeated candidate votes each time. The first wins a tie, and a blank one only if all are.
    """
    texts = inputs.texts(candidates, "candidates")
    if not texts:
        raise InputError("candidates is empty. Give at least one text to choose from.")
    pipeline = pipeline_of(scorer, texts)
    blank = torch.tensor([tokens.blank for tokens in pipeline.tokenize(texts)])
    f1 = score_grid(pipeline, texts, None)[2, 0].double().fill_diagonal_(0)
    utility = f1.mean(1).masked_fill(blank, -torch.inf)
    return int((utility >= utility.max() - 1e-6).nonzero()[0])  # within rounding is a tie
