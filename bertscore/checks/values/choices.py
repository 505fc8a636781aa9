"""Yes and no, and the options of a multiple-choice question."""

import re
from collections.abc import Iterator
from functools import lru_cache

from bertscore.checks.values.markup import normalized
from bertscore.checks.values.outcome import Outcome

_ENGLISH_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
_TRUTHS = {
    **_ENGLISH_TRUTHS,
    **dict.fromkeys("ja wahr oui vrai sí sì sim verdadero да 是 是的 はい".split(), True),
    **dict.fromkeys("nein nee falsch non faux não falso нет 否 不是 いいえ".split(), False),
}
_TRUTH_IN_PROSE = re.compile(rf"(?i)(?<!\w)(?:{'|'.join(_TRUTHS)})(?= ?(?:$|[^\w\s]))")
_ALPHABETS = ("ABCDEFGHIJ", "123456789")
_LABEL_IN_QUESTION = re.compile(r"(?<!\S)\(?([A-Ja-j1-9])[.):]\s")
_LABELS = re.compile(
    r"(?i:options? |choices? )?([(\[{]?[A-J][)\]}]?(?:(?:[,;&+]? ?|,? and )\(?[A-J][)\]}]?)*)"
)
_ONE_LABEL = re.compile(r"(?i:option |choice )?\(?([A-Ja-j1-9])\)?")
_LABEL_AND_TEXT = re.compile(r"(?i:option )?\(?([A-Ja-j1-9])(?:[.):,] ?| - | (?=\())(.+)")
_LETTER_IN_PROSE = r"(?<![\w'\u2019\\-])(?!I [a-z])[A-J](?![\w+#'\u2019-]|\.\w)"


def read_truth(text: str) -> bool | None:
    return _TRUTHS.get(text.lower())


def compare_truths(answer: str, gold: str) -> Outcome | None:
    given, wanted = read_truth(answer), read_truth(gold)
    if given is None or wanted is None:
        return None
    if given != wanted:
        return Outcome.UNEQUAL
    if answer.lower() == gold.lower() or {answer.lower(), gold.lower()} <= _ENGLISH_TRUTHS.keys():
        return Outcome.EQUAL
    # The question may ask for the word itself, in one language.
    return Outcome.LIKELY_EQUAL if gold.lower() in _ENGLISH_TRUTHS else Outcome.UNKNOWN


def truths_in(text: str) -> list[str]:
    return _TRUTH_IN_PROSE.findall(text)


@lru_cache(maxsize=16)
def options_of(question: str) -> dict[str, str]:
    """Each option's text by its label. The labels run in order, from A or from 1."""
    for alphabet in _ALPHABETS:
        labels: list[re.Match[str]] = []
        for label in _LABEL_IN_QUESTION.finditer(question):
            if label[1].upper() == alphabet[len(labels) : len(labels) + 1]:
                labels.append(label)
        if len(labels) > 1:
            ends = [*(label.start() for label in labels[1:]), len(question)]
            return {
                label[1].upper(): _first_line(question[label.end() : end])
                for label, end in zip(labels, ends, strict=True)
            }
    return {}


def _first_line(text: str) -> str:
    return normalized(text.strip().partition("\n")[0].rstrip(",;?"))


def read_choice(text: str, question: str) -> list[tuple[str, ...]]:
    """Each reading, as the labels that it names. "B" has two where option A reads "B"."""
    options = options_of(question)
    readings = []
    if labels := _LABELS.fullmatch(text):
        letters = tuple(re.findall("[A-J]", labels[1]))
        is_word = text.isalpha() and len(text) > 1 and not set(letters) <= options.keys()
        if not is_word:
            readings.append(letters)
    elif (label := _ONE_LABEL.fullmatch(text)) and label[1].upper() in options:
        readings.append((label[1].upper(),))
    elif (both := _LABEL_AND_TEXT.fullmatch(text)) and (option := options.get(both[1].upper())):
        spellings = both[2], both[2].removeprefix("(").removesuffix(")")
        if any(_is_option(spelling, option) for spelling in spellings):
            readings.append((both[1].upper(),))
    exact = [label for label, option in options.items() if text == option]
    similar = [label for label, option in options.items() if _is_option(text, option)]
    return readings + [(label,) for label in exact or similar]


def _is_option(text: str, option: str) -> bool:
    """Symbols count, and so does the case of anything shorter than a word."""
    text = normalized(text)
    return text == option or (len(option) > 3 and text.lower() == option.lower())


def choices_in(text: str, question: str) -> Iterator[str]:
    options = options_of(question)
    texts = sorted(filter(None, options.values()), key=len, reverse=True)
    patterns = [rf"(?<!\w)(?i:{re.escape(option)})(?!\w)" for option in texts]
    for found in re.finditer("|".join([*patterns, _LETTER_IN_PROSE]), text):
        is_stray_letter = re.fullmatch("[A-J]", found[0]) and found[0] not in (*options, *texts)
        if not (options and is_stray_letter):
            yield found[0]
