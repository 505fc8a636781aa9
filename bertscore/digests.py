"""Short fingerprints for signatures."""

import hashlib
from collections.abc import Iterable
from itertools import chain
from typing import Any


def digest(*groups: Iterable[Any]) -> str:
    """Twelve hex digits over strings and contiguous arrays."""
    state = hashlib.sha256()
    for part in chain(*groups):
        state.update(part.encode("utf-8", "replace") if isinstance(part, str) else part)
        state.update(b"\0")
    return state.hexdigest()[:12]
