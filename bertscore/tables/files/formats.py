"""Read and write a table in whichever format its name says."""

import gzip
import io
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from bertscore.errors import InputError, using_temporary_folder
from bertscore.limits import MAX_WRITTEN_CELLS
from bertscore.storage import writing
from bertscore.tables.files import (
    csv_tables,
    json_tables,
    parquet_tables,
    speech_tables,
    xlsx_tables,
)
from bertscore.tables.table import Columns, ReadOptions, Table, as_text
from bertscore.text_files import TextFile

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx")
INPUT_FORMATS = (*FORMATS, *speech_tables.FORMATS)
_SUFFIXES = {"tab": "tsv", "ndjson": "jsonl", "pq": "parquet"}
_SUFFIXES |= {kind: kind for kind in INPUT_FORMATS}


def format_of(path: str) -> str | None:
    kind = _SUFFIXES.get(Path(path.lower().removesuffix(".gz")).suffix[1:])
    return None if kind in ("parquet", "xlsx") and path.lower().endswith(".gz") else kind


def read_table(source: str | TextFile, kind: str, wanted: Sequence[str], how: ReadOptions) -> Table:
    """`wanted` are the names of the columns in use, by which a header is told from a title."""
    if kind == "parquet":
        return parquet_tables.read(str(source))
    if kind == "xlsx":
        return xlsx_tables.read(str(source), wanted, how)
    file = source if isinstance(source, TextFile) else TextFile(source, how.encoding)
    file.check_table_size()
    if kind in speech_tables.FORMATS:
        return speech_tables.read(file, kind)
    return (
        json_tables.read(file, wanted)
        if "json" in kind
        else csv_tables.read(file, kind, wanted, how)
    )


def check_writable(path: str, table: Table, added: Sequence[str]) -> None:
    """Write the table once without its scores, so that what cannot be written fails early."""
    kind = format_of(path)
    names = [as_text(name) for name in table.header]
    if kind not in FORMATS:
        raise InputError(f"Cannot tell the format of {path}. End it in .{', .'.join(FORMATS)}.")
    if kind in ("json", "jsonl", "parquet") and len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise InputError(
            f"{table.name} has several columns named {repeated!r}, which {kind} cannot hold. "
            "Rename them, or write CSV."
        )
    is_sparse = table.kind in ("json", "jsonl") and kind not in ("json", "jsonl")
    if is_sparse and len(names) * len(table.rows) > MAX_WRITTEN_CELLS:
        raise InputError(
            f"The rows of {table.name} have {len(names):,} different keys, which makes over "
            f"{MAX_WRITTEN_CELLS:,} cells. Write JSON Lines."
        )
    empty: Columns = {name: [None] * len(table.rows) for name in added}
    with using_temporary_folder(), tempfile.TemporaryDirectory(prefix="bertscore-") as folder:
        try:
            _write(Path(folder, "trial"), f"trial.{kind}", table, empty)
        except RecursionError:
            raise InputError(
                f"{table.name} has a field that is nested too deep to write. Flatten it."
            ) from None


def write_table(path: str, table: Table, added: Columns, guard: bool) -> None:
    writing.save(path, lambda draft: _write(draft, path, table, added, guard))


def _write(draft: Path, name: str, table: Table, added: Columns, guard: bool = True) -> None:
    kind = str(format_of(name))
    if kind in ("parquet", "xlsx"):
        (parquet_tables if kind == "parquet" else xlsx_tables).write(draft, table, added)
        return
    with (
        open(draft, "wb") as raw,
        gzip.GzipFile(name, "wb", fileobj=raw)
        if name.lower().endswith(".gz")
        else nullcontext(raw) as stream,
        io.TextIOWrapper(stream, "utf-8", "backslashreplace", newline="") as file,
    ):
        if "json" in kind:
            json_tables.write(file, kind, table, added)
        else:
            csv_tables.write_rows(file, table.merged(added), "\t" if kind == "tsv" else ",", guard)
