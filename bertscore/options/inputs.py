"""Turn whatever the user passed into rows of plain strings, or say what is wrong and where."""

from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping, Sequence, Set, Sized
from functools import wraps
from itertools import islice
from typing import Any, NamedTuple, TypeVar, cast

from bertscore.errors import InputError, InputTypeError, brief
from bertscore.limits import MAX_CHARACTERS, MAX_REFERENCES
from bertscore.options import pairing
from bertscore.options.chats import read_chat

Texts = str | Iterable[str]
References = str | Iterable[str | Iterable[str]]
Place = Callable[[int], str]  # names a row for the user, given its number
ROW: Place = "row {}".format
Function = TypeVar("Function", bound=Callable[..., Any])
_NAMES = "cands", "refs"
_OTHER_NAMES = {"predictions", "preds", "candidates", "hyps", "hypotheses", "references", "target"}


class Row(NamedTuple):
    candidate: str
    references: tuple[str, ...]
    question: str = ""  # or, for code, its instruction

    def characters(self) -> int:
        return len(self.candidate) + sum(map(len, self.references)) + len(self.question)

    def identity(self) -> list[object]:
        """All that the row's result depends on, as the store's format spells it."""
        return [self.question or 0, self.candidate, *self.references]


def renumbered(place: Place, numbers: Sequence[int]) -> Place:
    """The `place` for a selection of the rows, whose original `numbers` are given."""
    return lambda row: place(numbers[row])


def naming_the_sides(function: Function) -> Function:
    """Other libraries have other names for `cands` and `refs`. The error gives ours."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if other := sorted(_OTHER_NAMES.intersection(options)):
            raise InputTypeError(
                f"There is no argument {other[0]}=. Pass the candidates as cands= and the "
                "references as refs=, or both by position."
            )
        return function(*arguments, **options)

    return cast(Function, call)


def text(value: object, place: str) -> str:
    """A chat gives the assistant's last turn."""
    if chat := read_chat(value):
        value = chat.answer
    if not isinstance(value, str):
        remedy = "Decode it first." if isinstance(value, bytes) else "Use '' for a missing text."
        raise InputTypeError(
            f"{place} is {brief(value)} ({type(value).__name__}), not a string. {remedy}"
        )
    if len(value) > MAX_CHARACTERS:
        raise InputError(
            f"{place} has {len(value):,} characters; the limit is {MAX_CHARACTERS:,}. Split it."
        )
    return value


def question(value: object, place: str) -> str:
    """A chat gives the user's last words."""
    return text(chat.question if (chat := read_chat(value)) else value, place)


def is_lone(values: object) -> bool:
    """Whether the `values` are one text: a string, a message, a reply, or a chat.

    A list of messages is a chat if it has several speakers. Otherwise it is so many texts.
    """
    if isinstance(values, str):
        return True
    if hasattr(values, "ndim") or hasattr(values, "column_names"):
        return False
    chat = read_chat(values)
    return bool(chat and len(chat.speakers) > (1 if isinstance(values, list | tuple) else 0))


def in_order(values: Any, place: str) -> Iterator[Any]:
    """The items by position. A lone string is one item, never a row of letters. So is a chat."""
    kind = type(values).__name__
    if is_lone(values):
        return iter([values])
    if isinstance(values, Mapping | Set) and not isinstance(values, KeysView):
        raise InputTypeError(f"{place} is a {kind}, which has no order to pair by. Pass a list.")
    if hasattr(values, "columns") or hasattr(values, "column_names"):
        raise InputTypeError(f"{place} is a whole {kind}. Pass one of its columns.")
    if hasattr(values, "to_pylist"):  # Arrow iterates over wrappers, not strings
        return iter(list(values.to_pylist()))
    if hasattr(values, "to_list") and not hasattr(values, "iloc"):  # polars, over Series for lists
        return iter(list(values.to_list()))
    if getattr(values, "ndim", None) == 0:
        return in_order(values.item(), place)
    if isinstance(values, bytes) or not (
        isinstance(values, Iterable) or hasattr(values, "__getitem__")
    ):
        raise InputTypeError(
            f"{place} is {brief(values)} ({kind}), not a string or a list of strings. "
            "Use '' for a missing text."
        )
    items: Iterator[Any] = iter(values)
    return items


def each_text(values: Texts, name: str) -> Iterator[str]:
    for index, value in enumerate(in_order(values, name)):
        yield text(value, f"{name}[{index}] (row {index})")


def texts(values: Texts, name: str) -> list[str]:
    return list(each_text(values, name))


def reference_items(values: object, place: str) -> list[Any]:
    items = list(islice(in_order(values, place), MAX_REFERENCES + 1))
    if len(items) > MAX_REFERENCES:
        raise InputError(
            f"{place} has over {MAX_REFERENCES:,} references. Give fewer, or use `scorer.matrix`."
        )
    return items


def references(values: object, place: str) -> tuple[str, ...]:
    if isinstance(values, str) or (isinstance(values, Mapping) and read_chat(values)):
        return (text(values, place),)
    if not (items := reference_items(values, place)):
        raise InputError(f"{place} is an empty list. Give each candidate at least one reference.")
    return tuple(text(value, f"Item {i} of {place}") for i, value in enumerate(items))


def row(
    candidate: object,
    refs: object,
    index: int = 0,
    names: tuple[str, str] = _NAMES,
    read_references: Callable[[Any, str], tuple[str, ...]] = references,
) -> Row:
    return Row(
        text(candidate, f"The candidate in row {index} ({names[0]}[{index}])"),
        read_references(refs, f"The reference in row {index} ({names[1]}[{index}])"),
    )


def rows(
    cands: Texts,
    refs: Any,
    names: tuple[str, str] = _NAMES,
    read_references: Callable[[Any, str], tuple[str, ...]] = references,
) -> list[Row]:
    """`names` are those of the two arguments, for errors."""
    pairing.check(dict(zip(names, (cands, refs), strict=True)))
    candidates, groups = list(in_order(cands, names[0])), list(in_order(refs, names[1]))
    if is_lone(cands) and len(groups) != 1:
        groups = [groups]  # one candidate, so these are all its references
    if len(candidates) != len(groups):
        is_transposed = groups and all(
            not is_lone(group) and isinstance(group, Sized) and len(group) == len(candidates)
            for group in groups
        )
        if is_transposed:
            raise InputError(
                f"There are {len(candidates)} candidates, and {len(groups)} lists of as many "
                f"references, as sacrebleu takes them. Transpose them, with "
                f"list(zip(*{names[1]})), so that there is one list for each candidate."
            )
        raise InputError(
            f"There are {len(candidates)} candidates but {len(groups)} references. Give one "
            f"item of {names[1]}, or one list, for each candidate."
        )
    if read_references is references and _are_plain([*candidates, *groups]):
        return list(map(Row, candidates, zip(groups)))
    pairs = enumerate(zip(candidates, groups, strict=True))
    return [row(*pair, index, names, read_references) for index, pair in pairs]


def _are_plain(values: list[Any]) -> bool:
    """Whether all are strings within the limit, as they nearly always are."""
    return set(map(type, values)) == {str} and max(map(len, values)) <= MAX_CHARACTERS


def each_group(values: References, name: str) -> Iterator[tuple[str, ...]]:
    """The references of each row."""
    for index, value in enumerate(in_order(values, name)):
        yield references(value, f"{name}[{index}] (row {index})")


def each_question(values: Texts) -> list[str]:
    items = enumerate(in_order(values, "questions"))
    return [question(value, f"questions[{index}] (row {index})") for index, value in items]


def with_questions(rows: list[Row], questions: Texts | None, what: str = "candidates") -> list[Row]:
    if questions is None:
        return rows
    asked = each_question(questions)
    if len(asked) != len(rows):
        raise InputError(f"There are {len(rows)} {what} but {len(asked)} questions.")
    return [row._replace(question=words) for row, words in zip(rows, asked, strict=True)]


def each_pair(pairs: Iterable[Any]) -> Iterator[Row]:
    for index, pair in enumerate(in_order(pairs, "pairs")):
        if isinstance(pair, Row):  # checked already
            yield pair
            continue
        sides = list(islice(in_order(pair, f"The pair in row {index}"), 3))
        if len(sides) != 2:
            raise InputTypeError(f"Row {index} is {brief(pair)}, not (candidate, references).")
        yield row(sides[0], sides[1], index)


def all_references(rows: Iterable[Row]) -> Iterator[str]:
    return (reference for row in rows for reference in row.references)
