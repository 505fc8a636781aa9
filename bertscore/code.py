"""`code_score`: CodeBERTScore in one call."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from bertscore.errors import InputError
from bertscore.metric.factory import MetricFactory
from bertscore.metric.result import Remembering
from bertscore.metric.variants.code import Code, default_model
from bertscore.options import inputs, pairing
from bertscore.options.inputs import References, Row, Texts
from bertscore.options.settings import Settings, documents_options
from bertscore.options.validation import StrPath, flag
from bertscore.scorer import BERTScorer


class _Measures(NamedTuple):
    precision: Tensor
    recall: Tensor
    f1: Tensor
    f3: Tensor


class CodeScores(Remembering, _Measures):
    """As `Scores`: precision, recall and f1, and also f3, which weighs recall nine times more."""

    __module__ = "bertscore"


@documents_options
def code_score(
    cands: Texts,
    refs: References,
    lang: str | None = "python",
    sources: Texts | None = None,
    *,
    model_type: StrPath | None = None,
    num_layers: int | None = None,
    no_punc: bool = True,
    verbose: bool = False,
    return_hash: bool = False,
    **options: Any,
) -> Any:
    """The `CodeScores` of each program against its references.

    Args:
        cands: The generated programs.
        refs: A reference program, or a list of them, for each candidate.
        lang: The programming language, which picks the default model and layer.
        sources: The instruction for each candidate, which the model reads but does not score.
        no_punc: Leave out tokens of only punctuation or white space, other than operators.
        verbose: Show a progress bar.
        return_hash: Return `(scores, hash)`.
        options: Those of `BERTScorer`, such as `idf`, but not `clean`.
    """
    index = pairing.check({"cands": cands, "refs": refs, "sources": sources})
    rows = inputs.rows(cands, refs)
    if sources is not None:
        rows = in_context(rows, inputs.texts(sources, "sources"))
    options |= {"model_type": model_type, "num_layers": num_layers}
    result = code_scorer(lang, no_punc, sources is not None, options).evaluate(
        rows, verbose=verbose
    )
    scores = result.remembered(
        CodeScores(**result.measures), rows, None if inputs.is_lone(cands) else index
    )
    return (scores, result.hash) if return_hash else scores


def in_context(rows: Sequence[Row], sources: Sequence[str]) -> list[Row]:
    if len(sources) != len(rows):
        raise InputError(f"There are {len(rows)} candidates but {len(sources)} sources.")
    return [row._replace(question=source) for row, source in zip(rows, sources, strict=True)]


def code_scorer(
    lang: str | None, no_punc: bool, has_sources: bool, options: dict[str, Any]
) -> BERTScorer:
    if options.get("model_type") is None and options.get("model") is None:
        options = options | {"model_type": default_model(lang)}
    variant_fields = {"no_punc": flag("no_punc", no_punc), "has_sources": has_sources}
    if options.get("clean", "none") != "none":
        raise InputError(
            "Code is never cleaned, since each of its characters counts. Leave clean out."
        )
    return BERTScorer.from_metric(
        MetricFactory(Settings(**options), Code, **variant_fields).cached()
    )
