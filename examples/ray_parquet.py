"""Score Parquet files on Ray. Needs the `ray` extra.

    python examples/ray_parquet.py INPUT OUTPUT_FOLDER

INPUT is a file or a folder with the columns candidate and reference.
"""

import sys

import ray

from bertscore.integrations.ray import score_dataset

if len(sys.argv) != 3:
    sys.exit(__doc__)
dataset = ray.data.read_parquet(sys.argv[1])
scored = score_dataset(dataset, model_type="distilroberta-base", idf=True, actors=2)
scored.write_parquet(sys.argv[2])
