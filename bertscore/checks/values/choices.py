"""Yes and no, and lettered choices."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from bertscore.checks.text.words import words

_TRUTHS = {
    **dict.fromkeys("yes true ja wahr oui vrai sí sì sim verdadero да 是 是的 はい".split(), True),
    **dict.fromkeys(
        "no false nein nee falsch non faux não falso нет 否 不是 いいえ".split(), False
    ),
}
_TRUTH_IN_PROSE = re.compile(rf"(?i)(?<!\w)(?:{'|'.join(_TRUTHS)})(?= ?(?:$|[^\w\s]))")
_LABEL = r"(?<!\S)\(?([A-Ja-j])[.):]\s"
_LETTERS = re.compile(
    r"(?i:options? |choices? )?([(\[{]?[A-J][)\]}]?(?:(?:[,;&+]? ?|,? and )\(?[A-J][)\]}]?)*)"
)
_LABELLED = re.compile(r"(?i:option )?\(?([A-Ja-j])(?:[.):]|,| -| \()\s?(.+)")
_LETTER_IN_PROSE = re.compile(r"(?<![\w'\u2019-])(?!I [a-z])[A-J](?![\w+#'\u2019-]|\.\w)")


class Choice(NamedTuple):
    letters: frozenset[str]
    words: str  # of the option, if it is one that the question spells out


def truth(text: str) -> bool | None:
    return _TRUTHS.get(text.lower())


def truths_in(text: str) -> list[str]:
    return _TRUTH_IN_PROSE.findall(text)


@lru_cache(maxsize=16)
def options(question: str) -> dict[str, str]:
    """Each option's words by its letter. The letters run in order, from A on."""
    starts: list[re.Match[str]] = []
    for label in re.finditer(_LABEL, question):
        if label[1].upper() == chr(ord("A") + len(starts)):
            starts.append(label)
    ends = [*(label.start() for label in starts[1:]), len(question)]
    return {
        label[1].upper(): question[label.end() : end].strip().partition("\n")[0].rstrip(",;.?")
        for label, end in zip(starts, ends, strict=False)
        if len(starts) > 1
    }


def choice(text: str, question: str) -> Choice | None:
    offered = options(question)
    if lettered := _LETTERS.fullmatch(text.upper() if len(text.strip("()")) == 1 else text):
        letters = re.findall("[A-J]", lettered[1])
        if text.isalpha() and len(text) > 1 and not set(letters) <= offered.keys():
            return None  # a word in capitals
        return Choice(frozenset(letters), "" if letters[1:] else offered.get(letters[0], ""))
    labelled = _LABELLED.fullmatch(text)
    for letter, option in offered.items():
        is_named = labelled and labelled[1].upper() == letter and _same(labelled[2], option)
        if is_named or _same(text, option):
            return Choice(frozenset(letter), option)
    return None


def choices_in(text: str, question: str) -> Iterator[str]:
    offered = options(question)
    named = [rf"(?<!\w)(?i:{re.escape(option)})(?!\w)" for option in offered.values() if option]
    for found in re.finditer("|".join([*named, _LETTER_IN_PROSE.pattern]), text):
        if not offered or found[0] in offered or len(found[0]) > 1:
            yield found[0]


def _same(text: str, option: str) -> bool:
    symbols = [re.findall(r"[-+#<>=^/]", each) for each in (text, option)]
    return words(text) == words(option) and symbols[0] == symbols[1]
