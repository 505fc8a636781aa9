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
from bertscore.model.tokenizing.tokenizer import among
from bertscore.model.tokenizing.tokens import TokenBatch
from bertscore.notes import Note
from bertscore.options.settings import Settings

_GENERAL_MODEL = "microsoft/codebert-base-mlm"
_LANGUAGES = {
    **{name: name for name in ("python", "java", "javascript", "c", "cpp")},
    **{"py": "python", "python3": "python", "js": "javascript", "c++": "cpp"},
}
_SYNTAX = frozenset(string.punctuation + string.whitespace) - frozenset("+-*/&|~")


@dataclass(frozen=True)
class Code(Metric):
    no_punc: bool
    has_sources: bool = False

    measures = (*Metric.measures, "f3")
    can_use_disk = False

    @classmethod
    def complete(cls, settings: Settings) -> Settings:
        if settings.preset or (
            settings.rescale_with_baseline is True and not settings.baseline_path
        ):
            raise InputError(
                "Code has no preset and no built-in baseline. To rescale, pass baseline_path, or "
                "rescale_with_baseline='references'."
            )
        # The published metric puts no space before the code, as the fast tokenizers do not.
        return settings.changed(use_fast_tokenizer=True, clean="none").completed()

    @classmethod
    def baseline_from(cls, table: Tensor) -> Tensor:
        return _with_f3(table)

    def tokenize(
        self, texts: Sequence[str], spans: bool = False, questions: Sequence[str] = ()
    ) -> TokenBatch:
        """Each instruction is encoded before its code, but takes no part in the matching."""
        contexts = [f"{q.strip()} \n" if q.strip() else "" for q in questions] or [""] * len(texts)
        joined = [context + code.strip() for context, code in zip(contexts, texts, strict=True)]
        tokens = self.embedder.tokenizer(joined, self.settings.long_text != "window", spans=True)
        is_code = np.array(
            [
                span and span[1] > len(context) and not self._is_left_out(text[slice(*span)])
                for context, text, own in zip(contexts, joined, tokens.spans, strict=True)
                for span in own
            ],
            bool,
        )
        is_added = np.array([span is None for own in tokens.spans for span in own], bool)
        is_word = is_code & ~among(tokens.ids.values, self.embedder.tokenizer.unweighted)
        blank = np.flatnonzero(tokens.ids.counts(is_word) == 0).tolist()
        tokens = replace(tokens, spans=(), words=(), is_scored=is_code | is_added)
        return tokens.with_notes(dict.fromkeys(blank, frozenset([Note.BLANK])))

    def with_questions(self) -> "Code":
        return replace(self, has_sources=True)

    def finish(self, pairs: Pairs, scores: Tensor) -> Tensor:
        return _with_f3(scores)

    @property
    def hash(self) -> str:
        punctuation = "" if self.no_punc else "_with-punc"
        sources = "_sources" if self.has_sources else ""
        return f"{super().hash}_code{punctuation}{sources}"

    def describe(self) -> dict[str, object]:
        return super().describe() | {"no_punc": self.no_punc, "sources": self.has_sources}

    def _is_left_out(self, token: str) -> bool:
        return self.no_punc and _SYNTAX.issuperset(token)


def default_model(lang: object) -> str:
    if lang is not None and not isinstance(lang, str):
        raise InputTypeError(f"lang={brief(lang)} is not a string. Use a name such as 'python'.")
    language = _LANGUAGES.get((lang or "").strip().lower())
    return f"neulab/codebert-{language}" if language else _GENERAL_MODEL


def _with_f3(measures: Tensor) -> Tensor:
    return torch.cat([measures, f_measure(measures[0], measures[1], beta=3)[None]])
