"""Pick the command, run it, and turn whatever stops it into one line and an exit status."""

import argparse
import importlib
import io
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NoReturn

from bertscore.cli.shared.files import check_outputs
from bertscore.cli.shared.gates import GateFailed
from bertscore.cli.shared.options import with_rescaling_value
from bertscore.errors import InputError, MissingExtraError
from bertscore.registry import COMMANDS
from bertscore.version import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or a pipe gets UTF-8, which is what we read, whatever the locale.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    is_main = threading.current_thread() is threading.main_thread()
    if is_main:  # leave by an exception, as Ctrl-C does, so that drafts and copies are removed
        handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except GateFailed as reason:
        print(f"bertscore: failed: {' '.join(str(reason).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes once more on the way out, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:  # Left to Python, it would exit with 1, as a failed gate does.
        print(f"bertscore: error: {' '.join(_message(error).splitlines())}", file=sys.stderr)
        return 2
    finally:
        if is_main:
            signal.signal(signal.SIGTERM, handler)
    return 0


def _run(argv: list[str]) -> None:
    name = argv.pop(0) if argv and argv[0] in COMMANDS else ""
    if not name and argv and not argv[0].startswith("-"):
        raise InputError(
            f"{argv[0]!r} is not a command. Use one of {', '.join(COMMANDS)}, or -c and -r."
        )
    command = importlib.import_module(COMMANDS[name or "score"].module)
    parser = _Parser(
        prog=f"bertscore {name}".strip(),
        usage="%(prog)s [options]" if name else "%(prog)s [command] [options]",
        description=command.__doc__ if name else f"{_listing()}\n\n{command.__doc__}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"bertscore {__version__}")
    command.configure(parser)
    check_outputs(arguments := parser.parse_args(with_rescaling_value(argv)))
    command.run(arguments)


def _listing() -> str:
    lines = ["Each command has its own --help."]
    for group, commands in groupby(COMMANDS.items(), lambda item: item[1].group):
        lines += ["", f"{group}:", *(f"  {name:<10} {own.job}" for name, own in commands)]
    return "\n".join(lines)


def _message(error: Exception) -> str:
    if isinstance(error, InputError | MissingExtraError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return str(error) or "The memory is full. Split the input, or free some memory."
    where = traceback.extract_tb(error.__traceback__)[-1]
    return f"unexpected {error!r} in {os.path.basename(where.filename)}, line {where.lineno}."


def _show_warning(message: Warning | str, *arguments: Any, **options: Any) -> None:
    print(f"bertscore: warning: {message}", file=sys.stderr)
