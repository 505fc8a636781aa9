"""In each language, the rescaled mean of unrelated sentences that its baseline has not seen."""

import numpy as np

import bertscore
from bertscore.options import catalog
from training import rated
from training.languages import BASELINE_SENTENCES, PUBLISHED, sentences_by_code

parser = rated.parser(__doc__)
parser.add_argument("--sentences", type=int, default=40, help="Each meets all the others.")
parser.add_argument("--only", nargs="+", metavar="LANG")
arguments = parser.parse_args()
means = {}
for code, sentences in sentences_by_code(arguments.data).items():
    if arguments.only and code not in arguments.only:
        continue
    if not catalog.table(f"rescaling/{code.replace('zh-Hant', 'zh')}.csv"):
        print(code, "has no baseline")
        continue
    model = catalog.MULTILINGUAL_MODEL if code == "tr" else None
    scorer = bertscore.BERTScorer(model, lang=code, rescale_with_baseline=True)
    unseen = [text for text in sentences if text not in sentences[:BASELINE_SENTENCES]]
    f1 = scorer.matrix(list(dict.fromkeys(unseen))[: arguments.sentences]).f1.numpy()
    means[code] = f1[~np.eye(len(f1), dtype=bool)].mean()
    print(f"{code}: {means[code]:+.3f}", flush=True)
for name, is_published in (("Ours", False), ("Published", True)):
    own = {code: mean for code, mean in means.items() if (code in PUBLISHED) == is_published}
    if not own:
        continue
    furthest = max(own, key=lambda code: abs(own[code]))
    within = sum(abs(mean) <= 0.05 for mean in own.values())
    print(f"{name}: {within} of {len(own)} within .05. Furthest: {furthest}, {own[furthest]:+.3f}")
