"""Fit the head and the adapters of check_answers, on the fit half and on made cases.

It takes two runs. The second, with --harder, goes on from the first one's file with further cases.
"""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.checks import answers
from bertscore.checks.head import Learned
from bertscore.checks.readers import LearnedReader, features_of
from bertscore.checks.rows import answer_rows
from bertscore.model.embedder import Embedder
from bertscore.options import catalog
from bertscore.options.settings import Settings
from training import head_fitting, rated
from training.cases import answer_cases


def loss(log_odds: Tensor, is_right: bool) -> Tensor:
    return F.softplus(log_odds.mean() if is_right else -log_odds.mean())


def examples(check: answers.Answers, rows: rated.Rows) -> Iterator[head_fitting.Example]:
    """Of the rows that the parsers leave to the model."""
    columns = ([row[name] for row in rows] for name in ("candidate", "references", "question"))
    for row, checked in zip(rows, answer_rows(*columns), strict=True):
        if (parsed := answers.parse(checked, check.settings)).settled is None:
            model_pass, _ = check.build_inputs(parsed)
            features = torch.from_numpy(features_of(model_pass))
            yield head_fitting.Example(model_pass.sides, features, bool(row["human"]))


def main() -> None:
    parser = rated.fit_parser(__doc__)
    parser.add_argument("--model", default=catalog.ENTAILMENT_MODEL)
    parser.add_argument("--harder", action="store_true", help="the second run")
    parser.add_argument("--rows", type=int, help="fit on a sample of so many, as a trial")
    arguments = parser.parse_args()
    rows = answer_cases.natural_questions(arguments.data, "fit")
    rows += answer_cases.made_for_the_fit(arguments.data)
    embedder = Embedder.load(Settings(model_type=arguments.model), "classifier")
    check = answers.Answers(embedder.settings, LearnedReader(embedder, Learned({}, [], "")))
    recipe = head_fitting.Recipe(rank=8, outputs=1, epochs=3, loss=loss)
    if arguments.harder:
        rows += answer_cases.harder_cases(arguments.data) * 2
        recipe = recipe._replace(epochs=1, goes_on=True)
    output = arguments.output / f"{answers.HEAD}.safetensors"
    rows = rated.sample(rows, arguments.rows) if arguments.rows else rows
    head_fitting.fit(embedder, list(examples(check, rows)), recipe, arguments.saved, output)


if __name__ == "__main__":
    main()
