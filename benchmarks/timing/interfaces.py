"""Each feature through each interface, on a small and a large input, beside the peer.

Each case is warmed up, and then given sentences that no cache has seen.
"""

import os
import sys

from benchmarks.timing import duel
from training import rated

CASES = 13

parser = rated.parser(__doc__)
duel.add_peer(parser)
duel.add_release(parser)
parser.add_argument("--model", default="distilroberta-base")
parser.add_argument("--sizes", type=int, nargs=2, default=[10, 200], help="multiples of ten")
arguments = parser.parse_args()
os.environ["MPLBACKEND"] = "agg"

rows = rated.read(arguments.data, "paws_wiki_dev") + rated.read(arguments.data, "stsb_dev")
distinct = {row["reference"]: row for row in {row["candidate"]: row for row in rows}.values()}
fresh = iter(rated.sample(list(distinct.values()), len(distinct)))
inputs = [
    [rated.sides([next(fresh) for _ in range(size)]) for size in (10, *arguments.sizes)]
    for _ in range(CASES)
]
job = {"inputs": inputs, "options": {"model_type": arguments.model}}
sides = {
    duel.OURS: duel.ask("interface_worker.py", job | {"package": "bertscore"}, sys.executable),
    duel.PEER: duel.ask("interface_worker.py", job | {"package": "bert_score"}, arguments.peer),
}
sides[duel.PEER]["The stand-in"] = sides[duel.PEER]["`score`"]
if arguments.release:
    earlier = job | {"package": "bertscore", "path": arguments.release}
    sides[duel.RELEASE] = duel.ask("interface_worker.py", earlier, sys.executable)

ours = sides.pop(duel.OURS)
print(duel.machine(), arguments.model)
titles = [f"{size} pairs: {title}" for size in arguments.sizes for title in ["seconds", *sides]]
print("| Interface |", " | ".join(titles), "|")
for name, times in ours.items():
    cells = []
    for size, seconds in enumerate(times):
        ratios = [f"{s[name][size] / seconds:.1f}" if name in s else "" for s in sides.values()]
        cells += [f"{seconds:.2f}", *ratios]
    print(f"| {name} |", " | ".join(cells), "|")
