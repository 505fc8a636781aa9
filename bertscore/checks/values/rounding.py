"""Compare two numbers by their ratio, allowing for the precision that each was written with."""

from fractions import Fraction
from typing import NamedTuple

from bertscore.checks.values.outcome import Outcome

_NEAR = Fraction(1, 50)  # A rounding counts only if it is this near: 3.14 is π, and 3 is not.
_NEAR_MISS = Fraction(1, 100)  # Rounded steps on the way can move a result by so much.
_FLOAT_NOISE = Fraction(1, 10**14)  # as in 0.30000000000000004


class Number(NamedTuple):
    value: Fraction
    step: Fraction = Fraction(0)  # what its last digit counts. It is 0 for 1/3 or for π.

    def times(self, factor: Fraction | int) -> "Number":
        return Number(self.value * factor, abs(self.step * factor))

    def has_digits(self, count: int) -> bool:
        """Whether it was written with at least so many significant digits."""
        return abs(self.value) >= self.step * Fraction(10) ** (count - 1)


def compare_numbers(
    answer: Number, gold: Number, tolerance: Fraction | None, is_measured: bool = False
) -> Outcome:
    """A `tolerance` replaces the rules for rounding. A measured number is seldom exact."""
    distance = abs(answer.value - gold.value)
    if tolerance is not None:
        return Outcome.of(distance <= tolerance * abs(gold.value))
    if not distance:
        return Outcome.EQUAL
    if answer.step == gold.step == 0:
        return Outcome.UNEQUAL
    error = distance / max(abs(answer.value), abs(gold.value))
    fine, coarse = sorted((answer, gold), key=lambda number: number.step)
    if fine.step < coarse.step and distance < coarse.step:
        return _compare_rounded(coarse, fine, error, is_measured)
    if error > _NEAR:
        return Outcome.UNEQUAL
    if any(_is_rounded_to_zeros(*pair) for pair in ((answer, gold), (gold, answer))):
        return Outcome.LIKELY_EQUAL if is_measured else Outcome.LIKELY_UNEQUAL
    if answer.step != gold.step and _is_padded_rounding(gold, answer):
        return Outcome.LIKELY_EQUAL
    are_counts = answer.step == gold.step == 1
    if are_counts or error > _NEAR_MISS:
        return Outcome.UNEQUAL
    return Outcome.LIKELY_EQUAL if error < _FLOAT_NOISE else Outcome.LIKELY_UNEQUAL


def _compare_rounded(coarse: Number, fine: Number, error: Fraction, is_measured: bool) -> Outcome:
    """The `coarse` number is the `fine` one, rounded up or down."""
    is_nearest = 2 * abs(coarse.value - fine.value) <= coarse.step
    if error > _NEAR:
        return Outcome.LIKELY_UNEQUAL
    if not is_nearest:
        is_cut_off = coarse.has_digits(3) and (coarse.step != 1 or is_measured)
        return Outcome.LIKELY_EQUAL if is_cut_off else Outcome.LIKELY_UNEQUAL
    if _has_endless_decimals(fine) and coarse.step < 1 and coarse.has_digits(3):
        return Outcome.EQUAL  # A decimal can give such a number in no other way.
    is_precise = coarse.has_digits(3 if coarse.step == 1 else 2)
    return Outcome.LIKELY_EQUAL if is_measured or is_precise else Outcome.LIKELY_UNEQUAL


def _has_endless_decimals(number: Number) -> bool:
    denominator = number.value.denominator
    return not number.step and pow(10, denominator.bit_length(), denominator) != 0


def _is_rounded_to_zeros(rounded: Number, other: Number) -> bool:
    """As 300,000 is 299,792. Those zeros may or may not be significant."""
    place = rounded.step * 100
    if rounded.step < 1 or not rounded.value or rounded.value % place:
        return False
    while rounded.value % (place * 10) == 0:
        place *= 10
    return 2 * abs(rounded.value - other.value) <= place


def _is_padded_rounding(padded: Number, other: Number) -> bool:
    """As 8.70 is 8.738, if it was rounded to 8.7 and a spreadsheet then showed two decimals."""
    place = padded.step
    while 0 < place < 1 and padded.value % (place * 10) == 0:
        place *= 10
    return place > padded.step and 2 * abs(padded.value - other.value) <= place
