"""Choose among a model's outputs."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from bertscore.errors import InputError
from bertscore.metric.chunks import blocks
from bertscore.metric.fitting import fitted
from bertscore.metric.metric import Metric
from bertscore.metric.note_warnings import NoteCounter
from bertscore.metric.scoring import score_grids, score_rows
from bertscore.notes import Note
from bertscore.options import inputs, pairing
from bertscore.options.chats import read_chat
from bertscore.options.inputs import Place, Row, Texts, renumbered
from bertscore.progress import Progress
from bertscore.scorer import BERTScorer, metric_of

_POOLS_AT_ONCE = 256


@overload
def select(  # type: ignore[overload-overlap]
    candidates: Texts, scorer: BERTScorer, *, reference: Any = None, verbose: bool = False
) -> int: ...


@overload
def select(
    candidates: Iterable[Sequence[str]],
    scorer: BERTScorer,
    *,
    reference: Any = None,
    verbose: bool = False,
) -> list[int]: ...


def select(
    candidates: Any, scorer: BERTScorer, *, reference: Any = None, verbose: bool = False
) -> int | list[int]:
    """Pick the best of several candidates. The first wins a tie, and a blank one only if all are.

    With a reference, the best has the highest F1 against it. Without, the best has the highest mean
    F1 against the others, as in minimum Bayes risk decoding. A repeated candidate votes each time.

    Args:
        candidates: One pool of texts, or a list of pools.
        scorer: A `BERTScorer`.
        reference: A text or several for one pool, or such an item for each pool.
        verbose: Show a progress bar.

    Returns:
        The position of the chosen text, or a list with one for each pool.
    """
    items = list(inputs.in_order(candidates, "candidates"))
    if not (items and all(map(_is_pool, items))):
        groups = None if reference is None else [inputs.references(reference, "reference")]
        pool = inputs.texts(items, "candidates")
        return select_from_pools([pool], scorer, verbose, lambda _: "candidates", groups)[0]
    pools = [inputs.texts(pool, f"candidates[{number}]") for number, pool in enumerate(items)]
    pairing.check({"candidates": candidates, "reference": reference})
    groups = None if reference is None else list(inputs.each_group(reference, "reference"))
    if groups is not None and len(groups) != len(pools):
        raise InputError(
            f"There are {len(pools)} pools but {len(groups)} references. Give one each."
        )
    return select_from_pools(pools, scorer, verbose, "candidates[{}]".format, groups)


def select_from_pools(
    pools: Sequence[Sequence[str]],
    scorer: BERTScorer,
    verbose: bool,
    place: Place,
    references: Sequence[tuple[str, ...]] | None = None,
) -> list[int]:
    for number, pool in enumerate(pools):
        if not pool:
            raise InputError(f"{place(number)} is empty. Give at least one text to choose from.")
    metric = fitted(metric_of(scorer).raw(), references or pools)  # Rescaling changes no choice.
    if references is None:
        return _closest_to_the_others(metric, pools, verbose, place)
    owners = [number for number, pool in enumerate(pools) for _ in pool]
    rows = [Row(text, own) for pool, own in zip(pools, references, strict=True) for text in pool]
    result = score_rows(metric, rows, verbose, renumbered(place, owners))
    f1 = np.where([Note.BLANK in notes for notes in result.notes], -np.inf, result.measures["f1"])
    return list(map(_first_best, np.split(f1, np.cumsum(list(map(len, pools)))[:-1])))


def _first_best(utility: NDArray[Any]) -> int:
    return int(np.argmax(utility >= utility.max() - 1e-6))


def _closest_to_the_others(
    metric: Metric, pools: Sequence[Sequence[str]], verbose: bool, place: Place
) -> list[int]:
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
                choices.append(_first_best(utility))
            bar.advance(len(block))
    return choices


def _is_pool(item: Any) -> bool:
    """As opposed to a text, which may be a chat. Several replies of one speaker are a pool."""
    if not (isinstance(item, list | tuple) or getattr(item, "ndim", 0) == 1):
        return False
    return not read_chat(item) or (len(item) > 1 and not inputs.is_lone(list(item)))
