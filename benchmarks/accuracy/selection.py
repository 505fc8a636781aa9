"""The chrF of minimum-Bayes-risk choices among the WMT17 systems, beside a random choice."""

import random
from collections import defaultdict

import sacrebleu

import bertscore
from training import rated

parser = rated.parser(__doc__)
parser.add_argument("--model", default="distilroberta-base")
parser.add_argument("--segments", type=int, default=200)
arguments = parser.parse_args()

by_segment = defaultdict(list)
for row in rated.read(arguments.data, "wmt17_de_en_systems"):
    by_segment[row["segment"]].append(row)
segments = rated.sample(list(by_segment.values()), arguments.segments)
outputs = [[row["candidate"] for row in rows] for rows in segments]
scorer, generator = bertscore.BERTScorer(arguments.model), random.Random(0)


def chrf(chosen: list[str]) -> float:
    return sacrebleu.corpus_chrf(chosen, [[rows[0]["reference"] for rows in segments]]).score


at_random = [chrf([generator.choice(texts) for texts in outputs]) for _ in range(20)]
print(f"select, {scorer.hash}: {chrf([t[bertscore.select(t, scorer)] for t in outputs]):.1f}")
print(
    f"random, mean of 20: {sum(at_random) / 20:.1f} ({min(at_random):.1f} to {max(at_random):.1f})"
)
print(f"best single system: {max(chrf(list(texts)) for texts in zip(*outputs, strict=True)):.1f}")
