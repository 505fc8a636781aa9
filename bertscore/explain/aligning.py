"""Build an `Alignment` from the same steps that give the score."""

import torch
from torch import Tensor

from bertscore.corpus.chunks import TokenRow
from bertscore.corpus.pipeline import Pipeline
from bertscore.errors import InputError
from bertscore.explain.alignment import Alignment
from bertscore.explain.units import END, START, Span, Unit
from bertscore.limits import MAX_ALIGNMENT_CELLS
from bertscore.metric import matching, signature
from bertscore.metric.rescaling import rescale
from bertscore.model.tokens import Tokens
from bertscore.options.inputs import Row

Label = tuple[str, Span | None]


def align(pipeline: Pipeline, row: Row) -> Alignment:
    candidate, *references = pipeline.tokenize([row.candidate, *row.references], spans=True)
    longest = max(len(reference.ids) for reference in references)
    if len(candidate.ids) * longest > MAX_ALIGNMENT_CELLS:
        raise InputError(
            f"Aligning {len(candidate.ids):,} with {longest:,} tokens is over the limit of "
            f"{MAX_ALIGNMENT_CELLS:,} cells. Align a part of the texts; `score` takes them whole."
        )
    layer = pipeline.shown_layer
    precision, recall, f1 = pipeline.score([row]).values[:, layer, 0].tolist()
    chosen = 0
    if len(references) > 1:
        each = pipeline.score_chunk([TokenRow(candidate, (one,)) for one in references])
        blank = torch.tensor([reference.blank for reference in references])
        chosen = int(each.values[2, layer].masked_fill(blank, -torch.inf).argmax())
    reference = references[chosen]

    is_blank = candidate.blank or reference.blank
    cosines = torch.zeros(len(candidate.ids), len(reference.ids))
    if not is_blank:
        (left,), (right,), _ = pipeline.embed([candidate], [reference])
        cosines = matching.similarity(left.vectors[layer], right.vectors[layer]).clamp(max=1).cpu()
    # A token is rescaled as the measure that it counts towards; the matrix, as F1.
    floors = [None] * 3 if pipeline.baseline is None else list(pipeline.baseline[:, layer])
    ours = _labels(pipeline, row.candidate, candidate)
    theirs = _labels(pipeline, row.references[chosen], reference)

    def units(
        tokens: Tokens,
        labels: list[Label],
        others: list[Label],
        matrix: Tensor,
        floor: Tensor | None,
    ) -> tuple[Unit, ...]:
        weights = pipeline.weights.shares(tokens.ids)[0].tolist()
        if is_blank:
            zero = float(rescale(torch.zeros(()), floor))
            return tuple(
                Unit(*one, w, zero, None, "") for one, w in zip(labels, weights, strict=True)
            )
        best, places = matrix.max(1)
        found = zip(labels, weights, rescale(best, floor).tolist(), places.tolist(), strict=True)
        return tuple(
            Unit(*one, w, value, place, others[place][0]) for one, w, value, place in found
        )

    return Alignment(
        candidate=row.candidate,
        reference=row.references[chosen],
        reference_index=chosen,
        reference_count=len(references),
        precision=precision,
        recall=recall,
        f1=f1,
        candidate_tokens=units(candidate, ours, theirs, cosines, floors[0]),
        reference_tokens=units(reference, theirs, ours, cosines.T, floors[1]),
        similarity=rescale(cosines, floors[2]).numpy(),
        rescaled=pipeline.baseline is not None,
        hash=signature.hash_of(pipeline),
    )


def _labels(pipeline: Pipeline, text: str, tokens: Tokens) -> list[Label]:
    opening = len(pipeline.embedder.tokenizer.prefix)
    return [
        (text[span[0] : span[1]] if span else START if index < opening else END, span)
        for index, span in enumerate(tokens.spans)
    ]
