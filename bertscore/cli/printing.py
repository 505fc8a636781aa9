"""Print the mean scores, and then each segment's, in memory that does not grow with the input."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

_LABELS = {"precision": "P", "recall": "R", "f1": "F1", "f3": "F3"}


def summary_line(configuration: str, means: dict[str, float]) -> str:
    """bert-score's form."""
    return " ".join([configuration, *(f"{_LABELS[m]}: {value:.6f}" for m, value in means.items())])


def print_scores(
    chunks: Iterable[Any],
    measures: Sequence[str],
    names: dict[str, str],
    segments: bool,
    as_json: bool,
) -> None:
    """`chunks` are tensors (measures, rows); `names` holds the hash and the signature."""
    totals, count = [0.0] * len(measures), 0
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for chunk in chunks:
            totals = [a + b for a, b in zip(totals, chunk.double().sum(1).tolist(), strict=True)]
            for number, row in enumerate(chunk.T.tolist() if segments else (), count):
                if as_json:
                    spool.write(
                        ", " * bool(number) + json.dumps(dict(zip(measures, row, strict=True)))
                    )
                else:
                    spool.write("\t".join(f"{value:.6f}" for value in row) + "\n")
            count += chunk.shape[1]
        means = {measure: total / count for measure, total in zip(measures, totals, strict=True)}
        opening, closing = summary_line(names["hash"], means) + "\n", ""
        if as_json:
            opening = json.dumps({**names, "count": count, **means})[:-1]
            opening, closing = (
                (opening + ', "segments": [', "]}\n") if segments else (opening, "}\n")
            )
        sys.stdout.write(opening)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
        sys.stdout.write(closing)
