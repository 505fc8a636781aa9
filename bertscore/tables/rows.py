"""`read_rows`: the texts of one or more files, paired by position or by id."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from bertscore.errors import InputError, brief
from bertscore.options.validation import StrPath, whole_number
from bertscore.tables import pairing
from bertscore.tables.cells import Cells, Names
from bertscore.tables.sides import Side
from bertscore.tables.sources import open_source
from bertscore.tables.structures import refuse_shared_ids
from bertscore.tables.table import ReadOptions, Table
from bertscore.text_files import TextFile


class Segment(NamedTuple):
    candidate: str
    references: tuple[str, ...]


@dataclass(frozen=True)
class FileRows:
    """Iterating gives the first system's `(candidate, references)`. Lines are read lazily."""

    systems: dict[str, Side]
    reference_sides: list[Side]

    def __len__(self) -> int:
        return len(self.first.order)

    def __iter__(self) -> Iterator[Segment]:
        return map(Segment, (text for (text,) in self.first), self.references())

    @property
    def first(self) -> Side:
        """The first system's file and rows."""
        return next(iter(self.systems.values()))

    def candidates(self) -> dict[str, list[str]]:
        """Each system's texts."""
        return {name: [text for (text,) in side] for name, side in self.systems.items()}

    def references(self) -> Iterator[tuple[str, ...]]:
        """Each row's references, from all their files."""
        for _, *groups in zip(self.first.order, *self.reference_sides, strict=True):
            yield sum(groups, ())

    def place(self, row: int) -> str:
        """The file and line of a `row`, given its number."""
        return self.first.place(self.first.order[row])

    def cells(self, column: str | None) -> Cells:
        """The rows' cells, in the first file that has this `column`."""
        sides = [self.first, *self.reference_sides]
        side = next((side for side in sides if column and side.cells.has(column)), self.first)
        return side.cells.only(side.order)

    def labels(self, column: str) -> list[str]:
        """Each row's label in this `column`. Every system that has the column must agree on it."""
        holders = [side for side in self.systems.values() if side.cells.has(column)]
        holders = holders or [side for side in self.reference_sides if side.cells.has(column)]
        first, *others = holders or [self.first]
        labels = first.labels(column)
        for other in others:
            for row, (ours, theirs) in enumerate(zip(labels, other.labels(column), strict=True)):
                if ours != theirs:
                    raise InputError(
                        f"{column!r} is {ours!r} in {first.place(first.order[row])}, but "
                        f"{theirs!r} in {other.place(other.order[row])}. A segment needs one label "
                        "for every system. If an id is reused, name further columns with --id."
                    )
        return labels


def read_rows(
    files: StrPath | Sequence[StrPath] | Table,
    reference_files: StrPath | Sequence[StrPath] = (),
    *,
    candidate: Names | None = None,
    reference: Names | None = None,
    id: Names | bool | None = None,
    system: str | None = None,
    role: str | None = "reference",
    columns: Iterable[str | None] = (),
    scores: Names | None = None,
    no_lists: bool = False,
    **how: Any,
) -> FileRows:
    """Read texts as every command does, from tables or from files with a text on each line.

    Args:
        files: A file for each system.
        reference_files: Files of references. Without them, the `files` hold the references too.
        candidate: The column of texts, or one for each system.
        reference: The column or columns of references.
        id: The column or columns to join the files by. With False, even ids that disagree are
            ignored.
        system: The column that names each row's system, in one long table.
        role: What the references are: "reference", a "gold" answer, or a "source". With None
            there are none. With "pool" they are optional, and a cell may hold several
            candidates. With "columns" the table need not hold any texts.
        columns: The other columns that will be asked for, which help to find the header.
        scores: The columns of scores, which say nothing of which row is which.
        no_lists: Read a cell such as ["a", "b"] as one text.
        how: `input_format`, `encoding`, `sheet`, `delimiter`, `quoting` and `header_row`.
    """
    options = ReadOptions(**how)
    whole_number("header_row", options.header_row or 0)
    opened = {files.name: files} if isinstance(files, Table) else {}
    paths, reference_paths = list(opened) or _listed(files), _listed(reference_files)
    candidates, references = _listed(candidate), _listed(reference)
    keys = [] if isinstance(id, bool) else _listed(id)
    key = keys[0] if keys else None
    default = "source" if role == "source" else "reference"
    others = [name for name in (*keys, system, *columns, *_listed(scores)) if isinstance(name, str)]
    text_columns = [*(candidates or ["candidate"]), *(references or [default])]
    candidate_kind = "pool" if role == "pool" else "candidate"
    if role == "pool":
        role = "reference" if reference_paths or references else None
    is_whole = bool(role and not reference_paths)  # each file has both sides
    needs_table = bool(is_whole or key or system)
    tables = [*(paths if candidates else ()), *(reference_paths if references else ())]
    sources = {  # A path, such as a pipe, is opened once.
        path: opened.get(path)
        or open_source(path, [*text_columns, *others], options, needs_table or path in tables)
        for path in dict.fromkeys([*paths, *reference_paths])
    }
    if options.input_format is None:
        refuse_shared_ids([file for file in sources.values() if isinstance(file, TextFile)])
    are_keyed = all(isinstance(table, Table) and table.is_keyed for table in sources.values())
    if id is None and are_keyed and reference_paths:
        key, keys = "id", ["id"]

    def side(path: str, names: list[str], kind: str, beside: Side | None = None) -> Side:
        usual = "candidate" if kind == candidate_kind else default
        return Side.of(
            sources[path],
            names or ([usual] if is_whole else []),
            usual,
            kind,
            no_lists,
            others,
            beside,
        )

    if role == "columns":
        rows = _without_texts(sources, text_columns, system, keys)
        if id is None:
            own = [system or "", text_columns[0], *_listed(scores)]
            pairing.check_order(list(rows.systems.values()), [], own)
        return rows
    systems: dict[str, Side] = {}
    own_references: list[Side] = []
    for path, column in product(paths, candidates or [""]):
        texts = side(path, [column] if column else [], candidate_kind)
        beside = [side(path, references, role, texts)] if role and is_whole else []
        name = path
        if len(candidates) > 1:
            name = f"{path}: {column}" if len(paths) > 1 else column
        name += f" ({len(systems) + 1})" if name in systems else ""
        systems[name] = texts
        own_references += beside
    if is_whole or key:
        pairing.drop_spacing([*systems.values(), *own_references], key)
    if system:
        systems, own_references = _by_system(systems, own_references, system)
    first = next(iter(systems.values()))
    given = [side(path, references, role or "", first) for path in reference_paths]
    if keys:
        pairing.by_id(list(systems.values()), given, keys)
    else:
        pairing.by_position([*systems.values(), *given], keeps_blank=candidate_kind == "pool")
    pairing.check_headers([*systems.values(), *given])
    for texts, beside_texts in zip(systems.values(), own_references, strict=False):
        beside_texts.order = texts.order
    if id is None and not keys:
        pairing.check_order([*systems.values(), *given], own_references, [system or ""])
    for beside_texts in own_references:
        _check_same_references(own_references[0], beside_texts)
    return FileRows(systems, given or own_references[:1])


def _without_texts(
    sources: dict[str, Any],
    text_columns: list[str],
    system: str | None,
    keys: list[str],
) -> FileRows:
    systems = {path: pairing.whole_table(table, text_columns) for path, table in sources.items()}
    if system:
        systems, _ = _by_system(systems, [], system)
    if keys:
        pairing.by_id(list(systems.values()), [], keys)
    elif len(systems) > 1:
        pairing.by_position(list(systems.values()))
    return FileRows(systems, [])


def _listed(values: Any) -> list[str]:
    is_one = isinstance(values, str | os.PathLike)
    return list(map(os.fspath, [values] if is_one else values or ()))


def _by_system(
    systems: dict[str, Side], references: list[Side], column: str
) -> tuple[dict[str, Side], list[Side]]:
    (whole, *more), members = systems.values(), dict[str, list[int]]()
    if more:
        raise InputError("With --system, give one table and one --candidate column.")
    for row, name in zip(whole.order, whole.labels(column), strict=True):
        members.setdefault(name, []).append(row)
    parts = {name: whole.part(name, rows) for name, rows in members.items()}
    return parts, [side.part(name, rows) for side in references for name, rows in members.items()]


def _check_same_references(first: Side, other: Side) -> None:
    if other is first:
        return
    for row, (ours, theirs) in enumerate(zip(first, other, strict=True)):
        if sorted(map(str.strip, ours)) != sorted(map(str.strip, theirs)):
            raise InputError(
                f"The reference in {first.place(first.order[row])}, {brief(ours)}, differs from "
                f"that in {other.place(other.order[row])}, {brief(theirs)}. The systems need the "
                "same references. If only the order differs, pass --id."
            )
