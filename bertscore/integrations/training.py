"""Callables for training loops: a metric for `Seq2SeqTrainer`, and a reward for TRL."""

from typing import TYPE_CHECKING, Any

from bertscore.integrations.rewards import CheckReward, Reward, ScoreReward
from bertscore.integrations.trainer_metrics import TrainerMetrics
from bertscore.metric.result import Scores
from bertscore.options.validation import choice, share
from bertscore.scorer import BERTScorer, checked_scorer

if TYPE_CHECKING:
    from bertscore.checks.checker import Checker


def compute_metrics(tokenizer: Any, scorer: BERTScorer) -> TrainerMetrics:
    """For `Seq2SeqTrainer(compute_metrics=...)`, with `predict_with_generate=True`.

    The trainer's `tokenizer` decodes the ids, and the `scorer` scores the texts. It reports the
    means bertscore_precision, bertscore_recall and bertscore_f1.
    """
    return TrainerMetrics(tokenizer, checked_scorer(scorer))


def reward(
    scorer: "BERTScorer | Checker",
    reference: str = "reference",
    *,
    measure: str = "f1",
    questions: str | None = None,
    check: str = "answers",
    threshold: float = 0.5,
) -> Reward:
    """For TRL's `reward_funcs`. Only what follows a completion's reasoning is rewarded.

    An empty completion gets 0, or a little less than the lowest of its batch if that is negative.
    A row whose reference is None gets None, which TRL leaves out.

    Args:
        scorer: A `BERTScorer`, or a `Checker`.
        reference: The dataset's column of references, gold answers or sources.
        measure: For a scorer: precision, recall or f1. A check gives its probability, unless this
            is "passed" or "supported".
        questions: The column of questions, such as "prompts". By default, a check takes
            "question", or else the prompts.
        check: For a `Checker`: "answers" or "support". There, a text with no claim gets 0.
        threshold: For a `Checker`, the probability from which a row or a claim passes.
    """
    if not isinstance(scorer, BERTScorer) and hasattr(scorer, "support"):
        measures = ["probability", "passed"]
        if choice("check", check, ("answers", "support")) == "support":
            measures.append("supported")
        measure = choice("measure", "probability" if measure == "f1" else measure, measures)
        return CheckReward(
            reference=reference,
            questions=questions,
            measure=measure,
            checker=scorer,
            check=check,
            threshold=share("threshold", threshold),
        )
    # IDF from each batch would make a reward depend on its neighbours, so this demands a table.
    scorer = checked_scorer(scorer)
    scorer.for_references(None)
    if questions is not None:
        scorer.metric.with_questions()  # raises if they would be ignored
    measure = choice("measure", measure, Scores._fields)
    return ScoreReward(reference=reference, questions=questions, measure=measure, scorer=scorer)
