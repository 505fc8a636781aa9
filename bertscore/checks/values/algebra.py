"""Parse and compare formulas with latex2sympy and SymPy. This runs in the worker process.

Two expressions are unequal if they differ at a sample point, and equal if they agree at all of
them. No text is ever run as code.
"""

import random
import re
import sys
from functools import lru_cache
from typing import Any

import sympy
from latex2sympy2_extended.latex2sympy2 import ConversionConfig, latex2sympy
from sympy.core.evalf import PrecisionExhausted

from bertscore.checks.values.outcome import Outcome, best_unless_disputed
from bertscore.checks.values.worker import serve

_SECONDS = 2  # for one request. An ordinary one takes a hundredth of that.
_DIGITS = 60
_WORKING_DIGITS = 500  # A difference that cancels in so many digits counts as zero,
_LARGEST_TERM = sympy.Float("1e200")  # if no part of it is larger or smaller than this allows.
_LARGEST_EXACT = sympy.Float("1e20000")
_NEAR_MISS = sympy.Rational(1, 100)  # for a formula with rounded decimals
_POINTS = 3  # of each kind
_PIECEWISE = (sympy.Abs, sympy.floor, sympy.ceiling)  # Samples could miss where they bend.
_KEPT_COMMANDS = r"sin|cos|tan|cot|sec|csc|arc|log|ln|exp|sqrt|pi|frac|binom|cdot|times|div|infty"
_KEPT_COMMANDS += r"|le|ge|lt|gt|ne|[lr]floor|[lr]ceil"
_NAME = re.compile(
    rf"\\(?:{_KEPT_COMMANDS})[a-z]*|(?P<symbol>(?:\\[a-zA-Z]+|[a-zA-Z])(?:_(?:\{{\w+\}}|\w))?)"
)
_INTERVAL = re.compile(r"([(\[])([^,]+),([^,]+)([)\]])")
_IMAGINARY = sympy.Symbol("i", real=True)


def main() -> None:
    sys.set_int_max_str_digits(0)
    _answer("compare", r"\frac{x}{2} + \sqrt{2}", "2(x - 1)^2", None)  # The first parse is slow.
    serve(_answer, _SECONDS)


def _answer(request: str, *arguments: Any) -> Any:
    try:
        return _evaluate(*arguments) if request == "evaluate" else _compare(*arguments)
    except Exception:  # The parser raises plain exceptions, and SymPy those of every kind.
        return None


@lru_cache(maxsize=1024)
def _parse(latex: str) -> Any:
    """The parser gives some letters a meaning, such as Euler's constant, so it sees none."""
    symbols: dict[str, str] = {}

    def renamed(name: re.Match[str]) -> str:
        if not name["symbol"] or name["symbol"] == "e":
            return name[0]
        return symbols.setdefault(re.sub(r"[{}]", "", name[0]), f" x_{{{len(symbols)}}} ")

    latex = _NAME.sub(renamed, re.sub(r"(?<=\d) ?(?=\\binom)", r" \\cdot ", latex))
    latex = _with_explicit_products(latex)
    config = ConversionConfig(interpret_as_mixed_fractions=False, lowercase_symbols=False)
    parsed = latex2sympy(latex, is_real=True, normalization_config=None, conversion_config=config)
    names = list(symbols)
    replacements = {
        symbol: sympy.Symbol(names[int(re.sub(r"\D", "", symbol.name))], real=True)
        for symbol in parsed.free_symbols
    }
    replacements |= {number: sympy.Rational(str(number)) for number in parsed.atoms(sympy.Float)}
    with sympy.evaluate(False):
        return parsed.xreplace(replacements)


def _with_explicit_products(latex: str) -> str:
    """The parser would add the factors of 2(3), and take x(x + 1) for a function."""
    function = r"\\(?!pi|cdot|times|div)[a-z]+ ?(?:[_^] ?(?:\{[^{}]*\}|\w) ?)*\("
    return re.sub(
        rf"{function}|(?P<factor>[\d)}}e!]|\\pi) *(?=\(|(?<=\))\d)",
        lambda found: rf"{found[0]} \cdot " if found["factor"] else found[0],
        latex,
    )


def _evaluate(latex: str) -> list[str] | None:
    """A real number's numerator and denominator, in hexadecimal."""
    expression = _parse(latex)
    if not isinstance(expression, sympy.Expr) or expression.free_symbols:
        return None
    rough = expression.evalf(_DIGITS)
    if not rough.is_Number or abs(rough) > _LARGEST_EXACT or 0 < abs(rough) < 1 / _LARGEST_EXACT:
        return None
    value = expression.doit()
    if not value.is_Rational:
        # A denominator with a prime such as this one marks decimals that never end.
        denominator = 3 ** (2 * _DIGITS) * sympy.ceiling(1 / min(abs(rough), 1))
        value = sympy.Rational(int(sympy.Rational(rough) * denominator), denominator)
    return [hex(value.p), hex(value.q)]


def _compare(answer: str, gold: str, tolerance: str | None) -> Outcome | None:
    sets = [_real_set(latex) for latex in (answer, gold)]
    if None not in sets:
        return _compare_sets(*sets)
    given, wanted = _parse(answer), _parse(gold)
    if isinstance(given, sympy.Rel) and isinstance(wanted, sympy.Rel):
        return _compare_relations(given, wanted)
    if not (isinstance(given, sympy.Expr) and isinstance(wanted, sympy.Expr)):
        return None
    readings = [(given, wanted)]
    if _IMAGINARY in given.free_symbols | wanted.free_symbols:
        readings.append((given.subs(_IMAGINARY, sympy.I), wanted.subs(_IMAGINARY, sympy.I)))
    if tolerance is not None:
        allowed = sympy.Rational(tolerance)
        return best_unless_disputed(_compare_expressions(*pair, allowed) for pair in readings)
    outcome = best_unless_disputed(_compare_expressions(*pair, 0) for pair in readings)
    is_rounded = outcome < 0 and re.search(r"\.\d", answer + gold)
    if is_rounded and _compare_expressions(*readings[-1], _NEAR_MISS) > 0:
        return Outcome.LIKELY_EQUAL
    return outcome


def _compare_expressions(answer: Any, gold: Any, tolerance: Any) -> Outcome:
    answer, gold = answer.doit(), gold.doit()
    if answer == gold and not answer.has(sympy.nan, sympy.zoo):
        return Outcome.EQUAL
    symbols = sorted(answer.free_symbols | gold.free_symbols, key=str)
    kinds = ["positive", "negative", "mixed", "whole"] if symbols else ["positive"]
    found = {
        kind: [_compare_at(answer, gold, point, tolerance) for point in _points(symbols, kind)]
        for kind in kinds
    }
    outcomes = {outcome for own in found.values() for outcome in own if outcome is not None}
    if not outcomes:
        return Outcome.UNKNOWN
    if min(outcomes) > 0:
        may_bend = symbols and (answer.has(*_PIECEWISE) or gold.has(*_PIECEWISE))
        return Outcome.LIKELY_EQUAL if may_bend else min(outcomes)
    # The question may allow only positive or whole values, or name a constant that one side uses.
    is_equal_somewhere = any(set(own) - {None} == {Outcome.EQUAL} for own in found.values())
    if is_equal_somewhere or answer.free_symbols != gold.free_symbols:
        return Outcome.LIKELY_UNEQUAL
    # Antiderivatives differ by a constant, and a capital may stand for any.
    has_constant = symbols[1:] and any(symbol.name[0].isupper() for symbol in symbols)
    gaps = [(answer - gold).xreplace(point) for point in _points(symbols, "positive")]
    if symbols and _compare_at(gaps[0], gaps[1], {}, 0) == Outcome.EQUAL:
        return Outcome.UNKNOWN if has_constant else Outcome.LIKELY_UNEQUAL
    return Outcome.LIKELY_UNEQUAL if has_constant else min(outcomes)


def _points(symbols: list[Any], kind: str) -> list[dict[Any, Any]]:
    draw = random.Random(kind)

    def value() -> Any:
        if kind == "whole":
            return sympy.Integer(draw.randint(3, 17))
        sign = {"positive": 1, "negative": -1}.get(kind) or draw.choice([-1, 1])
        return sign * sympy.Rational(draw.randint(11, draw.choice([96, 900])), 97)

    return [{symbol: value() for symbol in symbols} for _ in range(_POINTS if symbols else 1)]


def _compare_at(answer: Any, gold: Any, point: dict[Any, Any], tolerance: Any) -> Outcome | None:
    """None where a side has no value, or a real formula has no real one."""
    given, wanted = answer.xreplace(point), gold.xreplace(point)
    values = [given.evalf(20), wanted.evalf(20)]
    if not point and {given, wanted} & {sympy.oo, -sympy.oo}:
        return Outcome.of(given == wanted)
    if not all(value.is_finite for value in values):
        return None
    is_complex = answer.has(sympy.I) or gold.has(sympy.I) or not point
    if not is_complex and not all(map(_is_real_throughout, (given, wanted))):
        return None
    difference = given - wanted
    if difference == 0:
        return Outcome.EQUAL
    try:
        distance = abs(difference.evalf(15, maxn=_WORKING_DIGITS, strict=True))
    except PrecisionExhausted:
        distance = 0
    if distance == 0:
        return Outcome.EQUAL if _is_moderate(difference) else Outcome.LIKELY_EQUAL
    return Outcome.of(bool(distance <= tolerance * abs(values[1])))


def _is_real_throughout(number: Any) -> bool:
    return not number.has(sympy.I) and bool(number.evalf(20).is_real)


def _is_moderate(number: Any) -> bool:
    sizes = (abs(term.evalf(5)) for term in sympy.preorder_traversal(number) if not term.is_Add)
    return all(size == 0 or 1 / _LARGEST_TERM < size < _LARGEST_TERM for size in sizes)


def _compare_relations(answer: Any, gold: Any) -> Outcome:
    """They are equal if one is a multiple of the other. Anything else proves nothing."""
    answer, gold = (
        each.reversed if each.rel_op in (">", ">=") else each for each in (answer, gold)
    )
    ratio = sympy.simplify((answer.lhs - answer.rhs).doit() / (gold.lhs - gold.rhs).doit())
    is_multiple = ratio.is_number and ratio.is_finite and ratio != 0
    if is_multiple and answer.rel_op == gold.rel_op and (ratio > 0 or gold.rel_op in ("==", "!=")):
        return Outcome.EQUAL
    return Outcome.LIKELY_UNEQUAL


def _real_set(latex: str) -> tuple[Any, Any] | None:
    """The variable, if one is named, and the numbers that intervals or inequalities allow."""
    name, _, intervals = latex.rpartition(r"\in ")
    found = [_INTERVAL.fullmatch(part.strip()) for part in intervals.split(r"\cup")]
    if all(found):
        parts = [
            sympy.Interval(_parse(m[2]).doit(), _parse(m[3]).doit(), m[1] == "(", m[4] == ")")
            for m in found
            if m
        ]
        is_valid = all(part.is_Interval and not part.free_symbols for part in parts)
        return (name.strip(), sympy.Union(*parts)) if is_valid else None
    if not re.search(r"[<>]|\\(?:[lg][et]q?|neq?)\b", latex):
        return None
    condition = _parse(latex)
    if len(condition.free_symbols) != 1:
        return None
    (symbol,) = condition.free_symbols
    relations = condition.args if isinstance(condition, sympy.And) else [condition]
    solutions = [sympy.solveset(each.doit(), symbol, sympy.S.Reals) for each in relations]
    return symbol.name, sympy.Intersection(*solutions)


def _compare_sets(answer: Any, gold: Any) -> Outcome:
    (answer_name, given), (gold_name, wanted) = answer, gold
    difference = sympy.Union(given - wanted, wanted - given)
    if difference.is_empty:
        is_renamed = answer_name and gold_name and answer_name != gold_name
        return Outcome.UNKNOWN if is_renamed else Outcome.EQUAL
    # For whole numbers, x > 2 is x >= 3.
    has_integer = any(
        difference.contains(sympy.floor(end) + step) == sympy.true
        for end in difference.boundary
        for step in (-1, 0, 1)
    )
    return Outcome.UNEQUAL if has_integer else Outcome.LIKELY_UNEQUAL
