"""Read several systems' texts: from a wide table, a long table, or a file for each."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bertscore.cli import reading
from bertscore.errors import InputError, brief
from bertscore.options.cells import Cells
from bertscore.options.inputs import Place


class Texts(NamedTuple):
    systems: dict[str, list[str]]
    references: list[tuple[str, ...]]
    place: Place


class _Part(NamedTuple):
    """Some rows of a table: one system's, or those of a file of references."""

    name: str
    cells: Cells
    rows: dict[str, int]  # by id


def read_systems(arguments: Namespace) -> Texts:
    paths, columns = arguments.systems, arguments.candidate or ["candidate"]
    names = [
        ": ".join([path] * (len(paths) > 1 or len(columns) == 1) + [column] * (len(columns) > 1))
        for path in paths
        for column in columns
    ]
    names = [f"{name} ({i + 1})" if name in names[:i] else name for i, name in enumerate(names)]
    if arguments.system and len(names) > 1:
        raise InputError("With --system, give one table and one --candidate column.")
    if arguments.ref and not (arguments.id or arguments.system):
        files = reading.Parallel(reading.sides(arguments, paths, arguments.ref))
        lines = list(files)
        systems = {name: [line[i][0] for line in lines] for i, name in enumerate(names)}
        groups = [sum(line[len(names) :], ()) for line in lines]
        return Texts(systems, groups, lambda row: f"segment {files.kept[row] + 1}")
    return _joined(arguments, names, columns)


def _joined(arguments: Namespace, names: list[str], columns: list[str]) -> Texts:
    reference = arguments.reference or ["reference"]
    wanted = [*columns, *([] if arguments.ref else reference)]
    tables = [_cells(path, wanted, arguments) for path in arguments.systems]
    own = [(cells, column) for cells in tables for column in columns]
    if arguments.system:
        parts, own = list(_split(tables[0], arguments)), own[:1]
        own *= len(parts)
    else:
        parts = [
            _part(name, cells, arguments.id) for name, (cells, _) in zip(names, own, strict=True)
        ]
    extra = [_part(p, _cells(p, reference, arguments), arguments.id) for p in arguments.ref or ()]
    ids = _common_ids([*parts, *extra], arguments.id)
    systems, groups = {}, []
    for part, (_, column) in zip(parts, own, strict=True):
        cells = part.cells.only([part.rows[key] for key in ids])
        systems[part.name] = cells.texts(column)
        groups.append([] if extra else cells.groups(reference, systems[part.name]))
    for part, found in zip(parts[1:], groups[1:], strict=True):
        for key, first, other in zip(ids, groups[0], found, strict=False):
            if sorted(map(str.strip, first)) != sorted(map(str.strip, other)):
                raise InputError(
                    f"The reference in {parts[0].cells.place(parts[0].rows[key])}, {brief(first)}, "
                    f"differs from that in {part.cells.place(part.rows[key])}, {brief(other)}. "
                    "The systems need the same references. If only the order differs, pass --id."
                )
    given = [p.cells.only([p.rows[key] for key in ids]).groups(reference) for p in extra]
    references = [sum(row, ()) for row in zip(*given, strict=True)] or groups[0]
    return Texts(systems, references, lambda row: f"{arguments.id or 'segment'} {ids[row]}")


def _cells(path: str, columns: list[str], arguments: Namespace) -> Cells:
    table = reading.table_at(path, [*columns, *filter(None, [arguments.id])], arguments)
    return reading.of_table(table, arguments, columns[0], columns[1:], texts=False).cells


def _split(cells: Cells, arguments: Namespace) -> Iterator[_Part]:
    members: dict[str, list[int]] = {}
    for row, name in enumerate(_labels(cells, arguments.system)):
        members.setdefault(name, []).append(row)
    return (_part(name, cells.only(rows), arguments.id) for name, rows in members.items())


def _part(name: str, cells: Cells, id_column: str | None) -> _Part:
    """Without a column of ids, a row's id is its number."""
    ids = (
        _labels(cells, id_column) if id_column else map(str, range(1, len(cells.values_at(0)) + 1))
    )
    rows: dict[str, int] = {}
    for row, key in enumerate(ids):
        if rows.setdefault(key, row) != row:
            raise InputError(
                f"{name!r} has the {id_column} {key!r} twice, in {cells.place(rows[key])} and "
                f"{cells.place(row)}. Keep one, or name a column of unique ids with --id."
            )
    return _Part(name, cells, rows)


def _labels(cells: Cells, column: str) -> list[str]:
    labels = cells.labels(column) or []
    if "" in labels:
        raise InputError(f"{column!r} is empty in {cells.place(labels.index(''))}. Fill it in.")
    return labels


def _common_ids(parts: Sequence[_Part], id_column: str | None) -> list[str]:
    for part in parts[1:]:
        for has, lacks in [(parts[0], part), (part, parts[0])]:
            if not (absent := [key for key in has.rows if key not in lacks.rows]):
                continue
            if not id_column:
                raise InputError(
                    f"{has.name!r} has {len(has.rows)} rows but {lacks.name!r} has "
                    f"{len(lacks.rows)}. Name a column of ids with --id to see which are missing."
                )
            raise InputError(
                f"{lacks.name!r} lacks {len(absent)} of the ids that {has.name!r} has in "
                f"{id_column!r}: {', '.join(map(brief, absent[:5]))}{', ...' * (len(absent) > 5)}. "
                "Add those rows (an empty text scores 0), or remove them from every system."
            )
    return list(parts[0].rows)
