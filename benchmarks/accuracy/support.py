"""check_support beside people, on the halves that no fit has seen."""

import warnings
from typing import Any

import numpy as np

import bertscore
from training import rated
from training.cases import support_data
from training.observations import SavingChecker

PARTS = ["retrieval", "short", "replies", "copies", "languages"]

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--sources", type=int, default=40, help="for the copied sentences")
arguments = parser.parse_args()
warnings.simplefilter("ignore", bertscore.BERTScoreWarning)
checker = SavingChecker(arguments.saved)


def support(rows: rated.Rows) -> bertscore.Verdicts:
    texts, sources, questions = support_data.arguments(rows)
    return checker.support(texts, sources, questions=questions)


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


def report_calibration(human: Any, probability: Any) -> None:
    bins = np.minimum(probability * 5, 4).astype(int)
    parts = [(probability[bins == b], human[bins == b]) for b in np.unique(bins)]
    error = sum(abs(ours.sum() - theirs.sum()) for ours, theirs in parts) / len(human)
    print(
        f"  Calibration error {error:.3f}:", *(f"{p.mean():.2f}/{h.mean():.2f}" for p, h in parts)
    )


def report_passes(rows: rated.Rows, probability: Any, by: str) -> None:
    kinds, passed = rated.column(rows, by), np.asarray(probability) >= 0.5
    for kind in dict.fromkeys(kinds):
        print(f"{kind}: {passed[kinds == kind].sum()} of {(kinds == kind).sum()} pass")


def auc_within(rows: rated.Rows, probability: Any, by: str) -> float:
    """Of the pairs of a faithful and an unfaithful text that have the same value of `by`."""
    human, groups = rated.column(rows, "human"), rated.column(rows, by)
    are_rivals = (groups[:, None] == groups) & (human[:, None] > human)
    return float((np.sign(probability[:, None] - probability)[are_rivals].mean() + 1) / 2)


def report_retrieval() -> None:
    rows = support_data.retrieval(arguments.data, "report")
    verdicts, human, sets = support(rows), rated.column(rows, "human"), rated.column(rows, "set")
    probability, table = verdicts.probability.numpy(), verdicts.sentences
    sources = np.array([str(row["source"]) for row in rows], object)

    def are_marked(spans: Any) -> Any:
        places = zip(spans["row"], spans["start"], spans["end"], strict=True)
        return np.array(
            [
                any(a < end and b > start for a, b in rows[n]["unsupported"])
                for n, start, end in places
            ]
        )

    is_clean = ~are_marked(table)
    for name, chosen in (
        {name: sets == name for name in np.unique(sets)} | {"all": sets != ""}
    ).items():
        report_by_source(f"{name}, by answer", probability[chosen], human[chosen], sources[chosen])
        own = [row for row, is_chosen in zip(rows, chosen, strict=True) if is_chosen]
        print(f"  AUC within each writer {auc_within(own, probability[chosen], 'system'):.3f}")
        report_calibration(human[chosen], probability[chosen])
        within, of_sentences = chosen[table["row"]], table["probability"].to_numpy()
        report_by_source(
            "  by sentence", of_sentences[within], is_clean[within], sources[table["row"]][within]
        )
    idle = table["verdict"] == "no claim"
    print(f"{idle.sum()} of {len(table)} sentences make no claim")
    print(f"People marked {(~is_clean[idle]).sum()} of those")
    print(f"{are_marked(verdicts.spans).mean():.0%} of our spans touch one of people's")


def report_short_texts() -> None:
    rows = support_data.short_texts(arguments.data, "report")
    probability, sets = support(rows).probability.numpy(), rated.column(rows, "set")
    for name in np.unique(sets):
        own = [row for row in rows if row["set"] == name]
        sources = rated.column(own, "source")
        report_by_source(name, probability[sets == name], rated.column(own, "human"), sources)


def report_replies() -> None:
    rows = rated.read(arguments.data, "support_replies")
    is_right = support(rows).passed.numpy() == rated.column(rows, "label")
    print(f"Model-labelled replies: {is_right.sum()} of {len(rows)} are judged right")


if "retrieval" in arguments.only:
    report_retrieval()
if "short" in arguments.only:
    report_short_texts()
if "replies" in arguments.only:
    report_replies()
if "copies" in arguments.only:
    copies = support_data.altered_copies(arguments.data, "report")
    shortest = sorted({row["source"] for row in copies}, key=len)[: arguments.sources]
    copies = [row for row in copies if row["source"] in shortest]
    report_passes(copies, support(copies).probability, "set")
if "languages" in arguments.only:
    contrasts = [
        {"candidate": case[side], "source": case["reference"], "set": side}
        for case in rated.read(rated.CASES, "contrasts_other_languages")
        for side in ("paraphrase", "near_copy")
    ]
    report_passes(contrasts, support(contrasts).probability, "set")
