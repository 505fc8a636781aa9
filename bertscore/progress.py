"""Progress bars, on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], object]


@contextmanager
def progress(verbose: bool, total: int | None, unit: str = "pair") -> Iterator[Advance]:
    """Yields a function that takes the further amount done, which may be a fraction."""
    if not verbose:
        yield lambda amount: None
        return
    from tqdm.auto import tqdm

    done = 0.0
    with tqdm(total=total, desc="Scoring", unit=unit, file=sys.stderr) as bar:

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            bar.update(round(done) - bar.n)

        yield advance


class Share:
    """Spreads `amount` of progress over a step that reports fractions of itself, or nothing."""

    def __init__(self, advance: Advance, amount: float) -> None:
        self._advance, self._amount, self._left = advance, amount, amount

    def __call__(self, fraction: float) -> None:
        self._left -= fraction * self._amount
        self._advance(fraction * self._amount)

    def finish(self) -> None:
        self._advance(self._left)
        self._left = 0.0
