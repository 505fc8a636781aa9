"""Whole processes, with a warm disk cache: how long until a script has its first result?"""

import argparse
import compileall
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bertscore
from benchmarks.timing import duel

PAIR = "['The bridge reopened on Monday.'], ['On Monday the bridge opened again.']"
ANSWER = "'It is by Shelley.', 'Mary Shelley', 'Who wrote Frankenstein?'"

parser = argparse.ArgumentParser(description=__doc__)
duel.add_peer(parser)
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("--sizes", type=int, nargs="*", default=[10, 100], help='pairs, for "fast"')
duel.add_release(parser)
parser.add_argument("--only", default="", help="a pattern for the names of the processes")
arguments = parser.parse_args()
compileall.compile_dir(Path(bertscore.__file__).parent, quiet=1)  # as an installation does


def script(call: str, python: str = sys.executable) -> list[str]:
    return [python, "-c", f"import {call.partition('.')[0]}; {call}"]


with tempfile.TemporaryDirectory() as folder:
    jobs = {
        "import torch": [sys.executable, "-c", "import torch"],
        "The peer, one pair": script(f"bert_score.score({PAIR}, lang='en')", arguments.peer),
        "One pair": script(f"bertscore.score({PAIR}, lang='en')"),
        'One pair, "fast"': script(f"bertscore.score({PAIR}, lang='en', dtype='fast')"),
        "The command": [
            sys.executable,
            "-m",
            "bertscore",
            "-c",
            "It rained",
            "-r",
            "Rain fell",
            "--lang",
            "en",
        ],
        "One pair from the store": script(
            f"bertscore.score({PAIR}, lang='en', store={str(Path(folder, 's'))!r})"
        ),
        "One answer": script(f"bertscore.check_answers({ANSWER})"),
        'One answer, "fast"': script(f"bertscore.check_answers({ANSWER}, dtype='fast')"),
        "One text against its source": script(f"bertscore.check_support({PAIR})"),
    }
    for size in arguments.sizes:
        texts = (
            f"*([f'{{w}} train {{n}} left the old station late that night.' for n in "
            f"range({size})] for w in ('A', 'The'))"
        )
        for dtype in ("float32", "fast"):
            jobs[f"{size} pairs, {dtype}"] = script(
                f"bertscore.score({texts}, lang='en', dtype={dtype!r})"
            )
    if arguments.release:
        compileall.compile_dir(Path(arguments.release, "bertscore"), quiet=1)
        for name in ("One pair", 'One pair, "fast"'):
            python, flag, program = jobs[name]
            first = f"import sys; sys.path.insert(0, {arguments.release!r}); "
            jobs[f"{name}, the release"] = [python, flag, first + program]
    jobs = {name: job for name, job in jobs.items() if re.search(f"import|{arguments.only}", name)}
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(arguments.rounds + 1):  # in turn, so that a drift of the machine hits all alike
        for name, command in jobs.items():
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            seconds[name].append(time.perf_counter() - start)

print(duel.machine())
medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
for name, median in medians.items():
    print(
        f"{name}: {median:.2f} s, {median / medians['import torch']:.2f} times the import "
        f"({seconds[name][0]:.1f} s in the first round)"
    )
