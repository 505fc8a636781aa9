"""The summary of a scored table: its means, those of its groups, and its lowest rows."""

import heapq
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from bertscore.cli.shared.printing import LABELS, summary_line
from bertscore.errors import brief
from bertscore.tables.cells import group_members
from bertscore.tables.layout import format_table, to_json
from bertscore.tables.rows import FileRows
from bertscore.tables.table import Columns


def subset_members(file: FileRows, column: str | None) -> dict[Any, list[int]]:
    """The rows of each subset that --by names."""
    if column == "length" and not file.cells(column).has(column):
        from bertscore.analysis.stats.segments import length_bins

        return {name: own.tolist() for name, own in length_bins(list(file.references())).items()}
    labels = file.cells(column).labels(column)
    return group_members(labels, len(file)) if labels else {}


def summary(
    arguments: Namespace,
    file: FileRows,
    names: Mapping[str, str],
    measures: Columns,
    notes: Sequence[str],
    texts: Sequence[Mapping[str, Any]],
    controls: Mapping[str, dict[str, float]] | None = None,
) -> str:
    """`texts` has what to print of each row: strings, or lists of them, by their titles."""

    def means(rows: Iterable[int]) -> dict[str, float]:
        return {name: fmean(values[row] for row in rows) for name, values in measures.items()}

    members = subset_members(file, arguments.by)
    groups = {name: {"count": len(rows), **means(rows)} for name, rows in members.items()}
    ranked_by = getattr(arguments, "measure", "probability")
    worst = heapq.nsmallest(arguments.worst, range(len(file)), measures[ranked_by].__getitem__)
    noted = Counter(filter(None, notes))
    whole = means(range(len(file)))
    if arguments.json:
        lowest = [{"place": file.place(row), **means([row]), **texts[row]} for row in worst]
        details: dict[str, Any] = {"notes": dict(noted), "groups": groups, "worst": lowest}
        details |= {"controls": controls} if controls else {}
        return to_json({**names, "count": len(file), **whole, **details})
    lines = [
        summary_line(names.get("hash", ""), whole).strip(),
        *(summary_line(*control) for control in (controls or {}).items()),
        f"{len(file)} rows" + "".join(f"; {n} with the note '{note}'" for note, n in noted.items()),
    ]
    if groups:
        body = [
            [name or "(empty)", str(group["count"]), *(f"{group[m]:.6f}" for m in measures)]
            for name, group in groups.items()
        ]
        lines += [
            "",
            format_table([[arguments.by, "rows", *map(LABELS.__getitem__, measures)], *body]),
        ]
    for row in worst:
        lines += ["", f"{LABELS[ranked_by]} {measures[ranked_by][row]:.6f} in {file.place(row)}"]
        for title, value in texts[row].items():
            shown = [value] if isinstance(value, str) else value[:3]
            lines += [f"  {title.removesuffix('s')}: {brief(text, 200)}" for text in shown]
    if "hash" not in names:  # A check has only its long signature, which would hide the result.
        lines += ["", names["signature"]]
    return "\n".join(lines)
