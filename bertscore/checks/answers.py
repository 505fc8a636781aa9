"""Is an answer right, given the question and the gold answers?"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from bertscore import progress
from bertscore.checks.check import Check, Finding, logistic
from bertscore.checks.sentences import plain
from bertscore.checks.verdicts import Verdicts
from bertscore.checks.words import words
from bertscore.errors import InputError
from bertscore.notes import Note
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, References, Row, Texts
from bertscore.options.values import StrPath


class Constants(NamedTuple):
    """Of the log-odds that an answer is right."""

    bias: float
    entailment: float  # for each unit of strength with which the answer entails a gold one
    recall: float  # for having all the words of that gold answer
    other_number: float  # for giving another number in place of one of its numbers
    denial: float  # the strength from which a denial or a refusal counts as said


DENIAL, REFUSAL = "The answer {} is wrong.", "I cannot answer the question."
_MOST_GOLDS = 5  # those that share the most words with the answer are put to the model
# Only an answer with such a word is asked whether it denies the gold, since asking takes time.
_NEGATION = re.compile(
    r"\b(not|no|never|neither|nor|(wrong|incorrect|false|mistake|myth|misconception|untrue)\w*"
    r"|rather than|instead of|nicht|kein\w*|falsch|pas|faux|non|não|\u043d\u0435\w{0,5})\b"
    r"|n['\u2019]t\b|[不没错非]",
    re.IGNORECASE,
)


class Match(NamedTuple):
    """An answer beside one gold answer."""

    question: str
    answer: str
    gold: str
    recall: float
    has_other_number: bool


class Answers(Check):
    """A row's references are its question, and then its gold answers."""

    name = "answers"
    constants = Constants(0.34, 0.53, 3.5, -1.67, 0.92)  # fitted by benchmarks/checks_fit.py

    def check(
        self, rows: Sequence[Row], questions: Sequence[str], verbose: bool, place: Place = ROW
    ) -> Verdicts:
        asked = [Row(a, (q, *gold)) for q, (a, gold) in zip(questions, rows, strict=True)]
        return Verdicts.of(self.run(asked, verbose, place), self.signature, rows, questions)

    def find(self, rows: Sequence[Row]) -> list[Finding]:
        notes, matches = [], []
        for answer, (question, *gold) in rows:
            tokens, *golds = self.tokenize([answer, *gold])
            filled = [text for text, one in zip(gold, golds, strict=True) if not one.blank]
            blank = Note.BLANK_REFERENCE if filled and not tokens.blank else Note.BLANK
            noticed = {note for one in (tokens, *golds) for note in one.notes}
            notes.append({blank if note is Note.BLANK else note for note in noticed})
            matches.append([] if tokens.blank else closest(question, answer, filled))
        odds = self.log_odds([match for own in matches for match in own])
        return [
            Finding.of(max((logistic(odds[match]) for match in own), default=0.0), noted)
            for own, noted in zip(matches, notes, strict=True)
        ]

    def log_odds(self, matches: Sequence[Match]) -> dict[Match, float]:
        bias, entailment, recall, other_number, denial = self.constants
        odds = {m: float("inf") for m in matches if m.answer.casefold() == m.gold.casefold()}
        others = [match for match in matches if match not in odds]
        with progress.part(0.9):
            for match, strength in zip(others, self.entails(others, "{}"), strict=True):
                odds[match] = bias + entailment * strength + recall * match.recall
                odds[match] += other_number * match.has_other_number
        for claim, may_hold in ((DENIAL, may_deny), (REFUSAL, may_refuse)):
            doubted = [match for match in others if odds[match] > 0 and may_hold(match)]
            for match, strength in zip(doubted, self.entails(doubted, claim), strict=True):
                odds[match] = min(odds[match], denial - strength)
        return odds

    def entails(self, matches: Sequence[Match], claim: str) -> list[float]:
        """How strongly each answer implies the `claim`, into which its gold answer is put."""
        premises = self.tokenize([m.question + m.answer for m in matches])
        claims = self.tokenize([m.question + claim.format(m.gold) for m in matches])
        pairs = zip(map(self.body, premises), map(self.body, claims), strict=True)
        return self.judge.strengths(list(pairs))


def closest(question: str, answer: str, gold: Sequence[str]) -> list[Match]:
    question, gold = " ".join(question.split()), [" ".join(text.split()) for text in gold]
    question += "? " if question[-1:].isalnum() else " " * bool(question)
    # What looks like markup is kept if a gold answer has some, as "[1]" or "__init__" would.
    is_markup_free = all(plain(text) == text for text in gold)
    answer = (is_markup_free and plain(answer)) or " ".join(answer.split())
    said, asked, found = set(words(answer)), set(words(question)), []
    for text in sorted(set(gold)):
        # A word of the question earns nothing, since a wrong answer may well repeat it. But a
        # question such as "lead or gold?" would entail either answer, and so is left out.
        fresh = [word for word in words(text) if word not in asked]
        own, context = (fresh, question) if fresh else (words(text), "")
        recall = sum(word in said for word in own) / (len(own) or 1)
        unshared = set(own) - said, said - set(own) - asked
        has_other_number = all(any(word[-1].isdigit() for word in side) for side in unshared)
        found.append(Match(context, answer, text, recall, has_other_number))
    return sorted(found, key=lambda match: -match.recall)[:_MOST_GOLDS]


def may_deny(match: Match) -> bool:
    return len(_NEGATION.findall(match.answer)) > len(_NEGATION.findall(match.gold))


def may_refuse(match: Match) -> bool:
    """A refusal has none of the gold answer's words, unless that is a word such as "no"."""
    return not match.recall or bool(_NEGATION.fullmatch(match.gold.rstrip(".")))


def check_answers(
    answers: Texts,
    gold: References,
    questions: Texts | None = None,
    *,
    model_type: StrPath | None = None,
    verbose: bool = False,
    **options: Any,
) -> Verdicts:
    """The probability that each answer is correct, as `Verdicts`. A blank answer gets 0.

    Args:
        answers: What the system said, at any length.
        gold: A right answer, or a list of right answers, for each.
        questions: The question of each. The check was fitted and measured with them.
        model_type: An entailment model whose labels are named. The default is mDeBERTa.
        verbose: Show a progress bar.
        options: Those of `BERTScorer` that concern the model, such as `dtype`, `device` and
            `store`.
    """
    rows = inputs.rows(answers, gold, ("answers", "gold"))
    asked = [""] * len(rows) if questions is None else inputs.texts(questions, "questions")
    if len(asked) != len(rows):
        raise InputError(f"There are {len(rows)} answers but {len(asked)} questions.")
    return Answers(model_type=model_type, **options).check(rows, asked, verbose)
