"""What a check's references may be: numbers as gold answers, records as sources, or none."""

import numbers
from collections.abc import Mapping
from typing import Any

from bertscore.checks.text.sources import passages_of
from bertscore.errors import InputError
from bertscore.limits import MAX_CHARACTERS
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, Row, Texts


def answer_rows(answers: Texts, gold: Any, questions: Texts | None) -> list[Row]:
    rows = inputs.rows(answers, _as_collection(gold), ("answers", "gold"), _gold_answers)
    return inputs.with_questions(rows, questions, "answers")


def support_rows(
    texts: Texts, sources: Any, questions: Texts | None, place: Place = ROW
) -> list[Row]:
    rows = inputs.rows(texts, _as_collection(sources), ("texts", "sources"), passages_of)
    for number, row in enumerate(rows):
        if (size := sum(map(len, row.references))) > MAX_CHARACTERS:
            raise InputError(
                f"The passages in {place(number)} have {size:,} characters; the limit is "
                f"{MAX_CHARACTERS:,}. Give fewer of them."
            )
    return inputs.with_questions(rows, questions, "texts")


def _as_collection(values: Any) -> Any:
    """A record or a number is one item, as a string is."""
    values = values.item() if getattr(values, "ndim", None) == 0 else values
    is_one = isinstance(values, Mapping | numbers.Number) or hasattr(values, "page_content")
    return [values] if is_one else values


def _gold_answers(values: Any, place: str) -> tuple[str, ...]:
    def as_text(value: Any) -> str:
        value = value.item() if getattr(value, "ndim", None) == 0 else value
        is_number = isinstance(value, numbers.Number) and value == value  # NaN is a missing value
        return str(value) if is_number else inputs.text(value, place)

    return tuple(map(as_text, inputs.reference_items(_as_collection(values), place)))
