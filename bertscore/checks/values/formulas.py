"""Formulas, tuples, intervals and sets, which math-verify reads and compares.

Its own timeouts need signals, which only the main thread has. So here a formula must be small in
every way before anything is worked out, and the work is stopped after a fixed number of steps.
"""

import math
import re
import sys
import threading
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

_LONGEST, _MOST_DIGITS, _HIGHEST_DEGREE, _MOST_CALLS = 300, 300, 40, 1_500_000
_FUNCTIONS = (
    "sqrt sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh log ln exp pi".split()
)
# Others, such as \gcd and \det, would be worked out while they are read.
_COMMANDS = {
    *_FUNCTIONS,
    *"""frac dfrac tfrac binom cdot times div pm infty le leq ge geq lt gt ne neq in cup cap left
    right emptyset mathbb circ begin end overline lfloor rfloor lceil rceil alpha beta gamma delta
    theta lambda mu sigma phi omega""".split(),
}
_SYMBOLS = {
    **{"π": r"\pi ", "∞": r"\infty ", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "±": r"\pm "},
    **{"\u00d7": "*", "·": "*", "÷": "/", "\u2212": "-", "\u222a": r"\cup ", "²": "^2", "³": "^3"},
    **{"**": "^", "<=": r"\le ", ">=": r"\ge ", "!=": r"\ne ", " and ": ", ", ", and ": ", "},
}
_SIGN = re.compile(r"[-+*/^=<>\\(\[{,!]|\d[a-rt-z](?![a-z])")
_IN_PROSE = re.compile(r"\$([^$\n]{1,300})\$|\\\((.{1,300}?)\\\)|\S+")
_lock = threading.Lock()  # The parser's tables are shared, and grow as it works.


class Formula(NamedTuple):
    expression: Any  # of sympy, or None if it is too large to work out

    def equals(self, gold: "Formula") -> bool | None:
        from math_verify.grader import sympy_expr_eq

        if self.expression is None or gold.expression is None:
            return False
        how = {"float_rounding": 12, "numeric_precision": 15, "allow_set_relation_comp": True}
        return _bounded(lambda: bool(sympy_expr_eq(gold.expression, self.expression, **how)))

    def number(self) -> Fraction | None:
        """Its value, if that is a real number whose whole digits all fit a float."""
        is_number = getattr(self.expression, "is_number", False)
        value = _bounded(lambda: float(self.expression)) if is_number else None
        return Fraction(f"{value:.14g}") if value is not None and abs(value) < 1e12 else None


@lru_cache(maxsize=1024)
def formula(text: str, needs_sign: bool = True) -> Formula | None:
    """With `needs_sign`, only if it has an operator or a bracket, so that H2O is none."""
    if len(text) > _LONGEST or not _is_mathematics(latex := _as_latex(text)):
        return None
    if needs_sign and not _SIGN.search(latex):
        return None
    if re.search(r"\d[eE][+-]?\d{3}|\^[\w.]+\^[\w.]+\^", latex):  # a huge number, or a tower
        return Formula(None)
    from latex2sympy2_extended import NormalizationConfig, latex2sympy

    tidying = NormalizationConfig(malformed_operators=True, nits=True, boxed="none")

    def parsed() -> Formula:
        expression = latex2sympy(latex, is_real=True, normalization_config=tidying)
        return Formula(expression if _digits(expression) <= _MOST_DIGITS else None)

    return _bounded(parsed)


def formulas_in(text: str) -> Iterator[str]:
    """What stands between dollar signs, and runs of words that look like mathematics."""
    run: list[str] = []
    for found in _IN_PROSE.finditer(text + " The end"):
        word = found[0].rstrip(".:")
        is_alone = found[1] or found[2]
        if is_part := not is_alone and _is_mathematics(_as_latex(word), needs_figure=False):
            run.append(word)
        if run and not (is_part and word == found[0]):
            joined = " ".join(run).rstrip(",")
            run = []
            yield from [joined] if _is_mathematics(_as_latex(joined)) else []
        yield from [is_alone] if is_alone else []


def _as_latex(text: str) -> str:
    text = re.sub(r"√\s?(\d+|[a-z])", r"sqrt(\1)", text).replace("√", "sqrt")
    for symbol in sorted(_SYMBOLS, key=len, reverse=True):
        text = text.replace(symbol, _SYMBOLS[symbol])
    text = re.sub(rf"(?<![\\a-z])({'|'.join(_FUNCTIONS)})(?![a-z])", r"\\\1", text)
    text = re.sub(r",? or (?=[a-z] ?=)", ", ", text)  # the roots of an equation
    text = re.sub(r"\\sqrt\(([^()]*)\)", r"\\sqrt{\1}", text)
    text = re.sub(r"\^\(([^()]*)\)|\^(-\d+)", r"^{\1\2}", text)
    return rf"\{text[:-1]}\}}" if re.fullmatch(r"\{.*,.*\}", text) else text


def _is_mathematics(latex: str, needs_figure: bool = True) -> bool:
    """It has no word: only single letters, or a few that touch a figure or a sign."""
    if not (latex.isascii() and _COMMANDS.issuperset(re.findall(r"\\([a-zA-Z]+)", latex))):
        return False
    bare = re.sub(r"\\(?:begin|end)\{[pb]matrix\}|\\[a-zA-Z]+", "+", latex)
    has_word = re.search(
        r"[a-zA-Z]{4}|(?<![^\s,])[a-zA-Z]{2,3}(?![^\s,.])(?! [-+=])|[A-Z][a-z]", bare
    )
    has_figure = not needs_figure or bool(re.search(r"[\d+^=]", bare))
    return has_figure and not has_word and not re.search(r"[?'\"]", latex)


def _digits(expression: Any) -> float:
    """At most so many does it take to write its value out, or its coefficients."""
    import sympy

    if isinstance(expression, sympy.MatrixBase):
        return sum(map(_digits, expression))
    if not expression.args:
        return (
            math.log10(abs(expression) + 1)
            if expression.is_Number and expression.is_finite
            else 0.5
        )
    sizes = [_digits(part) for part in expression.args]
    if max(sizes) > _MOST_DIGITS:
        return math.inf
    if isinstance(expression, sympy.Pow):
        base, exponent = expression.args
        is_steep = base.free_symbols and exponent.is_number and 10 ** sizes[1] > _HIGHEST_DEGREE
        return math.inf if is_steep else max(sizes[0], 0.3) * 10 ** sizes[1]
    if isinstance(expression, sympy.factorial | sympy.binomial | sympy.gamma | sympy.exp):
        return sizes[0] * 10 ** sizes[0]
    if isinstance(expression, sympy.Set | sympy.Tuple):
        return max(sizes)
    return max(sizes) + 0.3 if isinstance(expression, sympy.Add) else sum(sizes)


class _TooMuchWork(BaseException):
    """It passes the libraries' own handlers."""


def _bounded(work: Callable[[], T]) -> T | None:
    """None if it fails, or makes too many calls."""
    calls = 0

    def count(*event: object) -> None:
        nonlocal calls
        if (calls := calls + 1) > _MOST_CALLS:
            raise _TooMuchWork

    before = sys.gettrace()
    with _lock:
        try:
            sys.settrace(count)
            return work()
        except (Exception, _TooMuchWork):  # The parser raises plain exceptions.
            return None
        finally:
            sys.settrace(before)
