"""CodeBERTScore (Zhou et al. 2023): BERTScore for programs, with the instruction as context."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from bertscore.errors import InputError, InputTypeError, brief
from bertscore.metric.bertscore import f_measure
from bertscore.metric.metric import Metric
from bertscore.metric.pairs import Pairs
from bertscore.model.tokenizing.tokens import Tokens
from bertscore.notes import Note
from bertscore.options.settings import Settings

_GENERAL_MODEL = "microsoft/codebert-base-mlm"
_LANGUAGES = {
    **{name: name for name in ("python", "java", "javascript", "c", "cpp")},
    **{"py": "python", "python3": "python", "js": "javascript", "c++": "cpp"},
}
_SYNTAX = frozenset(string.punctuation + string.whitespace) - frozenset("+-*/&|~")


class InContext(str):
    """A source and its code as one text. The code begins at `start`."""

    start: int

    def __new__(cls, source: str, code: str) -> "InContext":
        context = f"{source.strip()} \n" if source.strip() else ""
        text = super().__new__(cls, context + code.strip())
        text.start = len(context)
        return text

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.start == getattr(other, "start", 0)

    def __hash__(self) -> int:
        return super().__hash__()


@dataclass(frozen=True)
class Code(Metric):
    no_punc: bool
    has_sources: bool

    measures = (*Metric.measures, "f3")
    can_use_disk = False

    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        if settings.preset or (settings.rescale_with_baseline and not settings.baseline_path):
            raise InputError(
                "Code has no preset and no built-in baseline. Pass baseline_path to rescale."
            )
        # The published metric puts no space before the code, as the fast tokenizers do not.
        return replace(settings, use_fast_tokenizer=True, clean="none").completed()

    @classmethod
    def baseline_from(cls, table: Tensor) -> Tensor:
        return _with_f3(table)

    def tokenize(
        self, texts: Sequence[str], spans: bool = False, questions: Sequence[str] = ()
    ) -> list[Tokens]:
        tokenized = self.embedder.tokenizer(texts, self.settings.long_text != "window", spans=True)
        return [
            self._keep_code(text, tokens) for text, tokens in zip(texts, tokenized, strict=True)
        ]

    def finish(self, pairs: Pairs, scores: Tensor) -> Tensor:
        return _with_f3(scores)

    @property
    def hash(self) -> str:
        punctuation = "" if self.no_punc else "_with-punc"
        sources = "_sources" if self.has_sources else ""
        return f"{super().hash}_code{punctuation}{sources}"

    def describe(self) -> dict[str, object]:
        return super().describe() | {"no_punc": self.no_punc, "sources": self.has_sources}

    def _keep_code(self, text: str, tokens: Tokens) -> Tokens:
        """All is encoded, but the source and the punctuation take no part in the matching."""
        start = text.start if isinstance(text, InContext) else 0
        kept = [
            index
            for index, span in enumerate(tokens.spans)
            if span is None
            or (span[1] > start and not (self.no_punc and _SYNTAX.issuperset(text[slice(*span)])))
        ]
        notes = tokens.notes
        markers = self.embedder.tokenizer.unweighted
        if all(tokens.spans[index] is None or tokens.ids[index] in markers for index in kept):
            notes |= {Note.BLANK}
        return Tokens(tokens.ids, tokens.length, notes, kept=np.array(kept, dtype=np.int64))


def default_model(lang: object) -> str:
    if lang is not None and not isinstance(lang, str):
        raise InputTypeError(f"lang={brief(lang)} is not a string. Use a name such as 'python'.")
    language = _LANGUAGES.get((lang or "").strip().lower())
    return f"neulab/codebert-{language}" if language else _GENERAL_MODEL


def _with_f3(measures: Tensor) -> Tensor:
    return torch.cat([measures, f_measure(measures[0], measures[1], beta=3)[None]])
