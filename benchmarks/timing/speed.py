"""Pairs per second and peak memory beside bert-score: warm scorers, on texts they have not seen."""

import shutil
import statistics
import timeit
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoConfig, AutoTokenizer, DebertaConfig, DebertaModel

import bertscore
from benchmarks.timing import duel
from bertscore.model.fast import FloatLinear
from training import rated

WORKLOADS = ["wmt16", "summaries", "systems", "single", "flat"]

parser = rated.parser(__doc__)
duel.add_peer(parser)
parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS)
parser.add_argument("--model", default="roberta-large")
parser.add_argument("--layer", type=int, default=17)
parser.add_argument("--dtype", nargs="+", default=["float32", "fast"], help="bert-score has one")
parser.add_argument("--pairs", type=int, default=500, help="of WMT16")
parser.add_argument("--fast-tokenizer", action="store_true", help="on both sides")
parser.add_argument("--deberta-v1", action="store_true", help="random weights in the base shape")
parser.add_argument("--device", default="cpu")
duel.add_release(parser)
arguments = parser.parse_args()

if arguments.deberta_v1:  # its vocabulary is as large as RoBERTa's, whose tokenizer stands in
    arguments.model, arguments.layer = str(arguments.saved / "deberta-v1"), 9
    shape = {"relative_attention": True, "position_biased_input": False, "pos_att_type": "c2p|p2c"}
    torch.manual_seed(0)
    DebertaModel(DebertaConfig(**shape)).save_pretrained(arguments.model)
    for file in ("vocab.json", "merges.txt"):
        shutil.copyfile(hf_hub_download("roberta-base", file), Path(arguments.model, file))
    config = Path(arguments.model, "tokenizer_config.json")
    config.write_text('{"tokenizer_class": "RobertaTokenizer", "model_max_length": 512}')

OPTIONS = {
    "model_type": arguments.model,
    "num_layers": arguments.layer,
    "device": arguments.device,
    "use_fast_tokenizer": arguments.fast_tokenizer,
}
WARM_UP = [rated.sides(rated.sample(rated.read(arguments.data, "wmt15_da_to_en"), 8))]


def duels(calls: list[Any], **job: Any) -> tuple[dict[str, duel.Result], duel.Result]:
    common = {"calls": calls, "warm_up": job.pop("warm_up", WARM_UP), "options": OPTIONS}
    ours = {}
    for dtype in arguments.dtype:
        work = common | job | {"options": OPTIONS | {"dtype": dtype}}
        ours[dtype] = duel.run("bertscore", work)
        if arguments.release:
            ours[f"{dtype}, the release"] = duel.run(
                "bertscore", work | {"path": arguments.release}
            )
    return ours, duel.run("bert_score", common, arguments.peer)


def report(name: str, calls: list[Any], **job: Any) -> dict[str, duel.Result]:
    ours, peer = duels(calls, **job)
    for dtype, result in ours.items():
        duel.report(f"{name}, {dtype}", result, peer)
    return ours


def multiply_rate(width: int) -> float:
    """Operations per second of the machine's best float32 routine, on a layer's shapes."""
    torch.set_num_threads(duel.THREADS)
    x, up, down = (
        torch.randn(768, width),
        torch.randn(4 * width, width),
        torch.randn(width, 4 * width),
    )
    first, second = (FloatLinear((w,), torch.zeros(len(w))).prepack() for w in (up, down))
    times = [
        statistics.median(timeit.repeat(routine, number=1, repeat=40))
        for routine in (lambda: x @ up.T @ down.T, lambda: second(first(x)))
    ]
    return 2 * 768 * 8 * width**2 / min(times)


def report_growth(dtype: str, rows: rated.Rows) -> None:
    """One layer, so that thousands of calls of every size are quick."""
    scorer, used = bertscore.BERTScorer(**OPTIONS | {"num_layers": 1}, dtype=dtype, cache_mb=0), []
    for call in range(2000):
        scorer.score(*rated.sides(rows[call : call + 1 + call % 12]))
        used.append(int(Path("/proc/self/statm").read_text().split()[1]) / 256)
    print(
        f"Memory in {dtype}: at most",
        *(f"{max(used[n - 500 : n]):.0f}" for n in (500, 1000, 1500, 2000)),
        "MB in each 500 calls",
    )


def report_share(texts: set[str], seconds: float) -> None:
    """Counts the linear layers' work on each distinct text's real tokens, and nothing else."""
    config = AutoConfig.from_pretrained(arguments.model)
    encoded = AutoTokenizer.from_pretrained(arguments.model)([" " + t.strip() for t in texts])
    tokens, width = sum(map(len, encoded["input_ids"])), config.hidden_size
    work = 2 * tokens * arguments.layer * (4 * width**2 + 2 * width * config.intermediate_size)
    plain = multiply_rate(width)
    print(
        f"  {tokens} tokens at {work / seconds / 1e9:.0f} GFLOP/s: "
        f"{work / seconds / plain:.0%} of the best rate, {plain / 1e9:.0f} GFLOP/s"
    )


print(duel.machine(), flush=True)
everything = rated.sample(rated.read(arguments.data, "wmt16_da_to_en"), 3360)
wmt16 = everything[: arguments.pairs]
if "wmt16" in arguments.only:
    cands, refs = rated.sides(wmt16)
    ours = report(f"WMT16, {len(wmt16)} pairs", [(cands, refs)])
    if arguments.device == "cpu" and "float32" in ours:
        report_share({*cands, *refs}, ours["float32"].seconds)
if "summaries" in arguments.only:
    cands, refs = rated.sides(rated.sample(rated.read(arguments.data, "summeval"), 100))
    report("SummEval, 100 pairs", [(cands, [group[0] for group in refs])])
if "systems" in arguments.only:
    rows = rated.read(arguments.data, "wmt17_de_en_systems")
    systems = dict.fromkeys(row["system"] for row in rows)
    calls = [rated.sides([row for row in rows if row["system"] == s][:50]) for s in systems]
    report(f"{len(calls)} systems of 50 segments, a call each", calls)
if "single" in arguments.only:
    calls = [rated.sides([row]) for row in wmt16[:60]]
    report("One pair a call, score() against BERTScorer", calls, function=True)
if "flat" in arguments.only:
    for dtype in arguments.dtype:
        report_growth(dtype, everything)
