"""What a reduced precision does to raw F1, and to agreement with people, on WMT16 to-English."""

import numpy as np
import rated

import bertscore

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
parser.add_argument("--pairs", type=int, help="use a sample of this size, not all 3,360")
arguments = parser.parse_args()

rows = rated.sample(rated.read(arguments.data, "wmt16_da_to_en"), arguments.pairs)
for name in arguments.only:
    exact = rated.saved_f1(arguments.saved, bertscore.BERTScorer(**MODELS[name]), rows)
    print(
        f"{name}, float32, {len(rows)} pairs: mean Pearson r {rated.mean_pearson(rows, exact):.4f}"
    )
    for dtype in arguments.dtype:
        reduced = (
            bertscore.BERTScorer(**MODELS[name], dtype=dtype).score(*rated.sides(rows)).f1.numpy()
        )
        print(
            f"  {dtype}: r {rated.mean_pearson(rows, reduced):.4f}, largest change "
            f"{np.abs(reduced - exact).max():.1e}, mean change {(reduced - exact).mean():+.1e}",
            flush=True,
        )
