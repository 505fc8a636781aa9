"""Pairs a second of the presets on each job, beside the peer with its defaults.

The peer's model is roberta-large, so it is also run on the light preset's.
"""

from benchmarks.timing import duel
from bertscore.metric.variants.light import ENGLISH
from training import rated
from training.jobs import JOBS, WMT16

# So many segments or documents, which take the peer about half a minute.
UNITS = dict(zip([WMT16, *JOBS[1:]], [200, 300, 3, 4, 60, 20], strict=True))

parser = rated.parser(__doc__)
duel.add_peer(parser)
parser.add_argument("--only", nargs="+", default=[job.file for job in UNITS])
arguments = parser.parse_args()

print(duel.machine())
warm_up = [rated.sides(rated.sample(rated.read(arguments.data, "paws_wiki_dev"), 8))]
for job, units in UNITS.items():
    if job.file not in arguments.only:
        continue
    rows = job.sample(job.rows(arguments.data, "report"), units)
    work = {"calls": [rated.sides(rows)], "warm_up": warm_up}
    peer = duel.run("bert_score", work | {"options": {"lang": "en"}}, arguments.peer).seconds
    print(f"{job.title}, {len(rows)} rows: the peer scores {len(rows) / peer:.1f} a second")
    # The warm-up is long enough for the weights to be prepacked, as in any real evaluation.
    work["warm_up"] = [rated.sides(rated.sample(rated.read(arguments.data, "paws_wiki_dev"), 100))]
    same = {"model_type": ENGLISH.model, "num_layers": ENGLISH.layers[-1]}
    on_same = duel.run("bert_score", work | {"options": same}, arguments.peer).seconds
    for dtype in ("float32", "fast"):
        ours = duel.run("bertscore", work | {"options": {"preset": "light", "dtype": dtype}})
        print(
            f"  Light, {dtype}: {peer / ours.seconds:.1f} times, and "
            f"{on_same / ours.seconds:.1f} times the peer on the same model",
            flush=True,
        )
