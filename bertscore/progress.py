"""Progress bars, on stderr. The code that does the work only calls `report`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Step = Callable[[float], AbstractContextManager[None]]

_listener: ContextVar[Callable[[float], None]] = ContextVar("progress", default=lambda _: None)


def report(fraction: float) -> None:
    """Say that a further fraction of the current step is done."""
    _listener.get()(fraction)


def part(fraction: float) -> AbstractContextManager[None]:
    """A step that takes this fraction of the step around it."""
    return _step(_listener.get(), fraction)


@contextmanager
def bar(verbose: bool, total: int | None, unit: str = "pair") -> Iterator[Step]:
    """Yields `step`: the work inside `with step(n)` moves the bar by n units."""
    if not verbose:
        yield lambda size: _step(lambda _: None, size)
        return
    from tqdm.auto import tqdm

    # One long row moves it by fractions.
    form = "{l_bar}{bar}| {n:.0f}/{total} [{elapsed}<{remaining}, {rate_fmt}]"
    form = form if total else "{desc}: {n:.0f} [{elapsed}, {rate_fmt}]"
    done = 0.0
    with tqdm(total=total, desc="Scoring", unit=unit, file=sys.stderr, bar_format=form) as shown:

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            shown.update(min(done, total or done) - shown.n)

        yield lambda size: _step(advance, size)


@contextmanager
def _step(advance: Callable[[float], None], size: float) -> Iterator[None]:
    left = size

    def listen(fraction: float) -> None:
        nonlocal left
        advance(amount := min(fraction * size, left))
        left -= amount

    outer = _listener.set(listen)
    try:
        yield
        advance(left)
    finally:
        _listener.reset(outer)
