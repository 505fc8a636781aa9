"""CodeBERTScore on CoNaLa: agreement with people, and equality with code-bert-score."""

import numpy as np
import sacrebleu

import bertscore
from benchmarks.timing import duel
from training import rated

parser = rated.parser(__doc__)
parser.add_argument("--peer", help="a Python with code-bert-score: compare with it instead")
parser.add_argument("--model", default="roberta-base")
parser.add_argument("--layer", type=int, default=10)
parser.add_argument("--rows", type=int, help="use a sample")
arguments = parser.parse_args()

rows = rated.sample(rated.read(arguments.data, "code_conala"), arguments.rows)
rows.sort(key=lambda row: row["doc"])
options = {"model_type": arguments.model, "num_layers": arguments.layer}
if not arguments.peer:
    chrf = [sacrebleu.sentence_chrf(row["candidate"], row["references"]).score for row in rows]
    print(f"chrF: Spearman {rated.spearman(rows, np.array(chrf)):.3f}")

for with_sources in (False, True):
    if not arguments.peer:
        sources = [row["source"] for row in rows] if with_sources else None
        scores = bertscore.code_score(*rated.sides(rows), sources=sources, **options)
        found = [f"{n} {rated.spearman(rows, s.numpy()):.3f}" for n, s in scores._asdict().items()]
        print(f"sources={with_sources}: Spearman {', '.join(found)}", flush=True)
        continue
    pairs = list(
        dict.fromkeys((r["candidate"], one, r["source"]) for r in rows for one in r["references"])
    )
    cands, refs, sources = zip(*pairs, strict=True)
    job = {
        "kind": "code",
        "options": options,
        "calls": [(cands, refs, sources if with_sources else None)],
    }
    ours, peer = duel.run("bertscore", job), duel.run("code_bert_score", job, arguments.peer)
    gaps = np.abs(ours.values - peer.values).max(0)
    print(f"sources={with_sources}: {(gaps <= 1e-5).sum()} of {len(pairs)} pairs within 1e-5")
    for source in dict.fromkeys(sources[index] for index in np.flatnonzero(gaps > 1e-5)):
        tasks = {row["doc"] for row in rows if row["source"] == source}
        print(f"  differs in task {tasks}: {source}", flush=True)
