"""What a comparison of two values found, and how the findings of several readings combine."""

from collections.abc import Iterable
from enum import IntEnum


class Outcome(IntEnum):
    """Only `EQUAL` and `UNEQUAL` settle a verdict. The others are evidence for the model."""

    UNEQUAL = -2
    LIKELY_UNEQUAL = -1
    UNKNOWN = 0
    LIKELY_EQUAL = 1
    EQUAL = 2

    @classmethod
    def of(cls, is_equal: bool) -> "Outcome":
        return cls.EQUAL if is_equal else cls.UNEQUAL

    @property
    def sign(self) -> int:
        return (self > 0) - (self < 0)

    def weakened(self) -> "Outcome":
        """The same tendency, without certainty."""
        return Outcome(self.sign)


def first_unless_disputed(outcomes: Iterable[Outcome]) -> Outcome:
    """For readings in order of plausibility. The result is certain only if they all agree."""
    first, *others = outcomes
    return first if all(other == first for other in others) else first.weakened()


def best_unless_disputed(outcomes: Iterable[Outcome]) -> Outcome:
    """For equally plausible readings. One that makes the values equal was probably meant."""
    return first_unless_disputed(sorted(outcomes, reverse=True))
