"""Which system is better, could the difference be chance, and on which segments does it arise?"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from bertscore.analysis.comparison import Comparison, run_comparison
from bertscore.analysis.given import MEASURES
from bertscore.analysis.long_table import from_long_frame
from bertscore.analysis.results_table import ResultsTable
from bertscore.analysis.scored_systems import score_systems
from bertscore.analysis.systems import Systems
from bertscore.errors import InputError, warn
from bertscore.options.inputs import ROW, Place, References, Texts
from bertscore.options.validation import choice, flag
from bertscore.reporting.formats import format_comparison
from bertscore.reporting.frames import to_frame
from bertscore.scorer import BERTScorer
from bertscore.tables.cells import Names

Scorers = BERTScorer | Mapping[str, BERTScorer] | None


class _ComparisonFrame(pd.DataFrame):  # type: ignore[misc]
    """A notebook shows it as a compact table. What is derived from it is a plain DataFrame."""

    def _repr_html_(self) -> Any:
        try:
            return format_comparison(self, "html")
        except (InputError, ValueError, TypeError, KeyError):  # It has been changed in place.
            return super()._repr_html_()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return pd.DataFrame, (), self.__getstate__()


def compare(
    systems: Any,
    refs: References | None = None,
    scorer: Scorers = None,
    *,
    by: Any = None,
    documents: Any = None,
    metrics: Any = None,
    controls: Sequence[str] | None = None,
    lang: Any = None,
    baseline: Any = None,
    measure: str = "f1",
    lower_is_better: bool | Sequence[str] = False,
    pairs: str = "baseline",
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    questions: Texts | None = None,
    system: str | None = None,
    id: Names | None = None,
    candidate: str = "candidate",
    reference: Names = "reference",
    scores: str | None = None,
    verbose: bool = False,
    place: Place = ROW,
    **options: Any,
) -> pd.DataFrame:
    """Make the results table: each system's means, and how it differs from the baseline.

    Args:
        systems: Maps each name to its texts, or to results that you have already: `Scores`,
            `Verdicts`, the result of `score_table`, or any metric's numbers as a list or by id.
            With `system`, it is a long frame of pandas, polars or Hugging Face Datasets.
        refs: A reference, or a list of them, for each segment. Only texts need it.
        scorer: A `BERTScorer`, or a dict with one for each language. Only texts need it.
        by: A label for each segment, or "length" for bins of the reference's length. The index
            becomes (subset, system). After the labels come "all", which pools the segments, and
            "mean", which averages the subsets.
        documents: A label for each segment. Tests and intervals then resample whole documents.
        metrics: Further metrics: "bleu", "chrf", "chrf++", "ter", "meteor", "rouge1", "rouge2",
            "rougeL", "rougeLsum", any metric of sacrebleu, a `RougeScorer`, or a dict from a name
            to one of those or to a function of `(cands, refs)` that gives a number for each row.
        controls: "chance" adds the row "(chance)", whose outputs are other rows' references.
            "human" adds "(human)", in which each reference is scored against its row's others.
        lang: The language, or one for each segment. It picks each segment's scorer, and the
            tokenizers of BLEU and ROUGE. Without a `scorer`, each language gets its default model.
        baseline: The name of the system to test against. The default is the first.
        measure: What is tested: "precision", "recall" or "f1".
        lower_is_better: True for systems that are numbers such as error rates, or the names of
            such `metrics`. TER is known to be one.
        pairs: With "all", there is a row for each pair, and a column `against`.
        confidence: The level of the intervals.
        resamples: The number of bootstrap draws.
        seed: The seed of the draws and of the test.
        questions: The question of each segment, for a scorer with `preset="long_answer"`.
        system: The column that names each row's system, in a long frame. `by`, `documents`,
            `questions`, `lang` and `metrics` may then name columns too.
        id: The column or columns by which the rows of a long frame are paired.
        candidate: A long frame's column of generated texts.
        reference: Its column of references, or several names.
        scores: Its column of any metric's scores, which are compared in place of texts.
        verbose: Show a progress bar.
        place: Names a segment in warnings, given its number.
        options: Those of `score`, such as `model_type` or `preset`, in place of a scorer.

    Returns:
        A DataFrame with the columns precision, recall, f1, f1_low, f1_high, delta, delta_low,
        delta_high, p_value, wins, ties and losses. `p_value` comes from a paired randomization
        test, with Holm's correction over all the rows. A further metric such as BLEU adds bleu,
        bleu_low, bleu_high, bleu_delta, bleu_delta_low, bleu_delta_high and bleu_p_value.
        `Verdicts` have pass_rate, pass_rate_low and pass_rate_high in place of the first five.
        Rows that claim nothing do not count as passes. If there are any, no_claim counts them.
        `attrs` holds the signatures and any cautions.

    Raises:
        InputError: The systems or the labels differ in length, a label is missing, a subset has
            only one segment or document, a metric is unknown, the rows do not pair up, or saved
            scores were made with different settings.
    """
    arguments = dict(locals())
    return as_frame(comparison_of(**arguments.pop("options"), **arguments).table)


def comparison_of(
    systems: Any,
    refs: References | None = None,
    scorer: Scorers = None,
    *,
    system: str | None = None,
    id: Names | None = None,
    candidate: str = "candidate",
    reference: Names = "reference",
    scores: str | None = None,
    **options: Any,
) -> Comparison:
    """As `compare`, but with the scores behind the table."""
    options |= {"refs": refs, "scorer": scorer}
    if system is not None:
        columns = system, id, candidate, reference, scores
        return run_comparison(**from_long_frame(systems, *columns, options))
    if (id, candidate, reference, scores) != (None, "candidate", "reference", None):
        raise InputError("Columns are named only for a long frame. Name its systems' as system.")
    return run_comparison(systems, **options)


def as_frame(table: ResultsTable) -> pd.DataFrame:
    frame = _ComparisonFrame(plain := to_frame(table))
    frame.attrs = plain.attrs
    return frame


def differences(
    old: Any,
    new: Any,
    refs: References | None = None,
    scorer: Scorers = None,
    *,
    measure: str = "f1",
    lang: Any = None,
    questions: Texts | None = None,
    lower_is_better: bool = False,
    verbose: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """A DataFrame of the segments, with the largest loss from `old` to `new` first.

    The columns are row, old, new, reference, old_score, new_score and delta. The two systems,
    `refs`, `scorer`, `measure`, `lang`, `questions`, `lower_is_better`, `verbose` and the
    `options` are as in `compare`. For `Verdicts`, a score is 1 for a pass and 0 for a fail, and
    old_probability and new_probability follow.
    """
    choice("measure", measure, MEASURES)
    given = Systems({"old": old, "new": new}, refs, scorer, lang, questions, options=options)
    is_lower = flag("lower_is_better", lower_is_better)
    systems = score_systems(given, measure, lower_is_better=is_lower, verbose=verbose)
    for caution in systems.cautions:
        warn(caution)
    count = given.count
    texts: dict[str, list[Any]] = {
        name: [row.candidate for row in rows] for name, rows in given.rows.items()
    }
    groups = [row.references for row in next(iter(given.rows.values()), [])]
    texts["reference"] = [group[0] if len(group) == 1 else list(group) for group in groups]
    columns = {
        "row": range(count),
        # As objects, since pandas' own strings cannot hold a lone surrogate.
        **{
            name: pd.Series(texts.get(name) or [None] * count, dtype=object)
            for name in ("old", "new", "reference")
        },
        "old_score": systems.scores("old"),
        "new_score": systems.scores("new"),
        "delta": systems.change("old", "new"),
        **{f"{name}_probability": own.probability for name, own in given.outcomes.items()},
    }
    frame = pd.DataFrame(columns).sort_values(
        "delta", ascending=not is_lower, kind="stable", ignore_index=True
    )
    frame.attrs.update(systems.about, measure=systems.measure)
    return frame
