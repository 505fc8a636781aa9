"""Compare an answer with a gold one by value, where all of each is one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from bertscore.checks.values import choices, dates, formulas, quantities
from bertscore.checks.values.choices import Choice
from bertscore.checks.values.dates import Date
from bertscore.checks.values.formulas import Formula
from bertscore.checks.values.quantities import Quantity, Range

PACKAGES = ("math-verify", "sympy", "pint", "python-dateutil", "babel", "text2num")
_LONGEST = 1200  # characters in a value

Value = bool | Choice | Quantity | Range | Date | Formula

_WRAPPED = re.compile(
    r"""(\*\*?|`+|\$\$?|["'])(.+)\1|\\[(\[](.+)\\[)\]]|\[([^,\[\]]+)\]""", re.DOTALL
)
_LATEX = [
    (r"\\(?:text|math)(?!bb)[a-z]{0,2}\s?\{([^{}]*)\}", r"\1"),
    (r"\{,\}|,\\!", ","),
    (r"\\[,;! ]|~(?=\w)(?<=\w~)", " "),
    (r"\^\{?\\circ\}?", "°"),
    (r"\\([$%])", r"\1"),
    (r"\s?\\times\s?10\^\{?(-?\d+)\}?", r"e\1"),
    (r"^(-?)\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1\2/\3"),
]


class Asked(NamedTuple):
    question: str
    lang: str


def bare(text: str) -> str:
    """Without what only wraps a value: emphasis, quotes, LaTeX's dollars, a full stop."""
    text = " ".join(text.split())
    while len(text) <= _LONGEST:
        text = re.sub(r"[.。]+$|(?<!\d)!+$", "", text).strip()
        wrapped = _WRAPPED.fullmatch(text)
        if not wrapped or (wrapped[1] and wrapped[1] in wrapped[2].replace("\\$", "")):
            break
        text = wrapped[2] or wrapped[3] or wrapped[4]
    return text


@lru_cache(maxsize=1024)
def value_of(text: str, asked: Asked) -> Value | None:
    """None unless all of the text is one value."""
    if not (text := bare(text)) or len(text) > _LONGEST:
        return None
    for pattern, replacement in _LATEX if "\\" in text else ():
        text = " ".join(re.sub(pattern, replacement, text).split())
    text = re.sub(r"[¼-¾⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]), text)
    text = text.replace("\u2044", "/").strip()
    if choice := choices.choice(text, asked.question):
        return choice
    if (truth := choices.truth(text)) is not None:
        return truth
    return (
        dates.date(text, asked.lang)
        or quantities.number_range(text, asked.lang)
        or quantities.quantity(text, asked.lang)
        or formulas.formula(text)
    )


def are_equal(answer: str, gold: str, asked: Asked) -> bool | None:
    """None if the values do not settle it."""
    # In German too, a gold 3.142 may be a program's number, and not thousands.
    is_ambiguous = asked.lang != "en" and re.fullmatch(r"\d{1,3}\.\d{3}", gold)
    if is_ambiguous and are_equal(answer, gold + "0", asked):
        return True
    if (wanted := value_of(gold, asked)) is None or (given := value_of(answer, asked)) is None:
        return None
    if isinstance(given, bool | Choice) and type(given) is type(wanted):
        return given == wanted
    options = [each.words if isinstance(each, Choice) else "" for each in (given, wanted)]
    if any(options):  # One side has the option's letter, and the other its value.
        return are_equal(options[0] or answer, options[1] or gold, asked._replace(question=""))
    if isinstance(given, Formula) and _unspaced(answer) in _unspaced(asked.question):
        return None  # It may only repeat the sum that was to be done.
    given, wanted = _as_kind_of(given, answer, wanted), _as_kind_of(wanted, gold, given)
    if type(given) is not type(wanted) or isinstance(given, bool | Choice | None):
        return None
    return given.equals(wanted)  # type: ignore[arg-type]


def _as_kind_of(value: Value, text: str, other: Value | None) -> Value | None:
    """A number may also be a year or a formula, and a formula a number."""
    if isinstance(other, Date) and re.fullmatch(r"\d{4}", bare(text)):
        return Date([{"year": int(bare(text))}])
    if isinstance(other, Date) and (time := re.fullmatch(r"(\d\d):(\d\d)", bare(text))):
        return Date([{"hour": int(time[1]), "minute": int(time[2])}])
    if isinstance(value, Formula) and isinstance(other, Quantity):
        return value if (number := value.number()) is None else Quantity(number)
    if isinstance(value, Quantity) and isinstance(other, Formula) and other.number() is None:
        return None if value.unit else formulas.formula(bare(text), needs_sign=False)
    return value


def _unspaced(text: str) -> str:
    return "".join(bare(text).split())


def values_like(gold: str, text: str, asked: Asked) -> Iterable[str]:
    """The parts of a text that look like values of the gold answer's kind, in order."""
    match value_of(gold, asked):
        case bool():
            return choices.truths_in(text)
        case Choice():
            return choices.choices_in(text, asked.question)
        case Quantity(unit=unit):
            return quantities.quantities_in(text, asked.lang, unit)
        case Range():
            return quantities.ranges_in(text)
        case Date():
            return dates.dates_in(text, asked.lang)
        case Formula():
            return formulas.formulas_in(text)
    return ()
