"""What the commands `answers` and `support` share: their flags and their output."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from bertscore.cli import gates, options, scored
from bertscore.cli.reading import Segments
from bertscore.cli.summary import summary
from bertscore.files.output import check_target
from bertscore.options.settings import FOR_CHECKS, Settings

if TYPE_CHECKING:
    from bertscore.checks.verdicts import Verdicts


def add_flags(parser: ArgumentParser) -> None:
    scored.add_flags(parser)
    parser.add_argument("--report", metavar="FILE", help="Also save the verdicts as an HTML page.")
    gates.add_fail_under(parser, "the share of rows that pass")
    about = {
        "model_type": "An entailment model's name or folder. The default is mDeBERTa.",
        "lang": "The language whose rules end a sentence, for `support`. The default is en.",
    }
    options.add_scorer_flags(parser, only=FOR_CHECKS, about=about)


def run(
    arguments: Namespace,
    found: Segments,
    check: Callable[[dict[str, Any], bool], "Verdicts"],
    more_columns: Sequence[str] = (),
) -> None:
    """`check` is given the options and whether to show progress, once all else is found sound."""
    output = scored.Output(arguments, found, ["probability", "passed", "note", *more_columns])
    if arguments.report:
        others = [arguments.input, arguments.cand, *(arguments.ref or ()), arguments.store]
        check_target(arguments.report, filter(None, others))
    Settings(**(given := options.given_options(arguments)))
    verdicts = check(given, options.shows_progress(arguments))
    frame = verdicts.to_frame()
    columns = {
        "pass_rate": frame["passed"].to_numpy(),
        "probability": frame["probability"].to_numpy(),
    }
    details = frame[list(more_columns)].to_dict("records") if more_columns else None
    names, notes = {"signature": verdicts.signature}, frame["note"].tolist()
    try:
        output.write([column.tolist() for _, column in frame.round(7).items()])
        if arguments.report:
            verdicts.to_html(arguments.report)
    finally:
        print(summary(arguments, found, names, columns, notes, "probability", details))
    gates.enforce(gates.shortfall(arguments, "the pass rate", columns["pass_rate"].mean()))
