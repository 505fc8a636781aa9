"""The context in which values are read."""

import re
from fractions import Fraction
from typing import NamedTuple

from bertscore.checks.text.numbers import decimal_mark_of

_ORDER = re.compile(
    r"(?i)(?<!any )\b(?:order|sort|rank|sequen|arrang|ascending|descending|increasing|decreasing"
    r"|chronolog|alphabetical|respectively|coordinates|reihenfolge|ordre|orden|ordin)"
    r"|\bfrom \w+est to|\bfrom (?:first|least|most)\b|顺序|排序|順"
)


class Question(NamedTuple):
    """A row's question, with the options that affect how its values are compared."""

    text: str = ""
    lang: str = "en"
    is_lang_known: bool = False  # False if English is only assumed, for want of any sign
    is_mathematics: bool = False  # The answer or the gold one is boxed, or in math mode.
    tolerance: Fraction | None = None  # relative. None applies the rules for rounding.

    @property
    def uses_decimal_comma(self) -> bool:
        return decimal_mark_of(self.lang) == ","

    @property
    def mentions_order(self) -> bool:
        """This only tips a comparison of lists. It never settles one."""
        return _ORDER.search(self.text) is not None
