"""Turn what the user passed to a check into rows. Here a row may have no reference at all."""

import numbers
from collections.abc import Mapping
from itertools import islice
from typing import Any

from bertscore.errors import InputError
from bertscore.limits import MAX_CHARACTERS, MAX_REFERENCES
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, Row, Texts
from bertscore.prose.records import as_statements, spelt_record


def answer_rows(answers: Texts, gold: Any, questions: Texts | None) -> list[Row]:
    texts = inputs.texts(answers, "answers")
    groups = _groups(gold, "gold", len(texts), inputs.is_lone(answers))
    rows = [
        Row(text, tuple(_gold(item, f"gold[{index}] (row {index})") for item in group))
        for index, (text, group) in enumerate(zip(texts, groups, strict=True))
    ]
    return inputs.with_questions(rows, questions, "answers")


def support_rows(
    texts: Texts, sources: Any, questions: Texts | None, place: Place = ROW
) -> list[Row]:
    answers, rows = inputs.texts(texts, "texts"), []
    groups = _groups(sources, "sources", len(answers), inputs.is_lone(texts))
    for index, (text, group) in enumerate(zip(answers, groups, strict=True)):
        where = f"sources[{index}] ({place(index)})"
        passages = tuple(passage for item in group for passage in _passages(item, where))
        if (size := sum(map(len, passages))) > MAX_CHARACTERS:
            raise InputError(
                f"The passages in {place(index)} have {size:,} characters; the limit is "
                f"{MAX_CHARACTERS:,}. Give fewer of them."
            )
        rows.append(Row(text, passages))
    return inputs.with_questions(rows, questions, "texts")


def _groups(values: Any, name: str, count: int, is_lone_text: bool) -> list[list[Any]]:
    """For each row, a list of its gold answers or passages."""
    groups = _items(values, name, None)
    if is_lone_text and len(groups) != 1:
        groups = [groups]  # one text, so these are all its own
    if len(groups) != count:
        raise InputError(
            f"There are {count} candidates but {len(groups)} references. Give one item of {name}, "
            "or one list, for each candidate."
        )
    lists = [_items(g, f"{name}[{i}] (row {i})", MAX_REFERENCES + 1) for i, g in enumerate(groups)]
    for index, items in enumerate(lists):
        if len(items) > MAX_REFERENCES:
            raise InputError(f"{name}[{index}] has over {MAX_REFERENCES:,} items. Give fewer.")
    return lists


def _items(values: Any, place: str, most: int | None) -> list[Any]:
    if isinstance(values, Mapping | numbers.Number) or getattr(values, "ndim", None) == 0:
        return [values]
    return list(islice(inputs.in_order(values, place), most))


def _gold(value: Any, place: str) -> str:
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    is_number = isinstance(value, numbers.Number) and value == value  # NaN is a missing value
    return str(value) if is_number else inputs.text(value, place)


def _passages(value: Any, place: str) -> list[str]:
    """A string that spells a record, or a list of them, is read as that."""
    spelt = spelt_record(inputs.text(value, place)) if isinstance(value, str) else value
    items = spelt if isinstance(value, str) and isinstance(spelt, list) else [spelt]
    return [
        as_statements(item, place) if isinstance(item, Mapping) else inputs.text(item, place)
        for item in (items if all(isinstance(item, Mapping | str) for item in items) else [value])
    ]
