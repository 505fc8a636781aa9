"""The summary of a scored table: its means, those of its groups, and its lowest rows."""

from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from bertscore.analysis.presenting.layout import laid_out, to_json
from bertscore.cli.shared.printing import LABELS, summary_line
from bertscore.errors import brief
from bertscore.tables.cells import group_members
from bertscore.tables.rows import FileRows


def summary(
    arguments: Namespace,
    file: FileRows,
    names: Mapping[str, str],
    columns: Mapping[str, Any],
    notes: Sequence[str],
    ranked_by: str,
    candidates: Sequence[str],
    details: Sequence[Mapping[str, Any]] | None = None,
) -> str:
    """`columns` are arrays. `details` say what to print of each row, in place of its references."""

    def means(part: Any) -> dict[str, float]:
        return {name: float(values[part].mean()) for name, values in columns.items()}

    def texts(row: int) -> Mapping[str, Any]:
        if details:
            return {"candidate": candidates[row], **details[row]}
        return {"candidate": candidates[row], "references": references[row]}

    references, labels = list(file.references()), file.cells(arguments.by).labels(arguments.by)
    groups = group_members(labels, len(file)) if labels else {}
    worst = columns[ranked_by].argsort(kind="stable")[: arguments.worst]
    noted, whole = Counter(filter(None, notes)), means(slice(None))
    if arguments.json:
        return to_json(
            {
                **names,
                "count": len(file),
                **whole,
                "notes": dict(noted),
                "groups": {
                    name: {"count": len(members), **means(members)}
                    for name, members in groups.items()
                },
                "worst": [{"place": file.place(r), **means(r), **texts(r)} for r in worst],
            }
        )
    lines = [
        summary_line(names.get("hash", names["signature"]), whole),
        f"{len(file)} rows" + "".join(f"; {n} with the note '{note}'" for note, n in noted.items()),
    ]
    if groups:
        body = [
            [
                name or "(empty)",
                str(len(members)),
                *(f"{mean:.6f}" for mean in means(members).values()),
            ]
            for name, members in groups.items()
        ]
        lines += ["", laid_out([[arguments.by, "rows", *map(LABELS.__getitem__, columns)], *body])]
    for row in worst:
        lines += [
            "",
            f"{LABELS[ranked_by]} {columns[ranked_by][row]:.6f} in {file.place(row)}",
        ]
        for name, value in texts(row).items():
            members = [value] if isinstance(value, str) else value[:3]
            lines += [f"  {name.removesuffix('s')}: {brief(text, 200)}" for text in members]
    return "\n".join(lines)
