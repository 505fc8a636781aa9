"""One side of a timing, in a process of its own: a JSON job in, a JSON result out.

It runs under our interpreter and under the peer's, so it imports neither package until told to.
"""

import importlib
import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Job = dict[str, Any]


def scoring(package: Any, job: Job) -> Callable[..., Any]:
    if job.get("function"):
        return lambda cands, refs: package.score(cands, refs, **job["options"])
    return package.BERTScorer(**job["options"]).score


def check(package: Any, job: Job) -> Callable[..., Any]:
    function = getattr(package, job["function"])
    return lambda *texts: [function(*texts, **job["options"]).probability]


def code(package: Any, job: Job) -> Callable[..., Any]:
    function = getattr(package, "code_score", package.score)
    return lambda cands, refs, sources: function(cands, refs, sources=sources, **job["options"])


def likelihood(package: Any, job: Job) -> Callable[..., Any]:
    model, masking = job["options"]["model"], job["options"]["masking"]
    if package.__name__ == "bertscore":
        ours = package.MaskedLMScorer(model)
        return lambda texts: [ours.pll(texts, masking=masking)]
    peer = package.MaskedLMScorer(model, "cpu")

    def score(texts: list[str]) -> list[list[float]]:
        step, total = job["peer_batch"], lambda values: values.sum(0).item()
        batches = (texts[start : start + step] for start in range(0, len(texts), step))
        return [[s for b in batches for s in peer.sequence_score(b, total, PLL_metric=masking)]]

    return score


def main() -> None:
    job, output = json.load(sys.stdin), sys.stdout
    sys.stdout = sys.stderr
    sys.path[:0] = filter(None, [job.get("path")])  # to run another release
    import torch

    torch.set_num_threads(job["threads"])
    kinds = {"scoring": scoring, "check": check, "code": code, "likelihood": likelihood}
    call = kinds[job["kind"]](importlib.import_module(job["package"]), job)
    for arguments in job["warm_up"]:
        call(*arguments)
    start, cpu_start = time.perf_counter(), time.process_time()
    results = [call(*arguments) for arguments in job["calls"]]
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    values = torch.cat([torch.stack([torch.as_tensor(m) for m in r]) for r in results], 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (2**20 if sys.platform == "darwin" else 2**10)
    status = Path("/proc/self/statm")
    final_mb = int(status.read_text().split()[1]) / 256 if status.exists() else peak_mb
    memory = {"peak_mb": peak_mb, "final_mb": final_mb}
    json.dump({"seconds": seconds, "cpu": cpu, **memory, "values": values.tolist()}, output)


if __name__ == "__main__":
    main()
