"""Take the markup off a value, and spell its numbers in one way."""

import re
import unicodedata

MAX_VALUE_LENGTH = 1200  # characters

_WRAPPED = re.compile(
    r"""(\*\*?|`+|\$\$?|["'])(.+)\1|\\[(\[](.+)\\[)\]]|\[([^,;\[\]]+)\]""", re.DOTALL
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_LATEX_SPELLINGS = [
    (r"\\(?:left|right|[bB]igg?[lr]?|displaystyle)(?![a-zA-Z])", ""),
    (r"\\(?:text|math(?!bb|cal)|mbox)[a-z]{0,2}\s?\{([^{}]*)\}", r" \1"),
    (r"\{,\}|,\\!", ","),
    (r"(?<!\\)\\[,;:! ]|\\q?quad|(?<=\w)~(?=[\\ ]*[a-zA-Z])", " "),
    (r"\^\s?\{?\\circ\}?", "°"),
    (r"\\([$%])", r"\1"),
    (r"\\[dtc]frac", r"\\frac"),
    (r"\\[dt]binom", r"\\binom"),
    (r"\\frac ?(\d)", r"\\frac{\1}"),
    (r"(\\frac\{[^{}]*\}) ?(\d)", r"\1{\2}"),
    (r"\\sqrt ?(\w)", r"\\sqrt{\1}"),
]
_TIMES = r"(?:\\times|\\cdot|[x*\u00d7·⋅])"
_POWER_OF_TEN = re.compile(
    rf"(?<![\w.,^/])(?P<mantissa>\d[\d.,]*) ?{_TIMES} ?10(?:\^|\*\*)"
    r"(?:[{(](?P<braced>[+-]?\d{1,4})[})]|(?P<plain>[+-]?\d{1,4}))(?![\d^!]|\.\d)"
)
_PLAIN_FRACTION = re.compile(r"(-?)(\d+)? ?\\frac\{(\d+)\}\{(\d+)\}( [a-zA-Z]{2,}.*| ?%)?")


def bare(text: str) -> str:
    """The text without what only wraps a value: emphasis, quotes, math mode, a full stop."""
    text = " ".join(text.split())
    while len(text) <= MAX_VALUE_LENGTH:
        text = re.sub(r"(?<!\.)[.。]$|(?<=[^\W\d]{2})!+$", "", text).strip()
        wrapped = _WRAPPED.fullmatch(text)
        if not wrapped:
            break
        inner = wrapped[2] or wrapped[3] or wrapped[4]
        if wrapped[1] and wrapped[1] in inner.replace("\\$", ""):
            break  # as in "$1$ or $2$"
        if wrapped[3] and re.search(r"\\[)\]]", inner):
            break
        text = inner
    return text


def normalized(text: str) -> str:
    """The bare text, with one spelling for fractions, powers, minus signs and spacing."""
    text = bare(text)
    if len(text) > MAX_VALUE_LENGTH:
        return text
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+", lambda run: f"^{{{run[0].translate(_SUPERSCRIPTS)}}}", text)
    text = re.sub(r"[¼-¾⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]), text)
    text = re.sub(r"[\uff01-\uff5e℃℉]", lambda sign: unicodedata.normalize("NFKC", sign[0]), text)
    text = text.replace("\u2044", "/").replace("\u2212", "-")
    if "\\" in text:
        for pattern, replacement in _LATEX_SPELLINGS:
            text = re.sub(pattern, replacement, text)
    text = _POWER_OF_TEN.sub(
        lambda found: f"{found['mantissa']}e{found['braced'] or found['plain']}", text
    )
    text = bare(text)
    if fraction := _PLAIN_FRACTION.fullmatch(text):
        sign, whole, numerator, denominator, unit = fraction.groups("")
        text = f"{sign}{whole}{' ' if whole else ''}{numerator}/{denominator}{unit}"
    return text
