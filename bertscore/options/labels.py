"""A label for each row: its subset, its document or its language."""

from collections.abc import Sequence
from typing import Any

from bertscore.errors import InputError, InputTypeError, brief
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place
from bertscore.options.languages import language_code


def labels(values: Any, name: str, count: int, place: Place = ROW) -> list[Any]:
    """Exactly `count` labels, of which none is missing. `name` is the argument's."""
    if isinstance(values, str):
        raise InputTypeError(f"{name}={brief(values)} is one string. Give a label for each row.")
    items = list(inputs.in_order(values.tolist() if hasattr(values, "tolist") else values, name))
    if len(items) != count:
        raise InputError(
            f"There are {count} rows but {len(items)} labels in {name}. Give one each."
        )
    for row, label in enumerate(items):
        if isinstance(label, list | dict | set):
            raise InputTypeError(f"{name} is {brief(label)} in {place(row)}. Give it one label.")
        if label is None or str(label).strip() in ("", "<NA>") or label != label:
            raise InputError(f"{name} has no label in {place(row)}. Give every row one.")
    return items


def row_languages(values: Any, count: int, place: Place = ROW) -> list[str]:
    """The code of each row's language."""
    given = labels(values, "lang", count, place)
    codes = {}
    for row, lang in enumerate(given):
        if lang not in codes:
            try:
                codes[lang] = language_code(lang)
            except InputError as error:
                raise type(error)(f"In {place(row)}, {error}") from None
    return [codes[lang] for lang in given]


def is_per_row(lang: object) -> bool:
    return hasattr(lang, "__iter__") and not isinstance(lang, str | bytes)


def pooling_caution(languages: Sequence[str]) -> str:
    return (
        f"Scores in {', '.join(languages)} are pooled, although each language has a scale of its "
        "own. Report each language by itself, with `by`."
    )
