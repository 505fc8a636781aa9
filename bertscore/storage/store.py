"""The score store: one SQLite file of JSON records, by signature and by a digest of the texts."""

import hashlib
import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from bertscore.errors import InputError
from bertscore.storage.writing import check_target

VERSION = 1
_MARK = b"BSCR"  # SQLite's application id, at byte 68 of the file
_TABLES = (
    "CREATE TABLE signatures (id INTEGER PRIMARY KEY, signature TEXT NOT NULL UNIQUE)",
    "CREATE TABLE records (signature INTEGER, texts BLOB, record BLOB, checksum INTEGER,"
    " PRIMARY KEY (signature, texts)) WITHOUT ROWID",
)
_SIGNATURE = "(SELECT id FROM signatures WHERE signature = ?)"
_PATIENCE = 120  # seconds to wait for another process's write

# Closing any handle on a file drops all the process's locks on it, so threads take turns.
_file_lock = threading.Lock()
_verified_files: set[tuple[str, int]] = set()  # the files whose pages this process has checked
if hasattr(os, "register_at_fork"):  # A child would inherit the lock, but not its holder.
    os.register_at_fork(
        before=_file_lock.acquire,
        after_in_parent=_file_lock.release,
        after_in_child=_file_lock.release,
    )


def key_of(texts: object) -> bytes:
    """`texts` are strings in nested lists."""
    serialized = json.dumps(texts)
    if (
        "\\ud" in serialized and json.loads(serialized) != texts
    ):  # JSON spells an emoji as two surrogates
        serialized = ascii(texts)
    return hashlib.sha256(serialized.encode()).digest()[:20]


class Store:
    """Making one creates the file, or checks it. It holds nothing open."""

    def __init__(self, path: str) -> None:
        self._path = path
        if not os.path.isfile(path):
            check_target(path)
        with _file_lock, open(path, "ab+" if not os.path.exists(path) else "rb") as file:
            if (header := file.read(72)) and header[68:] != _MARK:
                raise self._error("is not a bertscore store")
        with self._transaction("DEFERRED" if header else "IMMEDIATE") as database:
            if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                database.execute(f"PRAGMA application_id = {int.from_bytes(_MARK, 'big')}")
                database.execute(f"PRAGMA user_version = {VERSION}")
                for table in _TABLES:
                    database.execute(table)
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) != VERSION:
                raise self._error(
                    f"has the format version {version}, which needs a newer bertscore"
                )
            if (identity := (path, os.stat(path).st_ino)) not in _verified_files:
                if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    raise self._error("is damaged")
                _verified_files.add(identity)

    def read(self, signature: str, keys: Sequence[bytes]) -> dict[bytes, Any]:
        """The records of those keys that have one."""
        query = f"SELECT record, checksum FROM records WHERE signature = {_SIGNATURE} AND texts = ?"
        records = {}
        with self._transaction("DEFERRED") as database:
            for key in keys:
                for record, checksum in database.execute(query, (signature, key)):
                    if not isinstance(record, bytes) or checksum != _checksum(
                        signature, key, record
                    ):
                        raise self._error("is damaged")  # SQLite does not notice a changed digit
                    records[key] = json.loads(record)
        return records

    def write(self, signature: str, records: Mapping[bytes, Any]) -> None:
        encoded = {key: json.dumps(record).encode() for key, record in records.items()}
        with self._transaction("IMMEDIATE") as database:
            database.execute("INSERT OR IGNORE INTO signatures VALUES (NULL, ?)", (signature,))
            database.executemany(
                f"INSERT OR IGNORE INTO records VALUES ({_SIGNATURE}, ?, ?, ?)",
                [(signature, k, r, _checksum(signature, k, r)) for k, r in encoded.items()],
            )

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        try:
            with (
                _file_lock,
                closing(sqlite3.connect(self._path, timeout=_PATIENCE)) as database,
                database,
            ):
                database.execute(f"BEGIN {kind}")
                yield database
        except sqlite3.OperationalError as error:
            raise self._error(f"cannot be used ({error})") from None
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self._error(f"is damaged ({error})") from None

    def _error(self, problem: str) -> InputError:
        return InputError(
            f"The store {self._path} {problem}. It was left as it is. Name another file as store."
        )


def _checksum(signature: str, key: bytes, record: bytes) -> int:
    return zlib.crc32(signature.encode() + key + record)
