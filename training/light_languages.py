"""Write the multilingual light preset's moments, and each language's floor."""

import numpy as np

import bertscore
from bertscore.metric.variants import light
from bertscore.options.languages import language_code
from training import rated
from training.moments import moments_of

# The languages that the model was trained on (Reimers and Gurevych 2020), as NTREX names them.
LANGUAGES = """arb bul cat ces dan deu ell spa est fas fin fra glg guj heb hin hrv hun hye ind ita
jpn kat kor kmr lit lav mkd mon mar msa mya nob nld pol por ron rus slk slv sqi srp-Cyrl swe tha
tur ukr urd vie zho-CN zho-TW""".split()
FOR_MOMENTS, FOR_A_FLOOR = 12, 48  # sentences of each language

arguments = rated.training_parser(__doc__).parse_args()
rows = rated.read(arguments.data, "sentences_by_language")
sentences = {
    language_code(row["language"]): rated.sample(row["sentences"], FOR_A_FLOOR)
    for row in rows
    if row["language"] in LANGUAGES
}
path = arguments.output.resolve() / light.MULTILINGUAL.moments
light.MULTILINGUAL = light.MULTILINGUAL._replace(moments=str(path))
floors = {lang: light.floors()[lang] for lang in ("en", "en-sci")}
light.floors()["de"] = 0.0
scorer = bertscore.BERTScorer(preset="light", lang="de")  # Only the floor depends on lang.

texts = [text for own in sentences.values() for text in own[:FOR_MOMENTS]]
moments = moments_of(scorer.metric, scorer.metric.tokenize(texts))
deviations = moments[1].view(len(light.MULTILINGUAL.layers), -1)
deviations.clamp_(min=deviations.median(1, keepdim=True).values / 4)  # Some hardly vary.
rated.write_moments(path, moments)

for lang, own in sorted(sentences.items()):
    floors[lang] = scorer.matrix(own).f1.numpy()[~np.eye(len(own), dtype=bool)].mean()
lines = ["lang,floor", *(f"{lang},{floor:.3f}" for lang, floor in floors.items()), ""]
(arguments.output / "light-floors.csv").write_text("\n".join(lines))
