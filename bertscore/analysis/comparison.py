"""Which system is better, could the difference be chance, and on which segments does it arise?"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bertscore.analysis.comparison_table import Comparison, ComparisonPlan
from bertscore.analysis.given import MEASURES
from bertscore.analysis.systems import Systems, named
from bertscore.errors import warn
from bertscore.options.inputs import ROW, Place, References, Texts
from bertscore.options.validation import choice
from bertscore.scorer import BERTScorer

Scorers = BERTScorer | Mapping[str, BERTScorer] | None


def compare(
    systems: Mapping[str, Any],
    refs: References | None = None,
    scorer: Scorers = None,
    *,
    by: Any = None,
    documents: Any = None,
    metrics: Any = None,
    lang: Any = None,
    baseline: str | None = None,
    measure: str = "f1",
    pairs: str = "baseline",
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    questions: Texts | None = None,
    verbose: bool = False,
    place: Place = ROW,
) -> pd.DataFrame:
    """Make the results table: each system's means, and how it differs from the baseline.

    Args:
        systems: Maps each name to its texts, or to results that you have already: `Scores`,
            `Verdicts`, the result of `score_table`, or any metric's numbers as a list or by id.
        refs: A reference, or a list of them, for each segment. Only texts need it.
        scorer: A `BERTScorer`, or a dict with one for each language. Only texts need it.
        by: A label for each segment, or "length" for bins of the reference's length. The index
            becomes (subset, system). After the labels come "all", which pools the segments, and
            "mean", which averages the subsets.
        documents: A label for each segment. Tests and intervals then resample whole documents.
        metrics: Further metrics: any of "bleu", "chrf", "rouge1", "rouge2", "rougeL" and
            "rougeLsum", or a dict from a name to a function of `(cands, refs)` that gives a number
            for each row.
        lang: The language, or one for each segment. It picks each segment's scorer, and the
            tokenizers of BLEU and ROUGE. Without a `scorer`, each language gets its default model.
        baseline: The name of the system to test against. The default is the first.
        measure: What is tested: "precision", "recall" or "f1".
        pairs: With "all", there is a row for each pair, and a column `against`.
        confidence: The level of the intervals.
        resamples: The number of bootstrap draws.
        seed: The seed of the draws and of the test.
        questions: The question of each segment, for a scorer with `preset="long_answer"`.
        verbose: Show a progress bar.
        place: Names a segment in warnings, given its number.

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
            only one segment or document, or a metric is unknown. Nothing has been scored by then.
    """
    arguments = dict(locals())
    return run_comparison(**arguments).frame


def run_comparison(
    systems: Mapping[str, Any],
    refs: References | None = None,
    scorer: Any = None,
    *,
    lang: Any = None,
    questions: Texts | None = None,
    verbose: bool = False,
    place: Place = ROW,
    **options: Any,
) -> Comparison:
    """As `compare`, but with the scores behind the table, for a report or a gate."""
    given = Systems(named(systems), refs, scorer, lang, questions, place)
    plan = ComparisonPlan.of(given, **options)
    comparison = plan.run(given.score(plan.measure, verbose))
    for caution in comparison.frame.attrs["cautions"]:
        warn(caution)
    return comparison


def differences(
    old: Any,
    new: Any,
    refs: References | None = None,
    scorer: Scorers = None,
    *,
    measure: str = "f1",
    lang: Any = None,
    questions: Texts | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """A DataFrame of the segments, with the largest loss from `old` to `new` first.

    The columns are row, old, new, reference, old_score, new_score and delta. The two systems,
    `refs`, `scorer`, `measure`, `lang`, `questions` and `verbose` are as in `compare`. For
    `Verdicts`, a score is 1 for a pass and 0 for a fail, and old_probability and new_probability
    follow.
    """
    choice("measure", measure, MEASURES)
    given = Systems({"old": old, "new": new}, refs, scorer, lang, questions, ROW)
    systems = given.score(measure, verbose)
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
        **{
            f"{name}_probability": v.probability.double().numpy()
            for name, v in given.verdicts.items()
        },
    }
    frame = pd.DataFrame(columns).sort_values("delta", kind="stable", ignore_index=True)
    frame.attrs.update(systems.about, measure=systems.measure)
    return frame
