"""Flags that turn a result into the exit status 1, for continuous integration."""

import math
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from bertscore.analysis.results_table import LEVEL
from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError, brief, warn
from bertscore.reporting.wording import cautions

if TYPE_CHECKING:
    from bertscore.analysis.comparison import Comparison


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


def shortfall(
    arguments: Namespace, what: str, value: float, rows: Iterable[Sequence[Any]] = ()
) -> list[str]:
    """`rows` are the system's, if it has its texts."""
    least = arguments.fail_under
    if least is None:
        return []
    shown = value if round(value, 6) >= least else f"{value:.6f}"
    low = [f"{what} is {shown}, under --fail-under {least}"] if value < least else []
    return low + _outage("the system", rows)


def _outage(name: str, rows: Iterable[Sequence[Any]]) -> list[str]:
    """One text for all inputs fails, whatever it scores. Only one that is always right does not."""
    first, has_other_input, is_always_right = None, False, True
    for row in rows:
        first = first or row
        if row[0].strip() != first[0].strip():
            return []
        has_other_input |= row[1:] != first[1:]
        is_always_right &= row[0].strip() in map(str.strip, row[1])
    if first is None or not has_other_input or is_always_right:
        return []
    return [f"{name} gives the same text for every input, {brief(first[0], 40)}"]


def comparison_failures(arguments: Namespace, comparison: "Comparison") -> list[str]:
    from bertscore.analysis.regressions import regressions

    table = comparison.table
    what = "pass rate" if table.measure.name == "pass_rate" else f"mean {table.measure.name}"
    tested = table.against_baseline(table.overall())
    reasons: list[str] = []
    for line in tested or table.overall()[:1]:
        reasons += shortfall(arguments, f"the {what} of {line.system!r}", line.get(table.measure))
        if arguments.fail_if_worse or arguments.fail_under is not None:
            reasons += _outage(
                repr(line.system), comparison.systems.inputs.rows.get(line.system, ())
            )
    if arguments.fail_if_worse:
        if len(tested) * 2.0 ** -(table.about.documents or table.about.count) >= LEVEL:
            unit = comparison.segments.unit_name
            warn(f"With so few {unit}, no drop can be significant. Only collapsed outputs fail.")
        reasons += regressions(comparison, arguments.max_drop or 0.0)
    return reasons + [caution.rstrip(".") for caution in cautions(table) if reasons]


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
