"""What the commands `answers` and `support` share: their flags, their output and their gates."""

from argparse import ArgumentParser, Namespace
from typing import Any

import bertscore
from bertscore.checks.settings import OPTIONS, CheckSettings
from bertscore.cli.shared import files, gates, options, scored
from bertscore.cli.shared.summary import summary
from bertscore.errors import warn
from bertscore.options.validation import share
from bertscore.reporting.formats import format_comparison
from bertscore.storage.writing import write_text
from bertscore.tables.rows import FileRows


def add_flags(parser: ArgumentParser) -> None:
    files.add_question(parser, "by default 'question'")
    scored.add_flags(parser)
    files.add_documents(parser)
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
    options.add_scorer_flags(parser, only=OPTIONS, about=about)


def run(arguments: Namespace, check: str) -> None:
    """`check` is "answers" or "support"."""
    role = "gold" if check == "answers" else "source"
    rows = files.read_input(
        arguments, arguments.by, arguments.question, arguments.documents, role=role
    )
    usual = "question" if rows.cells("question").has("question") else None
    questions = files.questions(rows, arguments.question or usual)
    if questions is None and check == "answers":
        warn("There are no questions, which makes the check less sure. Name them with --question.")
    how = options.running(arguments, rows.place)
    how["threshold"] = share("--threshold", arguments.threshold)
    gates.check_systems(arguments, len(rows.systems))
    output = scored.Output(arguments, rows, check)
    if len(rows.systems) > 1:
        from bertscore.analysis.stats.segments import Segments

        Segments.check(len(rows), *_grouping(arguments, rows).values(), list(rows.references()))
    given = options.given_options(arguments) | {"tolerance": getattr(arguments, "tolerance", None)}
    CheckSettings.of(given)  # A mistake should not wait for torch.
    method = getattr(bertscore.Checker(**given), check)
    references = list(rows.references())
    verdicts = {
        name: method(texts, references, questions=questions, **how)
        for name, texts in rows.candidates().items()
    }
    try:
        output.write(*(checked.columns() for checked in verdicts.values()))
    finally:
        failures = (_compare if len(verdicts) > 1 else _report)(arguments, rows, verdicts)
    gates.enforce(failures)


def _report(
    arguments: Namespace, rows: FileRows, verdicts: "dict[str, bertscore.Verdicts]"
) -> list[str]:
    (checked,) = verdicts.values()
    print(_summary(arguments, rows, checked))
    if arguments.report:
        checked.to_html(arguments.report)
    pass_rate = float(checked.to_outcomes().passed.mean())
    return gates.shortfall(arguments, "the pass rate", pass_rate, checked.rows)


def _compare(
    arguments: Namespace, rows: FileRows, verdicts: "dict[str, bertscore.Verdicts]"
) -> list[str]:
    from bertscore.analysis.comparison import run_comparison

    comparison = run_comparison(verdicts, **_grouping(arguments, rows))
    print(format_comparison(comparison.table, "json" if arguments.json else "text"))
    if arguments.report:
        from bertscore.reporting.report import report_page

        write_text(arguments.report, report_page(comparison))
    if arguments.worst and not arguments.json:
        for name, checked in verdicts.items():
            print(f"\n{name}:\n{_summary(arguments, rows, checked)}")
    return gates.comparison_failures(arguments, comparison)


def _grouping(arguments: Namespace, rows: FileRows) -> dict[str, Any]:
    by, documents = files.subsets(rows, arguments.by), files.labels(rows, arguments.documents)
    return {"by": by, "documents": documents}


def _summary(arguments: Namespace, rows: FileRows, checked: "bertscore.Verdicts") -> str:
    columns = checked.columns()
    measures = {"pass_rate": checked.to_outcomes().passed.tolist()}
    if checked.no_claim.any():
        measures["no_claim"] = columns["no_claim"]
    measures["probability"] = columns["probability"]
    texts = [
        {"candidate": row.candidate, "references": row.references, "reason": columns["reason"][n]}
        if checked.check == "answers"
        else {"candidate": row.candidate, "unsupported": columns["unsupported"][n]}
        for n, row in enumerate(checked.rows)
    ]
    names = {"signature": checked.signature}
    return summary(arguments, rows, names, measures, columns["note"], texts)
