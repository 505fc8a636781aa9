"""Score every text against every other, encoding each once."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bertscore.corpus.notices import Notice, Tally
from bertscore.corpus.pipeline import Pipeline
from bertscore.metric import matching
from bertscore.metric.rescaling import rescale


def score_grid(pipeline: Pipeline, texts: Sequence[str], others: Sequence[str] | None) -> Tensor:
    """(3, layers, texts, others). Without `others`, the texts are their own references."""

    def place(index: int) -> str:
        return f"texts[{index}]" if index < len(texts) else f"others[{index - len(texts)}]"

    tokens = pipeline.tokenize([*texts, *(others or ())])
    for index, one in enumerate(tokens):
        pipeline.check_length(one, place(index))
    cands = tokens[: len(texts)]
    refs = cands if others is None else tokens[len(texts) :]
    rows, columns = ([i for i, t in enumerate(side) if not t.blank] for side in (cands, refs))
    raw, weightless = pipeline.zeros(len(cands), len(refs)), set[int]()
    if rows and columns:
        cands, refs = [cands[i] for i in rows], [refs[i] for i in columns]
        left, right, weightless = pipeline.embed(cands, refs)
        each_pair = (c for c in cands for _ in refs), (r for _ in cands for r in refs)
        matched = pipeline.revise(matching.match_grid(left, right, pipeline.power), *each_pair)
        raw[:, :, torch.tensor(rows)[:, None], torch.tensor(columns)] = pipeline.finish(matched)
    tally = Tally(pipeline.embedder.tokenizer.max_length, place)
    for one in tokens:
        tally.add(one.notices | ({Notice.EQUAL_WEIGHTS} if id(one) in weightless else set()))
    tally.warn()
    return rescale(raw, pipeline.baseline)
