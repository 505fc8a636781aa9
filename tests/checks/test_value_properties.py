"""A value is found equal to another spelling of itself, and never to a changed one."""

from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st
from test_values import outcome

from bertscore.checks.values.outcome import Outcome

SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
UNITS = [
    [("km", 10**6), ("kilometres", 10**6), ("m", 1000), ("meters", 1000), ("cm", 10), ("mm", 1)],
    [("hours", 3600), ("h", 3600), ("minutes", 60), ("min", 60), ("seconds", 1), ("s", 1)],
    [("kg", 10**6), ("kilograms", 10**6), ("g", 1000), ("mg", 1)],
    [("miles", 63360), ("feet", 12), ("ft", 12), ("inches", 1)],
    [("dollars", 100), ("USD", 100), ("cents", 1)],
]
DATE_FORMATS = ["%Y-%m-%d", "%d %B %Y", "%B %d, %Y", "%A, %d %b %Y", "%d/%m/%Y", "%m/%d/%y"]
many = settings(max_examples=150)
digits = st.integers(1, 9) | st.integers(10, 10**4) | st.integers(10**4, 10**40)
exponents = st.integers(-4, 4) | st.integers(-300, 300)
picks = st.integers(0, 1000)


def check(spellings, changed, first, second):
    one, other = spellings[first % len(spellings)], spellings[second % len(spellings)]
    assert outcome(one, other) != Outcome.UNEQUAL, (one, other)
    # The first two spellings have one reading each, so the parsers must have an opinion.
    assert outcome(*spellings[:2]) > Outcome.UNKNOWN, spellings
    assert outcome(spellings[0], changed[0]) != Outcome.UNKNOWN, (spellings, changed)
    assert outcome(one, changed[second % len(changed)]) != Outcome.EQUAL, (one, changed)


def number_spellings(whole, exponent):
    value = Decimal(f"{whole}e{exponent}")
    sign, text = "-" * (whole < 0), str(abs(whole))
    mantissa, power = f"{sign}{text[0]}.{text[1:] or 0}", exponent + len(text) - 1
    ratio = Fraction(value)
    return [
        f"{value:f}",
        f"{value:,f}",
        f"{mantissa}e{power}",
        rf"{mantissa} \times 10^{{{power}}}",
        rf"\boxed{{{whole} \cdot 10^{{{exponent}}}}}",
        f"{mantissa} × 10{str(power).translate(SUPERSCRIPTS)}",
        f"{ratio.numerator}/{ratio.denominator}",
        rf"$\frac{{{ratio.numerator}}}{{{ratio.denominator}}}$",
    ]


@many
@given(digits, exponents, st.sampled_from([1, -1]), st.integers(0, 2), picks, picks)
def test_numbers(whole, exponent, sign, change, first, second):
    changed = [(whole + 1, exponent), (whole, exponent + 1), (-whole, exponent)][change]
    spellings = number_spellings(sign * whole, exponent)
    check(spellings, number_spellings(sign * changed[0], changed[1]), first, second)


@many
@given(digits, st.sampled_from(UNITS), st.sampled_from([2, 10, 1000]), picks, picks)
def test_quantities(count, units, factor, first, second):
    def spellings(largest):
        return [f"{largest * units[0][1] // size:,} {name}" for name, size in units]

    check(spellings(count), spellings(count * factor), first, second)


@many
@given(st.dates(date(1000, 1, 1), date(2900, 1, 1)), st.integers(1, 4000), picks, picks)
def test_dates(day, days, first, second):
    spellings, changed = (
        [each.strftime(form) for form in DATE_FORMATS] for each in (day, day + timedelta(days))
    )
    check(spellings, changed, first, second)


@many
@given(st.integers(0, 24 * 60 - 1), st.integers(1, 24 * 60 - 1), picks, picks)
def test_times(minutes, later, first, second):
    def spellings(total):
        hour, minute = divmod(total % (24 * 60), 60)
        clock, half = f"{hour % 12 or 12}:{minute:02}", "ap"[hour // 12]
        return [f"{hour:02}:{minute:02}", f"{clock} {half}m", f"{clock} {half}.m."]

    check(spellings(minutes), spellings(minutes + later), first, second)


@settings(max_examples=40)
@given(digits, digits, st.integers(1, 3) | st.integers(40, 300), picks, picks)
def test_formulas(a, b, power, first, second):
    def spellings(b):
        return [
            f"(x^{{{power}}} + {a})(y + {b})",
            rf"{a * b} + {a}y + x^{{{power}}} \cdot y + {b}x^{{{power}}}",
            rf"\frac{{(2y + {2 * b})({a} + x^{{{power}}})}}{{2}}",
            f"(y + {b}) * (x**{power} + {a})",
        ]

    check(spellings(b), spellings(b + 1), first, second)


@settings(max_examples=30)
@given(st.integers(2, 9), st.integers(2, 9) | st.integers(100, 3000), picks, picks)
def test_powers(base, power, first, second):
    def spellings(less):
        return [
            f"{base}^{{{power}}} - {less}",
            rf"-{less} + {base} \cdot {base}^{{{power - 1}}}",
            rf"\sqrt{{{base}^{{{2 * power}}}}} - {less}",
        ]

    check(spellings(1), spellings(2), first, second)


@many
@given(
    st.text("0129xe.,-+/^{}()[]\\$%:!= kmA°<", max_size=14), st.sampled_from(["1/2", "5 m", "A"])
)
def test_no_text_raises(answer, gold):
    assert outcome(answer, gold) in Outcome
    assert outcome(gold, answer + "1") in Outcome
