"""Rated data, seeded samples of it, and scores that are kept on disk between runs."""

import argparse
import hashlib
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from bertscore.options import catalog

Rows = list[dict[str, Any]]
CASES = Path(__file__).parent / "cases"
_BLOCK = 160
_LOW_RATING = 60  # of 100


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with the JSON Lines files")
    parser.add_argument("--saved", type=Path, default=Path("build/saved"), help="scores so far")
    return parser


def training_parser(description: str | None) -> argparse.ArgumentParser:
    result = parser(description)
    about = "the folder for the trained files"
    result.add_argument("--output", type=Path, default=catalog.data_folder(), help=about)
    result.add_argument("--dtype", default="bfloat16", help="of the model, for the robust preset")
    return result


def read(folder: Path, name: str) -> Rows:
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def read_cases(name: str) -> Any:
    """One of the JSON files of model-written lines."""
    return json.loads((CASES / f"{name}.json").read_text("utf-8"))


def write_moments(path: Path, moments: Any) -> None:
    """`moments` are the mean and the deviation of each dimension: (2, width)."""
    np.savetxt(path, moments.T, "%.4g", ",", header="mean,deviation", comments="")


def sample(rows: Sequence[Any], size: int) -> list[Any]:
    """A larger sample begins with the smaller one."""
    shuffled = list(rows)
    random.Random(0).shuffle(shuffled)
    return shuffled[:size]


def half(folder: Path, name: str, which: int, size: int) -> Rows:
    """A sample of the first (0) or second (1) half of a file."""
    rows = read(folder, name)
    return sample(rows[len(rows) // 2 :] if which else rows[: len(rows) // 2], size)


def summaries(folder: Path, articles: int) -> Rows:
    """SummEval: every system's summary of a sample of the articles."""
    rows = read(folder, "summeval")
    chosen = sample(list(dict.fromkeys(row["doc"] for row in rows)), articles)
    return [row for article in chosen for row in rows if row["doc"] == article]


def sides(rows: Rows) -> tuple[list[str], list[Any]]:
    return [r["candidate"] for r in rows], [r.get("references") or r["reference"] for r in rows]


def saved(folder: Path, name: str, rows: Rows, compute: Callable[[Rows], Any]) -> NDArray[Any]:
    """`compute` for each row, done once for a given `name` and texts, a block at a time."""
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / f"{_key(name)}.jsonl").touch()
    known = dict(map(json.loads, path.read_text().splitlines()))
    keys = [_key(sides([row])) for row in rows]
    missing = [(key, row) for key, row in zip(keys, rows, strict=True) if key not in known]
    for start in range(0, len(missing), _BLOCK):
        block_keys, block = zip(*missing[start : start + _BLOCK], strict=True)
        found = dict(zip(block_keys, np.asarray(compute(list(block))).tolist(), strict=True))
        with path.open("a") as file:
            file.write("".join(json.dumps(entry) + "\n" for entry in found.items()))
        known |= found
    return np.array([known[key] for key in keys])


def _key(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def saved_f1(folder: Path, scorer: Any, rows: Rows) -> NDArray[Any]:
    return saved(folder, scorer.signature, rows, lambda block: scorer.score(*sides(block)).f1)


def seconds(scorer: Any, rows: Rows) -> float:
    """To score all but the first four rows, which warm the scorer up."""
    scorer.score(*sides(rows[:4]))
    start = time.perf_counter()
    scorer.score(*sides(rows[4:]))
    return time.perf_counter() - start


def column(rows: Rows, name: str) -> NDArray[Any]:
    return np.array([row[name] for row in rows])


def mean_pearson(rows: Rows, scores: NDArray[Any]) -> float:
    """WMT's measure: Pearson's r within each language pair, then the mean."""
    pairs, human = column(rows, "lang_pair"), column(rows, "human")
    each = [stats.pearsonr(scores[pairs == p], human[pairs == p])[0] for p in np.unique(pairs)]
    return float(np.mean(each))


def spearman(rows: Rows, scores: NDArray[Any], rating: str = "human") -> float:
    return float(stats.spearmanr(scores, column(rows, rating))[0])


def roc_auc(rows: Rows, scores: NDArray[Any]) -> float:
    positive = column(rows, "human") == 1
    wins = stats.mannwhitneyu(scores[positive], scores[~positive]).statistic
    return float(wins / positive.sum() / (~positive).sum())


def other_languages(folder: Path, split: str, systems: int) -> dict[str, Rows]:
    """The "fit" or the "report" rows of each set. Those of WMT16 alternate."""
    sets: dict[str, Rows] = {}
    for row in read(folder, "other_languages"):
        if row["split"] == split:
            sets.setdefault(row["set"], []).append(row)
    russian = read(folder, "wmt16_da_en_ru")[split == "report" :: 2]
    sets["wmt16-ru"] = [row | {"lang": "ru"} for row in russian]
    return sets | wmt24(folder, split, systems)


def reported_languages(folder: Path, size: int) -> dict[str, Rows]:
    """The "report" rows of each set. Of WMT24, a plain random sample for each language."""
    sets = other_languages(folder, "report", 1)
    rows = [row for row in read(folder, "wmt24") if row["split"] == "report"]
    for lang in sorted({row["lang"] for row in rows}):
        sets[f"wmt24-{lang}"] = sample([row for row in rows if row["lang"] == lang], size)
    return sets


def wmt24(folder: Path, split: str, systems: int) -> dict[str, Rows]:
    """By language, so many systems' translations of each segment, and all that were rated low.

    Those few decide much of a correlation. Each of the others has a `weight`, for those left out.
    """
    rows = [row for row in read(folder, "wmt24") if row["split"] == split]
    seen: Counter[tuple[str, int]] = Counter()
    drawn = []
    for row in sample(rows, len(rows)):
        seen[segment := (row["lang"], row["segment"])] += 1
        if seen[segment] <= systems or row["human"] < _LOW_RATING:
            drawn.append(row)
    all_high, drawn_high = (
        Counter(row["lang"] for row in some if row["human"] >= _LOW_RATING)
        for some in (rows, drawn)
    )
    sets: dict[str, Rows] = {}
    for row in sorted(drawn, key=lambda row: (row["lang"], row["segment"])):
        is_low, lang = row["human"] < _LOW_RATING, row["lang"]
        weight = 1 if is_low else all_high[lang] / drawn_high[lang]
        sets.setdefault(f"wmt24-{lang}", []).append(row | {"weight": weight})
    return sets


def contrast(cases: Rows) -> list[Rows]:
    """The faithful paraphrases, then the near copies, each with its reference."""
    return [
        [{"candidate": case[side], "reference": case["reference"]} for case in cases]
        for side in ("paraphrase", "near_copy")
    ]


def weights(rows: Rows) -> NDArray[Any]:
    return np.array([row.get("weight", 1.0) for row in rows])


def pearson(ratings: NDArray[Any], scores: NDArray[Any], weights: NDArray[Any]) -> float:
    (first, both), (_, second) = np.cov(scores, ratings, aweights=weights)
    return float(both / np.sqrt(first * second))
