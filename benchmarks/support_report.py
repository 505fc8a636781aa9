"""check_answers and check_support beside people, on the halves that no fit has seen."""

import warnings
from typing import Any

import checks_data
import numpy as np
import rated

import bertscore
from bertscore.prose.words import words

PARTS = ["retrieval", "support", "answers", "cases", "wrong", "languages", "simpler"]

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--plain", default="distilroberta-base", help="the model of plain BERTScore")
parser.add_argument("--dtype", default="float32")
arguments = parser.parse_args()
warnings.simplefilter("ignore", bertscore.BERTScoreWarning)
arguments.saved.mkdir(parents=True, exist_ok=True)
STORE = {"store": arguments.saved / "scores.db"}
checker = bertscore.Checker(dtype=arguments.dtype, **STORE)


def answers(rows: rated.Rows) -> Any:
    texts, gold, questions = (
        [row[n] for row in rows] for n in ("candidate", "references", "question")
    )
    return checker.answers(texts, gold, questions).probability.numpy()


def support(rows: rated.Rows) -> bertscore.Verdicts:
    texts, sources, questions = checks_data.support_arguments(rows)
    return checker.support(texts, sources, questions=questions)


def report(name: str, rows: rated.Rows, scores: Any, cut: float | None, by: str) -> None:
    """Without a `cut`, the best one for these very rows is used, which flatters a measure."""
    human, groups = rated.column(rows, "human"), rated.column(rows, by)
    agreement = bertscore.correlate(scores, human, by=groups)
    passed = scores >= (agreement.threshold.value if cut is None else cut)
    print(f"{name}: {np.mean(passed == human):.1%} agree, AUC {rated.roc_auc(rows, scores):.3f}")
    for group, part in agreement.groups.items():
        ours, theirs = passed[groups == group], human[groups == group]
        print(
            f"  {group}, {part.count} rows: AUC {np.round(part.auc, 3)}, "
            f"{np.mean(ours == theirs):.1%} agree; "
            f"{ours.mean():.1%} pass, and {theirs.mean():.1%} with people",
            flush=True,
        )


def report_by_source(name: str, probability: Any, human: Any, sources: Any) -> None:
    """The intervals draw whole sources, since the answers to one source err together."""

    def figures(rows: Any) -> list[float]:
        yes, passed = human[rows] == 1, probability[rows] >= 0.5
        kept, caught = passed[yes].mean(), 1 - passed[~yes].mean()
        auc = rated.roc_auc([{"human": label} for label in human[rows]], probability[rows])
        f1 = 2 * (~passed & ~yes).sum() / ((~passed).sum() + (~yes).sum())
        return [(kept + caught) / 2, auc, kept, caught, f1]

    members = [np.flatnonzero(sources == source) for source in np.unique(sources)]
    draws = np.random.default_rng(0).integers(0, len(members), (500, len(members)))
    spread = [figures(np.concatenate([members[index] for index in draw])) for draw in draws]
    titles = [
        "balanced accuracy",
        "AUC",
        "faithful pass",
        "unfaithful fail",
        "F1 of the unfaithful",
    ]
    cells = zip(
        titles, figures(slice(None)), *np.nanquantile(spread, [0.025, 0.975], 0), strict=True
    )
    print(
        f"{name}, {len(human)}:",
        "; ".join("{} {:.3f} ({:.2f} to {:.2f})".format(*c) for c in cells),
    )


def calibration(human: Any, probability: Any) -> None:
    bins = np.minimum(probability * 5, 4).astype(int)
    parts = [(probability[bins == b], human[bins == b]) for b in np.unique(bins)]
    error = sum(abs(ours.sum() - theirs.sum()) for ours, theirs in parts) / len(human)
    print(
        f"  Calibration error {error:.3f}:", *(f"{p.mean():.2f}/{h.mean():.2f}" for p, h in parts)
    )


def pass_rates(rows: rated.Rows, probability: Any, by: str) -> None:
    kinds, passed = rated.column(rows, by), np.asarray(probability) >= 0.5
    for kind in dict.fromkeys(kinds):
        print(f"{kind}: {passed[kinds == kind].sum()} of {(kinds == kind).sum()} pass")


def report_retrieval() -> None:
    rows = checks_data.retrieval(arguments.data, "report")
    verdicts, human, sets = support(rows), rated.column(rows, "human"), rated.column(rows, "set")
    probability, table = verdicts.probability.numpy(), verdicts.sentences
    sources = np.array([str(row["source"]) for row in rows], object)
    is_clean = np.array(
        [
            not any(a < end and b > start for a, b in rows[row]["unsupported"])
            for row, start, end in zip(table["row"], table["start"], table["end"], strict=True)
        ]
    )
    groups = {name: sets == name for name in np.unique(sets)}
    for name, chosen in (groups | {"questions and summaries": sets != "ragtruth-data2txt"}).items():
        report_by_source(f"{name}, by answer", probability[chosen], human[chosen], sources[chosen])
        calibration(human[chosen], probability[chosen])
        within, of_sentences = chosen[table["row"]], table["probability"].to_numpy()
        report_by_source(
            "  by sentence", of_sentences[within], is_clean[within], sources[table["row"]][within]
        )
    idle = table["verdict"] == "no claim"
    print(
        f"{idle.sum()} of {len(table)} sentences make no claim; people "
        f"marked {(~is_clean[idle]).sum()}"
    )


asked = checks_data.answers(arguments.data, "report")
texts = checks_data.support(arguments.data, "report")
if "retrieval" in arguments.only:
    report_retrieval()
if "support" in arguments.only:
    report("check_support", texts, probability := support(texts).probability.numpy(), 0.5, "set")
    calibration(rated.column(texts, "human"), probability)
if "answers" in arguments.only:
    report("check_answers", asked, probability := answers(asked), 0.5, "system")
    calibration(rated.column(asked, "human"), probability)
if "cases" in arguments.only:
    cases = [case for case in rated.read(rated.HERE, "answer_cases") if case["split"] == "report"]
    is_wrong = (answers(cases) >= 0.5) != rated.column(cases, "is_right")
    print(f"Model-labelled cases: {len(cases) - is_wrong.sum()} of {len(cases)} are judged right")
    for index in np.flatnonzero(is_wrong):
        print("  Misjudged:", cases[index])
if "wrong" in arguments.only:
    rows = checks_data.wrong_answers(arguments.data, "report", 60)
    pass_rates(rows, answers(rows), "system")
    rows = checks_data.altered_copies(arguments.data, "report")
    rows += [row | {"set": f"contrast {row['human']}"} for row in checks_data.contrasts("report")]
    pass_rates(rows, support(rows).probability, "set")
if "languages" in arguments.only:
    cases = rated.read(rated.HERE, "contrasts_other_languages")
    for side in ("paraphrase", "near_copy"):
        rows = [
            {"candidate": c[side], "source": c["reference"], "set": f"{c['lang']} {side}"}
            for c in cases
        ]
        pass_rates(rows, support(rows).probability, "set")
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
