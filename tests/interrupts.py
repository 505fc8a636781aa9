"""Press Ctrl-C at a chosen moment. A step is the start of any function of ours."""

import sys
from itertools import count


def _traced(work, on_step):
    def trace(frame, event, argument):
        if frame.f_globals.get("__name__", "").startswith("bertscore."):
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
