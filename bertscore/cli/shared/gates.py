"""Flags that turn a result into the exit status 1, for continuous integration."""

import math
from argparse import ArgumentTypeError, Namespace
from typing import Any

from bertscore.analysis.presenting.columns import LEVEL, Comparison
from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError, warn


class GateFailed(Exception):
    """The job ran, and its result is not good enough. The message says why."""


def add_fail_under(parser: Any, what: str = "the mean of --measure") -> None:
    add_flag(parser, "fail_under", type=_finite, metavar="X",
             help=f"Exit with status 1 if {what} is under X.")  # fmt: skip


def add_fail_if_worse(parser: Any) -> None:
    about = f"Exit with status 1 if a system is worse than the baseline, with p < {LEVEL}."
    add_flag(parser, "fail_if_worse", action="store_true", help=about)


def check_systems(arguments: Namespace, count: int) -> None:
    if arguments.fail_if_worse and count < 2:
        raise InputError("--fail-if-worse needs at least two systems: a baseline, and another.")


def add_measure(parser: Any, use: str) -> None:
    add_flag(parser, "measure", choices=["precision", "recall", "f1"], default="f1",
             help=f"The measure {use}. The default is f1.")  # fmt: skip


def shortfall(arguments: Namespace, what: str, value: float) -> list[str]:
    least = arguments.fail_under
    if least is None or value >= least:
        return []
    shown = value if round(value, 6) >= least else f"{value:.6f}"
    return [f"{what} is {shown}, under --fail-under {least}"]


def comparison_failures(arguments: Namespace, frame: Any) -> list[str]:
    """`frame` is the result of `compare`."""
    table = Comparison(frame)
    baseline = table.about["baseline"]
    measure = table.measure
    what = "pass rate" if measure == "pass_rate" else f"mean {measure}"
    tested = [record for record in table.records if not table.is_baseline(record)]
    if arguments.fail_if_worse and len(tested) * 2.0 ** (1 - table.about["count"]) >= LEVEL:
        warn("With so few segments, no drop can be significant, so --fail-if-worse always passes.")
    reasons: list[str] = []
    for record in [r for r in tested if r.get("against", baseline) == baseline] or table.records:
        name = repr(record["system"])
        reasons += shortfall(arguments, f"the {what} of {name}", record[measure])
        if arguments.fail_if_worse and record["delta"] < 0 and record["p_value"] < LEVEL:
            p_value = table.p_in_words(record)
            reasons.append(
                f"{name} is worse than {baseline!r} by {-record['delta']:.4f} "
                f"in {measure.replace('_', ' ')} ({p_value})"
            )
    return reasons + [caution.rstrip(".") for caution in table.cautions if reasons]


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
