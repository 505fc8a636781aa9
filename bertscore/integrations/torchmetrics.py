"""BERTScore as a torchmetrics `Metric`, for Lightning and distributed evaluation."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from bertscore.digests import digest
from bertscore.errors import InputError, InputTypeError, require
from bertscore.metric.result import Scores
from bertscore.options import inputs
from bertscore.options.inputs import References, Row, Texts
from bertscore.options.validation import choice
from bertscore.scorer import BERTScorer, checked_scorer

if TYPE_CHECKING:
    from torchmetrics import Metric
else:
    Metric = require("torchmetrics", "torchmetrics").Metric

_METRIC_OPTIONS = (
    *("compute_on_cpu", "compute_with_cache", "dist_sync_fn", "dist_sync_on_step"),
    *("distributed_available_fn", "process_group", "sync_on_compute"),
)

_THEIR_NAMES = {
    "model_name_or_path": "model_type",
    "user_tokenizer": "tokenizer",
    "num_threads": "nthreads",
}


class _Shared:
    """Keeps the model out of `state_dict` and optimizers, and lets clones share it."""

    def __init__(self, scorer: BERTScorer) -> None:
        self.scorer = scorer

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


class BERTScore(Metric):
    """`update(preds, target)`, then `compute()` for the mean precision, recall and f1.

    Args:
        measure: "precision", "recall" or "f1", to get that tensor alone in place of the dict.
        per_pair: Give every pair's score in place of the mean.
        options: Those of `BERTScorer`, and those of `Metric`. With `idf=True` and no `idf_sents`,
            or `rescale_with_baseline="references"`, texts are held until `compute`, which derives
            the weights or the baseline from all the references.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False

    scores: list[Tensor]
    texts: list[Tensor]
    _is_in_a_step = False

    def __init__(
        self, *, measure: str | None = None, per_pair: bool = False, **options: Any
    ) -> None:
        super().__init__(**{name: options.pop(name) for name in _METRIC_OPTIONS if name in options})
        self.measure = None if measure is None else choice("measure", measure, Scores._fields)
        self.per_pair = per_pair
        ours = {_THEIR_NAMES.get(name, name): value for name, value in options.items()}
        if unknown := ours.keys() - inspect.signature(BERTScorer).parameters:
            raise InputTypeError(f"{min(unknown)}= is not an option here. See help(BERTScorer).")
        scorer = checked_scorer(BERTScorer(**{"device": "cpu", **ours}))
        self._shared = _Shared(scorer)
        self._holds_texts = scorer.metric.needs_references
        self.add_state("scores", [], dist_reduce_fx="cat")
        self.add_state("texts", [], dist_reduce_fx="cat")  # as UTF-8, since only tensors are synced
        # A MetricCollection merges metrics whose states are equal after the first batch, as those
        # of truncating and windowing scorers can be. This state tells them apart.
        identity = torch.tensor(list(digest([scorer.signature]).encode()))
        self.add_state("identity", identity, dist_reduce_fx="max")
        self.to(scorer.device)

    @property
    def scorer(self) -> BERTScorer:
        return self._shared.scorer

    def forward(self, preds: Texts, target: References) -> Any:
        """`Metric` sets the earlier scores aside for a step, and loses them if the step raises."""
        rows = inputs.rows(preds, target)
        self._is_in_a_step = True
        try:
            return super().forward(
                [row.candidate for row in rows], [row.references for row in rows]
            )
        finally:
            self._is_in_a_step = False

    def update(self, preds: Texts, target: References) -> None:
        rows = inputs.rows(preds, target)
        if self._holds_texts:
            lines = "".join(
                json.dumps([row.candidate, row.references]) + "\n" for row in rows
            ).encode()
            self.texts.append(torch.tensor(list(lines), dtype=torch.uint8, device=self.device))
        else:
            self.scores.append(self._score(rows).T.to(self.device))

    def compute(self) -> dict[str, Tensor] | Tensor:
        if self._holds_texts:
            lines = _joined(self.texts).cpu().numpy().tobytes().splitlines()
            values = self._score([Row(c, tuple(r)) for c, r in map(json.loads, lines)])
        else:
            values = _joined(self.scores).reshape(-1, 3).T
        if not values.numel() and not self._is_in_a_step:
            raise InputError("There is nothing to score. Call update(preds, target) first.")
        values = (values if self.per_pair else values.mean(1)).to(self.device)
        result = dict(zip(Scores._fields, values, strict=True))
        return result[self.measure] if self.measure else result

    def _wrap_compute(self, compute: Callable[..., Any]) -> Callable[..., Any]:
        """`Metric` squeezes a result with one element, which would lose the axis of the pairs."""
        squeezed = super()._wrap_compute(compute)

        @wraps(compute)
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            result = squeezed(*args, **kwargs)
            if not self.per_pair:
                return result
            if isinstance(result, Tensor):
                return result.reshape(-1)
            return {name: values.reshape(-1) for name, values in result.items()}

        return wrapped

    def sync(self, *args: Any, **kwargs: Any) -> None:
        """A process that got no data must still send tensors of the right type and shape."""
        if not self._is_synced:
            if not self.scores:
                self.scores.append(torch.zeros(0, 3, dtype=torch.float32, device=self.device))
            if not self.texts:
                self.texts.append(torch.zeros(0, dtype=torch.uint8, device=self.device))
        super().sync(*args, **kwargs)

    def _apply(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        moved = super()._apply(fn, *args, **kwargs)
        if torch.device(self.scorer.device) != self.device:
            self.scorer.to(self.device)
        return moved

    def _score(self, rows: list[Row]) -> Tensor:
        return torch.stack(self.scorer.evaluate(rows).scores)


def _joined(state: list[Tensor] | Tensor) -> Tensor:
    if isinstance(state, Tensor):
        return state
    return torch.cat(state) if state else torch.zeros(0)
