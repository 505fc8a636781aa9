"""Read and write a table in whichever format its name says."""

from collections.abc import Sequence
from pathlib import Path

from bertscore.errors import InputError, require
from bertscore.files import csv_tables, json_tables, parquet_tables, xlsx_tables
from bertscore.files.output import whole_file
from bertscore.files.table import Columns, Table, as_text

FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")
_SUFFIXES = {"tab": "tsv", "ndjson": "jsonl", "json": "jsonl", "pq": "parquet"}


def format_of(path: str, default: str | None = None) -> str:
    suffix = Path(path).suffix.lower().lstrip(".")
    kind = _SUFFIXES.get(suffix, suffix)
    if kind in FORMATS:
        return kind
    if default is None:
        raise InputError(
            f"Cannot tell the format of {path}. Use a name that ends in .{', .'.join(FORMATS)}; "
            "for the input, --input_format also works."
        )
    return default


def read_table(
    path: str, kind: str, wanted: Sequence[str], encoding: str | None, sheet: str | None
) -> Table:
    """`wanted` are the names of the columns in use, by which a header is told from a title."""
    if kind == "jsonl":
        table = json_tables.read(path, encoding)
    elif kind == "parquet":
        table = parquet_tables.read(path)
    elif kind == "xlsx":
        table = xlsx_tables.read(path, wanted, sheet)
    else:
        table = csv_tables.read(path, kind, wanted, encoding)
    if not table.filled():
        raise InputError(f"{table.name} has no rows to score. A table needs a header and rows.")
    return table


def check_writable(table: Table, kind: str) -> None:
    """Refuse, before the work is done, a format that would lose some of this table."""
    if kind == "xlsx":
        require("openpyxl", "xlsx")
        xlsx_tables.check_fits(table)
    if kind == "parquet":
        require("pyarrow", "parquet")
    names = [as_text(name) for name in table.header]
    if kind in ("jsonl", "parquet") and len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(
            f"{table.name} has several columns named {repeated!r}, which {kind} cannot hold. "
            "Rename them, or write CSV."
        )


def write_table(path: str, table: Table, added: Columns, guard: bool) -> None:
    kind = format_of(path)
    with whole_file(path) as draft:
        if kind == "jsonl":
            json_tables.write(draft, table, added)
        elif kind == "parquet":
            parquet_tables.write(draft, table, added)
        elif kind == "xlsx":
            xlsx_tables.write(draft, table, added)
        else:
            csv_tables.write(draft, kind, table, added, guard)
