"""check_answers and check_support beside simpler measures, on the halves that no fit has seen."""

import time
import warnings
from typing import Any

import checks_data
import duel
import numpy as np
import rated

import bertscore
from bertscore.checks.words import words

PARTS = ["answers", "support", "wrong", "simpler", "languages", "time"]

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--plain", default="distilroberta-base", help="the model of plain BERTScore")
arguments = parser.parse_args()
warnings.simplefilter("ignore", bertscore.BERTScoreWarning)
arguments.saved.mkdir(parents=True, exist_ok=True)
STORE = {"store": arguments.saved / "scores.db"}


def answers(rows: rated.Rows, **options: Any) -> Any:
    questions = [row["question"] for row in rows]
    return bertscore.check_answers(*rated.sides(rows), questions, **options).probability.numpy()


def support(rows: rated.Rows, **options: Any) -> Any:
    texts, sources = ([row[side] for row in rows] for side in ("candidate", "source"))
    return bertscore.check_support(texts, sources, **options).probability.numpy()


def report(name: str, rows: rated.Rows, scores: Any, cut: float | None, by: str) -> None:
    """Without a `cut`, the best one for these very rows is used, which flatters a measure."""
    human, groups = rated.column(rows, "human"), rated.column(rows, by)
    found = bertscore.correlate(scores, human, by=groups)
    passed = scores >= (found.threshold.value if cut is None else cut)
    print(f"{name}: {np.mean(passed == human):.1%} agree, AUC {rated.roc_auc(rows, scores):.3f}")
    for group, own in found.groups.items():
        ours, theirs = passed[groups == group], human[groups == group]
        print(
            f"  {group}, {own.count} rows: AUC {np.round(own.auc, 3)}, "
            f"{np.mean(ours == theirs):.1%} agree; "
            f"{ours.mean():.1%} pass, and {theirs.mean():.1%} with people",
            flush=True,
        )


def calibration(rows: rated.Rows, probability: Any) -> None:
    human, bins = rated.column(rows, "human"), np.minimum(probability * 5, 4).astype(int)
    parts = [(probability[bins == b], human[bins == b]) for b in np.unique(bins)]
    error = sum(abs(ours.sum() - theirs.sum()) for ours, theirs in parts) / len(rows)
    print(
        f"  Calibration error {error:.3f}:", *(f"{p.mean():.2f}/{h.mean():.2f}" for p, h in parts)
    )


def pass_rates(rows: rated.Rows, probability: Any, by: str) -> None:
    kinds = rated.column(rows, by)
    for kind in dict.fromkeys(kinds):
        print(
            f"{kind}: {(probability[kinds == kind] >= 0.5).sum()} of {(kinds == kind).sum()} pass"
        )


asked, texts = (
    checks_data.answers(arguments.data, "report"),
    checks_data.support(arguments.data, "report"),
)
if "support" in arguments.only:
    report("check_support", texts, found := support(texts, **STORE), 0.5, "set")
    calibration(texts, found)
    rating = {
        (r["source"], r["candidate"]): r["human"] for r in rated.read(arguments.data, "support")
    }
    shares = [row | {"human": rating[row["source"], row["candidate"]]} for row in texts]
    for name in ("qags-cnndm", "qags-xsum"):
        own = [row for row in shares if row["set"] == name]
        print(f"  {name}: Spearman {rated.spearman(own, support(own, **STORE)):.2f}")
if "answers" in arguments.only:
    report("check_answers", asked, found := answers(asked, **STORE), 0.5, "system")
    calibration(asked, found)
if "wrong" in arguments.only:
    rows = checks_data.wrong_answers(arguments.data, "report", 60)
    pass_rates(rows, answers(rows, **STORE), "system")
    rows = checks_data.altered_copies(arguments.data, "report")
    pass_rates(rows, support(rows, **STORE), "set")
if "languages" in arguments.only:
    cases = rated.read(rated.HERE, "contrasts_other_languages")
    for side in ("paraphrase", "near_copy"):
        rows = [
            {"candidate": c[side], "source": c["reference"], "set": f"{c['lang']} {side}"}
            for c in cases
        ]
        pass_rates(rows, support(rows, **STORE), "set")
if "simpler" in arguments.only:
    spaced = [
        [f" {' '.join(words(t))} " for t in (r["candidate"], *r["references"])] for r in asked
    ]
    has_gold = np.array([any(gold in answer for gold in golds) for answer, *golds in spaced])
    report("Gold is a substring", asked, has_gold * 1.0, 0.5, "system")
    scorer = bertscore.BERTScorer(arguments.plain, long_text="window", **STORE)
    for name, values in scorer.score(*rated.sides(asked))._asdict().items():
        report(f"Plain {name}", asked, values.numpy(), None, "system")
    precision = scorer.score(*(rated.column(texts, side) for side in ("candidate", "source")))[0]
    report("Plain precision", texts, precision.numpy(), None, "set")
if "time" in arguments.only:
    news = [row for row in texts if row["set"] == "qags-cnndm"][:12]
    for check, rows in [(answers, rated.sample(asked, 150)), (support, news)]:
        check(rows[:2], dtype="fast")
        start = time.perf_counter()
        check(rows[2:], dtype="fast")
        seconds = (time.perf_counter() - start) / len(rows[2:])
        print(
            f"{check.__name__}: {seconds:.2f} s each, {1 / seconds:.1f} a second; {duel.machine()}"
        )
