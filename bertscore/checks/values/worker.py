"""Run a function in another process, under a time limit that works in any thread.

A signal reaches only the main thread, and nothing interrupts a long multiplication of integers.
So the worker ends itself when its time is up, and the next request starts a new one.
"""

import atexit
import faulthandler
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from bertscore.errors import ModelError

_READY = b"ready\n"


class TimeLimitError(Exception):
    """The worker did not answer in time."""


class Worker:
    """A process that runs `module.main()`, which must call `serve`. It starts on first use."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disown)

    def call(self, *arguments: Any) -> Any:
        """The arguments and the result are JSON values."""
        with self._lock:
            try:
                return self._exchange(json.dumps(arguments).encode() + b"\n")
            except BaseException:  # After Ctrl-C, the next reply would be to this request.
                self._stop()
                raise

    def _exchange(self, request: bytes) -> Any:
        if self._process is None or self._process.poll() is not None:
            self._start()
        assert self._process and self._process.stdin and self._process.stdout  # noqa: PT018
        while request:
            request = request[self._process.stdin.write(request) :]
        reply = self._read_line()
        if not reply.endswith(b"\n"):
            raise TimeLimitError
        return json.loads(reply)

    def _read_line(self) -> bytes:
        """The pipes have no buffers, whose locks a fork would copy while they are held."""
        assert self._process and self._process.stdout  # noqa: PT018
        line = b""
        while not line.endswith(b"\n") and (block := self._process.stdout.read(65536)):
            line += block
        return line

    def _start(self) -> None:
        self._stop()
        program = f"import sys; sys.path[:] = sys.argv[1:]; import {self._module} as m; m.main()"
        self._process = subprocess.Popen(
            [sys.executable, "-c", program, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        if self._read_line() != _READY:
            raise ModelError(
                "The process that compares formulas did not start. To see why, run: "
                f'{sys.executable} -c "import {self._module}"'
            )

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with process:  # closes its pipes, and waits for it
                process.kill()

    def _disown(self) -> None:
        """After a fork, the worker still belongs to the parent."""
        self._lock = threading.Lock()
        process, self._process = self._process, None
        if process is not None and process.stdin and process.stdout:
            process.stdin.close()
            process.stdout.close()
            process.returncode = 0  # so that nothing here waits for it


def serve(function: Callable[..., Any], seconds: float) -> None:
    """The worker's loop. It ends when its parent does, or when a call takes too long."""
    replies, sys.stdout = sys.stdout.buffer, sys.stderr  # Libraries may print.
    replies.write(_READY)
    replies.flush()
    for request in sys.stdin.buffer:
        faulthandler.dump_traceback_later(seconds, exit=True)
        result = function(*json.loads(request))
        faulthandler.cancel_dump_traceback_later()
        replies.write(json.dumps(result).encode() + b"\n")
        replies.flush()
