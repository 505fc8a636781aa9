"""Pseudo-log-likelihood: speed and equality beside minicons, or else accuracy on BLiMP."""

import numpy as np

import bertscore
from benchmarks.timing import duel
from training import rated

parser = rated.parser(__doc__)
parser.add_argument("--peer", help="a Python with minicons: compare with it instead")
parser.add_argument("--model", default="roberta-base")
parser.add_argument("--per-paradigm", type=int, default=30)
arguments = parser.parse_args()

blimp = rated.read(arguments.data, "blimp_30")
if arguments.peer:
    print(duel.machine())
    short = [row["good"] for row in rated.sample(blimp, 64)]
    news = [
        row["reference"] for row in rated.sample(rated.read(arguments.data, "wmt16_da_to_en"), 8)
    ]
    for name, texts, masking in [("BLiMP", short, "original"), ("WMT16", news, "within_word_l2r")]:
        job = {"kind": "likelihood", "options": {"model": arguments.model, "masking": masking}}
        job |= {"warm_up": [[["A first sentence to warm up."]]], "calls": [[texts]]}
        # minicons pads a batch to its longest text, so it is given the better of two sizes.
        peers = [
            duel.run("minicons.scorer", job | {"peer_batch": n}, arguments.peer) for n in (1, 8)
        ]
        best = min(peers, key=lambda result: result.seconds)
        duel.report(f"{len(texts)} {name} sentences, {masking}", duel.run("bertscore", job), best)
else:
    paradigms = dict.fromkeys(row["paradigm"] for row in blimp)
    groups = ([row for row in blimp if row["paradigm"] == name] for name in paradigms)
    rows = [row for group in groups for row in group[: arguments.per_paradigm]]
    scorer = bertscore.MaskedLMScorer(arguments.model)
    good, bad = (scorer.pll([row[side] for row in rows]).numpy() for side in ("good", "bad"))
    print(f"{arguments.model}: {np.mean(good > bad):.1%} of {len(rows)} pairs")
