"""Find the best layer of a new model, and build its rescaling baseline."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import stats

from bertscore.analysis.ratings.bootstrap import CorrelationBootstrap, usable_groups
from bertscore.analysis.ratings.correlation import rated_rows
from bertscore.analysis.ratings.sampling import sample_texts
from bertscore.analysis.results_table import LEVEL
from bertscore.analysis.stats.statistics import Resampling
from bertscore.errors import InputError
from bertscore.options import inputs
from bertscore.options.inputs import Row, Texts
from bertscore.options.validation import StrPath
from bertscore.scorer import BERTScorer, checked_scorer
from bertscore.storage.baselines import write_baseline
from bertscore.storage.writing import check_targets
from bertscore.tables.cells import Cells, Names, group_members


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
    """Pearson's r with the ratings, as a DataFrame by layer. The best layer is `["f1"].idxmax()`.

    `attrs["ties"]` lists the other layers that a paired bootstrap cannot tell from the best.

    Args:
        frame: A DataFrame of rated pairs.
        scorer: A `BERTScorer` with `all_layers=True`.
        candidate: The name of the column of generated texts.
        reference: The name of the column of references, or several names.
        human: The name of the column of ratings.
        by: The name of a column of groups. Then r is the mean over the groups.
        verbose: Show a progress bar.
    """
    cells = Cells.of_frame(frame)
    rows = cells.rows(candidate, reference)
    ratings = cells.numbers(human)
    return layer_agreement(scorer, rows, ratings, cells.labels(by), cells.place, verbose)


def layer_agreement(
    scorer: BERTScorer,
    rows: Sequence[Row],
    ratings: Sequence[float],
    groups: Sequence[str] | None,
    place: Callable[[int], str],
    verbose: bool,
) -> pd.DataFrame:
    scored = checked_scorer(scorer, all_layers=True).evaluate(rows, verbose=verbose, place=place)
    values = np.array([measure.tolist() for measure in scored.scores])
    rated = rated_rows(np.array(ratings))
    labels = None if groups is None else [groups[row] for row in rated.tolist()]
    members = {name: rated[part] for name, part in group_members(labels, len(rated)).items()}
    human = np.array(ratings)
    usable = usable_groups(values[2], human, members, "segments")
    each = [
        stats.pearsonr(x, np.broadcast_to(human[rows], x.shape), axis=-1).statistic
        for rows in usable.values()
        for x in [values[..., rows]]
    ]
    result = _by_layer(np.mean(each, axis=0))
    bootstrap = CorrelationBootstrap(values[2], human, usable, Resampling(resamples=500))
    _, p_values = bootstrap.differences(int(result["f1"].argmax()), coefficient=0)
    result.attrs["ties"] = np.flatnonzero(p_values >= LEVEL).tolist()
    result.attrs["signature"] = scored.signature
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
    """Mean scores of random pairs of distinct texts, as a DataFrame by layer.

    Args:
        texts: Unrelated texts of the language and length that you will score.
        scorer: A `BERTScorer`. The baseline has its layer, or with `all_layers=True` every layer.
        path: Save the result here, for use as `baseline_path`.
        pairs: The most pairs to draw.
        seed: The seed of the draw.
        verbose: Show a progress bar.
    """
    pool = sample_texts(inputs.each_text(texts, "texts"), pairs, seed)
    metric = checked_scorer(scorer, all_layers=None).metric
    check_targets([path], [], metric.settings.store)
    scorer = BERTScorer.from_metric(metric.raw()).for_references(pool)
    # Each text meets the next one, in a ring: every text is encoded once and used twice.
    rows = [Row(text, (other,)) for text, other in zip(pool, pool[1:] + pool[:1], strict=True)]
    chunks = scorer.evaluate_chunks(
        rows, verbose=verbose, total=len(rows), place="sampled pair {}".format
    )
    totals = torch.stack([torch.stack(chunk.scores).double().sum(-1) for chunk in chunks]).sum(0)
    result = _by_layer((totals / len(rows)).view(3, -1).numpy(), metric.embedder.layers)
    if result.to_numpy().max() > 1 - 1e-6:
        raise InputError("The texts all look alike to this model. Use a more varied corpus.")
    result.attrs.update(pairs=len(rows), signature=scorer.signature)
    if path is not None:
        write_baseline(path, {layer: (p, r, f) for layer, p, r, f in result.itertuples()})
    return result


def _by_layer(values: Any, layers: list[int] | None = None) -> pd.DataFrame:
    return pd.DataFrame(values.T, layers, ["precision", "recall", "f1"]).rename_axis("layer")
