"""Agreement with people on six jobs: BLEU, ROUGE-L, the default model and the two presets.

It uses the "report" halves, and all of WMT16. The robust preset is slow, so it gets a sample.
"""

from typing import Any

import numpy as np
import sacrebleu
import torch
from numpy.typing import NDArray
from rouge_score.rouge_scorer import RougeScorer

import bertscore
from training import rated
from training.jobs import JOBS, WMT16, Job

ROBUST_UNITS = dict(zip(JOBS, [300, 300, 5, 10, 40, 25], strict=True))
SCORERS: dict[str, dict[str, Any]] = {
    "Default": {"lang": "en"},
    "Light": {"preset": "light"},
    "Light, int8": {"preset": "light", "dtype": "int8"},
    "Robust": {"preset": "robust"},
}

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=SCORERS, default=list(SCORERS))
arguments = parser.parse_args()
reported = {job: job.rows(arguments.data, "report") for job in JOBS}
reported[WMT16] = rated.read(arguments.data, WMT16.file)


def groups(rows: rated.Rows) -> list[tuple[str, list[str]]]:
    return [(c, [r] if isinstance(r, str) else r) for c, r in zip(*rated.sides(rows), strict=True)]


def bleu(job: Job, rows: rated.Rows) -> NDArray[Any]:
    return np.array([sacrebleu.sentence_bleu(*pair).score for pair in groups(rows)])


def rouge(job: Job, rows: rated.Rows) -> NDArray[Any]:
    scorer, field = RougeScorer(["rougeL"]), "recall" if job.measure == "recall" else "fmeasure"
    found = [scorer.score_multi(references, text)["rougeL"] for text, references in groups(rows)]
    return np.array([getattr(each, field) for each in found])


def ours(scorer: Any, job: Job, rows: rated.Rows) -> NDArray[Any]:
    def compute(block: rated.Rows) -> Any:
        return torch.stack(scorer.score(*rated.sides(block)), 1)

    values = rated.saved(arguments.saved, scorer.signature + "|each measure", rows, compute)
    return values[:, ("precision", "recall", "f1").index(job.measure)]


def show(name: str, measure: Any, rows_of: dict[Job, rated.Rows]) -> None:
    print(name)
    means, draws = [], []
    for job, rows in rows_of.items():
        scores = measure(job, rows)
        found, resampled = job.correlation(rows, scores), job.resampled(rows, scores)
        low, high = np.percentile(resampled, [2.5, 97.5])
        print(f"  {job.title}, {len(rows)} rows: {found:.4f} ({low:.2f} to {high:.2f})", flush=True)
        if job in JOBS:
            means.append(found)
            draws.append(resampled)
    low, high = np.percentile(np.mean(draws, 0), [2.5, 97.5])
    print(f"  Mean of the six: {np.mean(means):.4f} ({low:.2f} to {high:.2f})")


show("BLEU", bleu, reported)
show("ROUGE-L", rouge, reported)
for name in arguments.only:
    scorer = bertscore.BERTScorer(**SCORERS[name])
    rows_of = reported
    if name == "Robust":
        rows_of = {job: job.sample(reported[job], units) for job, units in ROBUST_UNITS.items()}
    show(name, lambda job, rows, scorer=scorer: ours(scorer, job, rows), rows_of)
