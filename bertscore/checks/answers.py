"""Is an answer right? Find its final answer, compare values if it has one, else ask the model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from bertscore.checks.answer_evidence import Evidence, evidence_for
from bertscore.checks.final_answer import FinalAnswer, final_answer
from bertscore.checks.passes import Limits, Pass
from bertscore.checks.readers import Reader
from bertscore.checks.row_scores import RowScore, logistic
from bertscore.checks.text.language import language_of
from bertscore.checks.text.words import words
from bertscore.checks.texts import Parsing, Tokenized, text_of
from bertscore.checks.values import comparing
from bertscore.checks.values.comparing import Asked, are_equal, bare
from bertscore.errors import brief
from bertscore.metric.signature import Signature, versions
from bertscore.notes import Note, Notes
from bertscore.options.inputs import Row
from bertscore.options.settings import Settings
from bertscore.prose.cleaning import SPECIAL_TOKENS, cleaned

HEAD = "answers"
# The answer is the source, and the gold answer is the text.
LIMITS = Limits(question=128, source=320, text=64)
_CLAIM, _NO_ANSWER = "The answer is {}", "The question cannot be answered"
_LONG_GOLD_WORDS = 12
_TELLING_WORDS = 5  # from which a question tells its language


class ParsedAnswer(NamedTuple):
    """All that can be said of a row without the model."""

    answer: FinalAnswer
    golds: list[str]  # those that the parsers have not ruled out
    asked: Asked
    notes: Notes
    settled: RowScore | None = None


def parsers_signature(settings: Settings) -> Signature:
    packages = versions(*comparing.PACKAGES, "marko", "sentencex", "py3langid")
    lang = settings.lang or "detected"
    return Signature({"check": "answers", "lang": lang, "clean": settings.clean, **packages})


def parse(row: Row, settings: Settings) -> ParsedAnswer:
    def plain(text: str) -> str:
        return cleaned(text, settings.clean, keeps_markdown=True).words.text.strip()

    text, noticed = cleaned(row.candidate, settings.clean, keeps_markdown=True)
    question = plain(row.question)
    answer = final_answer(SPECIAL_TOKENS.sub(" ", text.text), question)
    # A data set's gold answer may be a whole solution, with a mark of its own.
    golds = [
        final_answer(gold).text if re.search(r"####|\\boxed", gold) else gold
        for gold in map(plain, row.references)
    ]
    # A question of some length decides, so that an answer cannot choose how its numbers are read.
    sample = question if len(words(question)) >= _TELLING_WORDS else f"{question} {answer.text}"
    lang = settings.lang or language_of(sample)
    parsed = ParsedAnswer(
        answer=answer,
        golds=sorted(set(golds) - {""}),
        asked=Asked(question, lang.partition("-")[0]),
        notes=noticed if Note.ONLY_REASONING in noticed else noticed | _notes(answer.text, golds),
    )
    if not answer.text:
        return _settled(parsed, "", False, "There is no answer")
    if Note.BLANK in parsed.notes:
        return _settled(parsed, answer.text, False, "The gold answer is blank")
    return _compared(parsed)


def _notes(answer: str, golds: Sequence[str]) -> set[Note]:
    if not answer or (golds and not any(golds)):
        return {Note.BLANK}
    is_long = any(
        len(words(gold)) > _LONG_GOLD_WORDS and re.search(r"\w{3}[.!?] \w", gold) for gold in golds
    )
    return {*[Note.BLANK_REFERENCE] * (not all(golds)), *[Note.LONG_GOLD] * is_long}


def _compared(parsed: ParsedAnswer) -> ParsedAnswer:
    """Settled if a gold answer equals it, or if each is a value that does not."""
    answer, asked = parsed.answer, parsed.asked
    is_value = answer.is_declared and comparing.value_of(answer.announced, asked) is not None
    given = answer.announced if is_value else answer.text
    undecided = []
    for gold in parsed.golds:
        verdict = bare(given) == bare(gold) or are_equal(given, gold, asked)
        if verdict or (verdict is None and bare(given).lower() == bare(gold).lower()):
            return _settled(parsed, given, True, f"{_shown(given)} equals {_shown(gold)}")
        undecided += [gold] if verdict is None else []
    if parsed.golds and not undecided:
        reason = f"{_shown(given)} does not equal {_listed(parsed.golds)}"
        return _settled(parsed, given, False, reason)
    return parsed._replace(golds=undecided)


def _settled(parsed: ParsedAnswer, judged: str, is_right: bool, reason: str) -> ParsedAnswer:
    score = RowScore(float(is_right), parsed.notes, judged=judged, reason=reason)
    return parsed._replace(settled=score)


@dataclass(frozen=True)
class Answers:
    """For the rows that `parse` has not settled."""

    settings: Settings
    reader: Reader

    @property
    def signature(self) -> Signature:
        model = self.reader.embedder.describe()
        return parsers_signature(self.settings).with_parts(**model, head=self.reader.describe())

    def build_inputs(self, parsed: ParsedAnswer) -> tuple[Pass, Evidence]:
        tokenizer = self.reader.embedder.tokenizer
        limits = self.reader.limits(LIMITS)
        how = Parsing("none", parsed.asked.lang)
        evidence = evidence_for(parsed.answer, parsed.golds, parsed.asked)
        claim = _CLAIM.format(" / ".join(evidence.golds)) if parsed.golds else _NO_ANSWER
        question = text_of(parsed.asked.question, tokenizer, how, limits.question)
        answer = text_of(parsed.answer.text, tokenizer, how, limits.source // 2)
        gold = text_of(" ".join(claim.split()), tokenizer, how, limits.text)
        model_pass = Pass(
            question=question,
            question_ids=question.ids[-limits.question :],
            source=answer,
            source_stretches=_both_ends(answer, limits.source),
            text=gold,
            context=[],
            stretches=next(gold.parts(limits.text)),
            evidence=evidence.features,
        )
        return model_pass, evidence

    def score(self, parsed: Sequence[ParsedAnswer]) -> list[RowScore]:
        laid = list(map(self.build_inputs, parsed))
        scores = []
        marks = self.reader.read([model_pass for model_pass, _ in laid])
        for row, (model_pass, evidence), own in zip(parsed, laid, marks, strict=True):
            probability = logistic(-float(own[:, 0].mean()))
            notes = row.notes | (model_pass.source.notes | model_pass.text.notes) - {Note.BLANK}
            reason = _reason(row, evidence, probability)
            scores.append(RowScore(probability, notes, judged=row.answer.text, reason=reason))
        return scores


def _both_ends(answer: Tokenized, most: int) -> list[int]:
    """A long answer gives its result first or last."""
    sizes = [stretch.size for stretch in answer.stretches]
    first = sum(total <= most // 2 for total in accumulate(sizes))
    room = most - sum(sizes[:first])
    last = sum(total <= room for total in accumulate(reversed(sizes[first:])))
    return [*range(first), *range(len(sizes) - last, len(sizes))]


def _reason(row: ParsedAnswer, evidence: Evidence, probability: float) -> str:
    verbs = ("gives", "does not give") if row.golds else ("says", "does not say")
    wanted = _listed(evidence.golds[:1] if evidence.same_value else evidence.golds)
    sureness = min(max(probability, 1 - probability), 0.99)
    reason = (
        f"The model is {sureness:.0%} sure that {brief(row.answer.text, 120)} "
        f"{verbs[probability < 0.5]} {wanted or 'that there is no answer'}"
    )
    return reason + (
        f"; {evidence.same_value} in it equals {wanted}"
        if evidence.golds[1:] and evidence.same_value
        else ""
    )


def _shown(text: str) -> str:
    text = bare(text)
    return text if len(text) <= 120 else text[:117] + "..."


def _listed(golds: Sequence[str]) -> str:
    return " or ".join(map(_shown, golds[:5])) + (" and so on" if golds[5:] else "")
