"""Quick tests on many texts at once, which pick the few that need a closer look."""

from collections.abc import Iterable, Sequence


def holding(texts: Sequence[str], marks: Iterable[str]) -> set[int]:
    """The numbers of the texts that hold any of the `marks`."""
    joined = "\n".join(texts)
    found = [mark for mark in marks if mark in joined]
    return {number for mark in found for number, text in enumerate(texts) if mark in text}


def not_ascii(texts: Sequence[str]) -> list[int]:
    return [number for number, text in enumerate(texts) if not text.isascii()]
