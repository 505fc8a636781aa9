"""Scorers for Inspect, which finds them as bertscore/similarity, /answers and /support."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, Any

import bertscore
from bertscore.errors import InputError, require
from bertscore.integrations import one_row
from bertscore.options.chats import read_chat

if not TYPE_CHECKING:
    require("inspect_ai", "inspect")

from anyio import to_thread
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    NOANSWER,
    Score,
    Scorer,
    Target,
    accuracy,
    mean,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState

_token: ContextVar[str | bool | None] = ContextVar("token", default=None)


def _scorer(metrics: Any) -> Callable[[Callable[..., Scorer]], Callable[..., Scorer]]:
    """As Inspect's `scorer`, which writes every option into the log. So `token` goes around it."""

    def decorate(make: Callable[..., Scorer]) -> Callable[..., Scorer]:
        registered = scorer(metrics=metrics)(make)

        @wraps(make)
        def without_token(*arguments: Any, token: str | bool | None = None, **options: Any) -> Any:
            before = _token.set(token)
            try:
                return registered(*arguments, **options)
            finally:
                _token.reset(before)

        return without_token

    return decorate


def _with_token(options: dict[str, Any]) -> dict[str, Any]:
    if isinstance(options.get("token"), str):  # It came by name, from Inspect's command line.
        raise InputError("Inspect would write the token into its log. Set HF_TOKEN instead.")
    return {"token": _token.get(), **options}


def _question(state: TaskState) -> str:
    chat = read_chat(state.input)
    return chat.question if chat else state.input if isinstance(state.input, str) else ""


@_scorer(metrics={"f1": [mean(), stderr()], "precision": [mean()], "recall": [mean()]})
def similarity(**options: Any) -> Scorer:
    """BERTScore against the sample's targets. The `options` are those of `BERTScorer`."""
    measure = one_row.Similarity(_with_token(options))

    async def score(state: TaskState, target: Target) -> Score:
        text = state.output.completion
        result = await to_thread.run_sync(measure, text, list(target), _question(state))
        measures = {name: values.item() for name, values in result.measures.items()}
        return Score(value=measures, answer=text, metadata={"signature": result.signature})

    return score


@_scorer(metrics=[accuracy(), stderr()])
def answers(threshold: float = 0.5, **options: Any) -> Scorer:
    """`check_answers` against the sample's targets. The `options` are those of `Checker`."""
    check = one_row.Check("answers", threshold, _with_token(options))

    async def score(state: TaskState, target: Target) -> Score:
        row = state.output.completion, list(target), _question(state)
        return _score(await to_thread.run_sync(check, *row))

    return score


@_scorer(metrics=[accuracy(), stderr()])
def support(source: str = "source", threshold: float = 0.5, **options: Any) -> Scorer:
    """`check_support`. `source` is the key of the sample's metadata that holds its source."""
    check = one_row.Check("support", threshold, _with_token(options))

    async def score(state: TaskState, target: Target) -> Score:
        if source not in state.metadata:
            raise InputError(
                f"Sample {state.sample_id!r} has no {source!r} in its metadata, only "
                f"{list(state.metadata)}. Name the key that holds its source with source=."
            )
        row = state.output.completion, state.metadata[source], _question(state)
        return _score(await to_thread.run_sync(check, *row))

    return score


def _score(verdicts: "bertscore.Verdicts") -> Score:
    verdict = verdicts.row(0)
    value = CORRECT if verdict.passed else INCORRECT
    return Score(
        value=NOANSWER if verdict.claims_nothing else value,
        answer=verdict.score.judged or verdict.row.candidate,
        explanation="\n".join(verdict.reasons()),
        metadata={"probability": verdict.probability, "signature": verdicts.signature},
    )
