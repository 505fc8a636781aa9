"""Locks that a forked child can use, whichever of its parent's threads held them.

They are Python's own, since Ctrl-C could interrupt a wrapper before it lets go.
"""

import os
import threading
from contextlib import AbstractContextManager
from typing import Any
from weakref import WeakSet

_ALL: WeakSet[Any] = WeakSet()


def new_lock(fork_waits: float = 0) -> AbstractContextManager[object]:
    """A reentrant lock. A child inherits no other thread, so there it starts out free.

    Args:
        fork_waits: For work that a child must not inherit half done, the seconds for which a fork
            waits for the lock. Such a lock lasts as long as the process.
    """
    lock = threading.RLock()
    _ALL.add(lock)
    holders: set[int] = set()  # the threads that are forking

    def before_fork() -> None:
        if lock.acquire(timeout=fork_waits):
            holders.add(threading.get_ident())

    def after_fork() -> None:
        if threading.get_ident() in holders:
            holders.remove(threading.get_ident())
            lock.release()

    if fork_waits and hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=before_fork, after_in_parent=after_fork, after_in_child=after_fork
        )
    return lock


def _free_in_child() -> None:
    for lock in list(_ALL):
        if lock.acquire(blocking=False):  # It is free, or the forking thread's own.
            lock.release()
        else:
            lock._at_fork_reinit()  # as `logging` frees its locks


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_in_child)
