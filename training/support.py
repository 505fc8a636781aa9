"""Fit the head and the adapters of check_support, on the fit halves and on made cases.

It takes two runs. The second, with --harder, goes on from the first one's file with further cases.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.checks import support
from bertscore.checks.head import Learned
from bertscore.checks.passes import Pass
from bertscore.checks.readers import LearnedReader, features_of
from bertscore.checks.rows import support_rows
from bertscore.model.embedder import Embedder
from bertscore.options.settings import Settings
from training import head_fitting, rated
from training.cases import support_data

# A row's say in the loss, by the start of its set's name. The labels of Quintd are noisy.
SAY = {"ragtruth": 1.5, "quintd": 0.5, "made": 0.5, "": 1.0}


class Labels(NamedTuple):
    tokens: Tensor  # (tokens, 3), in the order of `TokenLogits`. NaN is not known.
    sizes: list[int]  # of the sentences, in tokens
    is_unsupported: bool
    say: float
    balance: float  # so that a set's faithful texts count as much as its others


def loss(log_odds: Tensor, labels: Labels) -> Tensor:
    def cross_entropy(odds: Tensor, truth: Tensor) -> Tensor:
        known = ~truth.isnan()
        total = F.binary_cross_entropy_with_logits(odds[known], truth[known], reduction="sum")
        return total / known.sum().clamp(min=1)

    doubts, truth = log_odds[:, 0], labels.tokens[:, 0]
    sentences = torch.stack(
        [
            own.topk(min(support.WORST_TOKENS, len(own))).values.mean()
            for own in doubts.split(labels.sizes)
        ]
    )
    of_sentences = torch.stack([own.max() for own in truth.split(labels.sizes)])
    of_text = torch.tensor([float(labels.is_unsupported)])
    parts = [
        2 * cross_entropy(doubts, truth),
        cross_entropy(sentences, of_sentences),
        labels.balance * cross_entropy(sentences.max()[None], of_text),
        0.2 * cross_entropy(log_odds[:, 1], labels.tokens[:, 1]),
        0.5 * cross_entropy(log_odds[:, 2], labels.tokens[:, 2]),
    ]
    return labels.say * sum(parts)


def marked_spans(row: dict[str, Any]) -> list[list[int]] | None:
    """None where people have only said that something in the text is unsupported."""
    if "unsupported" in row or row["human"]:
        return row.get("unsupported", [])
    wrong = [s["text"] for s in row.get("sentences", []) if not s["human"]]
    starts = [row["candidate"].find(text) for text in wrong]
    return [[at, at + len(text)] for at, text in zip(starts, wrong, strict=True) if at >= 0] or None


def token_labels(row: dict[str, Any], model_pass: Pass) -> Tensor:
    text, unsupported = model_pass.text, marked_spans(row)
    places = [
        text.origin(stretch.sentence, *text.spans[position])
        for stretch in (*model_pass.context, *model_pass.stretches)
        for position in range(stretch.start, stretch.end)
    ]

    def within(spans: list[list[int]] | None) -> Tensor:
        if spans is None:
            return torch.full((len(places),), torch.nan)
        return torch.tensor(
            [float(any(a < end and b > start for a, b in spans)) for start, end in places]
        )

    wrong, idle = within(unsupported), within(row.get("idle", []))
    if "idle" not in row:  # Real answers have unmarked courtesies, at their ends and as titles.
        inner = [[s.start, s.end] for s in text.sentences[1:-1] if s.kind != "title"]
        idle = torch.where((wrong == 1) | (within(inner) == 1), idle, torch.nan)
    contradicted = torch.where(wrong == 1, within(row.get("contradicted")), torch.nan)
    return torch.stack([wrong, contradicted, idle], 1)


def examples(check: support.Support, rows: rated.Rows) -> Iterator[head_fitting.Example]:
    """A long source is seen in the first of its passes, which has the likeliest evidence."""
    counts = Counter((row["set"], row["human"]) for row in rows)
    laid = check.build_inputs(support_rows(*support_data.arguments(rows)))
    for row, (_, _, parts) in zip(rows, laid, strict=True):
        alike, unlike = (counts[row["set"], human] for human in (row["human"], 1 - row["human"]))
        for model_pass in map(next, parts):
            tokens = token_labels(row, model_pass)
            labels = Labels(
                tokens=tokens,
                sizes=[stretch.size for stretch in (*model_pass.context, *model_pass.stretches)],
                is_unsupported=bool(tokens[:, 0].nan_to_num(1).any()),
                say=next(say for name, say in SAY.items() if row["set"].startswith(name)),
                balance=(alike + unlike) / (2 * alike),
            )
            features = torch.from_numpy(features_of(model_pass))
            is_repeated = not row["set"].startswith(("made", "quintd"))
            yield head_fitting.Example(model_pass.sides, features, labels, is_repeated)


def main() -> None:
    parser = rated.fit_parser(__doc__)
    parser.add_argument("languages", choices=["english", "multilingual"])
    parser.add_argument("--model", help="in place of the default model for these languages")
    parser.add_argument("--harder", action="store_true", help="the second run")
    parser.add_argument("--rows", type=int, help="fit on a sample of so many, as a trial")
    arguments = parser.parse_args()
    name = f"support-{arguments.languages}"
    model = arguments.model or next(
        model for model in support.HEADS if support.HEADS[model] == name
    )
    if arguments.languages == "english":
        rows = support_data.rated_rows(arguments.data, "fit")
        rows += support_data.made_in_english(arguments.data)
    else:
        rows = support_data.for_other_languages(arguments.data)
    if arguments.harder:
        harder = support_data.harder_cases(arguments.languages == "english")
        rows = (
            rated.sample(rows, len(rows) // 2) if arguments.languages == "english" else rows
        ) + harder * 2
    settings = Settings(model_type=model, lang="en" if arguments.languages == "english" else None)
    embedder = Embedder.load(settings, "classifier")
    check = support.Support(settings, LearnedReader(embedder, Learned({}, [], "")))
    recipe = head_fitting.Recipe(rank=12, outputs=3, epochs=3, loss=loss)
    if arguments.harder:
        recipe = recipe._replace(epochs=1, goes_on=True)
    output = arguments.output / f"{name}.safetensors"
    rows = rated.sample(rows, arguments.rows) if arguments.rows else rows
    head_fitting.fit(embedder, list(examples(check, rows)), recipe, arguments.saved, output)


if __name__ == "__main__":
    main()
