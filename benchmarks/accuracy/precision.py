"""What a reduced precision does to raw F1, and to agreement with people, on WMT16 or WMT17."""

import numpy as np

import bertscore
from training import rated

MODELS = {
    "roberta-large": {"lang": "en"},
    "mbert": {"model_type": "bert-base-multilingual-cased"},
    "xlm-r": {"model_type": "xlm-roberta-base"},
    "distilbert": {"model_type": "distilbert-base-uncased"},
    "mdeberta": {"model_type": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", "num_layers": 10},
    "robust": {"preset": "robust"},
    "robust-multilingual": {"preset": "robust", "lang": "mul"},
}

parser = rated.parser(__doc__)
parser.add_argument("--dtype", nargs="+", default=["int8"])
parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
parser.add_argument("--pairs", type=int, help="use a sample of this size")
parser.add_argument("--set", default="wmt16_da_to_en", help="or wmt17_de_en_systems")
arguments = parser.parse_args()

rows = rated.sample(rated.read(arguments.data, arguments.set), arguments.pairs)
for name in arguments.only:
    exact = rated.saved_f1(arguments.saved, bertscore.BERTScorer(**MODELS[name]), rows)
    for dtype in arguments.dtype:
        scorer = bertscore.BERTScorer(**MODELS[name], dtype=dtype)
        change = scorer.score(*rated.sides(rows)).f1.numpy() - exact
        line = (
            f"{name}, {dtype}, {len(rows)} pairs: largest change {np.abs(change).max():.1e}, "
            f"99% under {np.quantile(np.abs(change), 0.99):.1e}, mean {change.mean():+.1e}"
        )
        if "human" in rows[0]:
            before, after = (rated.mean_pearson(rows, exact + moved) for moved in (0, change))
            line += f"; mean Pearson r from {before:.4f} to {after:.4f}"
        print(line, flush=True)
