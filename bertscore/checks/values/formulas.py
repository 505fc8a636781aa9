"""Tell a formula from words, spell it as LaTeX, and have a worker process compare it."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from bertscore.checks.values.outcome import Outcome, best_unless_disputed
from bertscore.checks.values.question import Question
from bertscore.checks.values.rounding import Number
from bertscore.checks.values.worker import Worker

_MAX_LENGTH = 400  # characters
_FUNCTIONS = "sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh log ln exp".split()
_GREEK = dict(
    zip(
        "αβγδεθλμνρστφωΓΔΘΛΣΦΩ",
        """alpha beta gamma delta epsilon theta lambda mu nu rho sigma tau phi omega Gamma Delta
        Theta Lambda Sigma Phi Omega""".split(),
        strict=True,
    )
)
_COMMANDS = {
    *_FUNCTIONS,
    *_GREEK.values(),
    *"""sqrt pi frac binom cdot times div infty le leq ge geq lt gt ne neq in cup lfloor rfloor
    lceil rceil""".split(),
}
_SYMBOLS = {
    **{letter: rf"\{name} " for letter, name in _GREEK.items()},
    **{"π": r"\pi ", "∞": r"\infty ", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "∈": r"\in "},
    **{"\u00d7": "*", "·": "*", "⋅": "*", "÷": "/", "\u222a": r"\cup ", "**": "^"},
    **{"<=": r"\le ", ">=": r"\ge ", "!=": r"\ne "},
}
_OPERATOR = re.compile(r"[-+*/^=<>\\(\[{!|]|\d[a-zA-Z]")
# Letters and digits, as in 2ab. Beside a capital, as in B-12, a hyphen is no minus sign.
_NAME = re.compile(r"[^\W_]+|(?=.*[A-Z])\w+(?:-\w+)+")
_AMBIGUOUS = re.compile(
    r"/ ?(?:[\d.]+ ?[a-zA-Z(\\]|[a-zA-Z] ?[a-zA-Z(\\])"  # 1/2x
    r"|\\(?:sin|cos|tan)[ ({]*\d+(?![\d ]*[a-zA-Z\\])"  # degrees or radians
    r"|(?<![a-zA-Z\\])[fghP] ?\("  # a function or a factor
    r"|\d ?\\frac\{\d+\}\{\d+\}|\d \d|!!|\^[\w.]+\^|\^\d\d"  # mixed numbers, towers
)
_IN_PROSE = re.compile(r"\$\$?([^$\n]{1,300})\$|\\[(\[](.{1,300}?)\\[)\]]|\S+")

_WORKER = Worker("bertscore.checks.values.algebra")


def compare_formulas(answer: str, gold: str, question: Question) -> Outcome | None:
    """None unless both are formulas. It raises `TimeLimitError` for one that takes too long."""
    given, wanted = read_formula(answer), read_formula(gold)
    if given is None or wanted is None or not _OPERATOR.search(given + " " + wanted):
        return None
    if not question.is_mathematics and all(map(_NAME.fullmatch, (answer, gold))):
        return None
    tolerance = None if question.tolerance is None else str(question.tolerance)
    outcomes = []
    for logarithm in (r"\\ln ", r"\\log_{10} ", r"\\log_{2} "):
        pair = (re.sub(r"\\log(?!_)", logarithm, latex) for latex in (given, wanted))
        outcomes.append(_compare(*pair, tolerance))
    if None in outcomes:
        return None
    outcome = best_unless_disputed(Outcome(each) for each in outcomes if each is not None)
    return outcome.weakened() if is_ambiguous(given) or is_ambiguous(wanted) else outcome


def is_ambiguous(latex: str) -> bool:
    return _AMBIGUOUS.search(latex) is not None


@lru_cache(maxsize=4096)
def _compare(answer: str, gold: str, tolerance: str | None) -> int | None:
    outcome: int | None = _WORKER.call("compare", answer, gold, tolerance)
    return outcome


@lru_cache(maxsize=4096)
def evaluate(latex: str) -> Number | None:
    """The value of a formula that is a real number. An irrational one has 60 digits."""
    if not (ratio := _WORKER.call("evaluate", latex)):
        return None
    return Number(Fraction(int(ratio[0], 16), int(ratio[1], 16)))


@lru_cache(maxsize=4096)
def read_formula(text: str) -> str | None:
    """The text as LaTeX, if it has no word and no command that we do not know."""
    if len(text) > _MAX_LENGTH:
        return None
    latex = as_latex(text)
    return latex if _is_mathematics(latex) else None


def has_operator(text: str) -> bool:
    latex = read_formula(text)
    return latex is not None and _OPERATOR.search(latex) is not None


def formulas_in(text: str) -> Iterator[str]:
    """What stands in math mode, and runs of words that look like mathematics."""
    run: list[str] = []
    for found in _IN_PROSE.finditer(text + " The end"):
        word = found[0].rstrip(".:,").strip("*")
        in_math_mode = found[1] or found[2]
        is_part = not in_math_mode and read_formula(word) is not None
        if is_part:
            run.append(word)
        if run and not (is_part and word == found[0]):
            joined, run = " ".join(run), []
            if re.search(r"[\d+^=\\]", as_latex(joined)):
                yield from _sides(joined)
        if in_math_mode:
            yield from _sides(in_math_mode)


def _sides(text: str) -> Iterator[str]:
    """A calculation such as "2 * 9 = 18" ends in its result."""
    yield text
    if "=" in text:
        yield text.rpartition("=")[2].strip()


def as_latex(text: str) -> str:
    text = re.sub(r"√ ?(\d+(?:\.\d+)?|[a-z])", r"sqrt(\1)", text).replace("√", "sqrt")
    for symbol in sorted(_SYMBOLS, key=len, reverse=True):
        text = text.replace(symbol, _SYMBOLS[symbol])
    names = "|".join([*_FUNCTIONS, "sqrt", "pi"])
    text = re.sub(rf"(?<![\\a-z])({names})(?![a-z])", r"\\\1", text)
    text = re.sub(r"(?<=\d) x (?=\d)", " * ", text)
    text = re.sub(r"(?<![\w.])(\d+(?:\.\d+)?)[eE]([+-]?\d+)", r"(\1*10^{\2})", text)
    if not re.search(r"[(\[]", text):
        text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    text = re.sub(r"\^(-\d+|\d\d+(?![.\d]))", r"^{\1}", text)
    while opening := re.search(r"(?:\\sqrt|\^)\(", text):
        if (end := _closing(text, opening.end())) is None:
            break
        text = f"{text[: opening.end() - 1]}{{{text[opening.end() : end]}}}{text[end + 1 :]}"
    return text.strip()


def _closing(text: str, start: int) -> int | None:
    depth = 1
    for index in range(start, len(text)):
        depth += {"(": 1, ")": -1}.get(text[index], 0)
        if not depth:
            return index
    return None


def _is_mathematics(latex: str) -> bool:
    """Letters stand alone, or up to three of them follow a digit or touch an operator."""
    if not re.fullmatch(r"[a-zA-Z0-9 .,+\-*/^_=<>()\[\]{}|!\\]+", latex):
        return False
    if not _COMMANDS.issuperset(re.findall(r"\\([a-zA-Z]+|.)", latex)):
        return False
    plain = re.sub(r"\\[a-zA-Z]+", "+", latex)
    word = r"[a-zA-Z]{4}|(?<![^\s,])(?<![-+=*] )[a-zA-Z]{2,3}(?![^\s,.])(?! [-+=])|[A-Z][a-z]"
    return re.search(rf"{word}|[a-zA-Z]\d", plain) is None
