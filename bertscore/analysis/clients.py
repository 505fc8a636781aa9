"""The door through which every analysis reaches a scorer."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NoReturn

from bertscore.corpus.pipeline import Pipeline
from bertscore.errors import InputError, InputTypeError, brief
from bertscore.scorer import BERTScorer


def pipeline_of(
    scorer: BERTScorer, references: Iterable[str] | None, all_layers: bool = False
) -> Pipeline:
    """If the scorer wants IDF and has no table, one is derived from `references`."""
    if not isinstance(scorer, BERTScorer):
        raise InputTypeError(f"scorer is {brief(scorer)}. Pass a BERTScorer(lang=...).")
    if scorer.all_layers != all_layers:
        raise InputError(f"This needs a scorer with all_layers={all_layers}.")
    return scorer._pipeline(references)


def check_options(**options: Any) -> None:
    """Raise what `BERTScorer(**options)` would raise before it loads its model."""

    class Checked(Exception):
        pass

    class DryRun(BERTScorer):
        def _load(self, *arguments: Any) -> NoReturn:
            raise Checked

    with suppress(Checked):
        DryRun(**options)
