"""Print the mean scores, and then each segment's, in memory that does not grow with the input."""

import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from bertscore.errors import using_temporary_folder

if TYPE_CHECKING:
    from bertscore.metric.result import Result

LABELS = {"precision": "P", "recall": "R", "f1": "F1", "f3": "F3"}
LABELS |= {"pass_rate": "Pass rate", "no_claim": "No claim", "probability": "Probability"}


def summary_line(configuration: str, means: dict[str, float]) -> str:
    """bert-score's form."""
    return " ".join([configuration, *(f"{LABELS[m]}: {value:.6f}" for m, value in means.items())])


def print_scores(
    results: Iterable["Result"],
    segments: bool,
    as_json: bool,
    controls: Mapping[str, dict[str, float]] | None = None,
) -> dict[str, float]:
    """Returns the means. Those of the `controls` are printed too."""
    totals: Counter[str] = Counter()
    count = 0
    with (
        tempfile.SpooledTemporaryFile(2**24, "w+", encoding="ascii") as spool,
        ExitStack() as writing,
    ):
        writing.enter_context(using_temporary_folder())
        for result in results:
            columns = {name: values.tolist() for name, values in result.measures.items()}
            totals.update({name: sum(values) for name, values in columns.items()})
            for number, row in enumerate(
                zip(*columns.values(), strict=True) if segments else (), count
            ):
                if as_json:
                    separator = ", " if number else ""
                    spool.write(separator + json.dumps(dict(zip(columns, row, strict=True))))
                else:
                    spool.write("\t".join(f"{value:.6f}" for value in row) + "\n")
            count += len(result.notes)
        means = {name: total / count for name, total in totals.items()}
        names = result.names
        opening = summary_line(names["hash"], means) + "\n"
        opening += "".join(summary_line(*control) + "\n" for control in (controls or {}).items())
        closing = ""
        if as_json:
            more = {"controls": controls} if controls else {}
            opening = json.dumps({**names, "count": count, **means, **more})[:-1]
            opening, closing = (
                (opening + ', "segments": [', "]}\n") if segments else (opening, "}\n")
            )
        spool.seek(0)
        writing.close()  # From here on, a full disk is that of standard output.
        sys.stdout.write(opening)
        shutil.copyfileobj(spool, sys.stdout)
        sys.stdout.write(closing)
    return means
