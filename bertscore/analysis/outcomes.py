"""Yes/no results, as the statistics and the reports take them from whatever judged the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bertscore.options.inputs import Place, Row


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """Whether each row passed.

    Attributes:
        passed: Those that count towards a pass rate.
        no_claim: Those that gave nothing to judge. They have not passed.
        probability: Of passing.
        signature: All that can move a result.
        settings: The part of the signature that two systems must share to be compared.
        method: The same in words, for a caption.
        style: The HTML that a page of `row_html` needs once.
        row_html: One row, explained, given a title and the row's number.
    """

    passed: NDArray[np.bool_]
    no_claim: NDArray[np.bool_]
    probability: NDArray[np.float64]
    rows: Sequence[Row]
    place: Place
    signature: str
    settings: str
    method: str
    style: Callable[[], str]
    row_html: Callable[[str, int], str]


def outcomes_of(value: Any) -> Outcomes | None:
    """Any object offers its results by a method `to_outcomes`."""
    outcomes: Outcomes | None = value.to_outcomes() if hasattr(type(value), "to_outcomes") else None
    return outcomes
