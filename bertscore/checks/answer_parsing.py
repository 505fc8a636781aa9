"""All that can be said of an answer without the model."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from bertscore.checks.final_answer import FinalAnswer, final_answer
from bertscore.checks.row_scores import RowScore
from bertscore.checks.settings import CheckSettings
from bertscore.checks.text.language import language_of
from bertscore.checks.text.words import words
from bertscore.checks.values import comparing
from bertscore.checks.values.markup import bare
from bertscore.checks.values.outcome import Outcome, best_unless_disputed
from bertscore.checks.values.question import Question
from bertscore.checks.values.worker import TimeLimitError
from bertscore.metric.signature import Signature, versions
from bertscore.notes import Note, Notes
from bertscore.options.inputs import Row
from bertscore.prose.cleaning import SPECIAL_TOKENS, cleaned

_LONG_GOLD_WORDS = 12
_WORDS_THAT_TELL_A_LANGUAGE = 5
_MAX_SHOWN = 120  # characters of a value in a reason


class ParsedAnswer(NamedTuple):
    answer: FinalAnswer
    outcomes: dict[str, Outcome]  # of the marked answer beside each gold one that is not blank
    question: Question
    notes: Notes
    settled: RowScore | None = None
    is_too_slow: bool = False  # A formula ran out of time, so no other is tried.


def parsers_signature(settings: CheckSettings) -> Signature:
    parts = {"check": "answers", "lang": settings.lang or "detected", "clean": settings.clean}
    if settings.tolerance is not None:
        parts["tolerance"] = repr(settings.tolerance)
    return Signature(parts | versions(*comparing.PACKAGES, "marko", "sentencex", "py3langid"))


def parse(row: Row, settings: CheckSettings) -> ParsedAnswer:
    def plain(text: str) -> str:
        return cleaned(text, settings.clean, keeps_markdown=True).words.text.strip()

    text, notes = cleaned(row.candidate, settings.clean, keeps_markdown=True)
    asked = plain(row.question)
    answer = final_answer(SPECIAL_TOKENS.sub(" ", text.text), asked)
    # A data set's gold answer may be a whole solution, with a marker of its own.
    golds = [
        final_answer(gold).marked if re.search(r"####|\\boxed", gold) else gold
        for gold in map(plain, row.references)
    ]
    if Note.ONLY_REASONING not in notes:
        notes |= _notes(answer.text, golds)
    question = _question(asked, answer.text, settings.lang, settings.tolerance)
    parsed = ParsedAnswer(answer, {}, question, notes)
    if not answer.text:
        return _settled(parsed, False, "There is no answer")
    if Note.BLANK in notes:
        return _settled(parsed, False, "The gold answer is blank")
    distinct = sorted(set(golds) - {""})
    try:
        outcomes = {gold: _compare_marked(answer, gold, question) for gold in distinct}
    except TimeLimitError:
        return parsed._replace(outcomes=dict.fromkeys(distinct, Outcome.UNKNOWN), is_too_slow=True)
    return _settled_if_certain(parsed._replace(outcomes=outcomes))


def _question(text: str, answer: str, lang: str | None, tolerance: float | None) -> Question:
    """A question of some length decides, so that an answer cannot choose how it is read."""
    tells_language = len(words(text)) >= _WORDS_THAT_TELL_A_LANGUAGE
    code = lang or language_of(text if tells_language else f"{text} {answer}")
    return Question(
        text=text,
        lang=code.partition("-")[0],
        is_lang_known=bool(lang) or tells_language,
        tolerance=None if tolerance is None else Fraction(repr(tolerance)),
    )


def _notes(answer: str, golds: Sequence[str]) -> set[Note]:
    if not answer or (golds and not any(golds)):
        return {Note.BLANK}
    notes = set()
    if not all(golds):
        notes.add(Note.BLANK_REFERENCE)
    if any(len(words(g)) > _LONG_GOLD_WORDS and re.search(r"\w{3}[.!?] \w", g) for g in golds):
        notes.add(Note.LONG_GOLD)
    return notes


def _compare_marked(answer: FinalAnswer, gold: str, question: Question) -> Outcome:
    """Outside a box, a leading dash may be a bullet, and a last "!" may be a cheer."""
    is_marked = answer.is_latex or any(re.search(r"\$.*\$|\\", t) for t in (answer.marked, gold))
    question = question._replace(is_mathematics=bool(is_marked))
    readings = [answer.marked]
    if not answer.is_latex:
        readings.append(re.sub(r"^[-*+•]\s+", "", readings[-1]))
        readings.append(readings[-1].rstrip("!"))
    outcomes = [comparing.compare(text, gold, question) for text in dict.fromkeys(readings)]
    is_identical = bare(answer.marked) == bare(gold)
    return Outcome.EQUAL if is_identical else best_unless_disputed(outcomes)


def _settled_if_certain(parsed: ParsedAnswer) -> ParsedAnswer:
    answer, outcomes = parsed.answer, parsed.outcomes
    if not (outcomes and answer.is_last_word and answer.is_asserted):
        return parsed
    given, best = shown(answer.marked), max(outcomes, key=outcomes.__getitem__)
    if outcomes[best] == Outcome.EQUAL:
        return _settled(parsed, True, f"{given} equals {shown(best)}")
    if outcomes[best] == Outcome.UNEQUAL:
        return _settled(parsed, False, f"{given} does not equal {listed(list(outcomes))}")
    return parsed


def _settled(parsed: ParsedAnswer, is_right: bool, reason: str) -> ParsedAnswer:
    score = RowScore(float(is_right), parsed.notes, judged=parsed.answer.marked, reason=reason)
    return parsed._replace(settled=score)


def shown(text: str) -> str:
    text = bare(text)
    return text if len(text) <= _MAX_SHOWN else text[: _MAX_SHOWN - 3] + "..."


def listed(golds: Sequence[str]) -> str:
    return " or ".join(map(shown, golds[:5])) + (" and so on" if len(golds) > 5 else "")
