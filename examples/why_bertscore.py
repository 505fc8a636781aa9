"""Metrics that count shared words prefer the wrong sentence. Needs the `benchmarks` extra."""

import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

import bertscore

reference = "people like foreign cars"
scorer = bertscore.BERTScorer(lang="en", rescale_with_baseline=True)

print(f"reference: {reference}\n{'candidate':36}  BLEU  chrF  ROUGE-L  BERTScore")
for candidate in ["consumers prefer imported cars", "people like visiting places abroad"]:
    bleu = sacrebleu.sentence_bleu(candidate, [reference]).score
    chrf = sacrebleu.sentence_chrf(candidate, [reference]).score
    rouge = RougeScorer(["rougeL"]).score(reference, candidate)["rougeL"].fmeasure
    f1 = scorer.score(candidate, reference).f1.item()
    print(f"{candidate:36}  {bleu:4.1f}  {chrf:4.1f}  {rouge:7.3f}  {f1:9.3f}")
