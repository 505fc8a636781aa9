"""preset="robust" beside plain roberta-large, on data that its fit has not seen."""

from typing import Any

import numpy as np

import bertscore
from benchmarks.timing import duel
from bertscore.metric.variants.robust import ENGLISH
from training import rated
from training.robust_features import FeatureExtractor
from training.robust_search import contrast_cases, lengthened

PARTS = ["contrasts", "wmt16", "paws", "stsb", "summeval", "time"]

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--wmt16", type=int, default=3360, help="the size of its sample")
parser.add_argument("--dtype", default="bfloat16", help="of the preset")
arguments = parser.parse_args()
plain_scorer = bertscore.BERTScorer(lang="en")
extract = FeatureExtractor("en", arguments.dtype, arguments.saved)


def both(rows: rated.Rows) -> list[Any]:
    return [rated.saved_f1(arguments.saved, plain_scorer, rows), extract(rows).f1(ENGLISH)]


def report(title: str, rows: rated.Rows, measure: Any) -> None:
    """With a 95% bootstrap interval for the preset's figure, and for its gain."""
    scores, generator = both(rows), np.random.default_rng(0)
    draws = generator.integers(len(rows), size=(500, len(rows)))
    again = np.array([[measure([rows[i] for i in d], s[d]) for s in scores] for d in draws])
    spreads = (np.quantile(v, [0.025, 0.975]).round(3) for v in (again[:, 1], np.diff(again)))
    plain, robust = (measure(rows, s) for s in scores)
    print(f"{title}, {len(rows)} pairs: {plain:.4f} to {robust:.4f}", *spreads, flush=True)


def report_contrasts(title: str, cases: rated.Rows) -> None:
    faithful, changed = (np.array(both(rows)) for rows in rated.contrast(cases))
    wins, kinds = faithful > changed, rated.column(cases, "kind")
    for kind in [*dict.fromkeys(kinds), None]:
        own = wins[:, kinds == kind] if kind else wins
        plain, robust = own.mean(1)
        print(f"{title}, {kind or 'all'}, {own.shape[1]} cases: {plain:.1%} to {robust:.1%}")


if "contrasts" in arguments.only:
    report_contrasts("Paraphrase wins", cases := contrast_cases("contrasts", "report"))
    report_contrasts("Among other sentences", lengthened(cases))
if "wmt16" in arguments.only:
    rows = rated.sample(rated.read(arguments.data, "wmt16_da_to_en"), arguments.wmt16)
    report("WMT16", rows, rated.mean_pearson)
if "paws" in arguments.only:
    report("PAWS", rated.half(arguments.data, "paws_wiki_dev", 1, 600), rated.roc_auc)
if "stsb" in arguments.only:
    report("STS-B", rated.half(arguments.data, "stsb_dev", 1, 750), rated.spearman)
if "summeval" in arguments.only:
    rows = [
        row | {"references": row["references"][0]} for row in rated.summaries(arguments.data, 10)
    ]
    report("SummEval relevance", rows, rated.spearman)
    report("SummEval consistency", rows, lambda r, s: rated.spearman(r, s, "consistency"))
if "time" in arguments.only:
    rows = rated.sample(rated.read(arguments.data, "wmt15_da_to_en"), 64)
    scorers = [bertscore.BERTScorer(lang="en"), bertscore.BERTScorer(preset="robust")]
    seconds = [rated.seconds(scorer, rows) for scorer in scorers]
    print(f"Time: {seconds[1] / seconds[0]:.1f} times plain, on {duel.machine()}")
