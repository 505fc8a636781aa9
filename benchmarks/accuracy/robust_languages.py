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

PARTS = ["rated", "documents", "contrasts", "time"]
FOLDS = 5

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--systems", type=int, default=6, help="of WMT24, for each segment")
parser.add_argument("--dtype", default="bfloat16")
arguments = parser.parse_args()
sets = rated.other_languages(arguments.data, "report", arguments.systems)
extract = FeatureExtractor("mul", arguments.dtype, arguments.saved)


def scores(rows: rated.Rows, lang: str) -> Any:
    """chrF, the default model and the preset."""
    chrf = [sacrebleu.sentence_chrf(row["candidate"], [row["reference"]]).score for row in rows]
    default = robust_languages.default_scorer(lang == "zh", arguments.dtype)
    default_f1 = rated.saved_f1(arguments.saved, default, rows)
    return np.array([chrf, default_f1, extract(rows).f1(MULTILINGUAL)])


def cross_validate() -> None:
    """Each fold of WMT24's documents is scored with constants that were fitted without it."""
    rows = rated.other_languages(arguments.data, "fit", 4)
    translated = [name for name in rows if name.startswith("wmt24")]
    rows |= {name: rows[name] + sets[name] for name in translated}
    rated_sets = {
        name: robust_languages.rated_set(own, extract, arguments.dtype, arguments.saved)
        for name, own in rows.items()
    }
    documents = sorted({row["document"] for name in translated for row in rows[name]})
    fold_of = {name: n % FOLDS for n, name in enumerate(rated.sample(documents, len(documents)))}
    folds = {n: np.array([fold_of[row["document"]] for row in rows[n]]) for n in translated}
    held_out = {name: np.zeros(len(rows[name])) for name in translated}
    contrasts = robust_languages.fit_contrasts(extract)
    for fold in range(FOLDS):
        rest = {
            name: own._replace(weights=own.weights * (folds[name] != fold))
            if name in folds
            else own
            for name, own in rated_sets.items()
        }
        # The bound on the mean of the translations holds for the `fit` rows, and not for these.
        recipe = robust_languages.fit(rest, contrasts, [0, robust_languages.BOUNDS["STS-B"]])
        for name in translated:
            is_held_out = folds[name] == fold
            held_out[name][is_held_out] = rated_sets[name].features.f1(recipe)[is_held_out]
    for name, f1 in held_out.items():
        own, count = rated_sets[name], len({row["document"] for row in rows[name]})
        print(
            f"{name}, {len(f1)} pairs of {count} documents: default model",
            f"{own.pearson(own.default_f1):.3f}, cross-validated {own.pearson(f1):.3f}",
        )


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
if "documents" in arguments.only:
    cross_validate()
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
