"""Ask a model about the answers that the parsers have not settled."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bertscore.checks.answer_features import Evidence, evidence_for
from bertscore.checks.answer_parsing import ParsedAnswer, listed, parsers_signature
from bertscore.checks.models.classifiers import Classifier, ModelInput
from bertscore.checks.models.encoding import InputIds
from bertscore.checks.models.passes import Limits
from bertscore.checks.row_scores import RowScore, logistic
from bertscore.checks.settings import CheckSettings
from bertscore.checks.text.language import language_of
from bertscore.checks.texts import Parsing, Tokenized, TokenSpan, text_of
from bertscore.errors import brief
from bertscore.metric.signature import Signature
from bertscore.model.ragged import Ids
from bertscore.notes import Note, Notes

HEADS = {"english": "answers-english", "multilingual": "answers-multilingual"}
# The premise is the question and the answer. The hypothesis is the question and the gold answer.
LIMITS = Limits(question=128, source=320, text=112)
_NO_ANSWER = "The question cannot be answered"


def is_english(parsed: ParsedAnswer, lang: str | None) -> bool:
    if lang is not None:
        return lang.partition("-")[0] == "en"
    return parsed.question.lang == language_of(parsed.answer.text) == "en"


class AnswerInput(NamedTuple):
    model_input: ModelInput
    evidence: Evidence
    notes: Notes  # of the tokenizer


@dataclass(frozen=True)
class AnswerCheck:
    settings: CheckSettings
    classifier: Classifier

    @property
    def signature(self) -> Signature:
        model = self.classifier.embedder.describe()
        parsers = parsers_signature(self.settings)
        return parsers.with_parts(**model, head=self.classifier.describe())

    def build_input(self, parsed: ParsedAnswer) -> AnswerInput:
        tokenizer = self.classifier.embedder.tokenizer
        limits = self.classifier.limits(LIMITS)
        how = Parsing("none", parsed.question.lang)
        evidence = evidence_for(parsed)

        def ids_of(text: str) -> Ids:
            return text_of(text, tokenizer, how, limits.question).ids

        question = ids_of(f"Question: {parsed.question.text}" if parsed.question.text else "")
        label = ids_of("Answer:")
        answer = text_of(parsed.answer.text, tokenizer, how, limits.source // 2)
        gold = text_of(" ".join(evidence.hypothesis.split()) or _NO_ANSWER, tokenizer, how, 64)
        claim = np.concatenate([label, gold.ids])[: max(limits.text * 3 // 5, 1)]
        ids = InputIds(
            question=np.concatenate([question, label])[-limits.question :],
            source=answer.ids_of(_both_ends(answer, limits.source)),
            text=np.concatenate([question[: min(limits.text - len(claim), 48)], claim]),
        )
        model_input = ModelInput(ids, pooled_tokens=len(claim), features=evidence.features)
        return AnswerInput(model_input, evidence, (answer.notes | gold.notes) - {Note.BLANK})

    def score(self, rows: Sequence[ParsedAnswer]) -> list[RowScore]:
        inputs = list(map(self.build_input, rows))
        logits = self.classifier.logits([each.model_input for each in inputs])
        return [
            RowScore(
                probability=logistic(-float(own[:, 0].mean())),
                notes=row.notes | built.notes,
                judged=row.answer.text,
                reason=_reason(row, built.evidence),
            )
            for row, built, own in zip(rows, inputs, logits, strict=True)
        ]


def _both_ends(answer: Tokenized, max_tokens: int) -> list[TokenSpan]:
    """A long answer gives its result first or last."""
    spans = answer.token_spans
    sizes = [span.size for span in spans]
    first = sum(total <= max_tokens // 2 for total in accumulate(sizes))
    room = max_tokens - sum(sizes[:first])
    last = sum(total <= room for total in accumulate(reversed(sizes[first:])))
    return [*spans[:first], *spans[len(spans) - last :]]


def _reason(row: ParsedAnswer, evidence: Evidence) -> str:
    """It names what was compared. The probability says how that came out."""
    wanted = listed(evidence.golds) or "the statement that there is no answer"
    reason = f"The model compared {brief(row.answer.text, 120)} with {wanted}"
    if evidence.equal_value and evidence.equal_value not in evidence.golds:
        reason += f"; {evidence.equal_value} can be read as {wanted}"
    return reason
