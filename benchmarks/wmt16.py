"""Agreement with people on WMT16 to-English, and what a reduced precision does to it."""

import numpy as np
import rated

import bertscore

parser = rated.parser(__doc__)
parser.add_argument("--dtype", help="also score in this dtype, and report the change")
parser.add_argument("--pairs", type=int, help="use a sample for that")
arguments = parser.parse_args()

rows = rated.read(arguments.data, "wmt16_da_to_en")
plain = bertscore.BERTScorer(lang="en")
exact = rated.saved_f1(arguments.saved, plain, rows)
print(f"float32: mean Pearson r {rated.mean_pearson(rows, exact):.5f} on {len(rows)} pairs")
if arguments.dtype:
    scorer = bertscore.BERTScorer(lang="en", dtype=arguments.dtype)
    rows = rated.sample(rows, arguments.pairs)
    exact = rated.saved_f1(arguments.saved, plain, rows)
    reduced = rated.saved_f1(arguments.saved, scorer, rows)
    print(
        f"{scorer.hash}, {len(rows)} pairs: mean Pearson r {rated.mean_pearson(rows, reduced):.5f} "
        f"against {rated.mean_pearson(rows, exact):.5f}, "
        f"largest change in F1 {np.abs(reduced - exact).max():.1e}, "
        f"mean change {(reduced - exact).mean():+.1e}"
    )
