"""Ctrl-C stays a `KeyboardInterrupt`, although compiled code may turn it into another error."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def keeping_interrupts() -> Iterator[None]:
    """If the user pressed Ctrl-C during the block, it ends with a `KeyboardInterrupt`."""
    pressed = []

    def on_signal(number: int, frame: FrameType | None) -> None:
        pressed.append(number)
        raise KeyboardInterrupt

    # Only the main thread gets signals, and a program's own handler is left alone.
    is_main = threading.current_thread() is threading.main_thread()
    listens = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    try:
        if listens:
            signal.signal(signal.SIGINT, on_signal)
        yield
    except Exception:
        if not pressed:
            raise
    finally:
        if listens:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt
