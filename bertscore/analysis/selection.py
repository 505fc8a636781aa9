"""Choose among a model's outputs without a reference."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np

from bertscore.errors import InputError
from bertscore.metric.chunks import blocks
from bertscore.metric.fitting import fitted
from bertscore.metric.note_warnings import NoteCounter
from bertscore.metric.scoring import score_grids
from bertscore.notes import Note
from bertscore.options import inputs
from bertscore.options.chats import read_chat
from bertscore.options.inputs import Place, Texts, renumbered
from bertscore.progress import Progress
from bertscore.scorer import BERTScorer, metric_of

_POOLS_AT_ONCE = 256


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
    metric = fitted(metric_of(scorer).raw(), pools)  # Rescaling would change no choice.
    choices: list[int] = []
    counter = NoteCounter(place, metric.embedder.tokenizer.max_length)
    with counter, Progress(verbose, len(pools), "pool") as bar:
        # Small pools make small batches, so several pools' texts are encoded together.
        for block in blocks(pools, lambda pool: 8 * sum(map(len, pool)), _POOLS_AT_ONCE):
            owners = [n for n, pool in enumerate(block, len(choices)) for _ in 2 * [*pool]]
            sides = [(pool, pool) for pool in block]
            for result in score_grids(metric, sides, renumbered(place, owners)):
                counter.add([frozenset().union(*result.notes)])
                f1 = result.measures["f1"].numpy().astype(np.float64)
                is_blank = [Note.BLANK in notes for notes in result.notes[: len(f1)]]
                utility = np.where(is_blank, -np.inf, (f1.sum(1) - f1.diagonal()) / len(f1))
                choices.append(int(np.argmax(utility >= utility.max() - 1e-6)))
            bar.advance(len(block))
    return choices


def _is_pool(item: Any) -> bool:
    """As opposed to a text, which may be a chat. Several replies of one speaker are a pool."""
    if not (isinstance(item, list | tuple) or getattr(item, "ndim", 0) == 1):
        return False
    return not read_chat(item) or (len(item) > 1 and not inputs.is_lone(list(item)))
