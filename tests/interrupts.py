"""Press Ctrl-C at a chosen moment. A step is the start of a function of ours."""

import inspect
import sys
from itertools import count


def _is_step(frame):
    # On Python 3.10, an exception from a trace function abandons a generator inside its `with`
    # blocks, which a real signal never does.
    if sys.version_info < (3, 11) and frame.f_code.co_flags & inspect.CO_GENERATOR:
        return False
    return frame.f_globals.get("__name__", "").startswith("bertscore.")


def _traced(work, on_step):
    def trace(frame, event, argument):
        if _is_step(frame):
            on_step()

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)


def steps_in(work):
    steps = count()
    _traced(work, lambda: next(steps))
    return next(steps)


def interrupted_at(step, work):
    """Whether the work got as far as that step."""
    steps = count()

    def on_step():
        if next(steps) == step:
            raise KeyboardInterrupt

    try:
        _traced(work, on_step)
    except KeyboardInterrupt:
        return True
    return False
