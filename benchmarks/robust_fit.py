"""Fit preset="robust", on WMT15 and the first halves of PAWS and STS-B only.

WMT15 chooses the layer, the power and the cost of doubt: its ratings are the finest. The
contradiction term is then made as strong as it can be while no set falls by more than TOLERANCE:
the sets hold few contradictions between near copies, so they can show what the term costs, but
not what it is worth.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rated
import torch

import bertscore
from bertscore.metric import matching, robust
from bertscore.metric.robust import Constants
from bertscore.model import entailment

LAYERS, POWERS, TOLERANCE = [15, 16, 17, 18, 19, 20], [1.0, 1.5, 2.0], 0.002
CLEAR = -5  # the margin of a typical clear contradiction

parser = rated.parser(__doc__)
parser.add_argument("--output", type=Path, default=Path("build", robust.MOMENTS_FILE))
arguments = parser.parse_args()
pipeline = bertscore.BERTScorer(preset="robust")._pipeline()
wmt15 = rated.read(arguments.data, "wmt15_da_to_en")
SETS = {
    "WMT15": (wmt15, rated.mean_pearson),
    "PAWS": (rated.half(arguments.data, "paws_wiki_dev", 0, 600), rated.roc_auc),
    "STS-B": (rated.half(arguments.data, "stsb_dev", 0, 750), rated.spearman),
}


def vectors(texts: list[Any]) -> list[torch.Tensor]:
    found = dict(pipeline.embedder.encoder.unit_vectors([t.ids for t in texts], LAYERS, 64))
    return [found[index].cpu() for index in range(len(texts))]


references = pipeline.tokenize(rated.sides(rated.sample(wmt15, 600))[1])
tokens = torch.cat([text[:, 1:-1] for text in vectors(references)], 1)
MOMENTS = torch.stack([tokens.mean(1), tokens.std(1)])[:, :, None]  # (2, layers, 1, width)


def similarities(rows: rated.Rows) -> Any:
    """(pairs, powers, precision and recall, layers)."""
    sides = [
        [
            matching.Embedded(robust.standardize(v, MOMENTS), pipeline.weights.shares(t.ids)[0])
            for t, v in zip(texts, vectors(texts), strict=True)
        ]
        for texts in map(pipeline.tokenize, rated.sides(rows))
    ]
    return torch.stack([matching.match_pairs(*sides, power) for power in POWERS]).movedim(-1, 0)


def margins(rows: rated.Rows) -> Any:
    return entailment.margins(pipeline.embedder, *map(pipeline.tokenize, rated.sides(rows)), 64).T


def saved(compute: Any, rows: rated.Rows) -> torch.Tensor:
    name = f"robust {compute.__name__} {LAYERS} {POWERS}"
    return torch.from_numpy(rated.saved(arguments.saved, name, rows, compute)).movedim(0, -1)


FEATURES = [(saved(similarities, rows), saved(margins, rows)) for rows, _ in SETS.values()]


def figures(layer: int, constants: Constants) -> Any:
    found = []
    for (similarity, margin), (rows, measure) in zip(FEATURES, SETS.values(), strict=True):
        chosen = similarity[POWERS.index(constants.power), :, LAYERS.index(layer)]
        f1 = matching.with_f1(robust.revise(chosen, margin, constants))[2]
        found.append(measure(rows, f1.numpy()))
    return np.array(found)


smooth = [Constants(power, 7.0, cost / 200, 0, 0) for power, cost in product(POWERS, range(2, 17))]
layer, start = max(product(LAYERS, smooth), key=lambda choice: figures(*choice)[0])
bends = [
    start._replace(contradicted=margin, contradiction_cost=cost / 50)
    for margin, cost in product(range(-4, 1), range(1, 16))
]
floor = figures(layer, start) - TOLERANCE
allowed = [bend for bend in bends if (figures(layer, bend) >= floor).all()]
best = max(allowed, key=lambda bend: bend.contradiction_cost * (bend.contradicted - CLEAR))
for constants in (start._replace(doubt_cost=0), start, best):
    print(constants, dict(zip(SETS, figures(layer, constants).round(4).tolist(), strict=True)))
table = MOMENTS[:, LAYERS.index(layer), 0].T
arguments.output.parent.mkdir(parents=True, exist_ok=True)
np.savetxt(arguments.output, table, "%.4g", ",", header="mean,deviation", comments="")
print(f"Layer {layer}; its moments are in {arguments.output}")
