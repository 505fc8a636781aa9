"""Score the rows of a table, and write it out again with the scores beside them.

example: bertscore table outputs.csv -o scored.csv --lang en --by system --worst 5
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from bertscore.analysis.cells import Cells
from bertscore.analysis.reports import aligned, to_json
from bertscore.cli import options, table_input
from bertscore.cli.printing import summary_line
from bertscore.errors import brief
from bertscore.files.formats import check_writable, format_of, write_table
from bertscore.files.output import check_target
from bertscore.options.values import whole_number

_MEASURES = ("precision", "recall", "f1")


def configure(parser: ArgumentParser) -> None:
    table_input.configure(parser)
    parser.add_argument("-o", "--output", help="the table to write, in any of the formats")
    parser.add_argument("--by", metavar="COL", help="also print the means of each group")
    parser.add_argument(
        "--worst", type=int, default=0, metavar="N", help="also print the N lowest rows"
    )
    options.add_flag(
        parser, "no_formula_guard", action="store_true", help="put no ' before =... in CSV"
    )
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    whole_number("worst", arguments.worst, 0)
    table = table_input.read(arguments, arguments.by)
    if arguments.output:
        check_target(arguments.output, [arguments.input])
        check_writable(table, format_of(arguments.output))
    cells = Cells.of_table(table)
    rows = cells.rows(arguments.candidate, table_input.references(arguments))
    labels = cells.labels(arguments.by)
    scorer = options.load_scorer(arguments)
    from bertscore.analysis.correlation import group_members
    from bertscore.analysis.frames import as_columns, free_names

    result = scorer.evaluate(rows, verbose=options.shows_progress(arguments), place=cells.place)
    *values, notes = as_columns(result)
    if arguments.output:
        columns = [*(measure.round(7).tolist() for measure in values), notes]
        by_row = [dict(zip(table.filled(), column, strict=True)) for column in columns]
        spaced = [[column.get(row) for row in range(len(table.rows))] for column in by_row]
        added = dict(zip(free_names(table.header), spaced, strict=True))
        write_table(arguments.output, table, added, guard=not arguments.no_formula_guard)

    def means(part: Any) -> dict[str, float]:
        return {m: float(column[part].mean()) for m, column in zip(_MEASURES, values, strict=True)}

    groups = group_members(labels, len(rows)) if labels else {}
    report = {
        **result.names(),
        "count": len(rows),
        **means(slice(None)),
        "notes": {note: notes.count(note) for note in dict.fromkeys(notes) if note},
        "groups": {name: {"count": len(part), **means(part)} for name, part in groups.items()},
        "worst": [
            {"place": cells.place(row), "f1": float(values[2][row]), **rows[row]._asdict()}
            for row in values[2].argsort(kind="stable")[: arguments.worst]
        ],
    }
    print(to_json(report) if arguments.json else _as_text(report, arguments.by))


def _as_text(report: dict[str, Any], by: str) -> str:
    noted = "".join(f"; {count} with the note '{note}'" for note, count in report["notes"].items())
    lines = [summary_line(report["hash"], {m: report[m] for m in _MEASURES})]
    lines.append(f"{report['count']} rows{noted}")
    if report["groups"]:
        rows = [
            [name or "(empty)", str(group["count"]), *(f"{group[m]:.6f}" for m in _MEASURES)]
            for name, group in report["groups"].items()
        ]
        lines += ["", aligned([[by, "rows", "P", "R", "F1"], *rows])]
    for row in report["worst"]:
        lines += ["", f"F1 {row['f1']:.6f} in {row['place']}"]
        lines.append(f"  candidate: {brief(row['candidate'], 200)}")
        lines += [f"  reference: {brief(text, 200)}" for text in row["references"][:3]]
    return "\n".join(lines)
