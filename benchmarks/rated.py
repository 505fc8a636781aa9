"""Rated data, seeded samples of it, and scores that are kept on disk between runs."""

import argparse
import hashlib
import json
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Rows = list[dict[str, Any]]
_BLOCK = 280


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with the JSON Lines files")
    parser.add_argument("--saved", type=Path, default=Path("build/saved"), help="scores so far")
    return parser


def read(folder: Path, name: str) -> Rows:
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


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
    """`compute` over blocks of rows, each done once for a given `name` and texts."""
    folder.mkdir(parents=True, exist_ok=True)
    parts = []
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        key = hashlib.sha256(json.dumps([name, sides(block)]).encode()).hexdigest()[:20]
        if not (path := folder / f"{key}.npy").exists():
            np.save(path, np.asarray(compute(block)))
        parts.append(np.load(path))
    return np.concatenate(parts)


def saved_f1(folder: Path, scorer: Any, rows: Rows) -> NDArray[Any]:
    return saved(folder, scorer.signature, rows, lambda block: scorer.score(*sides(block)).f1)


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
