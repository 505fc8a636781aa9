"""What unrelated texts get under the light preset, and when rescaled by their references."""

import random

import bertscore
from training import rated

parser = rated.parser(__doc__)
parser.add_argument("--model", default="distilroberta-base")
arguments = parser.parse_args()

for name in ("wmt16_da_to_en", "paws_wiki_dev", "realsumm", "clinical_notes", "captions_flickr8k"):
    _, references = rated.sides(rated.read(arguments.data, name))
    groups = rated.sample(list({str(own): own for own in references}.values()), 200)
    chance = random.Random(1)
    others = [chance.choice([other for other in groups if other != own]) for own in groups]
    strangers = [own if isinstance(own, str) else chance.choice(own) for own in others]
    light = bertscore.score(strangers, groups, preset="light").f1.mean()
    rescaled = bertscore.score(
        strangers, groups, arguments.model, rescale_with_baseline="references"
    ).f1.mean()
    print(f"{name}: the light preset {light:+.3f}; by the references {rescaled:+.3f}", flush=True)
