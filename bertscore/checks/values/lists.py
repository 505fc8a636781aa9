"""Lists, sets, tuples and matrices, whose items are compared one by one."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bertscore.checks.values.outcome import Outcome
from bertscore.checks.values.question import Question

CompareItems = Callable[[str, str], Outcome]

_MAX_ITEMS = 40
_BRACKETED = re.compile(r"(\\?\{|[(\[]|\\langle)(.*?)(\\?\}|[)\]]|\\rangle)")
_SEPARATOR = re.compile(r"[,;、] ?(?:and )?| and |,? or (?=[a-zA-Z] ?=)|[(\[{]|[)\]}]")
_MATRIX = re.compile(r"\\begin\{([pb]?matrix)\}(.*)\\end\{\1\}")


class Items(NamedTuple):
    texts: Sequence[str]
    brackets: str = ""  # such as "(]". Those of a set are "{}".


def read_list(text: str) -> Items | None:
    """None unless the text has several items, or the braces of a set."""
    if matrix := _MATRIX.fullmatch(text):
        rows = [row.split("&") for row in matrix[2].split("\\\\") if row.strip()]
        if len(rows) == 1 or all(len(row) == 1 for row in rows):
            return Items([cell.strip() for row in rows for cell in row], "[]")
        return Items([f"[{', '.join(row)}]" for row in rows], "[]")
    if (bracketed := _BRACKETED.fullmatch(text)) and (items := _split(bracketed[2])):
        brackets = (bracketed[1] + bracketed[3]).replace("\\", "").replace("langlerangle", "()")
        return Items(items, brackets) if len(items) > 1 or brackets == "{}" else None
    items = _split(text)
    return Items(items) if items and len(items) > 1 else None


def _split(text: str) -> list[str] | None:
    """At the separators outside brackets. None if the brackets do not balance."""
    items, depth, start = [], 0, 0
    for mark in _SEPARATOR.finditer(text):
        if mark[0] in ("(", "[", "{"):
            depth += 1
        elif mark[0] in (")", "]", "}"):
            depth -= 1
            if depth < 0:
                return None
        elif not depth and not _groups_digits(text, mark):
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    items.append(text[start:].strip())
    return items if not depth and all(items) and len(items) <= _MAX_ITEMS else None


def _groups_digits(text: str, mark: re.Match[str]) -> bool:
    """Where other commas have a space after them, as in "1,500, 2,500", this one is a number's."""
    is_tight = mark[0] == "," and re.fullmatch(r"\d,\d", text[mark.start() - 1 : mark.end() + 1])
    return bool(is_tight and re.search(r"[,;] | and ", text))


def compare_lists(answer: Items, gold: Items, compare: CompareItems, question: Question) -> Outcome:
    """A list without brackets may or may not be meant in order."""
    brackets = {answer.brackets, gold.brackets} - {""}
    in_order = Outcome.UNEQUAL
    if len(answer.texts) == len(gold.texts):
        in_order = min(map(compare, answer.texts, gold.texts))
    if in_order > 0:
        return min(in_order, _compare_brackets(answer, gold))
    table = [[compare(given, wanted) for wanted in gold.texts] for given in answer.texts]
    as_sets = min(*map(max, table), *map(max, zip(*table, strict=True)))
    if as_sets <= 0:
        return max(as_sets, in_order)
    has_repeats = any(sum(outcome > 0 for outcome in row) > 1 for row in table)
    if has_repeats or len(answer.texts) != len(gold.texts):
        return Outcome.UNKNOWN
    if answer.brackets == gold.brackets == "{}":
        return as_sets
    if answer.brackets == gold.brackets and brackets - {"[]"}:
        return in_order
    is_ordered = question.mentions_order or bool(brackets - {"{}"})
    return Outcome.LIKELY_UNEQUAL if is_ordered else Outcome.LIKELY_EQUAL


def _compare_brackets(answer: Items, gold: Items) -> Outcome:
    if answer.brackets == gold.brackets:
        return Outcome.EQUAL
    brackets = {answer.brackets, gold.brackets}
    if brackets <= {"(]", "[)", "()", "[]"} and len(gold.texts) == 2:  # perhaps intervals
        return Outcome.UNEQUAL if brackets & {"(]", "[)"} else Outcome.LIKELY_UNEQUAL
    return Outcome.LIKELY_EQUAL
