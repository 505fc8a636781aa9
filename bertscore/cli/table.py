"""Score the rows of a table, and write it out again with the scores beside them.

example: bertscore table outputs.csv -o scored.csv --lang en --by system --worst 5
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from bertscore.analysis.reports import aligned, to_json
from bertscore.cli import options, reading, scored
from bertscore.cli.printing import summary_line
from bertscore.errors import brief
from bertscore.options.cells import SCORED

_MEASURES = ("precision", "recall", "f1")


def configure(parser: ArgumentParser) -> None:
    reading.add_input(parser)
    scored.add_flags(parser)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    *_, cells, rows = found = reading.segments(arguments, arguments.by)
    output = scored.Output(arguments, found, SCORED)
    scorer, labels = options.load_scorer(arguments), output.labels
    from bertscore.analysis.correlation import group_members
    from bertscore.analysis.frames import as_columns

    result = scorer.evaluate(rows, verbose=options.shows_progress(arguments), place=cells.place)
    *values, notes = as_columns(result)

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
    try:
        output.write([*(measure.round(7).tolist() for measure in values), notes])
    finally:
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
