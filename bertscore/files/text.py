"""Open any text file that a user brings, or name what is wrong with it."""

import codecs
import difflib
import io
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from bertscore.errors import InputError
from bertscore.limits import MAX_CHARACTERS

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
_PACKED = {
    b"\x1f\x8b": "a gzip archive",
    b"\xfd7zXZ": "an xz archive",
    b"PK\x03\x04": "a zip archive or a workbook",
    b"\xd0\xcf\x11\xe0": "an old Office document",
    b"%PDF-": "a PDF",
    b"PAR1\x15": "a Parquet file",
    b"{\\rtf1": "rich text",
}
_COMMON = [
    *(f"cp125{digit}" for digit in (2, 0, 1, 3, 4, 5, 6, 7)),
    *("gb18030", "big5", "cp932", "euc_jp", "cp949", "cp874", "koi8_r"),
]
_UNDECODED = "\udfff"  # no decoder gives a lone surrogate for valid input
codecs.register_error("bertscore.mark", lambda error: (_UNDECODED, getattr(error, "end", 0)))


class TextFile:
    """A file that can be read any number of times. A pipe, or `-`, is kept on disk for that."""

    def __init__(self, path: str | os.PathLike[str], encoding: str | None = None) -> None:
        self.path = os.fspath(path)
        self.name = "standard input" if self.path == "-" else self.path
        if self.path == "-":
            self._spool(sys.stdin.buffer)
        elif not os.path.isfile(check_exists(self.path)):
            with open(self.path, "rb") as pipe:
                self._spool(pipe)
        self.encoding = self._find_encoding(encoding)

    def lines(self, limit: int = MAX_CHARACTERS) -> Iterator[str]:
        """Lines with their ends as written. Only LF, CRLF and CR end one."""
        with open(self.path, encoding=self.encoding, errors="bertscore.mark", newline="") as file:
            number = 0
            while line := file.readline(limit + 3):
                number += 1
                line = line.lstrip("\ufeff")  # on any line: joined files keep their marks
                if _UNDECODED in line:
                    raise self._not_decodable(number)
                if "\0" in line:
                    raise InputError(
                        f"{self.name}, line {number}, has a NUL character. If the file is UTF-16, "
                        "pass --encoding utf-16-le; otherwise it is not plain text."
                    )
                if len(line) > limit and len(line.rstrip("\r\n")) > limit:
                    raise InputError(
                        f"{self.name}, line {number}, is over the limit of {limit:,} characters. "
                        "Split it."
                    )
                if line != "\x1a":  # DOS's end-of-file mark
                    yield line

    def _spool(self, pipe: IO[bytes]) -> None:
        handle, self.path = tempfile.mkstemp(prefix="bertscore-")
        weakref.finalize(self, os.unlink, self.path)
        with open(handle, "wb") as copy:
            shutil.copyfileobj(pipe, copy)

    def _find_encoding(self, given: str | None) -> str:
        with open(self.path, "rb") as file:
            start = file.read(4096)
        for magic, kind in _PACKED.items():
            if start.startswith(magic):
                raise InputError(f"{self.name} is {kind}, not plain text. Unpack or export it.")
        if given is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), given)
            except LookupError:
                raise InputError(f"--encoding {given} is unknown. Try utf-8 or cp1252.") from None
        if marked := next((name for mark, name in _MARKS if start.startswith(mark)), None):
            return marked
        if given is not None and codecs.lookup(given).name != "utf-16":
            # One flag covers all of a command's files, and the others are often UTF-8 already.
            is_wide = codecs.lookup(given).name.startswith(("utf-16", "utf-32"))
            return given if is_wide or not self._is_accented_utf8() else "utf-8"
        even, odd = start[::2].count(0), start[1::2].count(0)
        if given or (max(even, odd) > len(start) / 4 and min(even, odd) < len(start) / 20):
            return "utf-16-be" if even > odd else "utf-16-le"
        return "utf-8"

    def _is_accented_utf8(self) -> bool:
        """Legacy text with non-ASCII characters is almost never valid UTF-8 by chance."""
        accented = False
        with suppress(UnicodeDecodeError), open(self.path, encoding="utf-8") as file:
            while block := file.read(2**20):
                accented = accented or not block.isascii()
            return accented
        return False

    def _not_decodable(self, line: int) -> InputError:
        return InputError(
            f"{self.name}, line {line}, is not valid {self.encoding}. Pass its encoding, probably "
            f"--encoding {self._likely_encoding()}, or save the file as UTF-8."
        )

    def _likely_encoding(self) -> str:
        import charset_normalizer

        sample = b""
        with open(self.path, "rb") as file:
            while len(sample) < 2**16 and (line := file.readline(2**16)):
                sample += b"" if line.isascii() else line
        # A detector guesses wildly from the few, scattered accents of a Western language.
        high = re.findall(rb"[\x80-\xff]+", sample)
        if sum(map(len, high)) < 2.5 * len(high) and max(map(len, high), default=0) < 4:
            inside_words = re.findall(rb"[a-z]([\x80-\xff])[a-z]", sample)
            is_mac = sum(byte < b"\xa0" and byte != b"\x92" for byte in inside_words)
            return "mac_roman" if 2 * is_mac > len(inside_words) else "cp1252"
        guesses = list(charset_normalizer.from_bytes(sample, cp_isolation=_COMMON))
        return guesses[0].encoding if guesses else "cp1252"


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
