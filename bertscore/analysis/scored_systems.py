"""Score the systems that are texts, and the controls, in one pass."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bertscore.analysis import form, given
from bertscore.analysis.controls import Control, Controls
from bertscore.analysis.given import MEASURES, PASS_RATE, GivenScores
from bertscore.analysis.stats.statistics import Floats
from bertscore.analysis.systems import Systems
from bertscore.metric.by_language import joined
from bertscore.metric.fitting import evaluate
from bertscore.metric.metric import Metric
from bertscore.metric.note_warnings import NoteCounter
from bertscore.metric.result import Result
from bertscore.options.inputs import Place, Row, renumbered
from bertscore.prose.language import LanguageSample

_ROUNDING = 1e-5  # of float32 scores, which must not count as evidence


@dataclass(frozen=True, kw_only=True)
class ScoredSystems:
    inputs: Systems
    values: dict[Any, dict[str, Floats]]  # each system's measures, with a value for each segment
    controls: dict[str, dict[str, Floats]]  # the same for each control
    measure: str
    lower_is_better: bool
    about: dict[str, str]  # the hash, the signature and the method, which are empty if unknown
    cautions: list[str]
    languages: list[str]
    drops_reasoning: bool

    @property
    def is_bertscore(self) -> bool:
        return all(tuple(measures) == MEASURES for measures in self.values.values())

    def scores(self, name: Any) -> Floats:
        return self.values[name][self.measure]

    def change(self, old: Any, new: Any) -> Floats:
        change = self.scores(new) - self.scores(old)
        largest = max(np.abs(self.scores(name)).max() for name in (old, new))
        return np.where(np.abs(change) < _ROUNDING * min(largest, 1), 0.0, change)

    def gain(self, old: Any, new: Any) -> Floats:
        """The change, with the sign that makes a better score positive."""
        return self.change(new, old) if self.lower_is_better else self.change(old, new)

    def without_rounding_noise(self) -> list[Floats]:
        """Each system's scores. One that ties with an earlier system's is made exactly equal."""
        names = list(self.values)
        levelled: list[Floats] = []
        for name in names:
            own = self.scores(name)
            for earlier, values in reversed(list(zip(names, levelled, strict=False))):
                own = np.where(self.change(earlier, name) == 0, values, own)
            levelled.append(own)
        return levelled


def score_systems(
    systems: Systems,
    measure: str,
    controls: Controls | None = None,
    lower_is_better: bool = False,
    other_metrics: Mapping[str, form.TellsApart] | None = None,
    verbose: bool = False,
) -> ScoredSystems:
    """`other_metrics` are those in the table, which may see what the scorer does not."""
    controls = controls or Controls({}, np.arange(systems.count))
    given.check_same_settings({name: own.settings for name, own in systems.given.items()})
    run = _Pass(systems, controls, other_metrics or {})
    results = systems.given | (run.results(verbose) if systems.texts or controls.by_label else {})
    given.check_same_settings({name: own.settings for name, own in results.items()})
    if len({tuple(row.question for row in own.rows) for own in systems.outcomes.values()}) > 1:
        run.cautions.append("The systems' rows differ in their questions. Check them in one order.")
    measure = PASS_RATE if systems.outcomes else measure
    values = {
        name: dict(zip(MEASURES if len(own.values) == 3 else [measure], own.values, strict=True))
        for name, own in results.items()
    }
    known = [own.about for own in results.values()]
    about = max(known, key=lambda own: len(own["signature"])) if all(known) else {}
    languages = {lang for own in results.values() for lang in own.languages}
    return ScoredSystems(
        inputs=systems,
        values={name: values[name] for name in systems.names},
        controls={label: values[label] for label in controls.by_label},
        measure=measure,
        lower_is_better=lower_is_better,
        about={"hash": "", "signature": ""} | about,
        cautions=run.cautions,
        languages=sorted(languages.union(filter(None, systems.languages))),
        drops_reasoning=run.drops_reasoning,
    )


class _Pass:
    """It goes segment by segment, so that a reference is encoded once however small the cache."""

    def __init__(
        self, systems: Systems, controls: Controls, other_metrics: Mapping[str, form.TellsApart]
    ) -> None:
        self._systems, self._other_metrics = systems, other_metrics
        every = np.arange(systems.count)
        self._sides = {name: Control(rows, every) for name, rows in systems.texts.items()}
        self._sides |= controls.by_label
        self._rows = [row for side in self._sides.values() for row in side.rows]
        self._owners = np.concatenate([every[:0], *(side.owners for side in self._sides.values())])
        self._ends = np.cumsum([len(side.rows) for side in self._sides.values()], dtype=int)
        self._ranks = controls.order.argsort()
        self.cautions: list[str] = []
        self.drops_reasoning = False

    def results(self, verbose: bool) -> dict[Any, GivenScores]:
        systems, names = self._systems, list(self._sides)
        assert systems.metrics is not None

        def place(index: int) -> str:
            name = names[self._ends.searchsorted(index, "right")]
            return f"{systems.place(int(self._owners[index]))} of {name!r}"

        parts = {}
        for lang, members in systems.metrics.groups():
            metric = systems.metric_for(lang)
            chosen = np.flatnonzero(np.isin(self._owners, members))
            order = self._ranks[self._owners[chosen]].argsort(kind="stable")
            queued = chosen[order].tolist()
            rows = [self._rows[index] for index in queued]
            result = evaluate(metric, rows, False, verbose, renumbered(place, queued), quiet=True)
            parts[lang] = queued, result
            noticed = self._cautions(metric, members, result, order.argsort().tolist(), lang)
            self.cautions += [
                c if len(members) == systems.count else f"{lang}: {c}" for c in noticed
            ]
            self.drops_reasoning = metric.settings.clean != "none"
        result = joined(parts)
        values = np.stack([measure.double().numpy() for measure in result.scores], 1)
        return {
            name: GivenScores(side.by_segment(own).T, given.about(result), result.signature)
            for (name, side), own in zip(
                self._sides.items(), np.split(values, self._ends), strict=False
            )
        }

    def _cautions(
        self, metric: Metric, members: list[int], result: Result, places: list[int], lang: str
    ) -> Iterator[str]:
        """`places` has those of the rows in the `result`, one system after another."""
        texts = {name: [own[row] for row in members] for name, own in self._systems.texts.items()}
        f1 = result.measures["f1"].numpy()
        scores, languages = {}, dict[str, list[Any]]()
        for number, (name, rows) in enumerate(texts.items()):
            own = places[number * len(members) :][: len(members)]
            counter = NoteCounter(
                self._in_system(name, members), metric.embedder.tokenizer.max_length
            )
            scores[name] = f1[own]
            counter.add([result.notes[index] for index in own], scores[name].tolist())
            yield from (f"System {name!r}: {message}" for message in counter.messages())
            if problem := LanguageSample.of(rows).problem(lang or metric.settings.lang):
                languages.setdefault(problem, []).append(name)
        for problem, names in languages.items():
            yield problem if names == list(texts) else f"Systems {names}: {problem}"

        def tells_apart(*spellings: str) -> bool:
            return len(set(metric.tokenize(spellings).ids.keys())) > 1

        def gain_by_cleaning(name: Any, chosen: list[int]) -> float:
            chat = replace(metric, settings=metric.settings.changed(clean="chat"))
            rows: list[Row] = [texts[name][index] for index in chosen]
            cleaned = evaluate(chat, rows, quiet=True).measures["f1"].numpy()
            return float((cleaned - scores[name][chosen]).mean())

        if texts:
            seers = {form.SCORER: tells_apart, **self._other_metrics}
            yield from form.cautions(texts, seers, metric.settings.clean, gain_by_cleaning)

    def _in_system(self, name: Any, members: list[int]) -> Place:
        return lambda row: f"{self._systems.place(members[row])} of {name!r}"
