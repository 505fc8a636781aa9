"""Several systems' scores on the same segments, whether they came as texts or as numbers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bertscore.analysis import form
from bertscore.analysis.given import MEASURES, Given, holds_scores, read_scores
from bertscore.analysis.statistics import Floats
from bertscore.corpus.notices import Tally
from bertscore.errors import InputError, InputTypeError, brief, warn
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, References, Row
from bertscore.scorer import BERTScorer, checked_scorer

_ROUNDING = 1e-5  # of float32 scores, which must not count as evidence


@dataclass(frozen=True)
class Systems:
    values: dict[Any, Floats]  # (3, segments); another metric has NaN but for the chosen measure
    measure: str
    names: dict[str, str]  # the hash and the signature, which are empty if unknown
    rows: dict[Any, list[Row]] = field(default_factory=dict)  # of those that came as texts
    cautions: list[str] = field(default_factory=list)
    scorer: BERTScorer | None = None
    place: Place = ROW

    @property
    def is_bertscore(self) -> bool:
        return not any(np.isnan(values).any() for values in self.values.values())

    def scores(self, name: Any) -> Floats:
        chosen: Floats = self.values[name][MEASURES.index(self.measure)]
        return chosen

    def change(self, old: Any, new: Any) -> Floats:
        change = self.scores(new) - self.scores(old)
        largest = max(np.abs(self.scores(name)).max() for name in (old, new))
        return np.where(np.abs(change) < _ROUNDING * min(largest, 1), 0.0, change)


def named(systems: Any) -> dict[Any, Any]:
    if not hasattr(systems, "items") or not (found := dict(systems.items())):
        raise InputTypeError(f"systems is {brief(systems)}. Pass a dict of name to candidates.")
    return found


def score_systems(
    systems: dict[Any, Any],
    refs: References | None,
    scorer: BERTScorer | None,
    measure: str,
    verbose: bool,
    place: Place = ROW,
) -> Systems:
    """Scores those that are texts, and warns of whatever could mislead."""
    given = {
        name: read_scores(own, f"System {name!r}")
        for name, own in systems.items()
        if holds_scores(own) and not (scorer is not None and _are_whole_numbers(own))
    }
    texts = {name: own for name, own in systems.items() if name not in given}
    if texts and (refs is None or scorer is None):
        raise InputError(f"System {next(iter(texts))!r} is texts. Pass refs and a scorer too.")
    groups = None if refs is None else list(inputs.in_order(refs, "refs"))
    rows = {name: _rows(name, own, groups or []) for name, own in texts.items()}
    sizes = {} if groups is None else {"refs": len(groups)}
    sizes |= {f"system {name!r}": own.values.shape[1] for name, own in given.items()}
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{size} in {name}" for name, size in sizes.items())
        raise InputError(f"The numbers of segments differ: {counts}. Compare the same segments.")
    if not any(sizes.values()):
        raise InputError("There are no segments to compare the systems on.")
    cautions: list[str] = []
    if rows:
        first = next(iter(rows.values()))
        scorer = checked_scorer(scorer).for_references(inputs.all_references(first))
        scored, cautions = _score(rows, scorer, verbose, place)
        given |= scored
    signed = {own.names["signature"]: name for name, own in given.items() if own.names}
    if len(signed) > 1:
        cautions.append(
            f"The systems {list(signed.values())} were scored with different settings, so their "
            "scores are not comparable. Score them with one scorer."
        )
    for caution in cautions:
        warn(caution)
    is_chosen = np.array(MEASURES)[:, None] == measure
    values = {name: given[name].values for name in systems}
    values = {n: v if len(v) == 3 else np.where(is_chosen, v, np.nan) for n, v in values.items()}
    names = {"hash": "", "signature": ""} | (given[signed.popitem()[1]].names if signed else {})
    return Systems(values, measure, names, rows, cautions, scorer, place)


def _score(
    rows: dict[Any, list[Row]], scorer: BERTScorer, verbose: bool, place: Place
) -> tuple[dict[Any, Given], list[str]]:
    names, metric, scored, cautions = list(rows), scorer.metric, {}, list[str]()

    def where(index: int) -> str:
        return f"{place(index // len(names))} of {names[index % len(names)]!r}"

    def tells_apart(*spellings: str) -> bool:
        return len({tokens.ids.tobytes() for tokens in metric.tokenize(spellings)}) > 1

    # Segment by segment, so that each reference is encoded once however small the cache is.
    mixed = [row for segment in zip(*rows.values(), strict=True) for row in segment]
    result = scorer.evaluate(mixed, verbose=verbose, place=where, quiet=True)
    values = np.stack([measure.double().numpy() for measure in result.scores])
    for number, name in enumerate(names):
        own = slice(number, None, len(names))
        scored[name] = Given(values[:, own], result.names())
        places = range(len(mixed))[own]
        tally = Tally(metric.embedder.tokenizer.max_length, lambda row: where(places[row]))  # noqa: B023
        tally.add(result.notes[own], values[2, own].tolist())
        cautions += [f"System {name!r}: {message}" for message in tally.messages()]
    candidates = {name: [row.candidate for row in own] for name, own in rows.items()}
    references = [row.references[0] for row in rows[names[0]]]
    return scored, [*cautions, *form.cautions(candidates, references, tells_apart)]


def _are_whole_numbers(system: Any) -> bool:
    """Beside a scorer, they are more likely answers that were read as numbers than scores."""
    items = system.tolist() if hasattr(system, "tolist") else system
    return isinstance(items, list) and all(type(item) is int for item in items)


def _rows(name: str, candidates: Any, groups: list[Any]) -> list[Row]:
    try:
        return inputs.rows(list(inputs.in_order(candidates, "cands")), groups)
    except InputError as error:
        raise type(error)(f"System {name!r}: {error}") from None
