"""Parquet tables, through the `parquet` extra."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from bertscore.errors import InputError, require
from bertscore.limits import MAX_TABLE_LINES
from bertscore.tables.table import Columns, Table, as_text, encodable
from bertscore.text_files import check_exists


def read(path: str) -> Table:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        dataset = parquet.ParquetDataset(path if os.path.isdir(path) else check_exists(path))
        if sum(part.count_rows() for part in dataset.fragments) > MAX_TABLE_LINES:
            raise InputError(f"{path} is over the limit of {MAX_TABLE_LINES:,} rows. Split it.")
        data = dataset.read()
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}).") from None
    rows = [list(row) for row in zip(*(_values(c) for c in data.columns), strict=True)]
    return Table(
        name=path,
        kind="parquet",
        header=data.column_names,
        rows=rows,
        numbers=range(1, len(rows) + 1),
        original=data,
    )


def write(path: Path, table: Table, added: Columns) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    data = table.original
    if table.kind != "parquet" or data is None:
        arrays = [_array(arrow, [row[i] for row in table.rows]) for i in range(len(table.header))]
        data = arrow.table(arrays, names=[as_text(name) for name in table.header])
    try:
        parquet.write_table(with_columns(data, added, {}), path)
    except arrow.ArrowNotImplementedError as error:
        raise InputError(f"Parquet cannot hold {table.name} ({error}). Write JSON Lines.") from None


def with_columns(data: Any, added: Columns, types: dict[str, type]) -> Any:
    """An Arrow table. An added column replaces its namesake, or else comes last."""
    arrow = require("pyarrow", "parquet")
    for name, values in added.items():
        index = data.schema.get_field_index(name)
        put = data.append_column if index < 0 else partial(data.set_column, index)
        # Arrow could not tell the type of lists that are all empty.
        kind = arrow.list_(arrow.string()) if types.get(name) is list else None
        data = put(name, arrow.array(list(map(encodable, values)), kind))
    return data


def _values(column: Any) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # such as a year that Python's dates do not reach
        cells = (column.slice(row, 1).combine_chunks() for row in range(len(column)))
        return [cell.to_string(skip_new_lines=True)[1:-1] for cell in cells]


def _array(arrow: Any, values: list[Any]) -> Any:
    """A Parquet column has one type, so one that would change any value is stored as text."""
    try:
        array = arrow.array(values)
        if all(a == b or a != a for a, b in zip(array.to_pylist(), values, strict=True)):
            return array
    except (arrow.ArrowException, OverflowError, UnicodeError):
        pass
    texts = [v if v is None else encodable(as_text(v)) for v in values]
    return arrow.array(texts, arrow.string())
