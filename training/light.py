"""Write the English light preset's moments, and print its floor and its agreement with people.

The floor goes into light-floors.csv. Only the "fit" halves are read. To try another recipe, give
other layers or another power, and another folder as --output.
"""

import numpy as np

import bertscore
from bertscore.metric.variants import light
from training import rated
from training.jobs import JOBS
from training.moments import moments_of

TEXTS_OF_A_JOB = 120

parser = rated.training_parser(__doc__)
parser.add_argument("--layers", type=int, nargs="+", default=light.ENGLISH.layers)
parser.add_argument("--power", type=float, default=light.ENGLISH.power)
parser.add_argument("--only-moments", action="store_true")
arguments = parser.parse_args()

path = arguments.output.resolve() / light.ENGLISH.moments
light.ENGLISH = light.ENGLISH._replace(
    layers=tuple(arguments.layers), power=arguments.power, moments=str(path)
)
light.floors()["en"] = 0.0
fit = {job: job.rows(arguments.data, "fit") for job in JOBS}
scorer = bertscore.BERTScorer(preset="light")
texts = [row["candidate"] for rows in fit.values() for row in rated.sample(rows, TEXTS_OF_A_JOB)]
rated.write_moments(path, moments_of(scorer.metric, scorer.metric.tokenize(texts)))

sentences = rated.sample([row["reference"] for job in JOBS[:2] for row in fit[job]], 1000)
print(f"floor={scorer.score(sentences[1:], sentences[:-1]).f1.mean():.3f}")
if not arguments.only_moments:
    found = {}
    for job, rows in fit.items():
        scores = getattr(scorer.score(*rated.sides(rows)), job.measure).numpy()
        found[job] = job.correlation(rows, scores)
        print(f"{job.title}: {found[job]:.3f}", flush=True)
    print(f"Mean: {np.mean(list(found.values())):.3f}")
