"""Read and write a table in whichever format its name says."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from bertscore.errors import InputError
from bertscore.files import csv_tables, json_tables, output, parquet_tables, xlsx_tables
from bertscore.files.table import Columns, Reading, Table, as_text
from bertscore.files.text import TextFile

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx")
_SUFFIXES = {"tab": "tsv", "ndjson": "jsonl", "pq": "parquet", **{kind: kind for kind in FORMATS}}


def format_of(path: str) -> str | None:
    kind = _SUFFIXES.get(Path(path.lower().removesuffix(".gz")).suffix[1:])
    return None if kind in ("parquet", "xlsx") and path.lower().endswith(".gz") else kind


def read_table(source: str | TextFile, kind: str, wanted: Sequence[str], how: Reading) -> Table:
    """`wanted` are the names of the columns in use, by which a header is told from a title."""
    if kind == "parquet":
        return parquet_tables.read(str(source))
    if kind == "xlsx":
        return xlsx_tables.read(str(source), wanted, how)
    file = source if isinstance(source, TextFile) else TextFile(source, how.encoding)
    return json_tables.read(file) if "json" in kind else csv_tables.read(file, kind, wanted, how)


def check_writable(path: str, table: Table, added: Sequence[str]) -> None:
    """Write the table once without its scores, so that what cannot be written fails early."""
    kind, names = format_of(path), [as_text(name) for name in table.header]
    if kind is None:
        raise InputError(f"Cannot tell the format of {path}. End it in .{', .'.join(FORMATS)}.")
    if kind in ("json", "jsonl", "parquet") and len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(
            f"{table.name} has several columns named {repeated!r}, which {kind} cannot hold. "
            "Rename them, or write CSV."
        )
    with tempfile.TemporaryDirectory(prefix="bertscore-") as folder:
        _write(Path(folder, "trial"), kind, table, {n: [None] * len(table.rows) for n in added})


def write_table(path: str, table: Table, added: Columns, guard: bool) -> None:
    output.save(path, lambda draft: _write(draft, str(format_of(path)), table, added, guard))


def _write(path: Path, kind: str, table: Table, added: Columns, guard: bool = True) -> None:
    if kind == "parquet":
        parquet_tables.write(path, table, added)
    elif kind == "xlsx":
        xlsx_tables.write(path, table, added)
    elif "json" in kind:
        json_tables.write(path, kind, table, added)
    else:
        csv_tables.write(path, kind, table, added, guard)
