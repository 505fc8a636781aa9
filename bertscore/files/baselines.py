"""Baseline files. Format version 1 is the CSV of bert-score: LAYER,P,R,F, and a row per layer."""

import os

from bertscore.errors import InputError
from bertscore.files.delimited import column_key, read_delimited
from bertscore.files.numbers import read_numbers
from bertscore.files.output import write_text
from bertscore.files.text import TextFile

Baseline = dict[int, tuple[float, float, float]]

_HEADER = ["LAYER", "P", "R", "F"]
_NAMES = [{"layer", ""}, {"p", "precision"}, {"r", "recall"}, {"f", "f1"}]
_REMEDY = "A baseline has the columns LAYER,P,R,F; `bertscore baseline` writes one."


def read_baseline(path: str | os.PathLike[str]) -> Baseline:
    table = read_delimited(TextFile(path), _HEADER)
    records = [(line, cells) for line, cells in table.records if "".join(cells).strip()]
    keys = [column_key(name) for name in table.header]
    found = [next((i for i, key in enumerate(keys) if key in names), None) for names in _NAMES]
    if "layer" in keys:
        found[0] = keys.index("layer")
    columns = [index for index in found if index is not None]
    if len(columns) < 4 and len(keys) == 4 and not any(key[:1].isdigit() for key in keys):
        columns = [0, 1, 2, 3]  # bert-score goes by position, under any names
    if len(columns) < 4 or not records:
        raise InputError(f"{path} has the header {table.header} and {len(records)} rows. {_REMEDY}")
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
