"""Scorers for `mlflow.genai.evaluate`.

MLflow throttles scorers, unless MLFLOW_GENAI_EVAL_SCORER_RATE_LIMIT is 0.
"""

from collections.abc import Mapping
from typing import Any

from bertscore.errors import InputError, require
from bertscore.integrations import one_row
from bertscore.options.chats import read_chat, unwrapped

_scorers, _entities = (
    require(f"mlflow.{part}", "mlflow") for part in ("genai.scorers", "entities")
)


def similarity(
    reference: str = "expected_response", question: str = "question", **options: Any
) -> Any:
    """BERTScore, as bertscore_precision, bertscore_recall and bertscore_f1.

    `reference` and `question` are keys of a row's expectations or inputs. The `options` are those
    of `BERTScorer`.
    """
    measure = one_row.Similarity(options)

    def bertscore_similarity(inputs: Any, outputs: Any, expectations: Any) -> list[Any]:
        result = measure(*_row(inputs, outputs, expectations, reference, question))
        about = {"signature": result.signature}
        return [
            _entities.Feedback(name=f"bertscore_{name}", value=values.item(), metadata=about)
            for name, values in result.measures.items()
        ]

    return _scorers.scorer(bertscore_similarity)


def answers(
    reference: str = "expected_response",
    question: str = "question",
    threshold: float = 0.5,
    **options: Any,
) -> Any:
    """`check_answers`, as bertscore_answers. `reference` and `question` are as in `similarity`."""
    return _check("answers", reference, question, threshold, options)


def support(
    source: str = "source", question: str = "question", threshold: float = 0.5, **options: Any
) -> Any:
    """`check_support`, as bertscore_support, with the evidence as its rationale.

    `source` and `question` are keys of a row's expectations, inputs or outputs.
    """
    return _check("support", source, question, threshold, options)


def _check(
    name: str, reference: str, question: str, threshold: float, options: dict[str, Any]
) -> Any:
    check_row = one_row.Check(name, threshold, options)

    def check(inputs: Any, outputs: Any, expectations: Any) -> Any:
        verdicts = check_row(*_row(inputs, outputs, expectations, reference, question))
        verdict = verdicts.row(0)
        about = {"probability": str(verdict.probability), "signature": verdicts.signature}
        reasons = "\n".join(verdict.reasons())
        if verdict.claims_nothing:  # It must not raise the pass rate that MLflow reports.
            about["no_claim"] = "true"
        is_pass = verdict.passed and not verdict.claims_nothing
        return _entities.Feedback(value=is_pass, rationale=reasons, metadata=about)

    return _scorers.scorer(check, name=f"bertscore_{name}")


def _row(
    inputs: Any, outputs: Any, expectations: Any, reference: str, question: str
) -> tuple[Any, Any, Any]:
    """The text, its references and its question. The last may be a chat."""
    parts = [part for part in (outputs, inputs, expectations) if isinstance(part, Mapping)]
    fields = {key: value for part in parts for key, value in part.items()}
    if reference not in fields:
        raise InputError(f"The row has no {reference!r}, only {list(fields)}. Name the right key.")
    if isinstance(outputs, Mapping) and not read_chat(outputs):
        outputs = next((outputs[key] for key in ("response", "answer") if key in outputs), outputs)
    chats = [
        fields.get(question),
        *(fields.get(key) for key in ("messages", "input") if read_chat(fields.get(key))),
    ]
    return (
        "" if outputs is None else unwrapped(outputs),
        fields[reference],
        next(filter(None, chats), ""),
    )
