"""What the commands `answers` and `support` share: their flags, their output and their gates."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bertscore.analysis.presenting.formats import format_comparison
from bertscore.cli.shared import files, gates, options, scored
from bertscore.cli.shared.summary import summary
from bertscore.options.settings import FOR_CHECKS, Settings
from bertscore.options.values import share
from bertscore.tables.rows import FileRows

if TYPE_CHECKING:
    from bertscore.checks.verdicts import Verdicts


def add_flags(parser: ArgumentParser) -> None:
    files.add_question(parser, "by default 'question'")
    scored.add_flags(parser)
    # fmt: off
    parser.add_argument("--threshold", type=float, default=0.5, metavar="P",
                        help="The probability from which a row passes. The default is 0.5.")
    parser.add_argument("--report", metavar="FILE", help="Also save the verdicts as an HTML page.")
    # fmt: on
    gates.add_fail_under(parser, "the share of rows that pass")
    gates.add_fail_if_worse(parser)
    about = {
        "model_type": "An entailment model's name or folder. The default suits the check.",
        "lang": "The texts' language. By default, each row's is detected.",
    }
    options.add_scorer_flags(parser, only=FOR_CHECKS, about=about)


def read(arguments: Namespace, role: str) -> tuple[FileRows, list[str] | None]:
    """The rows, and their questions if they have any."""
    rows = files.read_input(arguments, arguments.by, arguments.question, role=role)
    usual = "question" if rows.cells("question").has("question") else None
    return rows, files.questions(rows, arguments.question or usual)


def run(
    arguments: Namespace,
    rows: FileRows,
    questions: list[str] | None,
    check: str,
    details: Sequence[str],
) -> None:
    """`check` names the method of `Checker`, and `details` the further columns that it gives."""
    systems, threshold = rows.candidates(), share("--threshold", arguments.threshold)
    gates.check_systems(arguments, len(systems))
    names = ["probability", "passed", "note", *details]
    if len(systems) > 1:
        names = [f"{system}_{name}" for system in systems for name in names]
    output = scored.Output(arguments, rows, names, "source" if check == "support" else "reference")
    Settings(**(given := options.given_options(arguments)))  # a mistake should not wait for torch
    from bertscore.checks.checker import Checker

    method, references = getattr(Checker(**given), check), list(rows.references())
    how = {
        "threshold": threshold,
        "verbose": options.shows_progress(arguments),
        "place": rows.place,
    }
    verdicts = {
        name: method(texts, references, questions=questions, **how)
        for name, texts in systems.items()
    }
    columns = {name: checked.columns() for name, checked in verdicts.items()}
    try:
        output.write([_rounded(values) for table in columns.values() for values in table.values()])
    finally:
        finish = _compare if len(verdicts) > 1 else _summarize
        failures = finish(
            arguments, rows, verdicts, "reason" if check == "answers" else "unsupported"
        )
    gates.enforce(failures)


def _summarize(
    arguments: Namespace, rows: FileRows, verdicts: "dict[str, Verdicts]", detail: str
) -> list[str]:
    (checked,) = verdicts.values()
    measures = {
        "pass_rate": checked.passed.numpy(),
        "probability": checked.probability.double().numpy(),
    }
    columns, names = checked.columns(), {"signature": checked.signature}
    candidates = [row.candidate for row in checked.rows]
    details = [{detail: value} for value in columns[detail]]
    if checked.check == "answers":
        details = [
            {"references": row.references, **d}
            for row, d in zip(checked.rows, details, strict=True)
        ]
    print(
        summary(
            arguments, rows, names, measures, columns["note"], "probability", candidates, details
        )
    )
    if arguments.report:
        checked.to_html(arguments.report)
    return gates.shortfall(arguments, "the pass rate", measures["pass_rate"].mean())


def _compare(
    arguments: Namespace, rows: FileRows, verdicts: "dict[str, Verdicts]", detail: str
) -> list[str]:
    import bertscore

    if arguments.report:
        frame = bertscore.write_report(verdicts, path=arguments.report)
    else:
        frame = bertscore.compare(verdicts)
    print(format_comparison(frame, "json" if arguments.json else "text"))
    for name, checked in (
        verdicts.items() if (arguments.by or arguments.worst) and not arguments.json else ()
    ):
        print(f"\n{name}:")
        _summarize(Namespace(**vars(arguments) | {"report": None}), rows, {name: checked}, detail)
    return gates.comparison_failures(arguments, frame)


def _rounded(values: Sequence[object]) -> list[object]:
    return [round(value, 7) if isinstance(value, float) else value for value in values]
