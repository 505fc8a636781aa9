"""Flags that turn a result into the exit status 1, for continuous integration."""

import math
from argparse import ArgumentTypeError, Namespace
from typing import Any

from bertscore.cli.options import add_flag


class GateFailed(Exception):
    """The job ran, and its result is not good enough. The message says why."""


def add_fail_under(parser: Any, what: str = "the mean of --measure") -> None:
    add_flag(parser, "fail_under", type=_finite, metavar="X",
             help=f"Exit with status 1 if {what} is under X.")  # fmt: skip


def add_measure(parser: Any, use: str) -> None:
    add_flag(parser, "measure", choices=["precision", "recall", "f1"], default="f1",
             help=f"The measure {use}. The default is f1.")  # fmt: skip


def shortfall(arguments: Namespace, what: str, value: float) -> list[str]:
    least = arguments.fail_under
    if least is None or value >= least:
        return []
    shown = value if round(value, 6) >= least else f"{value:.6f}"
    return [f"{what} is {shown}, under --fail-under {least}"]


def enforce(reasons: list[str]) -> None:
    if reasons:
        raise GateFailed("; ".join(reasons) + ".")


def _finite(word: str) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{word!r} is not a number such as 0.9")
