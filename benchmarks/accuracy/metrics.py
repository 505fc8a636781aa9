"""BERTScore beside BLEU, chrF and ROUGE-L: agreement with people, and time."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

import bertscore
from benchmarks.timing import duel
from training import rated

arguments = rated.parser(__doc__).parse_args()
scorer, rouge = bertscore.BERTScorer(lang="en"), RougeScorer(["rougeL"], use_stemmer=True)
LEXICAL: dict[str, Callable[[str, list[str]], float]] = {
    "BLEU": lambda text, refs: sacrebleu.sentence_bleu(text, refs).score,
    "chrF": lambda text, refs: sacrebleu.sentence_chrf(text, refs).score,
    "ROUGE-L": lambda text, refs: rouge.score_multi(refs, text)["rougeL"].fmeasure,
}


def lexical(name: str, rows: rated.Rows) -> Any:
    pairs = zip(*rated.sides(rows), strict=True)
    return np.array([LEXICAL[name](c, [r] if isinstance(r, str) else r) for c, r in pairs])


wmt16, summaries = rated.read(arguments.data, "wmt16_da_to_en"), rated.summaries(arguments.data, 10)
TESTS = [
    ("WMT16, mean Pearson r", wmt16, rated.mean_pearson),
    *(
        (f"SummEval {aspect}, Spearman", summaries, lambda r, s, a=field: rated.spearman(r, s, a))
        for aspect, field in [("relevance", "human"), ("consistency", "consistency")]
    ),
    ("STS-B, Spearman", rated.half(arguments.data, "stsb_dev", 1, 750), rated.spearman),
    ("PAWS, ROC AUC", rated.half(arguments.data, "paws_wiki_dev", 1, 600), rated.roc_auc),
]
print(f"| Data | Pairs | {' | '.join(LEXICAL)} | BERTScore |")
for title, rows, measure in TESTS:
    each = [
        *(lexical(name, rows) for name in LEXICAL),
        rated.saved_f1(arguments.saved, scorer, rows),
    ]
    print(
        f"| {title} | {len(rows)} | {' | '.join(f'{measure(rows, s):.3f}' for s in each)} |",
        flush=True,
    )

rows, rates = rated.sample(rated.read(arguments.data, "wmt15_da_to_en"), 100), []
for name in [*LEXICAL, None]:
    start = time.perf_counter()
    lexical(name, rows) if name else scorer.score(*rated.sides(rows))
    rates.append(f"{len(rows) / (time.perf_counter() - start):.1f}")
print(f"| Sentence pairs per second | {len(rows)} | {' | '.join(rates)} |\n{duel.machine()}")
