"""Train a head of check_support, on RAGTruth and on synthetic cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from bertscore.checks import support
from bertscore.checks.models.classifiers import HeadClassifier, ModelInput
from bertscore.checks.models.head import TrainedHead
from bertscore.checks.models.passes import Pass
from bertscore.checks.rows import support_rows
from bertscore.options.settings import Settings
from training import download, head_training, rated
from training.cases import support_data
from training.head_training import Recipe

RECIPES = {
    "english": Recipe(layers=[16, 20, 24], epochs=3, weight_decay=15, scale=0.94, shift=0.2),
    "multilingual": Recipe(layers=[8, 10, 12], epochs=3, weight_decay=15, scale=0.87, shift=-0.24),
}
# By the start of the set's name. The first match counts.
SAMPLE_WEIGHTS = {"ragtruth": 1.5, "synthetic-scenarios": 1.5, "synthetic": 0.5}
OUTPUT_WEIGHTS = (2.0, 0.2, 0.5)  # of the losses by token: unsupported, contradicted, no claim
_PADDING = -1e4


class Labels(NamedTuple):
    tokens: Tensor  # (tokens, 3), in the order of `TokenLogits`. NaN is not known.
    sentence_sizes: list[int]  # in tokens
    sample_weight: float
    class_weight: float  # so that a set's faithful texts count as much as its others


def loss(logits: Tensor, batch: Sequence[Labels]) -> Tensor:
    """Cross-entropy by token, by sentence and by text, each pooled as the check pools it."""
    targets = torch.cat([labels.tokens for labels in batch])
    weights = torch.tensor([labels.sample_weight for labels in batch])
    text_of_token = torch.repeat_interleave(torch.tensor([len(labels.tokens) for labels in batch]))
    total = torch.zeros(())
    for output, share in enumerate(OUTPUT_WEIGHTS):
        by_text = _mean_loss(logits[:, output], targets[:, output], text_of_token, len(batch))
        total += share * weights @ by_text

    sizes = [size for labels in batch for size in labels.sentence_sizes]
    sentence_logits = _worst_tokens(logits[:, 0], sizes)
    sentence_targets = pad_sequence(targets[:, 0].split(sizes), batch_first=True).amax(1)
    counts = [len(labels.sentence_sizes) for labels in batch]
    text_of_sentence = torch.repeat_interleave(torch.tensor(counts))
    total += weights @ _mean_loss(sentence_logits, sentence_targets, text_of_sentence, len(batch))

    text_logits = pad_sequence(sentence_logits.split(counts), True, _PADDING).amax(1)
    text_targets = torch.stack([labels.tokens[:, 0].max() for labels in batch])
    balanced = weights * torch.tensor([labels.class_weight for labels in batch])
    return total + F.binary_cross_entropy_with_logits(
        text_logits, text_targets, balanced, reduction="sum"
    )


def _mean_loss(logits: Tensor, targets: Tensor, texts: Tensor, count: int) -> Tensor:
    """For each of the `count` texts, over those of its targets that are known."""
    is_known = targets.isnan().logical_not().float()
    losses = F.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(0), is_known, reduction="none"
    )
    sums, known = (torch.zeros(count).index_add(0, texts, each) for each in (losses, is_known))
    return sums / known.clamp(min=1)


def _worst_tokens(logits: Tensor, sizes: list[int]) -> Tensor:
    padded = pad_sequence(logits.split(sizes), True, _PADDING)
    worst = padded.topk(min(support.WORST_TOKENS, padded.shape[1])).values
    is_token = worst > _PADDING
    return (worst * is_token).sum(1) / is_token.sum(1)


def token_labels(row: dict[str, Any], model_pass: Pass) -> Tensor:
    text = model_pass.text
    places = [
        text.origin(span.sentence, *text.spans[position])
        for span in (*model_pass.context, *model_pass.token_spans)
        for position in range(span.start, span.end)
    ]

    def within(spans: list[list[int]]) -> Tensor:
        return torch.tensor(
            [float(any(a < end and b > start for a, b in spans)) for start, end in places]
        )

    unsupported = within(row["unsupported"])
    contradicted = torch.where(unsupported == 1, within(row["contradicted"]), torch.nan)
    no_claim = within(row.get("no claim", []))
    if "no claim" not in row:  # Real answers have unmarked courtesies, at their ends and as titles.
        inner = [[s.start, s.end] for s in text.sentences[1:-1] if s.kind != "title"]
        no_claim = torch.where((unsupported == 1) | (within(inner) == 1), no_claim, torch.nan)
    return torch.stack([unsupported, contradicted, no_claim], 1)


def examples(check: support.SupportCheck, rows: rated.Rows) -> Iterator[tuple[ModelInput, Labels]]:
    """A long source is seen in the first of its passes, which has the likeliest evidence."""
    counts = Counter((row["set"], row["human"]) for row in rows)
    tokenized = check.build_inputs(support_rows(*support_data.arguments(rows)))
    for row, (_, _, parts) in zip(rows, tokenized, strict=True):
        alike, unlike = counts[row["set"], row["human"]], counts[row["set"], 1 - row["human"]]
        weight = next(w for name, w in SAMPLE_WEIGHTS.items() if row["set"].startswith(name))
        for model_pass in map(next, parts):
            spans = (*model_pass.context, *model_pass.token_spans)
            labels = Labels(
                tokens=token_labels(row, model_pass),
                sentence_sizes=[span.size for span in spans],
                sample_weight=weight,
                class_weight=(alike + unlike) / (2 * alike),
            )
            yield check.classifier.input_for(model_pass), labels


def trained_head(
    classifier: HeadClassifier, rows: rated.Rows, recipe: Recipe, lang: str | None
) -> TrainedHead:
    check = support.SupportCheck(Settings(lang=lang), classifier)
    inputs, labels = zip(*examples(check, rows), strict=True)
    encoded = head_training.encode_all(classifier, inputs)
    weights = head_training.train(encoded, labels, loss, len(OUTPUT_WEIGHTS), recipe)
    weights["output_bias"][1] -= contradiction_log_odds(labels)
    return classifier.head._replace(weights=weights)


def contradiction_log_odds(labels: Sequence[Labels]) -> float:
    """The prior among the unfaithful texts, with add-one smoothing.

    Most synthetic faults are contradictions. Without this prior, an invention is not taken for one.
    """
    shares = torch.stack([each.tokens[:, 1].nanmean() for each in labels])
    weights = torch.tensor([each.sample_weight for each in labels])
    contradicted, invented = ((weights * part).nansum() + 1 for part in (shares, 1 - shares))
    return float(torch.log(contradicted / invented))


def main() -> None:
    arguments = head_training.parser(__doc__).parse_args()
    data, recipe = download.fetch(arguments.data), RECIPES[arguments.languages]
    classifier = head_training.untrained_classifier(arguments, recipe)
    if arguments.languages == "english":
        head = trained_head(classifier, support_data.for_english(data), recipe, "en")
    else:
        head = trained_head(classifier, support_data.for_other_languages(data), recipe, None)
    head_training.save(head, arguments.output / f"{support.HEADS[arguments.languages]}.safetensors")


if __name__ == "__main__":
    main()
