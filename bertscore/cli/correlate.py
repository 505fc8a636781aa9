"""How well the scores agree with human ratings, by segment and by system.

example: bertscore correlate rated.jsonl --lang en --human rating --by lang_pair
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from bertscore.analysis.reports import aligned, interval, to_json
from bertscore.cli import options, ratings, reading
from bertscore.options.values import whole_number

if TYPE_CHECKING:
    from bertscore.analysis.correlation import Agreement

_MEASURES = ["precision", "recall", "f1"]
_COEFFICIENTS = ("pearson", "spearman", "kendall")


def configure(parser: ArgumentParser) -> None:
    ratings.add_flags(parser)
    parser.add_argument("--system", metavar="COL", help="also correlate the means of its systems")
    parser.add_argument("--measure", choices=_MEASURES, default="f1", help="default: f1")
    parser.add_argument(
        "--scores", metavar="COL", help="use this column's scores, and load no model"
    )
    options.add_seed(parser)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    whole_number("seed", arguments.seed, 0)
    named = arguments.human, arguments.by, arguments.system, arguments.scores
    *_, cells, rows = reading.segments(arguments, *named, texts=not arguments.scores)
    human = cells.numbers(arguments.human)
    by, system = cells.labels(arguments.by), cells.labels(arguments.system)
    verbose = options.shows_progress(arguments)
    from bertscore.analysis.correlation import check_ratings, correlate

    check_ratings(human, by, system)
    if arguments.scores:
        scores, names = cells.numbers(arguments.scores), {"scores": arguments.scores}
    else:
        result = options.load_scorer(arguments).evaluate(rows, verbose=verbose, place=cells.place)
        scores = result.measures[arguments.measure].tolist()
        names = result.names() | {"measure": arguments.measure}
    found = correlate(scores, human, by=by, system=system, seed=arguments.seed, verbose=verbose)
    if arguments.json:
        print(to_json(names | _as_dict(found)))
        return
    lines = _lines(found, "segments") + (_lines(found.system, "systems") if found.system else [])
    print(aligned([["", "n", "Pearson [95%]", "Spearman [95%]", "Kendall [95%]"], *lines]))
    print(f"\n{names.get('signature', '')}".rstrip())


def _as_dict(found: "Agreement") -> dict[str, Any]:
    coefficients = {name: getattr(found, name) for name in _COEFFICIENTS}
    return {
        "count": found.count,
        **{name: one.value for name, one in coefficients.items()},
        "intervals": {name: [one.low, one.high] for name, one in coefficients.items()},
        "groups": {name: _as_dict(group) for name, group in found.groups.items()},
        **({"system": _as_dict(found.system)} if found.system else {}),
    }


def _lines(found: "Agreement", title: str) -> list[list[str]]:
    coefficients = (getattr(found, name) for name in _COEFFICIENTS)
    cells = [f"{one.value:.4f} {interval(one.low, one.high)}" for one in coefficients]
    groups = [line for name, group in found.groups.items() for line in _lines(group, f"  {name}")]
    return [[title + (", mean of groups" if groups else ""), str(found.count), *cells], *groups]
