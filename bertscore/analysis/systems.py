"""Several systems' results on the same segments, from texts, numbers or verdicts."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bertscore.analysis import form, given
from bertscore.analysis.given import MEASURES, PASS_RATE, GivenScores
from bertscore.analysis.statistics import Floats
from bertscore.corpus.note_warnings import NoteCounter
from bertscore.corpus.verdict_base import VerdictBase
from bertscore.errors import InputError, InputTypeError, brief, warn
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, References, Row, Texts
from bertscore.scorer import BERTScorer, checked_scorer

_ROUNDING = 1e-5  # of float32 scores, which must not count as evidence


@dataclass(frozen=True, kw_only=True)
class Systems:
    values: dict[Any, dict[str, Floats]]  # each system's measures, with a value for each segment
    measure: str
    about: dict[str, str]  # the hash, the signature and the method, which are empty if unknown
    rows: dict[Any, list[Row]]  # of those that came with their texts
    verdicts: dict[Any, VerdictBase]  # of all of them, or of none
    cautions: list[str]
    scorer: BERTScorer | None
    place: Place

    @property
    def is_bertscore(self) -> bool:
        return all(tuple(measures) == MEASURES for measures in self.values.values())

    def scores(self, name: Any) -> Floats:
        return self.values[name][self.measure]

    def change(self, old: Any, new: Any) -> Floats:
        change = self.scores(new) - self.scores(old)
        largest = max(np.abs(self.scores(name)).max() for name in (old, new))
        return np.where(np.abs(change) < _ROUNDING * min(largest, 1), 0.0, change)


def named(systems: Any) -> dict[Any, Any]:
    if not hasattr(systems, "items") or not (items := list(systems.items())):
        raise InputTypeError(f"systems is {brief(systems)}. Pass a dict of name to candidates.")
    name, count = Counter(name for name, _ in items).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} systems are named {name!r}. Rename all but one.")
    return dict(items)


def score_systems(
    systems: dict[Any, Any],
    refs: References | None,
    scorer: BERTScorer | None,
    measure: str,
    questions: Texts | None,
    verbose: bool,
    place: Place,
) -> Systems:
    """Scores those that are texts, and warns of whatever could mislead."""
    groups = None if refs is None else list(inputs.in_order(refs, "refs"))
    cautions = given.order_cautions(systems | {"refs": refs})
    ready = {name: system for name, system in systems.items() if given.holds_scores(system)}
    ready = given.paired_by_key(ready)
    if scorer is not None:
        ready = {name: system for name, system in ready.items() if not _are_answers(system, groups)}
    results = {name: given.read_scores(ready[name], f"System {name!r}") for name in ready}
    texts = {name: system for name, system in systems.items() if name not in ready}
    verdicts = _verdicts(systems)
    if texts and (groups is None or scorer is None):
        raise InputError(f"System {next(iter(texts))!r} is texts. Pass refs and a scorer too.")
    if questions is not None and not texts:
        raise InputError("The systems are scored already, so questions would be ignored.")
    asked = None if questions is None else inputs.each_question(questions)
    rows = {name: _rows(name, system, groups or [], asked) for name, system in texts.items()}
    _check_sizes(results, groups)
    if rows:
        first = next(iter(rows.values()))
        scorer = checked_scorer(scorer).for_references(inputs.all_references(first))
        scored, noticed = _score(rows, scorer, verbose, place)
        results, cautions = results | scored, cautions + noticed
    signed = {result.settings: name for name, result in results.items() if result.settings}
    if len(signed) > 1:
        cautions.append(
            f"The systems {list(signed.values())} were scored with different settings, so their "
            "scores are not comparable. Score them with one scorer."
        )
    if len({tuple(row.question for row in checked.rows) for checked in verdicts.values()}) > 1:
        cautions.append("The systems' rows differ in their questions. Check them in one order.")
    for caution in cautions:
        warn(caution)
    if verdicts:
        measure = PASS_RATE
        rows = {name: list(checked.rows) for name, checked in verdicts.items()}
        place = next(iter(verdicts.values())).place if place is ROW else place
    values = {}
    for name in systems:
        series = results[name].values
        values[name] = dict(zip(MEASURES if len(series) == 3 else [measure], series, strict=True))
    about = {"hash": "", "signature": ""} | (results[signed.popitem()[1]].about if signed else {})
    return Systems(
        values=values,
        measure=measure,
        about=about,
        rows=rows,
        verdicts=verdicts,
        cautions=cautions,
        scorer=scorer,
        place=place,
    )


def _verdicts(systems: dict[Any, Any]) -> dict[Any, VerdictBase]:
    verdicts = {name: system for name, system in systems.items() if isinstance(system, VerdictBase)}
    if verdicts and (others := [name for name in systems if name not in verdicts]):
        raise InputError(
            f"System {next(iter(verdicts))!r} is verdicts, but {others[0]!r} is not. Check them "
            "all, or pass each one's `probability` or `passed`."
        )
    return verdicts


def _check_sizes(results: dict[Any, GivenScores], groups: list[Any] | None) -> None:
    sizes = {} if groups is None else {"refs": len(groups)}
    sizes |= {f"system {name!r}": result.values.shape[1] for name, result in results.items()}
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{size} in {name}" for name, size in sizes.items())
        raise InputError(f"The numbers of segments differ: {counts}. Compare the same segments.")
    if not any(sizes.values()):
        raise InputError("There are no segments to compare the systems on.")


def _score(
    rows: dict[Any, list[Row]], scorer: BERTScorer, verbose: bool, place: Place
) -> tuple[dict[Any, GivenScores], list[str]]:
    names = list(rows)
    metric = scorer.metric
    scored = {}
    cautions = list[str]()

    def in_system(name: Any, row: int) -> str:
        return f"{place(row)} of {name!r}"

    def where(index: int) -> str:
        return in_system(names[index % len(names)], index // len(names))

    def tells_apart(*spellings: str) -> bool:
        return len({tokens.ids.tobytes() for tokens in metric.tokenize(spellings)}) > 1

    # Segment by segment, so that each reference is encoded once however small the cache is.
    mixed = [row for segment in zip(*rows.values(), strict=True) for row in segment]
    result = scorer.evaluate(mixed, verbose=verbose, place=where, quiet=True)
    values = np.stack([measure.double().numpy() for measure in result.scores])
    for number, name in enumerate(names):
        part = slice(number, None, len(names))
        scored[name] = GivenScores(values[:, part], given.about(result), result.signature)
        tally = NoteCounter(partial(in_system, name), metric.embedder.tokenizer.max_length)
        tally.add(result.notes[part], values[2, part].tolist())
        cautions += [f"System {name!r}: {message}" for message in tally.messages()]
    candidates = {name: [row.candidate for row in rows[name]] for name in names}
    references = [row.references[0] for row in rows[names[0]]]
    return scored, [
        *cautions,
        *form.cautions(candidates, references, tells_apart, metric.settings.clean),
    ]


def _are_answers(system: Any, references: list[Any] | None) -> bool:
    """Beside a scorer, plain numbers may be answers that were read as numbers, and not scores."""
    items = system.tolist() if hasattr(system, "tolist") else system
    if hasattr(system, "is_cuda") or not isinstance(items, list | tuple):
        return False
    if not all(type(item) in (int, float) for item in items):
        return False
    are_figures = references and all(re.fullmatch(r"[^a-zA-Z]*\d\W*", str(r)) for r in references)
    return bool(are_figures) or max(items) > 1 or all(type(item) is int for item in items)


def _rows(name: str, candidates: Any, groups: list[Any], questions: list[str] | None) -> list[Row]:
    try:
        rows = inputs.rows(list(inputs.in_order(candidates, "cands")), groups)
        return inputs.with_questions(rows, questions)
    except InputError as error:
        raise type(error)(f"System {name!r}: {error}") from None
