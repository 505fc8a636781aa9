"""Open a text file that a user brings, or name what is wrong with it."""

import codecs
import difflib
import gzip
import json
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import IO, Any

from bertscore.errors import InputError, using_temporary_folder
from bertscore.limits import (
    MAX_CHARACTERS,
    MAX_LEGACY_BYTES,
    MAX_LINE_CHARACTERS,
    MAX_TABLE_BYTES,
    MAX_TABLE_LINES,
)

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # a NUL, or a byte that did not decode


def open_file(path: str | os.PathLike[str], mode: str, **options: Any) -> IO[Any]:
    opener: Any = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    file: IO[Any] = opener(path, mode, **options)
    return file


class TextFile:
    """A file that can be read any number of times. A pipe, or `-`, is kept on disk for that."""

    def __init__(self, path: str | os.PathLike[str], encoding: str | None = None) -> None:
        self.path = os.fspath(path)
        self.name = "standard input" if self.path == "-" else self.path
        if self.path == "-" or not os.path.isfile(check_exists(self.path)):
            self._folder = tempfile.TemporaryDirectory(prefix="bertscore-")
            pipe = nullcontext(sys.stdin.buffer) if self.path == "-" else open(self.path, "rb")  # noqa: SIM115
            self.path = os.path.join(self._folder.name, os.path.basename(self.path))
            with using_temporary_folder(), pipe as source, open(self.path, "wb") as copy:
                shutil.copyfileobj(source, copy)
        try:
            with open_file(self.path, "rb") as file:
                data = file.read(MAX_LEGACY_BYTES + 1 if encoding else 4)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self._unreadable(error) from None
        if len(data) > MAX_LEGACY_BYTES:
            raise InputError(
                f"{self.name} is over the limit of {MAX_LEGACY_BYTES:,} bytes for --encoding. "
                "Convert it to UTF-8, and leave the flag out."
            )
        self.encoding = _encoding(data, encoding)

    def check_table_size(self) -> None:
        """A line that is far too long ends the count early, and `lines` then names it."""
        size = line_feeds = returns = unbroken = 0
        with suppress(gzip.BadGzipFile, EOFError, zlib.error), open_file(self.path, "rb") as file:
            while unbroken <= 4 * MAX_LINE_CHARACTERS and (block := file.read(2**22)):
                unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
                size, line_feeds = size + len(block), line_feeds + block.count(b"\n")
                returns += block.count(b"\r")
                if size > MAX_TABLE_BYTES or max(line_feeds, returns) > MAX_TABLE_LINES:
                    raise InputError(
                        f"{self.name} is over the limit for a table, of {MAX_TABLE_LINES:,} lines "
                        f"and {MAX_TABLE_BYTES:,} bytes. Split it, or use files of lines."
                    )

    def lines(self, limit: int = MAX_CHARACTERS) -> Iterator[str]:
        """Lines with their ends as written. Only LF, CRLF and CR end one."""
        how = {"encoding": self.encoding, "errors": "surrogateescape", "newline": ""}
        try:
            with open_file(self.path, "rt", **how) as file:
                for number, line in enumerate(iter(lambda: file.readline(limit + 3), ""), 1):
                    if problem := self._problem(line, limit):
                        raise InputError(f"{self.name}, line {number}, {problem}")
                    if line != "\x1a":  # DOS's end-of-file mark
                        yield line.lstrip("\ufeff")  # on any line: joined files keep their marks
        except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeError) as error:
            raise self._unreadable(error) from None

    def _problem(self, line: str, limit: int) -> str | None:
        if _NOT_TEXT.search(line) or line.startswith("{\\rtf1"):
            return (
                f"is not plain {self.encoding} text. Save the file as UTF-8, or pass its encoding: "
                "--encoding cp1252 for Western Windows, or cp1251, gb18030, utf-16-le and so on. "
                "A gzip file's name must end in .gz."
            )
        if len(line) > limit and len(line.rstrip("\r\n")) > limit:
            return f"is over the limit of {limit:,} characters. Split it."
        return None

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(f"{self.name} is damaged or cut short ({error}). Save or copy it again.")


def _encoding(data: bytes, given: str | None) -> str:
    """One flag covers all of a command's files, so it is for those that are not valid Unicode."""
    unicode = json.detect_encoding(data).removesuffix("-sig")
    if given is None:
        return unicode
    try:
        "".encode(given := codecs.lookup(given).name.removesuffix("-sig"))
    except LookupError:
        raise InputError(f"--encoding {given} is unknown. Try utf-8 or cp1252.") from None
    try:
        return given if "\0" in data.decode(unicode) else unicode
    except UnicodeDecodeError:
        return given


def check_exists(path: str, hint: str = "") -> str:
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder, not a file.{hint}")
    if not os.path.exists(path):
        folder, name = os.path.split(path)
        close = []
        with suppress(OSError, ValueError):
            close = difflib.get_close_matches(name, os.listdir(folder or "."), 1, 0.8)
        guess = f" Did you mean {os.path.join(folder, close[0])}?" if close else ""
        raise InputError(f"No such file: {path}.{guess}{hint}")
    return path
