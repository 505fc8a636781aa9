"""From the argument `metrics` to the metrics, by the names of their columns."""

from collections.abc import Iterator, Mapping
from typing import Any

from bertscore.analysis.other_metrics.corpus_metrics import CorpusMetric
from bertscore.analysis.other_metrics.metric import LibraryMetric, OtherMetric, OwnMetric
from bertscore.analysis.other_metrics.row_metrics import Meteor, Rouge
from bertscore.analysis.results_table import COUNTS, KNOWN_METRICS, OWN_MEASURES
from bertscore.errors import InputError, InputTypeError, brief, require

_TAKEN = (*OWN_MEASURES, *COUNTS, "delta", "p_value", "against", "system", "subset", "interval")
_SPELLINGS = {name.lower(): name for name in KNOWN_METRICS}


def checked_metrics(metrics: Any) -> dict[str, OtherMetric]:
    """Each is a name, another library's object, a function, or each system's numbers.

    A dict gives them names of the user's own.
    """
    items = (
        metrics if isinstance(metrics, list | tuple | set) else [metrics] * (metrics is not None)
    )
    chosen: dict[str, OtherMetric] = {}
    for item in items:
        for given, metric in item.items() if isinstance(item, Mapping) else [(None, item)]:
            for name, own in _named(given, metric):
                if name in _TAKEN or str(name).endswith(("_low", "_high", "_delta", "_p_value")):
                    raise InputError(
                        f"The table has a column {name!r} already. Rename that metric."
                    )
                if name in chosen and not isinstance(metric, str):
                    raise InputError(f"Two metrics are named {name!r}. Name one in a dict.")
                chosen[name] = own
    return chosen


def built_in(
    name: str, stems: bool = False, bleu_tokenizer: str | None = None, by_sentence: bool = False
) -> LibraryMetric:
    """With `by_sentence`, BLEU leaves out the orders that a short text lacks."""
    if (known := _SPELLINGS.get(name.lower().replace("-", ""))) is None:
        raise InputError(
            f"There is no metric {brief(name)}. Use {', '.join(KNOWN_METRICS)}, a metric of "
            "sacrebleu, a RougeScorer, or a dict from a name to your own function of (cands, refs)."
        )
    if known.startswith("rouge"):
        require("rouge_score", "metrics")
        return Rouge(kind=known, stems=stems)
    return Meteor() if known == "meteor" else CorpusMetric.named(known, bleu_tokenizer, by_sentence)


def _named(name: Any, metric: Any) -> Iterator[tuple[str, OtherMetric]]:
    if isinstance(metric, str):
        yield name or metric, built_in(metric)
    elif hasattr(metric, "_extract_corpus_statistics"):
        own = CorpusMetric.of(metric)
        yield name or own.name, own
    elif hasattr(metric, "rouge_types"):
        for kind in metric.rouge_types:
            given = name if len(metric.rouge_types) == 1 else f"{name}_{kind}"
            yield kind if name is None else given, Rouge(kind=kind, scorer=metric)
    elif name is not None and isinstance(metric, OtherMetric):
        yield name, metric
    elif name is not None and (callable(metric) or isinstance(metric, Mapping)):
        out_of = KNOWN_METRICS.get(str(name).lower(), ("", None))[1]
        values: dict[str, Any] = {"function" if callable(metric) else "given": metric}
        yield name, OwnMetric(name=name, out_of=100 if out_of == 100 else None, **values)
    else:
        raise InputTypeError(
            f"metrics has {brief(metric)}. Give names, metrics of sacrebleu, a RougeScorer, or a "
            "dict from a name to your own function of (cands, refs)."
        )
