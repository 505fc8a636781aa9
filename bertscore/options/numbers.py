"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Real

from bertscore.errors import InputError, brief

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_GAPS = {"", *"none null nan na n/a #n/a <na> - \u2013 \u2014".split()}
_LABELS = {
    **dict.fromkeys("yes y true pass correct".split(), 1.0),
    **dict.fromkeys("no n false fail incorrect".split(), 0.0),
}


def read_numbers(
    cells: Sequence[object], place: Callable[[int], str], gaps: bool = False
) -> list[float]:
    """A comma is a decimal mark only where the column shows that it is.

    With `gaps`, as for ratings, an empty cell is NaN, and a column of yes and no is 1 and 0.
    """
    words = [str(cell).strip().lower() for cell in cells] if gaps else []
    if words and set(words) <= _LABELS.keys() | _GAPS:
        return [_LABELS.get(word, math.nan) for word in words]
    texts = {i: c.strip().replace("\u2212", "-") for i, c in enumerate(cells) if isinstance(c, str)}
    commas = [i for i, text in texts.items() if "," in text]
    if commas and all(_THOUSANDS.fullmatch(texts[i]) for i in commas):
        raise InputError(
            f"{place(commas[0])} is {brief(cells[commas[0]])}, where the comma could mark decimals "
            "or thousands. Write it with a decimal point and no separator."
        )
    values = []
    for index, cell in enumerate(cells):
        value = math.nan
        if index in texts and _NUMBER.fullmatch(text := texts[index]):
            if commas and "." in text:
                raise InputError(
                    f"{place(index)} is {brief(cell)}, but {place(commas[0])} has a comma. "
                    "Use one decimal mark throughout, and no thousands separators."
                )
            value = float(text.replace(",", "."))
        elif isinstance(cell, Real | Decimal):
            value = float(cell)
        if not math.isfinite(value) and not (gaps and str(cell).strip().lower() in _GAPS):
            raise InputError(
                f"{place(index)} is {brief(cell)}, not a number. Write it in plain digits, "
                "without thousands separators, or remove the row."
            )
        values.append(value)
    return values
