"""Pairs per second and peak memory beside bert-score: warm scorers, on texts they have not seen."""

import statistics
import subprocess
import sys
import time
from typing import Any

import duel
import rated
import torch
from transformers import AutoConfig, AutoTokenizer

WORKLOADS = ["wmt16", "summaries", "systems", "single", "start"]

parser = rated.parser(__doc__)
duel.add_peer(parser)
parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS)
parser.add_argument("--model", default="roberta-large")
parser.add_argument("--layer", type=int, default=17)
parser.add_argument("--dtype", default="float32", help="ours; the peer has only float32")
parser.add_argument("--device", default="cpu")
arguments = parser.parse_args()

OPTIONS = {"model_type": arguments.model, "num_layers": arguments.layer, "device": arguments.device}
WARM_UP = [rated.sides(rated.sample(rated.read(arguments.data, "wmt15_da_to_en"), 8))]


def both(calls: list[Any], **job: Any) -> tuple[duel.Result, duel.Result]:
    common = {"calls": calls, "warm_up": job.pop("warm_up", WARM_UP), "options": OPTIONS}
    ours = duel.run("bertscore", common | job | {"options": OPTIONS | {"dtype": arguments.dtype}})
    return ours, duel.run("bert_score", common, arguments.peer)


def multiply_rate(width: int) -> float:
    """Operations per second of plain float32 products, shaped as in a layer: the median of 30."""
    torch.set_num_threads(duel.THREADS)
    x, up, down = (
        torch.randn(2048, width),
        torch.randn(width, 4 * width),
        torch.randn(4 * width, width),
    )
    hidden, out, times = x @ up, torch.empty_like(x), []
    for _ in range(30):
        start = time.perf_counter()
        torch.mm(torch.mm(x, up, out=hidden), down, out=out)
        times.append(time.perf_counter() - start)
    return 2 * 2048 * 8 * width**2 / statistics.median(times)


def report_share(texts: set[str], seconds: float) -> None:
    """Counts the linear layers' work on each distinct text's real tokens, and nothing else."""
    config = AutoConfig.from_pretrained(arguments.model)
    encoded = AutoTokenizer.from_pretrained(arguments.model)([" " + t.strip() for t in texts])
    tokens, width = sum(map(len, encoded["input_ids"])), config.hidden_size
    work = 2 * tokens * arguments.layer * (4 * width**2 + 2 * width * config.intermediate_size)
    plain = multiply_rate(width)
    print(
        f"  {tokens} tokens at {work / seconds / 1e9:.0f} GFLOP/s: "
        f"{work / seconds / plain:.0%} of the plain rate, {plain / 1e9:.0f} GFLOP/s"
    )


print(duel.machine(), flush=True)
wmt16 = rated.sample(rated.read(arguments.data, "wmt16_da_to_en"), 500)
if "wmt16" in arguments.only:
    cands, refs = rated.sides(wmt16)
    ours, peer = both([(cands, refs)])
    duel.report("WMT16, 500 pairs", ours, peer)
    if arguments.device == "cpu":
        report_share({*cands, *refs}, ours.seconds)
if "summaries" in arguments.only:
    rows = rated.sample(rated.read(arguments.data, "summeval"), 100)
    cands, refs = rated.sides(rows)
    duel.report("SummEval, 100 pairs", *both([(cands, [group[0] for group in refs])]))
if "systems" in arguments.only:
    rows = rated.read(arguments.data, "wmt17_de_en_systems")
    systems = dict.fromkeys(row["system"] for row in rows)
    calls = [rated.sides([row for row in rows if row["system"] == s][:200]) for s in systems]
    duel.report(f"{len(calls)} systems of 200 segments, a call each", *both(calls))
if "single" in arguments.only:
    calls = [rated.sides([row]) for row in wmt16[:60]]
    duel.report("One pair a call, score() against BERTScorer", *both(calls, function=True))
if "start" in arguments.only:
    runs = [both([rated.sides(wmt16[:1])], warm_up=[]) for _ in range(3)]
    ours_wall, peer_wall = (
        statistics.median(r.wall for r in side) for side in zip(*runs, strict=True)
    )
    print(f"Start to first score: {ours_wall:.1f} against {peer_wall:.1f} s (median of 3)")
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "bertscore", "--help"], check=True, capture_output=True)
    print(f"bertscore --help: {time.perf_counter() - start:.2f} s")
