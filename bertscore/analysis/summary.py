"""The overall score of a system."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bertscore.analysis.comparison import Comparison, run_comparison
from bertscore.analysis.given import MEASURES, PASS_RATE, paired, read_scores
from bertscore.analysis.outcomes import outcomes_of
from bertscore.analysis.results_table import ALL
from bertscore.analysis.stats import rates
from bertscore.analysis.stats.sections import section_estimates
from bertscore.analysis.stats.segments import Segments
from bertscore.analysis.stats.statistics import Estimate, Resampling, Statistics
from bertscore.errors import InputError, warn
from bertscore.options import inputs, pairing
from bertscore.options.inputs import References
from bertscore.options.labels import pooling_caution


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
    controls: Sequence[str] | None = None,
    scorer: Any = None,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    **options: Any,
) -> Any:
    """The mean precision, recall and F1, each with a bootstrap interval.

    Args:
        scores: What `score` or `score_table` gave, `Verdicts`, or any metric's numbers.
        by: A label for each segment, or "length" for bins of the reference's length.
        documents: A label for each segment. The intervals then resample whole documents.
        refs: The references, which only `by="length"` and the controls need.
        controls: "chance" and "human", as in `compare`.
        scorer: The `BERTScorer` that gave the scores, which scores the controls.
        confidence: The level of the intervals.
        resamples: The number of bootstrap draws.
        seed: The seed of the draws.
        options: Those of `score`, in place of a scorer.

    Returns:
        A `Summary`. One list of numbers gives one `mean`, `low` and `high`, and so do `Verdicts`,
        for their pass rate. With `by`, a DataFrame with a row for each subset, then "all", which
        pools the segments, and "mean", which averages the subsets. With `controls`, a DataFrame
        with the rows "system", "(chance)" and "(human)", for each subset if there are any.
    """
    resampling = Resampling(confidence, resamples, seed)
    if controls:
        how = {"by": by, "documents": documents, "controls": controls, **vars(resampling)}
        return _with_controls(run_comparison({"system": scores}, refs, scorer, **how, **options))
    if scorer is not None or options:
        raise InputError("A scorer and its options are only for scoring controls. Leave them out.")
    given, outcomes = read_scores(scores, "scores"), outcomes_of(scores)
    count = given.values.shape[1]
    references = [row.references for row in outcomes.rows] if outcomes else None
    keys = pairing.keys_of(refs)
    if refs is not None:
        references = [row.references for row in inputs.rows([""] * count, refs)]
        keys = keys._replace(references=pairing.reference_keys(references))
    series = paired({"scores": scores, "by": by, "documents": documents, "refs": keys})
    segments = Segments.of(count, series["by"], series["documents"], references)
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
    no_claim = outcomes.no_claim if outcomes else np.zeros(count, bool)
    if not segments.subsets:
        if no_claim.any():
            warn(
                f"{no_claim.sum()} of {count} rows claim nothing, as refusals and error messages "
                "do. They do not count as passes. `verdicts.no_claim` says which they are."
            )
        return Summary(*estimates[ALL]) if len(given.values) == 3 else estimates[ALL][0]
    names = list(Estimate._fields)
    if len(given.values) == 3 or outcomes:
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


def _with_controls(comparison: Comparison) -> pd.DataFrame:
    table = comparison.table
    names = [*MEASURES, "f1_low", "f1_high"]
    index = pd.Index([line.system for line in table.lines], name="system")
    if table.is_grouped:
        labels = [(line.subset, line.system) for line in table.lines]
        index = pd.MultiIndex.from_tuples(labels, names=["subset", "system"])
    frame = pd.DataFrame(
        [[line.values[name] for name in names] for line in table.lines], index, names
    )
    frame.attrs.update(comparison.systems.about)
    return frame
