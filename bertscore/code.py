"""CodeBERTScore (Zhou et al. 2023): BERTScore for programs, with the instruction as context."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bertscore.api import KeepingScorer
from bertscore.corpus.notices import Notice
from bertscore.corpus.pipeline import Pipeline
from bertscore.errors import InputError, InputTypeError, brief
from bertscore.metric import signature
from bertscore.metric.matching import f_measure
from bertscore.model.tokens import Tokens
from bertscore.options import inputs
from bertscore.options.inputs import References, Row, Texts
from bertscore.options.settings import StrPath, flag

_GENERAL_MODEL = "microsoft/codebert-base-mlm"
_LANGUAGES = {
    **{name: name for name in ("python", "java", "javascript", "c", "cpp")},
    **{"py": "python", "python3": "python", "js": "javascript", "c++": "cpp"},
}
_SYNTAX = frozenset(string.punctuation + string.whitespace) - frozenset("+-*/&|~")


class CodeScores(NamedTuple):
    """As `Scores`, plus F3, which weighs recall nine times as much as precision."""

    precision: Tensor
    recall: Tensor
    f1: Tensor
    f3: Tensor


class _InContext(str):
    """A source and its code as one text. The code begins at `start`."""

    start: int

    def __new__(cls, source: str, code: str) -> "_InContext":
        context = f"{source.strip()} \n" if source.strip() else ""
        text = super().__new__(cls, context + code.strip())
        text.start = len(context)
        return text

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.start == getattr(other, "start", 0)

    def __hash__(self) -> int:
        return super().__hash__()


@dataclass(frozen=True)
class CodePipeline(Pipeline):
    no_punc: bool
    has_sources: bool

    measures: ClassVar[int] = 4

    def tokenize(self, texts: Sequence[str], spans: bool = False) -> list[Tokens]:
        found = super().tokenize(texts, spans=True)
        return [self._keep_code(text, tokens) for text, tokens in zip(texts, found, strict=True)]

    def finish(self, matched: Tensor) -> Tensor:
        return _with_f3(super().finish(matched))

    @property
    def hash(self) -> str:
        suffixes = ["code", *["with-punc"] * (not self.no_punc), *["sources"] * self.has_sources]
        return "_".join([signature.hash_of(self), *suffixes])

    @property
    def signature(self) -> str:
        return signature.signature_of(self, no_punc=self.no_punc, sources=self.has_sources)

    def _keep_code(self, text: str, tokens: Tokens) -> Tokens:
        """All is encoded, but the source and the punctuation take no part in the matching."""
        start = text.start if isinstance(text, _InContext) else 0
        kept = [
            index
            for index, span in enumerate(tokens.spans)
            if span is None
            or (span[1] > start and not (self.no_punc and _SYNTAX.issuperset(text[slice(*span)])))
        ]
        notices = tokens.notices
        markers = self.embedder.tokenizer.unweighted
        if all(tokens.spans[index] is None or tokens.ids[index] in markers for index in kept):
            notices |= {Notice.BLANK}
        return Tokens(tokens.ids, tokens.length, notices, kept=np.array(kept, dtype=np.int64))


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
    """`CodeScores` of each program against its references; with `return_hash`, (scores, hash).

    Args:
        lang: The programming language, which picks the default model and layer.
        sources: The instruction for each candidate, which the model reads but does not score.
        no_punc: Leave out tokens of only punctuation or white space, other than operators.
        options: Those of `BERTScorer`, such as `idf`. `long_text` defaults to "window".
    """
    rows = inputs.rows(cands, refs)
    contexts = None if sources is None else inputs.texts(sources, "sources")
    options |= {"model_type": model_type, "num_layers": num_layers}
    pipeline, rows = prepare(rows, contexts, lang, no_punc, options)
    values = pipeline.score(rows, verbose=verbose).values
    scores = CodeScores(*(values if pipeline.settings.model.all_layers else values[:, 0]))
    return (scores, pipeline.hash) if return_hash else scores


def default_model(lang: object) -> str:
    if lang is not None and not isinstance(lang, str):
        raise InputTypeError(f"lang={brief(lang)} is not a string. Use a name such as 'python'.")
    language = _LANGUAGES.get((lang or "").strip().lower())
    return f"neulab/codebert-{language}" if language else _GENERAL_MODEL


def prepare(
    rows: list[Row],
    sources: list[str] | None,
    lang: str | None,
    no_punc: bool,
    options: dict[str, Any],
) -> tuple[CodePipeline, list[Row]]:
    """The pipeline for code, and the rows with their sources in place."""
    no_punc = flag("no_punc", no_punc)
    if sources is not None:
        if len(sources) != len(rows):
            raise InputError(f"There are {len(rows)} candidates but {len(sources)} sources.")
        rows = [
            Row(_InContext(source, candidate), tuple(_InContext(source, r) for r in references))
            for source, (candidate, references) in zip(sources, rows, strict=True)
        ]
    if options.get("preset") or (
        options.get("rescale_with_baseline") and not options.get("baseline_path")
    ):
        raise InputError(
            "Code has no preset and no built-in baseline. Pass baseline_path to rescale."
        )
    if options.get("model_type") is None and options.get("model") is None:
        options = options | {"model_type": default_model(lang)}
    # The published metric puts no space before the code, as the fast tokenizers do not.
    scorer = KeepingScorer(**{"long_text": "window", **options, "use_fast_tokenizer": True})
    plain = scorer._pipeline(references=())
    baseline = None if plain.baseline is None else _with_f3(plain.baseline)
    pipeline = CodePipeline(
        **vars(replace(plain, baseline=baseline)), no_punc=no_punc, has_sources=sources is not None
    )
    if scorer.idf and scorer._idf is None:
        pipeline = replace(pipeline, weights=pipeline.idf_of(inputs.all_references(rows)))
    return pipeline, rows


def _with_f3(measures: Tensor) -> Tensor:
    return torch.cat([measures, f_measure(measures[0], measures[1], beta=3)[None]])
