"""Flags that turn a result into the exit status 1, for continuous integration."""

import math
from argparse import ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from bertscore.analysis.presenting.columns import LEVEL, ResultsTable
from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError, warn

if TYPE_CHECKING:
    from bertscore.analysis.comparison_table import Comparison


class GateFailed(Exception):
    """The job ran, and its result is not good enough. The message says why."""


def add_fail_under(parser: Any, what: str = "the mean of --measure") -> None:
    add_flag(parser, "fail_under", type=_finite, metavar="X",
             help=f"Exit with status 1 if {what} is under X.")  # fmt: skip


def add_fail_if_worse(parser: Any) -> None:
    about = (
        "Exit with status 1 if a system is worse than the baseline, with a one-sided p under "
        f"{LEVEL}, or if several of its outputs have collapsed."
    )
    add_flag(parser, "fail_if_worse", action="store_true", help=about)
    about = "With --fail-if-worse, let a fall in the mean of at most X pass, however significant."
    add_flag(parser, "max_drop", type=_finite, metavar="X", help=about)


def check_systems(arguments: Namespace, count: int) -> None:
    if arguments.fail_if_worse and count < 2:
        raise InputError("--fail-if-worse needs at least two systems: a baseline, and another.")
    if arguments.max_drop is not None and not (arguments.fail_if_worse and arguments.max_drop >= 0):
        raise InputError(
            "--max_drop needs --fail-if-worse, and a fall of 0 or more, such as 0.002."
        )


def add_measure(parser: Any, use: str) -> None:
    add_flag(parser, "measure", choices=["precision", "recall", "f1"], default="f1",
             help=f"The measure {use}. The default is f1.")  # fmt: skip


def shortfall(arguments: Namespace, what: str, value: float) -> list[str]:
    least = arguments.fail_under
    if least is None or value >= least:
        return []
    shown = value if round(value, 6) >= least else f"{value:.6f}"
    return [f"{what} is {shown}, under --fail-under {least}"]


def comparison_failures(arguments: Namespace, comparison: "Comparison") -> list[str]:
    from bertscore.analysis.regressions import regressions

    table = ResultsTable(comparison.frame)
    baseline = table.about["baseline"]
    what = "pass rate" if table.measure == "pass_rate" else f"mean {table.measure}"
    overall = table.groups().get("all", table.records)
    tested = [record for record in overall if not table.is_baseline(record)]
    reasons: list[str] = []
    for record in [r for r in tested if r.get("against", baseline) == baseline] or overall:
        reasons += shortfall(
            arguments, f"the {what} of {record['system']!r}", record[table.measure]
        )
    if arguments.fail_if_worse:
        units = table.about.get("documents", table.about["count"])
        if len(tested) * 2.0**-units >= LEVEL:
            unit = comparison.segments.unit_name
            warn(f"With so few {unit}, no drop can be significant. Only collapsed outputs fail.")
        reasons += regressions(comparison, arguments.max_drop or 0.0)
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
