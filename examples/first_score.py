"""Score two candidates, and print the overall result with the configuration to quote."""

import bertscore

candidates = ["It rained all day.", "The train left on time."]
references = ["Rain fell from morning to night.", "The train departed punctually."]

scorer = bertscore.BERTScorer(lang="en", rescale_with_baseline=True)
precision, recall, f1 = scorer.score(candidates, references)
for candidate, value in zip(candidates, f1, strict=True):
    print(f"{value:.3f}  {candidate}")
print(f"mean F1 {f1.mean():.3f}  {scorer.hash}")
