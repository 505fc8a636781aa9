"""Train a head of check_answers, on answers that people rated and on synthetic cases."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.checks import answers
from bertscore.checks.answer_features import AnswerFeatures
from bertscore.checks.answer_parsing import parse
from bertscore.checks.models.classifiers import HeadClassifier, ModelInput
from bertscore.checks.models.head import TrainedHead
from bertscore.checks.rows import answer_rows
from bertscore.checks.settings import CheckSettings
from training import download, head_training, rated, upstream
from training.cases import answer_cases
from training.head_training import Recipe

RECIPES = {
    "english": Recipe(layers=[16, 20, 24], epochs=8, weight_decay=20, shift=0.2),
    "multilingual": Recipe(layers=[8, 10, 12], epochs=12, weight_decay=20, scale=0.9, shift=0.3),
}
CASES_IN_OTHER_LANGUAGES = {"english": 20, "multilingual": 260}
# How many times a row counts. These synthetic kinds are what a policy would try for a reward.
TRIVIA_WEIGHT = 2
SYNTHETIC_WEIGHTS = dict.fromkeys(["padded", "listing", "refusal", "dismissal"], 4)


def loss(logits: Tensor, are_wrong: Sequence[bool]) -> Tensor:
    targets = torch.tensor(are_wrong, dtype=torch.float32)
    return F.binary_cross_entropy_with_logits(logits[:, 0], targets, reduction="sum")


def examples(check: answers.AnswerCheck, rows: rated.Rows) -> Iterator[tuple[ModelInput, bool]]:
    """Of the rows that the parsers leave to the model, with whether each is wrong."""
    columns = ([row[name] for row in rows] for name in ("candidate", "references", "question"))
    for row, checked in zip(rows, answer_rows(*columns), strict=True):
        parsed = parse(checked, check.settings)
        if parsed.settled is None:
            yield check.build_input(parsed).model_input, not row["human"]


def trained_head(classifier: HeadClassifier, rows: rated.Rows, recipe: Recipe) -> TrainedHead:
    inputs, labels = zip(
        *examples(answers.AnswerCheck(CheckSettings(), classifier), rows), strict=True
    )
    encoded = head_training.encode_all(classifier, inputs)
    return classifier.head._replace(
        features=[*classifier.head.features, *AnswerFeatures._fields],
        weights=head_training.train(encoded, labels, loss, 1, recipe),
    )


def main() -> None:
    parser = head_training.parser(__doc__)
    parser.add_argument("--rated", type=Path, help="for English, the folder with answers_nq.jsonl")
    arguments = parser.parse_args()
    if arguments.languages == "english" and not arguments.rated:
        parser.error("The English head needs --rated. See training/README.md.")
    data, recipe = download.fetch(arguments.data), RECIPES[arguments.languages]
    other_languages = CASES_IN_OTHER_LANGUAGES[arguments.languages]
    cases = answer_cases.synthetic(upstream.trivia_answers(data), other_languages)
    rows = [case for case in cases for _ in range(SYNTHETIC_WEIGHTS.get(case["system"], 1))]
    rows += upstream.hard_trivia_answers(data) * TRIVIA_WEIGHT
    if arguments.languages == "english":
        rows += answer_cases.natural_questions(arguments.rated, "fit")
    head = trained_head(head_training.untrained_classifier(arguments, recipe), rows, recipe)
    head_training.save(head, arguments.output / f"{answers.HEADS[arguments.languages]}.safetensors")


if __name__ == "__main__":
    main()
