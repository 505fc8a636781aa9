"""The overall score of a system."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bertscore.analysis import rates
from bertscore.analysis.given import MEASURES, PASS_RATE, read_scores
from bertscore.analysis.sections import section_estimates
from bertscore.analysis.segments import ALL, Segments
from bertscore.analysis.statistics import Estimate, Resampling, Statistics
from bertscore.errors import warn
from bertscore.options import inputs
from bertscore.options.inputs import References
from bertscore.options.labels import pooling_caution
from bertscore.verdict_base import VerdictBase


class Summary(NamedTuple):
    """The precision, recall and f1 of a system, each as its `mean`, `low` and `high`."""

    precision: Estimate
    recall: Estimate
    f1: Estimate

    def to_frame(self) -> pd.DataFrame:
        """A row for each measure."""
        return pd.DataFrame(list(self), pd.Index(self._fields, name="measure"))

    def __repr__(self) -> str:
        return str(self.to_frame().rename_axis(None).to_string(float_format="{:.4f}".format))

    def _repr_html_(self) -> str:
        return str(self.to_frame().to_html(float_format="{:.4f}".format))


def summarize(
    scores: Any,
    *,
    by: Any = None,
    documents: Any = None,
    refs: References | None = None,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Any:
    """The mean precision, recall and F1, each with a bootstrap interval.

    Args:
        scores: What `score` or `score_table` gave, `Verdicts`, or any metric's numbers.
        by: A label for each segment, or "length" for bins of the reference's length.
        documents: A label for each segment. The intervals then resample whole documents.
        refs: The references, which only `by="length"` needs.
        confidence: The level of the intervals.
        resamples: The number of bootstrap draws.
        seed: The seed of the draws.

    Returns:
        A `Summary`. One list of numbers gives one `mean`, `low` and `high`, and so do `Verdicts`,
        for their pass rate. With `by`, a DataFrame with a row for each subset, then "all", which
        pools the segments, and "mean", which averages the subsets.
    """
    resampling = Resampling(confidence, resamples, seed)
    given = read_scores(scores, "scores")
    count = given.values.shape[1]
    references = None
    if refs is not None:
        references = [row.references for row in inputs.rows([""] * count, refs)]
    elif isinstance(scores, VerdictBase):
        references = [row.references for row in scores.rows]
    segments = Segments.of(count, by, documents, references)
    if given.languages and not segments.subsets:
        warn(pooling_caution(given.languages))
    statistics = Statistics.of_means(list(given.values))
    is_yes_or_no = len(given.values) == 1 and rates.is_yes_or_no(given.values)
    sections = segments.sections()
    estimates = {
        name: section_estimates(
            statistics, groups, segments, resampling, is_yes_or_no=is_yes_or_no
        ).scores
        for name, groups in sections.items()
    }
    no_claim = scores.no_claim.numpy() if isinstance(scores, VerdictBase) else np.zeros(count, bool)
    if not segments.subsets:
        if no_claim.any():
            warn(
                f"{no_claim.sum()} of {count} rows claim nothing, as refusals and error messages "
                "do. They do not count as passes. `verdicts.no_claim` says which they are."
            )
        return Summary(*estimates[ALL]) if len(given.values) == 3 else estimates[ALL][0]
    names = list(Estimate._fields)
    if len(given.values) == 3 or isinstance(scores, VerdictBase):
        measures = MEASURES if len(given.values) == 3 else [PASS_RATE]
        names = [measure + end for measure in measures for end in ("", "_low", "_high")]
    records = [
        [sum(map(len, sections[name])), *(value for estimate in own for value in estimate)]
        for name, own in estimates.items()
    ]
    index = pd.Index(list(sections), object, name="subset", tupleize_cols=False)
    frame = pd.DataFrame(records, index, ["count", *names])
    if no_claim.any():
        frame["no_claim"] = [no_claim[np.concatenate(own)].sum() for own in sections.values()]
    frame.attrs.update(given.about)
    return frame
