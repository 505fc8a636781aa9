"""The time of the results table's statistics, beside that of scoring its texts."""

import time
import warnings

import numpy as np

import bertscore
from benchmarks.timing import duel
from training import rated

SYSTEMS, SUBSETS = 10, 10

parser = rated.parser(__doc__)
parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="segments")
arguments = parser.parse_args()
warnings.simplefilter("ignore", bertscore.BERTScoreWarning)

print(duel.machine())
rows = rated.sample(rated.read(arguments.data, "wmt16_da_to_en"), 104)
seconds_a_text = rated.seconds(bertscore.BERTScorer(lang="en"), rows) / (2 * 100)
generator = np.random.default_rng(0)
for size in arguments.sizes:
    hardness = generator.normal(0.9, 0.03, size)
    systems = {n: hardness + generator.normal(0, 0.01, (3, size)) for n in range(SYSTEMS)}
    start = time.perf_counter()
    bertscore.compare({n: tuple(own) for n, own in systems.items()}, by=np.arange(size) % SUBSETS)
    seconds = time.perf_counter() - start
    scoring = seconds_a_text * size * (SYSTEMS + 1)  # Each reference is encoded once.
    print(
        f"{size:,} segments: {seconds:.1f} s, which is {seconds / scoring:.2%} of the "
        f"{scoring:,.0f} s that roberta-large would take at its rate on 100 pairs",
        flush=True,
    )
