"""Measure how well the scores agree with human ratings, by segment and by system.

example: bertscore correlate rated.jsonl --lang en --human rating --by lang_pair
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from bertscore.analysis.results_table import KNOWN_METRICS
from bertscore.cli.shared import files, gates, options, ratings
from bertscore.cli.shared.metrics import add_metric_flags, built_in_metric
from bertscore.errors import warn
from bertscore.options.inputs import each_pair
from bertscore.options.labels import pooling_caution, row_languages
from bertscore.options.languages import language_code
from bertscore.options.validation import whole_number
from bertscore.tables.layout import format_table, interval, to_json
from bertscore.tables.rows import FileRows

if TYPE_CHECKING:
    from bertscore.analysis.ratings.agreement import Agreement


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
        nargs="+",
        action="extend",
        metavar="COL",
        help="Take any metrics' scores from these columns, and load no model.",
    )
    parser.add_argument(
        "--metrics",
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"Test these against BERTScore: {', '.join(KNOWN_METRICS)}, or a column of scores.",
    )
    add_metric_flags(parser)
    files.add_documents(parser)
    options.add_lang_column(parser)
    files.add_question(parser)
    options.add_seed(parser)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    whole_number("seed", arguments.seed, 0)
    rows = _read(arguments)
    human = rows.cells(arguments.human).numbers(arguments.human)
    labels: dict[str, Any] = {
        name: rows.cells(getattr(arguments, name)).labels(getattr(arguments, name))
        for name in ("by", "system")
    }
    labels["documents"] = files.labels(rows, arguments.documents)
    from bertscore.analysis.ratings.correlation import check_ratings, correlate

    check_ratings(human, **labels)
    metrics, names = _metrics(arguments, rows)
    scores = metrics if len(metrics) > 1 else next(iter(metrics.values()))
    verbose = options.shows_progress(arguments)
    result = correlate(scores, human, seed=arguments.seed, verbose=verbose, **labels)
    if len(metrics) > 1 and arguments.json:
        print(to_json(names | result.attrs | {"metrics": result.reset_index().to_dict("records")}))
    elif arguments.json:
        print(to_json(names | _as_dict(result)))
    else:
        table = _several_as_text(result) if len(metrics) > 1 else result.to_text()
        signatures = [text for name, text in names.items() if name.endswith("signature")]
        print("\n".join([table, "", *signatures]).rstrip())


def _read(arguments: Namespace) -> FileRows:
    if arguments.scores and not (arguments.input or arguments.cand):
        arguments.input = arguments.scores.pop()  # --scores took the table that follows it
    flags = ("human", "by", "system", "question", "documents", "lang_column")
    named = [*(getattr(arguments, flag) for flag in flags), *(arguments.scores or ())]
    needs_texts = not arguments.scores or arguments.cand or arguments.metrics
    return files.read_input(arguments, *named, role="reference" if needs_texts else "columns")


def _metrics(arguments: Namespace, rows: FileRows) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each metric's scores by its name, and what is known of how they were made."""
    from bertscore.analysis.long_table import is_column

    further = arguments.metrics or []
    columns = [name for name in further if is_column(name, [rows.cells(name)])]
    computed = {n: built_in_metric(arguments, n, True) for n in further if n not in columns}
    metrics: dict[str, Any] = {
        name: rows.cells(name).numbers(name) for name in [*(arguments.scores or ()), *columns]
    }
    names: dict[str, Any] = {"scores": " ".join(arguments.scores or ())}
    languages: list[Any] = [arguments.lang and language_code(arguments.lang, False)] * len(rows)
    if arguments.lang_column:
        languages = row_languages(rows.labels(arguments.lang_column), len(rows), rows.place)
    if not arguments.scores:
        result = options.load_scorers(arguments, rows).evaluate(
            rows,
            questions=files.questions(rows, arguments.question),
            **options.running(arguments, rows.place),
        )
        if result.languages and not arguments.by:
            warn(pooling_caution(result.languages))
        metrics = {arguments.measure: result.measures[arguments.measure].tolist(), **metrics}
        names = result.names | {"measure": arguments.measure}
    for name, metric in computed.items():
        metrics[name], signature = metric.by_segment([*each_pair(rows)], languages)
        if metric.lower_is_better:  # So that a higher correlation is better for every metric.
            metrics[name], signature = -metrics[name], f"negated|{signature}"
        names[f"{name}_signature"] = f"{name}: {signature}"
    return metrics, names


def _several_as_text(frame: Any) -> str:
    coefficients = [name for name in ("pearson", "spearman", "kendall", "auc") if name in frame]
    titles = ["AUC" if name == "auc" else name.capitalize() for name in coefficients]
    lines = [["Metric", *titles, "Delta", "95% interval", "p"]]
    for number, (name, row) in enumerate(frame.iterrows()):
        p_value = "< 0.0001" if row["p_value"] < 1e-4 else f"{row['p_value']:.4f}"
        test = [f"{row['delta']:+.4f}", interval(row["delta_low"], row["delta_high"]), p_value]
        lines.append(
            [name, *(f"{row[c]:.4f}" for c in coefficients), *(test if number else [""] * 3)]
        )
    return (
        f"{format_table(lines)}\n\n{frame.attrs['count']:,} segments. Delta is in Pearson's r, "
        f"against {frame.index[0]}: paired bootstrap, with Holm's correction."
    )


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
