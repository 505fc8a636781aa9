"""Pairs a CPU second with a model that costs nothing: the most that any accelerator could give.

The model has roberta-large's tokenizer, and one layer of width 8. Everything runs on one core.
"""

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import tokenizers
import torch
import transformers
from huggingface_hub import hf_hub_download

from benchmarks.timing import duel
from training import rated

parser = rated.parser(__doc__)
duel.add_peer(parser)
duel.add_release(parser)
parser.add_argument("--rounds", type=int, default=3)
arguments = parser.parse_args()
os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

files = "wmt15_da_to_en", "wmt16_da_to_en", "paws_wiki_dev"
cands, refs = rated.sides([row for name in files for row in rated.read(arguments.data, name)])
warm_up = rated.sides(rated.read(arguments.data, "stsb_dev")[:200])


def tokenizer_seconds() -> float:
    """The Rust tokenizer alone, on the distinct texts."""
    tokenizer = tokenizers.Tokenizer.from_file(hf_hub_download("roberta-large", "tokenizer.json"))
    texts = [" " + text for text in dict.fromkeys([*cands, *refs])]
    start = time.process_time()
    for first in range(0, len(texts), 1024):
        [encoded.ids for encoded in tokenizer.encode_batch_fast(texts[first : first + 1024])]
    return time.process_time() - start


with tempfile.TemporaryDirectory() as folder:
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.AutoConfig.from_pretrained("roberta-large", num_hidden_layers=1, **sizes)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    for name in ("vocab.json", "merges.txt", "tokenizer_config.json"):
        shutil.copyfile(hf_hub_download("roberta-large", name), Path(folder, name))
    options = {"model_type": folder, "num_layers": 1, "device": "cpu"}
    job = {"options": options, "calls": [(cands, refs)], "warm_up": [warm_up], "threads": 1}
    rounds = [duel.every_side(job, arguments) for _ in range(arguments.rounds)]

print(duel.machine().rpartition(",")[0], f"on one core, {len(cands):,} pairs")
seconds = {side: statistics.median(each[side].cpu for each in rounds) for side in rounds[0]}
ours = rounds[0][duel.OURS]  # By default it cleans a few of the texts, which the peer does not.
for side, result in rounds[0].items():
    print(
        f"{side}: {len(cands) / seconds[side]:,.0f} pairs a CPU second, "
        f"{seconds[duel.PEER] / seconds[side]:.1f} times the peer; peak {result.peak_mb:.0f} MB; "
        f"largest difference from this release {abs(result.values - ours.values).max():.1e}"
    )
share = statistics.median(tokenizer_seconds() for _ in rounds) / seconds[duel.OURS]
print(f"The tokenizer alone takes {share:.0%} of our time.")
