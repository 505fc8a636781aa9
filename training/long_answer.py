"""Choose the constants of preset="long_answer" by cross-validation, and set it beside simpler ones.

A pair's figure is the second answer's score less the first's. Two people rated each pair, and
each rating is a point. The folds and the intervals go by pair.
"""

import warnings
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from rouge_score.rouge_scorer import RougeScorer

import bertscore
from bertscore.checks import long_answer
from bertscore.checks.long_answer import RECIPE
from bertscore.scorer import BERTScorer
from training import rated
from training.moments import moments_of

RATINGS = ["correctness", "completeness", "overall"]  # for precision, recall and F1
COMMON, FLOORS, FOLDS = [2.0, 4.0, 6.0], [0.2, 0.3, 0.4], 5
UNRELATED = 0.05  # the most that an unrelated answer may get on average

parser = rated.training_parser(__doc__)
parser.add_argument("--moments", action="store_true", help="first write the vectors' moments")
parser.add_argument("--entailment", action="store_true", help="also try check_support's evidence")
parser.add_argument("--plain", nargs="*", default=["distilroberta-base", "roberta-large"])
arguments = parser.parse_args()
warnings.simplefilter("ignore", bertscore.BERTScoreWarning)
pairs = rated.read(arguments.data, "long_answers")
answers = [pair[side] for side in ("first", "second") for pair in pairs]
gold, questions = ([pair[name] for pair in pairs] * 2 for name in ("reference", "question"))
human = np.array([[pair[rating] for pair in pairs] for rating in RATINGS], float)
scorer = bertscore.BERTScorer(preset="long_answer", cache_mb=2000)
draws = np.random.default_rng(0).integers(0, len(pairs), (1000, len(pairs)))


def changes(scores: Any) -> Any:
    """(measures, pairs)."""
    first, second = np.split(np.array([np.asarray(measure) for measure in scores], float), 2, -1)
    return second - first


def pearson(change: Any, ratings: Any, control: Any = None) -> float:
    """With a `control`, of what is left of both when it is held fixed."""
    points = np.stack([np.repeat(change, ratings.shape[1]), ratings.ravel()])
    if control is not None:
        fixed = np.repeat(control, ratings.shape[1], -1)
        fixed = np.vstack([fixed, np.ones(points.shape[1])])
        points = points - np.linalg.lstsq(fixed.T, points.T)[0].T @ fixed
    return float(np.corrcoef(points)[0, 1])


def report(name: str, change: Any, control: Any = None) -> None:
    cells = []
    for values, ratings in zip(change, human, strict=True):
        spread = [
            pearson(values[draw], ratings[draw], None if control is None else control[:, draw])
            for draw in draws
        ]
        low, high = np.quantile(spread, [0.025, 0.975])
        cells.append(f"{pearson(values, ratings, control):.3f} ({low:.2f} to {high:.2f})")
    print(f"{name}: {' | '.join(cells)}", flush=True)


def cross_validated(options: dict[Any, Any]) -> Any:
    """Each fold's changes, from the option that is best on the other folds. Ten shuffles."""
    results = []
    for seed in range(10):
        folds, held_out = np.random.default_rng(seed).permutation(len(pairs)) % FOLDS, 0
        for fold in range(FOLDS):
            best = options[best_option(options, folds != fold)]
            held_out += best / best.std(1, keepdims=True) * (folds == fold)
        results.append(list(map(pearson, held_out, human)))
    return np.mean(results, 0).round(3)


def best_option(options: dict[Any, Any], rows: Any) -> Any:
    return max(options, key=lambda key: sum(map(pearson, options[key][:, rows], human[:, rows])))


def variant_scorer(common: float, floor: float) -> Any:
    weights = long_answer.rarity(scorer.metric.embedder.tokenizer, common)
    recipe = RECIPE._replace(common=common, floor=floor)
    return BERTScorer.from_metric(replace(scorer.metric, recipe=recipe, plain_weights=weights))


if arguments.moments:  # They use no rating.
    moments = moments_of(scorer.metric, scorer.metric.tokenize(gold[: len(pairs)]).pieces)
    rated.write_moments(arguments.output / RECIPE.moments, moments)

options = {}
for common, floor in product(COMMON, FLOORS):
    variant = variant_scorer(common, floor)
    change = changes(variant.score(answers, gold, questions=questions))
    strangers = np.roll(answers, -len(pairs) // 2).tolist()
    unrelated = variant.score(strangers, gold, questions=questions).f1.mean()
    print(
        common, floor, np.round(list(map(pearson, change, human)), 3), f"unrelated {unrelated:.3f}"
    )
    if unrelated <= UNRELATED:
        options[common, floor] = change
print("Best:", best_option(options, slice(None)), "Cross-validated:", cross_validated(options))

scores = scorer.score(answers, gold, questions=questions)
counts = np.array([len(answer.split()) for answer in answers])
lengths = changes([counts, np.log1p(counts)])
report("long_answer", changes(scores))
report("The same, with length held fixed", changes(scores), lengths)
report("Without the questions", changes(scorer.score(answers, gold)))
report("Length alone", lengths[[1, 1, 1]])
rouge = RougeScorer(["rougeL"], use_stemmer=True)
by_row = [rouge.score(*pair)["rougeL"] for pair in zip(gold, answers, strict=True)]
report("ROUGE-L", changes(zip(*by_row, strict=True)))
for model in arguments.plain:
    report(model, changes(bertscore.score(answers, gold, model)))

for name, padded in {
    "Said twice": [f"{answer}\n\n{answer}" for answer in answers],
    "With the question": [
        f"{q} {answer}\n\n{q}" for q, answer in zip(questions, answers, strict=True)
    ],
}.items():
    gains = scorer.score(padded, gold, questions=questions).f1 - scores.f1
    print(f"{name}: F1 moves by {gains.mean():+.4f} on average, and by {gains.max():+.4f} at most")

if arguments.entailment:
    supported = bertscore.check_support(answers, gold, questions=questions, dtype="fast").supported
    mixes = {}
    for share in (0, 0.1, 0.25, 0.5, 1):
        precision = (1 - share) * scores.precision + share * supported
        f1 = 2 * precision * scores.recall / (precision + scores.recall + 1e-9)
        mixes[share] = changes([precision, scores.recall, f1])
    print("With entailment:", best_option(mixes, slice(None)), cross_validated(mixes))
