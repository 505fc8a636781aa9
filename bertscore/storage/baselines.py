"""Baseline files. Format version 1 is the CSV of bert-score: LAYER,P,R,F, and a row per layer."""

import csv
import os

from bertscore.errors import InputError
from bertscore.options.numbers import read_numbers
from bertscore.storage.writing import write_text
from bertscore.text_files import TextFile

Baseline = dict[int, tuple[float, float, float]]

_HEADER = ["LAYER", "P", "R", "F"]
_REMEDY = "A baseline has the columns LAYER,P,R,F; `bertscore baseline` writes one."


def read_baseline(path: str | os.PathLike[str]) -> Baseline:
    lines = list(TextFile(path).lines(10_000))
    delimiter = max(",;\t", key="".join(lines[:1]).count)
    rows = enumerate(csv.reader(lines, delimiter=delimiter), 1)
    (_, header), *records = [(n, row) for n, row in rows if "".join(row).strip()] or [(0, [])]
    initials = [name.strip().upper()[:1] for name in header]
    # By name if the names are known. bert-score goes by position, under any names.
    columns = list(map(initials.index, "LPRF") if set("LPRF") <= set(initials) else range(4))
    if not records or initials[0].isdigit() or any(len(r) <= max(columns) for _, r in records):
        raise InputError(f"{path} has the header {header} and {len(records)} rows. {_REMEDY}")
    values = [
        read_numbers([cells[i] for _, cells in records], lambda n: f"{path}, line {records[n][0]},")
        for i in columns
    ]
    baseline: Baseline = {}
    for (line, _), layer, precision, recall, f1 in zip(records, *values, strict=True):
        if layer < 0 or not layer.is_integer() or layer in baseline:
            raise InputError(f"{path}, line {line}: layer {layer:g} is repeated or not a layer.")
        if not all(-1 <= value < 1 for value in (precision, recall, f1)):
            raise InputError(
                f"{path}, line {line}: {precision:g}, {recall:g} and {f1:g} must be raw scores, "
                f"from -1 to below 1. {_REMEDY}"
            )
        baseline[int(layer)] = (precision, recall, f1)
    return baseline


def write_baseline(path: str | os.PathLike[str], baseline: Baseline) -> None:
    rows = [f"{layer},{p:.8f},{r:.8f},{f:.8f}" for layer, (p, r, f) in sorted(baseline.items())]
    write_text(path, "\n".join([",".join(_HEADER), *rows, ""]))
