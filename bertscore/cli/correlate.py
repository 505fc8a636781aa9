"""Measure how well the scores agree with human ratings, by segment and by system.

example: bertscore correlate rated.jsonl --lang en --human rating --by lang_pair
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from bertscore.analysis.presenting.layout import format_table, interval, to_json
from bertscore.cli.shared import files, gates, options, ratings
from bertscore.options.validation import whole_number

if TYPE_CHECKING:
    from bertscore.analysis.correlation import Agreement


def configure(parser: ArgumentParser) -> None:
    ratings.add_flags(parser)
    parser.add_argument(
        "--system",
        metavar="COL",
        help="The column that names each row's system. Their means are correlated too.",
    )
    gates.add_measure(parser, "to correlate")
    parser.add_argument(
        "--scores",
        metavar="COL",
        help="Take any metric's scores from this column, and load no model.",
    )
    files.add_question(parser)
    options.add_seed(parser)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    whole_number("seed", arguments.seed, 0)
    named = arguments.human, arguments.by, arguments.system, arguments.question
    if arguments.scores and not arguments.cand:  # then the table need not hold the texts
        rows = files.read_input(arguments, arguments.scores, *named, role="columns")
    else:
        rows = files.read_input(arguments, *named)
    human = rows.cells(arguments.human).numbers(arguments.human)
    by, system = (rows.cells(name).labels(name) for name in (arguments.by, arguments.system))
    verbose = options.shows_progress(arguments)
    from bertscore.analysis.correlation import check_ratings, correlate

    check_ratings(human, by, system)
    if arguments.scores:
        scores = rows.cells(arguments.scores).numbers(arguments.scores)
        names = {"scores": arguments.scores}
    else:
        questions = files.questions(rows, arguments.question)
        scorer = options.load_scorer(arguments)
        result = scorer.evaluate(rows, questions=questions, verbose=verbose, place=rows.place)
        scores = result.measures[arguments.measure].tolist()
        names = result.metric.names | {"measure": arguments.measure}
    agreement = correlate(scores, human, by=by, system=system, seed=arguments.seed, verbose=verbose)
    if arguments.json:
        print(to_json(names | _as_dict(agreement)))
        return
    lines = _lines(agreement, "segments") + (
        _lines(agreement.system, "systems") if agreement.system else []
    )
    titles = ["Pearson", "Spearman", "Kendall", "AUC"][: len(agreement.coefficients())]
    print(format_table([["Over", "n", *(f"{title} [95%]" for title in titles)], *lines]))
    if best := agreement.threshold:
        print(
            f"\nThe best cut-off is {best.value:.6g}. In cross-validation, it is right on "
            f"{best.accuracy:.1%} of the rows, passes {best.false_positive_rate:.1%} of the no "
            f"rows, and fails {best.false_negative_rate:.1%} of the yes rows."
        )
    print(f"\n{names.get('signature', '')}".rstrip())


def _as_dict(agreement: "Agreement") -> dict[str, Any]:
    coefficients = agreement.coefficients()
    return {
        "count": agreement.count,
        **{name: coefficient.value for name, coefficient in coefficients.items()},
        "intervals": {
            name: [coefficient.low, coefficient.high] for name, coefficient in coefficients.items()
        },
        "groups": {name: _as_dict(group) for name, group in agreement.groups.items()},
        **({"threshold": agreement.threshold._asdict()} if agreement.threshold else {}),
        **({"system": _as_dict(agreement.system)} if agreement.system else {}),
    }


def _lines(agreement: "Agreement", title: str) -> list[list[str]]:
    coefficients = agreement.coefficients().values()
    cells = [
        f"{coefficient.value:.4f} {interval(coefficient.low, coefficient.high)}"
        for coefficient in coefficients
    ]
    groups = [
        line for name, group in agreement.groups.items() for line in _lines(group, f"- {name}")
    ]
    return [[title + (", mean of groups" if groups else ""), str(agreement.count), *cells], *groups]
