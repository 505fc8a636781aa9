"""Fit a new model in: its best layer, and its rescaling baseline."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import stats

from bertscore.analysis.cells import Cells, Names
from bertscore.analysis.clients import pipeline_of
from bertscore.analysis.correlation import group_members, usable
from bertscore.analysis.sampling import sample_texts
from bertscore.errors import InputError
from bertscore.files.baselines import write_baseline
from bertscore.files.output import check_target
from bertscore.metric import signature
from bertscore.options import inputs
from bertscore.options.inputs import Row, Texts
from bertscore.options.settings import StrPath
from bertscore.scorer import BERTScorer


def tune(
    frame: Any,
    scorer: BERTScorer,
    candidate: str = "candidate",
    reference: Names = "reference",
    *,
    human: str = "human",
    by: str | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Pearson's r with the ratings, by layer, from one pass of a scorer with `all_layers=True`.

    The best layer is `result["f1"].idxmax()`. With `by`, r is the mean over that column's groups.
    """
    cells = Cells.of_frame(frame)
    rows, ratings = cells.rows(candidate, reference), cells.numbers(human)
    return layer_agreement(scorer, rows, ratings, cells.labels(by), cells.place, verbose)


def layer_agreement(
    scorer: BERTScorer,
    rows: Sequence[Row],
    ratings: Sequence[float],
    groups: Sequence[str] | None,
    place: Callable[[int], str],
    verbose: bool,
) -> pd.DataFrame:
    pipeline = pipeline_of(scorer, inputs.all_references(rows), all_layers=True)
    values = pipeline.score(rows, verbose=verbose, place=place).values.double().numpy()
    members = group_members(groups, len(rows))
    samples = {name: (values[..., part], np.array(ratings)[part]) for name, part in members.items()}
    each = [
        stats.pearsonr(x, np.broadcast_to(y, x.shape), axis=-1).statistic
        for x, y in usable(samples, "segments").values()
    ]
    result = _by_layer(np.mean(each, axis=0))
    result.attrs["signature"] = signature.signature_of(pipeline)
    return result


def build_baseline(
    texts: Texts,
    scorer: BERTScorer,
    path: StrPath | None = None,
    *,
    pairs: int = 10_000,
    seed: int = 0,
    verbose: bool = False,
) -> pd.DataFrame:
    """Mean scores of random pairs of distinct texts, by layer. `path` saves them as a baseline.

    The scorer needs `all_layers=True`, and no rescaling.
    """
    pool = sample_texts(inputs.each_text(texts, "texts"), pairs, seed)
    if path is not None:
        check_target(path)
    pipeline = pipeline_of(scorer, pool, all_layers=True)
    if scorer.rescale_with_baseline:
        raise InputError("A baseline is made of raw scores. Use a scorer without rescaling.")
    # Each text meets the next one, in a ring: every text is encoded once and used twice.
    rows = [Row(text, (other,)) for text, other in zip(pool, pool[1:] + pool[:1], strict=True)]
    chunks = pipeline.run(rows, verbose=verbose, total=len(rows), place="sampled pair {}".format)
    totals = torch.stack([chunk.values.double().sum(2) for chunk in chunks]).sum(0)
    result = _by_layer((totals / len(rows)).numpy())
    if result.to_numpy().max() > 1 - 1e-6:
        raise InputError("The texts all look alike to this model. Use a more varied corpus.")
    result.attrs.update(pairs=len(rows), signature=signature.signature_of(pipeline))
    if path is not None:
        write_baseline(path, {layer: (p, r, f) for layer, p, r, f in result.itertuples()})
    return result


def _by_layer(values: Any) -> pd.DataFrame:
    return pd.DataFrame(values.T, columns=["precision", "recall", "f1"]).rename_axis("layer")
