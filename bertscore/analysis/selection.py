"""Choose among a model's outputs without a reference."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, overload

import torch

from bertscore.corpus.chunks import blocks
from bertscore.corpus.note_warnings import NoteCounter
from bertscore.corpus.scoring import score_grid
from bertscore.errors import InputError
from bertscore.metric.metric import Metric
from bertscore.metric.pairs import Grid
from bertscore.model.inference import inference_context
from bertscore.notes import Note
from bertscore.options import inputs
from bertscore.options.chats import read_chat
from bertscore.options.inputs import Place, Texts
from bertscore.progress import Progress
from bertscore.scorer import BERTScorer, checked_scorer

_POOLS_AT_ONCE = 16


@overload
def select(candidates: Texts, scorer: BERTScorer, *, verbose: bool = False) -> int: ...  # type: ignore[overload-overlap]


@overload
def select(
    candidates: Iterable[Sequence[str]], scorer: BERTScorer, *, verbose: bool = False
) -> list[int]: ...


def select(candidates: Any, scorer: BERTScorer, *, verbose: bool = False) -> int | list[int]:
    """Pick the candidate that is closest to all the others, as in minimum Bayes risk decoding.

    That is the one with the highest mean F1. A repeated candidate votes each time. The first wins
    a tie, and a blank one wins only if all are blank.

    Args:
        candidates: One pool of texts, or a list of pools.
        scorer: A `BERTScorer`.
        verbose: Show a progress bar.

    Returns:
        The index of the chosen text, or a list with one for each pool.
    """
    items = list(inputs.in_order(candidates, "candidates"))
    has_pools = bool(items) and all(_is_pool(item) for item in items)
    if not has_pools:
        pool = inputs.texts(items, "candidates")
        return select_from_pools([pool], scorer, verbose, lambda _: "candidates")[0]
    pools = [inputs.texts(pool, f"candidates[{number}]") for number, pool in enumerate(items)]
    return select_from_pools(pools, scorer, verbose, "candidates[{}]".format)


def select_from_pools(
    pools: Sequence[Sequence[str]], scorer: BERTScorer, verbose: bool, place: Place
) -> list[int]:
    for number, pool in enumerate(pools):
        if not pool:
            raise InputError(f"{place(number)} is empty. Give at least one text to choose from.")
    metric = checked_scorer(scorer).for_references(chain.from_iterable(pools)).metric
    choices = []
    counter = NoteCounter(place, metric.embedder.tokenizer.max_length)
    with counter, Progress(verbose, len(pools), "pool") as bar:
        for block in blocks(pools, lambda pool: 20 * sum(map(len, pool)), _POOLS_AT_ONCE):
            _fill_cache(metric, block)
            for pool in block:
                result = score_grid(metric, pool, None, quiet=True)
                counter.add([frozenset().union(*result.notes)])
                blank = torch.tensor([Note.BLANK in notes for notes in result.notes], device="cpu")
                f1 = result.measures["f1"].double().fill_diagonal_(0)
                utility = f1.mean(1).masked_fill(blank, -torch.inf)
                choices.append(int((utility >= utility.max() - 1e-6).nonzero()[0]))
            bar.advance(len(block))
    return choices


def _is_pool(item: Any) -> bool:
    """As opposed to a text, which may be a chat. Several replies of one speaker are a pool."""
    if not (isinstance(item, list | tuple) or getattr(item, "ndim", 0) == 1):
        return False
    return not read_chat(item) or (len(item) > 1 and not inputs.is_lone(list(item)))


def _fill_cache(metric: Metric, pools: Sequence[Sequence[str]]) -> None:
    """Small pools make small batches, so several pools' texts are encoded together first."""
    if len(pools) > 1 and metric.settings.cache_mb and metric.settings.long_text != "error":
        grid = Grid.of_texts(metric.tokenize(list(chain.from_iterable(pools))), [])
        with inference_context(metric.embedder.encoder.device):
            if grid.candidates:
                metric.embed(grid)
