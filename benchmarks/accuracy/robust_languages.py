"""preset="robust" beside each language's default model and chrF, on data its fit has not seen."""

from typing import Any

import numpy as np
import sacrebleu

import bertscore
from benchmarks.timing import duel
from bertscore.metric.variants.robust import MULTILINGUAL
from training import rated, robust_languages
from training.robust_features import FeatureExtractor
from training.robust_search import contrast_cases, lengthened

PARTS = ["rated", "contrasts", "time"]

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--rows", type=int, default=400, help="of WMT24, for each language")
parser.add_argument("--dtype", default="bfloat16")
arguments = parser.parse_args()
sets = rated.reported_languages(arguments.data, arguments.rows)
extract = FeatureExtractor("mul", arguments.dtype, arguments.saved)


def scores(rows: rated.Rows, lang: str) -> Any:
    """chrF, the default model and the preset."""
    chrf = [sacrebleu.sentence_chrf(row["candidate"], [row["reference"]]).score for row in rows]
    default = robust_languages.default_scorer(lang == "zh", arguments.dtype)
    default_f1 = rated.saved_f1(arguments.saved, default, rows)
    return np.array([chrf, default_f1, extract(rows).f1(MULTILINGUAL)])


def report_contrasts(title: str, cases: rated.Rows) -> None:
    wins: dict[str, list[Any]] = {}
    for lang in dict.fromkeys(case["lang"] for case in cases):
        own = [case for case in cases if case["lang"] == lang]
        faithful, changed = (scores(rows, lang) for rows in rated.contrast(own))
        for case, won in zip(own, (faithful > changed).T, strict=True):
            for group in (lang, case["kind"], "all"):
                wins.setdefault(group, []).append(won)
    for group, won in wins.items():
        print(f"{title}, {group}, {len(won)} cases:", np.mean(won, 0).round(3))


def resampled(rows: rated.Rows) -> Any:
    """Pearson's r for the three, on the rows and on 1,000 bootstrap samples of their segments."""
    found = scores(rows, rows[0]["lang"])
    human = rated.column(rows, "human")
    references, segments = np.unique(rated.column(rows, "reference"), return_inverse=True)
    count = len(references)
    draws = [np.ones(count), *generator.multinomial(count, np.ones(count) / count, 1000)]
    weights = rated.weights(rows) * np.array(draws)[:, segments]
    return np.array(
        [[rated.pearson(human, metric, drawn) for metric in found] for drawn in weights]
    )


def ranking_accuracy(rows: rated.Rows) -> tuple[int, Any]:
    """How often the three prefer the better rated of two translations of one segment."""
    found = scores(rows, rows[0]["lang"])
    references, texts, human = (rated.column(rows, c) for c in ("reference", "candidate", "human"))
    better, worse = np.nonzero(
        (references[:, None] == references) & (texts[:, None] != texts) & (human[:, None] > human)
    )
    wins = (np.sign(found[:, better] - found[:, worse]) + 1) / 2  # A tie counts as half.
    weights = rated.weights(rows)
    return len(better), wins @ (both := weights[better] * weights[worse]) / (both.sum() or 1)


def report(name: str, r: Any) -> None:
    columns = np.column_stack([r, r[:, 2] - r[:, 1]]).T
    ranges = ((v[0], *np.quantile(v[1:], [0.025, 0.975])) for v in columns)
    print(
        name, *("{:.3f} ({:.3f} to {:.3f})".format(*one) for one in ranges), sep=" | ", flush=True
    )


if "rated" in arguments.only:
    print("Set | chrF | Default model | Robust | Gain")
    generator, found = np.random.default_rng(0), {}
    for name, rows in sets.items():
        found[name] = resampled(rows)
        report(f"{name}, {len(rows)} pairs", found[name])
    for kind, is_stsb in (("Translations", False), ("STS-B", True)):
        report(kind, np.mean([r for n, r in found.items() if n.startswith("stsb") == is_stsb], 0))
    rankings = {n: ranking_accuracy(rows) for n, rows in sets.items() if not n.startswith("stsb")}
    for name, (count, accuracy) in rankings.items():
        print(f"Ranking, {name}, {count} pairs:", accuracy.round(3))
    usable = [accuracy for count, accuracy in rankings.values() if count >= 100]
    print("Ranking, mean of the sets with 100 pairs:", np.mean(usable, 0).round(3))
    stsb = [row for name, rows in sets.items() if name.startswith("stsb") for row in rows]
    f1, rating = extract(stsb).f1(MULTILINGUAL), rated.column(stsb, "human")
    print("STS-B, mean F1 by rating:", [f"{f1[rating.round() == n].mean():.2f}" for n in range(6)])
if "contrasts" in arguments.only:
    cases = contrast_cases("contrasts_other_languages", "report")
    report_contrasts("Paraphrase wins", cases)
    report_contrasts("Among other sentences", lengthened(cases))
if "time" in arguments.only:
    robust = bertscore.BERTScorer(preset="robust", lang="mul")
    for name in ("ted-mqm-de", "wmt16-ru", "stsb-zh"):
        rows = rated.sample(sets[name], 104)
        default = bertscore.BERTScorer(lang=rows[0]["lang"])
        seconds = [rated.seconds(scorer, rows) for scorer in (default, robust)]
        print(f"{name}: {seconds[1] / seconds[0]:.1f} times the default's time; {duel.machine()}")
