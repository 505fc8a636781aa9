"""How time and memory grow: with the corpus, a matrix, one long text, statistics and a store."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import bertscore
from benchmarks.timing import duel
from training import rated

PARTS = ["corpus", "matrix", "skew", "window", "statistics", "store"]
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
# Runs a command, then prints its peak memory: a child's figure would include earlier children.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
)

parser = rated.parser(__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
arguments = parser.parse_args()
wmt16 = rated.read(arguments.data, "wmt16_da_to_en")
sentences = rated.sample(list(dict.fromkeys(row["candidate"] for row in wmt16)), 3000)
words = [word for sentence in sentences for word in sentence.split() if word.isalpha()]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command_on(pairs: int, *flags: str) -> tuple[float, float]:
    """Seconds and peak megabytes of the command on distinct ten-word lines."""
    generator = random.Random(pairs)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("c.txt", "r.txt")]
        for path in paths:
            lines = (" ".join(generator.choices(words, k=10)) + "\n" for _ in range(pairs))
            path.write_text("".join(lines), encoding="utf-8")
        command = [sys.executable, "-m", "bertscore", "-c", paths[0], "-r", paths[1], *flags]
        command += ["-m", SMALL, "-l", "1", "--json"]
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-c", MEASURE, *command], text=True)
        seconds = time.perf_counter() - start
    result, peak = output.strip().rsplit("\n", 1)
    assert json.loads(result)["count"] == pairs
    return seconds, float(peak)


print(duel.machine(), flush=True)
if "corpus" in arguments.only:
    (short, low), (long, high) = command_on(10_000, "--idf"), command_on(100_000, "--idf")
    print(
        f"10,000 to 100,000 pairs: {short:.0f} to {long:.0f} s ({long / short:.1f} times), "
        f"peak {low:.0f} to {high:.0f} MB ({high / low - 1:+.1%})"
    )
if "window" in arguments.only:
    # Layers run one after another, so one needs as much working memory as all of them.
    scorer = bertscore.BERTScorer(SMALL, 1)
    scorer.score(sentences[-4:], sentences[-8:-4])
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for characters in (250_000, 500_000, 1_000_000, 2_000_000):
        text = " ".join(words * 10)[:characters]
        seconds = timed(partial(scorer.score, text, sentences[0]))
        growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
        print(f"{characters:,} characters: {seconds:.1f} s, peak {growth:.0f} MB above the model")
if {"matrix", "skew"} & set(arguments.only):
    scorer = bertscore.BERTScorer(lang="en", cache_mb=0)
    scorer.score(sentences[-4:], sentences[-8:-4])
if "matrix" in arguments.only:
    rows, columns = sentences[:300], sentences[300:600]
    encoding = timed(lambda: scorer.score(rows, columns))
    matrix = timed(lambda: scorer.matrix(rows, columns))
    print(f"300 x 300: {matrix:.1f} s, encoding {encoding:.1f} s, {matrix / encoding - 1:+.0%}")
if "skew" in arguments.only:
    cands, refs, long_text = sentences[:60], sentences[60:120], " ".join(words[:420])
    apart = timed(lambda: scorer.score(cands, refs)) + timed(lambda: scorer.score(long_text, "So."))
    together = timed(lambda: scorer.score([*cands, long_text], [*refs, "So."]))
    print(f"One long text among 120 short ones: {together:.1f} s together, {apart:.1f} s apart")
if "statistics" in arguments.only:
    old, noise, ratings = np.random.default_rng(0).normal(0.9, 0.03, (3, 100_000))
    systems, groups = {"old": old, "new": (old + noise) / 2}, np.arange(100_000) % 1000
    for name, work in {
        "compare": lambda: bertscore.compare(systems),
        "correlate": lambda: bertscore.correlate(old, old + ratings),
        "correlate in 1,000 groups": lambda: bertscore.correlate(old, old + ratings, by=groups),
    }.items():
        print(f"{name}, 100,000 segments: {timed(work):.1f} s", flush=True)
if "store" in arguments.only:
    with tempfile.TemporaryDirectory() as folder:
        first, again = (command_on(100_000, "--store", f"{folder}/scores.db")[0] for _ in range(2))
    print(f"The command on 100,000 pairs with a store: {first:.0f} s, then {again:.0f} s")
