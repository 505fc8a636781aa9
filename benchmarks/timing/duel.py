"""Run the same job with this package and with a peer, each in a fresh process."""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

THREADS = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
OURS, PEER, RELEASE = "This release", "bert-score", "The earlier release"


class Result(NamedTuple):
    seconds: float  # in the timed calls
    cpu: float  # seconds of CPU time in them
    wall: float  # from the start of the process to its end
    peak_mb: float
    final_mb: float  # after the last call
    values: NDArray[Any]  # (measures, items)


def add_peer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer", required=True, help="the Python of the peer's environment")


def add_release(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--release", help="a checkout of an earlier release, to run as well")


def machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}
    flags = [
        f
        for f in ("avx2", "avx512f", "avx512_vnni", "avx512_bf16", "amx_bf16")
        if f in fields.get("flags", "")
    ]
    name = fields.get("model name", platform.processor())
    return f"{name}, family {fields.get('cpu family', '?')} ({', '.join(flags)}), {THREADS} threads"


def ask(worker: str, job: dict[str, Any], python: str) -> Any:
    """What one of the scripts beside this one answers to a `job`."""
    command = [python, str(Path(__file__).with_name(worker))]
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{job['package']} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout)


def run(package: str, job: dict[str, Any], python: str = sys.executable) -> Result:
    job = {"kind": "scoring", "threads": THREADS, "warm_up": [], **job, "package": package}
    start = time.perf_counter()
    result = ask("worker.py", job, python)
    wall = time.perf_counter() - start
    return Result(**result | {"wall": wall, "values": np.array(result["values"])})


def every_side(job: dict[str, Any], arguments: argparse.Namespace) -> dict[str, Result]:
    sides = {OURS: run("bertscore", job), PEER: run("bert_score", job, arguments.peer)}
    if arguments.release:
        sides[RELEASE] = run("bertscore", job | {"path": arguments.release})
    return sides


def report(name: str, ours: Result, peer: Result) -> None:
    count = ours.values.shape[1]
    print(
        f"{name}: {count / ours.seconds:.2f} against {count / peer.seconds:.2f} per second, "
        f"{peer.seconds / ours.seconds:.2f} times; peak {ours.peak_mb:.0f} against "
        f"{peer.peak_mb:.0f} MB, at the end {ours.final_mb:.0f} against {peer.final_mb:.0f}; "
        f"largest difference {np.abs(ours.values - peer.values).max():.1e}",
        flush=True,
    )
