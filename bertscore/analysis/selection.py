"""Choose among a model's outputs without a reference."""

import torch

from bertscore.corpus.scoring import score_grid
from bertscore.errors import InputError
from bertscore.notes import Note
from bertscore.options import inputs
from bertscore.options.inputs import Texts
from bertscore.scorer import BERTScorer, checked_scorer


def select(candidates: Texts, scorer: BERTScorer) -> int:
    """The index of the one of the `candidates` that the `scorer` finds closest to all the others.

    That is the highest mean F1, as in minimum Bayes risk decoding. A repeated candidate votes each
    time. The first wins a tie, and a blank one only if all are.
    """
    texts = inputs.texts(candidates, "candidates")
    if not texts:
        raise InputError("candidates is empty. Give at least one text to choose from.")
    result = score_grid(checked_scorer(scorer).for_references(texts).metric, texts, None)
    blank = torch.tensor([Note.BLANK in notes for notes in result.notes], device="cpu")
    f1 = result.measures["f1"].double().fill_diagonal_(0)
    utility = f1.mean(1).masked_fill(blank, -torch.inf)
    return int((utility >= utility.max() - 1e-6).nonzero()[0])  # within rounding is a tie
