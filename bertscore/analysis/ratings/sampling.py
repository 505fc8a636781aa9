"""Draw the texts that a baseline is made from."""

import hashlib
from collections.abc import Iterable

from bertscore.errors import InputError
from bertscore.options.validation import whole_number


def sample_texts(texts: Iterable[str], pairs: int, seed: int) -> list[str]:
    """Up to `pairs` distinct texts in a seeded order, from a corpus of any size or order."""
    size = whole_number("pairs", pairs, 2)
    salt = f"{whole_number('seed', seed, 0)} "
    chosen: dict[bytes, str] = {}
    for text in filter(None, map(str.strip, texts)):
        chosen[hashlib.sha256((salt + text).encode(errors="replace")).digest()] = text
        if len(chosen) >= 4 * size:
            chosen = dict(sorted(chosen.items())[:size])
    if len(chosen) < 2:
        raise InputError(f"The corpus has {len(chosen)} distinct texts. A baseline needs many.")
    return [text for _, text in sorted(chosen.items())[:size]]
