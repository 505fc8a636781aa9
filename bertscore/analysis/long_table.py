"""The arguments of a comparison, from a table in which each system has rows or a column."""

import re
from collections.abc import Sequence
from typing import Any

from bertscore.errors import InputError
from bertscore.options.inputs import Place
from bertscore.tables.cells import Cells, Names
from bertscore.tables.rows import FileRows, read_rows
from bertscore.tables.sides import Side
from bertscore.tables.table import Table

# These are computed even beside a column of their name. Any other name is first a column's.
_ALWAYS_COMPUTED = "bleu", "chrf", "rouge1", "rouge2", "rougel", "rougelsum"


def from_long_frame(
    frame: Any,
    system: str,
    id: Names | None,
    candidate: str,
    reference: Names,
    scores: str | None,
    arguments: dict[str, Any],
) -> dict[str, Any]:
    """The `arguments` of `run_comparison`, with the systems and each column that they name."""
    cells = Cells.of_frame(frame)
    columns = [cells.values_at(index) for index in range(len(cells.header))]
    body = list(zip(*columns, strict=True))
    table = Table("the frame", "frame", list(cells.header), body, range(len(body)))
    if arguments.pop("refs", None) is not None:
        raise InputError("A long frame holds its own references. Name their column as reference.")
    role = "columns" if scores else "reference"
    named = {"candidate": candidate, "reference": reference, "id": id, "system": system}
    try:
        rows = read_rows(table, **named, role=role, scores=scores)  # type: ignore[arg-type]
    except InputError as error:  # It names the command's flags.
        message = re.sub(r"--id (\w+) to", r"id='\1' to", str(error))
        raise type(error)(message.replace("--no_id", "id=False").replace("--id", "id=")) from None

    def as_given(column: str, labels: Sequence[str]) -> list[Any]:
        """Labels keep their types, as the step 500 does."""
        values = dict(zip(cells.labels(column) or (), cells.column(column), strict=True))
        return [values[label] for label in labels]

    systems = score_columns(rows, [scores]) if scores else rows.candidates()
    names = as_given(system, list(systems))
    found: dict[str, Any] = {"systems": dict(zip(names, systems.values(), strict=True))}
    found["refs"] = None if scores else list(rows.references())
    for name in ("by", "documents", "lang", "questions"):
        if not isinstance(value := arguments.get(name), str | None):
            raise InputError(f"With a long frame, {name} is the name of one of its columns.")
        if value is None or ((name == "lang" or value == "length") and not cells.has(value)):
            continue
        is_text = name == "questions"
        found[name] = (
            rows.cells(value).questions(value) if is_text else as_given(value, rows.labels(value))
        )
    metrics = arguments.get("metrics")
    listed = metrics if isinstance(metrics, list | tuple) else [metrics] * (metrics is not None)
    found["metrics"] = [metric_or_column(rows, own, names) for own in listed]
    keys = [id] if isinstance(id, str) else list(id or ["id"])
    return arguments | found | {"place": segment_place(rows, keys)}


def score_columns(rows: FileRows, columns: Sequence[str]) -> dict[str, list[float]]:
    """Each system's scores: one column of each system's rows, or a column for each system."""
    if len(columns) == 1:
        return {name: _numbers(side, columns[0]) for name, side in rows.systems.items()}
    if len(rows.systems) > 1:
        raise InputError("With several files or --system, name one column with --scores.")
    return {column: _numbers(rows.first, column) for column in columns}


def metric_or_column(rows: FileRows, metric: Any, systems: Sequence[Any]) -> Any:
    """A column of that name counts only where each system has rows of its own."""
    sides = rows.systems.values()
    are_apart = len({(id(side.source), side.order[0]) for side in sides}) == len(sides)
    if not (are_apart and is_column(metric, [side.cells for side in sides])):
        return metric
    return {metric: {n: _numbers(side, metric) for n, side in zip(systems, sides, strict=True)}}


def is_column(metric: Any, tables: Sequence[Cells]) -> bool:
    is_name = isinstance(metric, str) and metric.lower() not in _ALWAYS_COMPUTED
    return is_name and all(cells.has(metric) for cells in tables)


def segment_place(rows: FileRows, id_columns: Sequence[str]) -> Place:
    """A segment has a line in each system's file, so it goes by its id or its number."""
    if all(rows.cells(column).has(column) for column in id_columns):
        parts = [rows.cells(column).labels(column) or [] for column in id_columns]
        ids = list(zip(*parts, strict=True))
        if len(set(ids)) == len(rows) and all(map(all, ids)):
            return lambda row: ", ".join(map("{} {}".format, id_columns, ids[row]))
    return lambda row: f"segment {row + 1}"


def _numbers(side: Side, column: str) -> list[float]:
    cells = side.cells.only(side.order)
    values = cells.numbers(column)
    for row, value in enumerate(values):
        if value != value:
            raise InputError(f"{column!r} has no score in {cells.place(row)}. Fill it in.")
    return values
