"""Build an `Alignment` from the same steps that give the score."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from bertscore.errors import BERTScoreWarning, InputError
from bertscore.explain.alignment import Alignment, Alignments
from bertscore.explain.units import END, START, Span, Unit
from bertscore.limits import MAX_ALIGNMENT_CELLS
from bertscore.metric.bertscore import cosine_similarity
from bertscore.metric.chunks import Chunk
from bertscore.metric.metric import Metric
from bertscore.metric.note_warnings import warn_about
from bertscore.metric.rescaling import rescale
from bertscore.metric.scoring import score_rows
from bertscore.model.inference import inference_context
from bertscore.model.ragged import Ragged
from bertscore.model.tokenizing.tokens import Tokens
from bertscore.options.inputs import Row

Label = tuple[str, Span | None]


def align(metric: Metric, row: Row) -> Alignment:
    with inference_context(metric.embedder.encoder.device):
        return _aligned(metric, row)


def worst(
    metric: Metric, rows: list[Row], labels: Sequence[Any], count: int, measure: str, verbose: bool
) -> Alignments:
    values = score_rows(metric, rows, verbose).measures[measure]
    values = values[metric.embedder.layer] if values.ndim > 1 else values
    lowest = values.argsort(stable=True)[:count].tolist()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BERTScoreWarning)  # Scoring has given them already.
        return Alignments(replace(align(metric, rows[row]), row=labels[row]) for row in lowest)


def _aligned(metric: Metric, row: Row) -> Alignment:
    chunk = Chunk.of(metric, [row], spans=True)
    numbers = chunk.references.values.tolist()
    candidate = chunk.texts[int(chunk.candidates[0])]
    longest = int(chunk.texts.ids.lengths[numbers].max())
    if len(candidate.ids) * longest > MAX_ALIGNMENT_CELLS:
        raise InputError(
            f"Aligning {len(candidate.ids):,} with {longest:,} tokens is over the limit of "
            f"{MAX_ALIGNMENT_CELLS:,} cells. Align a part of the texts; `score` takes them whole."
        )
    layer = metric.embedder.layers.index(metric.embedder.layer)
    best_pair = [int(chunk.candidates[0]), numbers[0]]
    highest = -torch.inf
    sides = [Ragged.of([chunk.texts.ids[text]]) for text in best_pair]
    cosines = torch.zeros([len(ids.values) for ids in sides])
    weights = list(map(metric.weights.of, sides))

    pairs = chunk.pairs
    by_pair = []
    for part in pairs.parts(metric.chunk_tokens):
        embedded = metric.embed(part.texts, *part.roles())
        by_pair.append(metric.finished(part, metric.match(part, embedded).cpu()))
        best_f1, index = by_pair[-1][metric.measures.index("f1"), layer].max(0)
        if best_f1 > highest:
            best_pair[1] = int(part.references[int(index)])
            highest = float(best_f1)
            (left, left_weights), (right, right_weights) = map(embedded.text, best_pair)
            cosines = cosine_similarity(left[layer], right[layer]).clamp(max=1).cpu()
            weights = [left_weights, right_weights]
        del embedded  # before the next part's vectors arrive
    warn_about(chunk.notes(metric), limit=metric.embedder.tokenizer.max_length)
    precision, recall, f1 = metric.by_row(pairs, by_pair)[:3, layer, 0].tolist()
    reference, chosen = chunk.texts[best_pair[1]], numbers.index(best_pair[1])
    is_blank = candidate.blank or reference.blank
    # A token is rescaled as the measure that it counts towards; the matrix, as F1.
    floors = [None] * 3 if metric.baseline is None else list(metric.baseline[:, layer])
    texts = row.candidate, row.references[chosen]
    labels = _labels(metric, texts[0], candidate), _labels(metric, texts[1], reference)

    def units(side: int, matrix: Tensor) -> tuple[Unit, ...]:
        best, places = matrix.max(1) if matrix.numel() else (matrix.sum(1), matrix.sum(1))
        values = rescale(metric.credit(best), floors[side]).tolist()
        matches = [(None, "") if is_blank else (i, labels[1 - side][i][0]) for i in places.tolist()]
        columns = zip(labels[side], weights[side].tolist(), values, matches, strict=True)
        return tuple(
            Unit(text, span, weight, similarity=value, match=match, match_text=partner)
            for (text, span), weight, value, (match, partner) in columns
        )

    return Alignment(
        candidate=row.candidate,
        reference=row.references[chosen],
        reference_index=chosen,
        reference_count=len(numbers),
        precision=precision,
        recall=recall,
        f1=f1,
        candidate_tokens=units(0, cosines),
        reference_tokens=units(1, cosines.T),
        similarity=rescale(metric.credit(cosines), floors[2]).numpy(),
        rescaled=metric.baseline is not None,
        hash=metric.hash,
    )


def _labels(metric: Metric, text: str, tokens: Tokens) -> list[Label]:
    opening = len(metric.embedder.tokenizer.prefix)
    return [
        (text[span[0] : span[1]] if span else START if index < opening else END, span)
        for index, span in enumerate(tokens.spans)
    ]
