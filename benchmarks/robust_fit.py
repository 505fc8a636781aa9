"""Fit the constants of preset="robust", on WMT15 and the first halves of PAWS and STS-B only.

First the best straight line is found. The contradiction term is then made as strong as it can be
while no set falls more than TOLERANCE below that line: the sets hold few contradictions between
near copies, so they can show what the term costs, but not what it is worth.
"""

from itertools import product
from typing import Any

import numpy as np
import rated
import torch

import bertscore
from bertscore.core import entailment, matching
from bertscore.core.robust import Constants, revise

TOLERANCE = 0.003

arguments = rated.parser(__doc__).parse_args()
pipeline = bertscore.BERTScorer(preset="robust")._pipeline()
SETS = {
    "WMT15": (rated.sample(rated.read(arguments.data, "wmt15_da_to_en"), 1000), rated.mean_pearson),
    "PAWS": (rated.half(arguments.data, "paws_wiki_dev", 0, 400), rated.roc_auc),
    "STS-B": (rated.half(arguments.data, "stsb_dev", 0, 500), rated.spearman),
}


def features(rows: rated.Rows) -> Any:
    """For each pair: similarity, then margin, each as precision and as recall."""
    cands, refs = map(pipeline.tokenize, rated.sides(rows))
    matched = matching.match_pairs(*pipeline.embed(cands, refs)[:2])[:, 0].cpu()
    return torch.cat([matched, entailment.margins(pipeline.embedder, cands, refs, 64)]).T


FEATURES = {
    name: torch.from_numpy(rated.saved(arguments.saved, "robust features", rows, features)).T
    for name, (rows, _) in SETS.items()
}


def figures(constants: Constants) -> Any:
    scores = {n: matching.with_f1(revise(f[:2], f[2:], constants))[2] for n, f in FEATURES.items()}
    return np.array([measure(rows, scores[n].numpy()) for n, (rows, measure) in SETS.items()])


# WMT15 chooses the line: its ratings are the finest, and the other two only ever want more slope.
lines = [Constants(c, cost / 1000, 0, 0) for c, cost in product([5, 6, 7], range(2, 21))]
line = max(lines, key=lambda constants: figures(constants)[0])
bends = [
    line._replace(contradicted=start, contradiction_cost=cost / 100)
    for start, cost in product(range(-6, 1), range(1, 11))
]
allowed = [bend for bend in bends if (figures(bend) >= figures(line) - TOLERANCE).all()]
CLEAR = -6  # the margin of a typical clear contradiction
best = max(allowed, key=lambda bend: bend.contradiction_cost * (bend.contradicted - CLEAR))
for constants in (line._replace(doubt_cost=0), line, best):
    print(constants, dict(zip(SETS, figures(constants).round(4).tolist(), strict=True)))
