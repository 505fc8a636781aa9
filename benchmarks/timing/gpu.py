"""Pairs a second on a GPU in each dtype, beside the peer, and the largest change from the CPU.

With --random, it needs no download: the model has roberta-large's shape and random weights.
"""

import argparse
import random
import shutil
import tempfile

import numpy as np
import torch
import transformers

from benchmarks.timing import duel
from training import rated

parser = argparse.ArgumentParser(description=__doc__)
duel.add_peer(parser)
parser.add_argument("--device", default="cuda")
parser.add_argument("--pairs", type=int, default=6000)
parser.add_argument("--random", action="store_true")
arguments = parser.parse_args()

chance = random.Random(0)
cases = rated.read(rated.CASES, "contrasts")
WORDS = [word for case in cases for word in case["reference"].split()]
# The tiny vocabulary of the random model cuts a word into about three tokens.
LONGEST = 16 if arguments.random else 45


def pairs(count: int) -> list[list[str]]:
    return [
        [" ".join(chance.choices(WORDS, k=chance.randint(3, LONGEST))) for _ in range(count)]
        for _ in range(2)
    ]


with tempfile.TemporaryDirectory() as folder:
    model = "roberta-large"
    if arguments.random:
        model = shutil.copytree(
            rated.CASES.parents[1] / "tests/data/tiny/roberta", f"{folder}/roberta"
        )
        sizes = {"hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 16}
        config = transformers.AutoConfig.from_pretrained(
            model, num_hidden_layers=17, initializer_range=0.02, **sizes
        )
        transformers.AutoModel.from_config(config).save_pretrained(model)
    options = {"model_type": model, "num_layers": 17, "device": arguments.device}
    texts = pairs(arguments.pairs)
    job = {"warm_up": [pairs(500)], "calls": [texts]}
    print(
        torch.cuda.get_device_name() if arguments.device == "cuda" else arguments.device,
        duel.machine(),
    )
    peer = duel.run("bert_score", job | {"options": options}, arguments.peer)
    sample = {"calls": [[side[:200] for side in texts]], "options": options | {"device": "cpu"}}
    on_cpu = duel.run("bertscore", sample).values
    for dtype in ("float32", "bfloat16", "float16"):
        ours = duel.run("bertscore", job | {"options": options | {"dtype": dtype}})
        duel.report(dtype, ours, peer)
        print(
            "  Largest change from the CPU, in 200 pairs: "
            f"{np.abs(ours.values[:, :200] - on_cpu).max():.1e}"
        )
