"""Progress bars on stderr: one over a call's rows, and under it one over the current batches."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_shows_batches: ContextVar[bool] = ContextVar("shows_batches", default=False)


class Progress:
    """The bar of one call. It is a context manager, and shows nothing unless `verbose`."""

    def __init__(self, verbose: bool, total: int | None, unit: str = "row") -> None:
        self._bar = _tqdm(total=total, desc="Scoring", unit=unit) if verbose else None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, count: int) -> None:
        if self._bar is not None:
            self._bar.update(count)

    @contextmanager
    def step(self, count: int) -> Iterator[None]:
        """Show the model's batches during the block, and advance by `count` after it."""
        before = _shows_batches.set(self._bar is not None)
        try:
            yield
        finally:
            _shows_batches.reset(before)
        self.advance(count)


@contextmanager
def batch_bar(tokens: int) -> Iterator[Callable[[int], object]]:
    """Yield the function that counts a batch's tokens as done."""
    if not (tokens and _shows_batches.get()):
        yield lambda count: None
        return
    with _tqdm(total=tokens, desc="Encoding", unit="token", leave=False) as bar:
        yield bar.update


def _tqdm(**options: Any) -> Any:
    from tqdm.auto import tqdm  # In a notebook, this import loads the widgets.

    return tqdm(file=sys.stderr, **options)
