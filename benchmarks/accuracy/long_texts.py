"""Replace the last quarter of each long candidate with other text, and see whether F1 falls."""

import warnings

import bertscore
from training import rated

parser = rated.parser(__doc__)
parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--layer", type=int)
arguments = parser.parse_args()

rows = rated.read(arguments.data, "long_docs_wmt21_news")
cands, refs = rated.sides(rows)
spoiled = []
for index, row in enumerate(rows):
    other = next(r for r in rows[index:] + rows[:index] if r["doc"] != row["doc"])
    words = row["candidate"].split()
    keep = 3 * len(words) // 4
    spoiled.append(" ".join(words[:keep] + other["candidate"].split()[: len(words) - keep]))

warnings.simplefilter("ignore", bertscore.BERTScoreWarning)
for options in ({}, {"long_text": "truncate"}):
    scorer = bertscore.BERTScorer(arguments.model, arguments.layer, **options)
    drop = scorer.score(cands, refs).f1 - scorer.score(spoiled, refs).f1
    print(
        f"{scorer.hash}: F1 falls in {(drop > 1e-5).sum()} of {len(rows)}; "
        f"mean fall {drop.mean():.4f}, least {drop.min():.4f}",
        flush=True,
    )
