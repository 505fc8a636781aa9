"""From the systems to their results table: means, intervals and tests, subset by subset."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np

from bertscore.analysis.controls import CHANCE, Controls, controls_for, labels_of
from bertscore.analysis.given import MEASURES
from bertscore.analysis.other_metrics.choosing import checked_metrics
from bertscore.analysis.other_metrics.metric import OtherMetric
from bertscore.analysis.results_table import (
    COUNTS,
    About,
    Line,
    Measure,
    ResultsTable,
    further_measure,
    own_measures,
)
from bertscore.analysis.scored_systems import ScoredSystems, score_systems
from bertscore.analysis.stats import rates
from bertscore.analysis.stats.sections import section_estimates
from bertscore.analysis.stats.segments import Segments
from bertscore.analysis.stats.statistics import (
    Estimate,
    Floats,
    Resampling,
    Statistics,
    holm,
    p_floor,
)
from bertscore.analysis.systems import Systems, named
from bertscore.errors import InputError, warn
from bertscore.options.inputs import ROW, Place, References, Row, Texts
from bertscore.options.labels import pooling_caution
from bertscore.options.validation import choice
from bertscore.prose.reasoning import find_reasoning

Columns = dict[str, Any]  # each with a value for each line
_UNKNOWN = Estimate(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class Comparison:
    table: ResultsTable  # as it was asked for
    table_with_chance: ResultsTable  # for a report, if chance can be scored
    systems: ScoredSystems
    segments: Segments
    raw_p_values: dict[tuple[Any, Any], float]  # against the baseline, by subset and system


def run_comparison(
    systems: Any,
    refs: References | None = None,
    scorer: Any = None,
    *,
    by: Any = None,
    documents: Any = None,
    metrics: Any = None,
    controls: Any = None,
    lang: Any = None,
    baseline: Any = None,
    measure: str = "f1",
    lower_is_better: Any = False,
    pairs: str = "baseline",
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
    questions: Texts | None = None,
    verbose: bool = False,
    place: Place = ROW,
    is_for_report: bool = False,
    **options: Any,
) -> Comparison:
    """The arguments are those of `compare`. All are checked before anything is scored."""
    further = checked_metrics(metrics)
    beside = {"by": by, "documents": documents}
    for name, metric in further.items():
        beside |= {f"metric {name!r} of {system!r}": own for system, own in metric.given.items()}
    given = Systems(named(systems), refs, scorer, lang, questions, place, options, beside)
    if further and (absent := [name for name in given.names if name not in given.texts]):
        raise InputError(f"metrics needs every system's texts, but {absent[0]!r} is scores.")
    references = given.references if isinstance(by, str) else None
    by, documents = given.beside["by"], given.beside["documents"]
    segments = Segments.of(given.count, by, documents, references, given.place)
    resampling = Resampling(confidence, resamples, seed)
    is_lower, further = _directions(
        lower_is_better, choice("measure", measure, MEASURES), further, given
    )
    asked = labels_of(controls)
    chosen = checked_controls(asked, given, segments, seed)
    if is_for_report and CHANCE not in asked:
        with suppress(InputError):  # as for scores alone, or for one segment
            chosen = checked_controls([*asked, CHANCE], given, segments, seed)
    plan = _Plan(given.names, _pairs(given.names, baseline, pairs), chosen, segments, resampling)
    seers = {name: own.tells_apart for name, own in further.items()}
    scored = score_systems(given, measure, chosen, is_lower, seers, verbose)
    table, raw_p_values = plan.table(scored, further, shows_against=pairs == "all")
    for caution in table.about.cautions:
        warn(caution)
    unasked = [label for label in chosen.by_label if label not in asked]
    return Comparison(table.without(unasked), table, scored, segments, raw_p_values)


def checked_controls(labels: list[str], given: Systems, segments: Segments, seed: int) -> Controls:
    if labels and (given.metrics is None or given.outcomes):
        raise InputError("controls are scored from the references. Pass refs and a scorer too.")
    if taken := [label for label in labels if label in given.names]:
        raise InputError(f"A system is named {taken[0]!r}, as a control is. Rename it.")
    if not labels:
        return Controls({}, np.arange(given.count))
    return controls_for(labels, given.segments, given.languages, segments, seed, given.place)


def _directions(
    lower_is_better: Any, measure: str, metrics: dict[str, OtherMetric], given: Systems
) -> tuple[bool, dict[str, OtherMetric]]:
    """Whether a lower score is better in the systems' own measure, and the metrics with theirs."""
    names = [lower_is_better] if isinstance(lower_is_better, str) else lower_is_better
    names = list(names) if np.iterable(names) else [measure] if names else []
    if unknown := [name for name in names if name not in (measure, *metrics)]:
        raise InputError(
            f"lower_is_better names {unknown[0]!r}, which is not among {list(metrics)}. "
            "For systems that are numbers, pass True."
        )
    are_numbers = [len(own.values) == 1 for own in given.given.values()]
    if measure in names and (given.texts or given.outcomes or not all(are_numbers)):
        raise InputError(
            "A higher BERTScore or pass rate is always better. Give lower_is_better the names of "
            "the further metrics in which it is not."
        )
    marked = {name: replace(metrics[name], lower_is_better=True) for name in metrics.keys() & names}
    return measure in names, metrics | marked


def _pairs(names: list[Any], baseline: Any, which: str) -> list[tuple[Any, Any]]:
    """(old, new) for each system's line in a section. The baseline has itself."""
    if baseline is not None and baseline not in names:
        raise InputError(f"baseline={baseline!r} is not among the systems: {names}.")
    baseline = names[0] if baseline is None else baseline
    pairs = [(baseline, name) for name in names]
    if choice("pairs", which, ("baseline", "all")) == "all":
        pairs += combinations([name for name in names if name != baseline], 2)
    return pairs


@dataclass(frozen=True)
class _Plan:
    """Each section of the table has a line for each of the `pairs`, and then for each control."""

    names: list[Any]
    pairs: list[tuple[Any, Any]]
    controls: Controls
    segments: Segments
    resampling: Resampling

    @property
    def tests(self) -> int:
        """The number of p-values in one column of the table."""
        return (len(self.pairs) - 1) * len(self.segments.sections())

    def table(
        self, systems: ScoredSystems, metrics: Mapping[str, OtherMetric], shows_against: bool
    ) -> tuple[ResultsTable, dict[tuple[Any, Any], float]]:
        measure, others = own_measures(
            systems.measure, systems.is_bertscore, systems.lower_is_better
        )
        series = systems.without_rounding_noise()
        is_yes_or_no = not systems.is_bertscore and all(map(rates.is_yes_or_no, series))
        of_controls = {
            n: Statistics.of_means([v[measure.name]]) for n, v in systems.controls.items()
        }
        main, raw = self._tested(measure, Statistics.of_means(series), of_controls, is_yes_or_no)
        shown = [] if systems.inputs.outcomes else [own for own in others if own.name in MEASURES]
        for other in shown:
            main |= self._untested(systems, other)
        scores = [measure.name] if systems.inputs.outcomes else MEASURES
        intervals = dict.fromkeys([scores[-1], measure.name])
        wanted = [*scores, *(f"{name}_{end}" for name in intervals for end in ("low", "high"))]
        columns = {n: main[n] for n in [*wanted, "delta", "delta_low", "delta_high", "p_value"]}
        columns |= self._counts(systems)
        if shows_against:
            columns["against"] = self._by_line(lambda _, old, new: old)
        for name, metric in metrics.items():
            statistics, signature, of_controls = self._further(metric, systems)
            others.append(further_measure(name, metric.out_of, metric.lower_is_better, signature))
            columns |= self._tested(others[-1], statistics, of_controls)[0]
        lines = self._lines(columns)
        is_exact = is_yes_or_no and not self.segments.has_documents
        described: dict[str, Any] = systems.about
        about = About(
            baseline=self.pairs[0][0],
            count=systems.inputs.count,
            **vars(self.resampling),
            **described,
            is_bertscore=systems.is_bertscore,
            is_yes_or_no=is_exact,
            p_floor=0.0 if is_exact else self.tests * p_floor(self.tests),
            cautions=[*systems.cautions, *self._pooling_cautions(systems)],
            subsets={str(name): len(rows) for name, rows in self.segments.subsets.items()},
            documents=int(self.segments.units.max()) + 1 if self.segments.has_documents else 0,
            controls=list(self.controls.by_label),
        )
        # Of all pairs, a system's first line is the one against the baseline.
        by_line = reversed(list(zip(lines, raw.tolist(), strict=True)))
        raw_p_values = {(line.subset, line.system): p_value for line, p_value in by_line}
        return ResultsTable(lines, measure, others, about), raw_p_values

    def _lines(self, columns: Columns) -> list[Line]:
        roles: list[tuple[Any, Any]] = [
            (n, "baseline" if o == n else "tested") for o, n in self.pairs
        ]
        roles += [(label, "control") for label in self.controls.by_label]
        subsets = list(self.segments.sections()) if self.segments.subsets else [None]
        by_line = zip(product(subsets, roles), zip(*columns.values(), strict=True), strict=True)
        return [
            Line(system, subset, role, dict(zip(columns, values, strict=True)))
            for (subset, (system, role)), values in by_line
        ]

    def _by_line(self, value: Any) -> list[Any]:
        """`value` is given a section's rows and a pair. A control gets None."""
        found: list[Any] = []
        for groups in self.segments.sections().values():
            rows = np.concatenate(groups)
            found += [value(rows, *pair) for pair in self.pairs]
            found += [None] * len(self.controls.by_label)
        return found

    def _tested(
        self,
        measure: Measure,
        statistics: Statistics,
        controls: Mapping[str, Statistics],
        is_yes_or_no: bool = False,
    ) -> tuple[Columns, Floats]:
        """One measure's columns, and its p-values before Holm's correction."""
        pairs = [(self.names.index(old), self.names.index(new)) for old, new in self.pairs]
        tested = [(old, new) for old, new in pairs if old != new]
        scores, deltas, p_values = [], [], []
        for groups in self.segments.sections().values():
            how = self.segments, self.resampling, tested, p_floor(self.tests), is_yes_or_no
            found = section_estimates(statistics, groups, *how)
            by_pair = dict(zip(tested, zip(found.deltas, found.p_values, strict=True), strict=True))
            for old, new in pairs:
                delta, p_value = by_pair.get((old, new), (Estimate(0.0, 0.0, 0.0), math.nan))
                scores.append(found.scores[new])
                deltas.append(delta)
                p_values.append(p_value)
            for label in self.controls.by_label:
                scores += (
                    self._estimates(controls[label], groups) if label in controls else [_UNKNOWN]
                )
                deltas.append(_UNKNOWN)
                p_values.append(math.nan)
        raw = np.array(p_values)
        corrected = raw.copy()
        corrected[~np.isnan(raw)] = holm(raw[~np.isnan(raw)])
        columns = _columns(measure, ("score", "low", "high"), scores)
        columns |= _columns(measure, ("delta", "delta_low", "delta_high"), deltas)
        return columns | {measure.column("p_value"): corrected.tolist()}, raw

    def _untested(self, systems: ScoredSystems, measure: Measure) -> Columns:
        """It is NaN for a system that came as another metric's numbers."""
        every = systems.values | systems.controls
        values = {name: own[measure.name] for name, own in every.items() if measure.name in own}
        names = [*(new for _, new in self.pairs), *self.controls.by_label]
        scores = []
        for groups in self.segments.sections().values():
            found = (
                self._estimates(Statistics.of_means([*values.values()]), groups) if values else []
            )
            by_name = dict(zip(values, found, strict=True))
            scores += [by_name.get(name, _UNKNOWN) for name in names]
        return _columns(measure, ("score", "low", "high"), scores)

    def _estimates(self, statistics: Statistics, groups: Sequence[Any]) -> list[Estimate]:
        return section_estimates(statistics, groups, self.segments, self.resampling).scores

    def _counts(self, systems: ScoredSystems) -> Columns:
        signs = {pair: np.sign(systems.gain(*pair)) for pair in self.pairs}
        columns = {
            name: self._by_line(
                lambda rows, *pair, sign=sign: int((signs[pair][rows] == sign).sum())
            )
            for name, sign in zip(COUNTS, (1, 0, -1), strict=True)
        }
        outcomes = systems.inputs.outcomes
        if any(own.no_claim.any() for own in outcomes.values()):
            columns["no_claim"] = self._by_line(
                lambda rows, _, n: int(outcomes[n].no_claim[rows].sum())
            )
        return columns

    def _further(
        self, metric: OtherMetric, systems: ScoredSystems
    ) -> tuple[Statistics, str, dict[str, Statistics]]:
        """Its statistics for the systems, its signature, and its statistics for each control.

        It sees the texts as they are, except for reasoning that the scorer left out.
        """

        def answer(text: str) -> str:
            return text[find_reasoning(text).end :] if systems.drops_reasoning else text

        def answers(rows: list[Row]) -> list[Row]:
            return [Row(answer(row.candidate), tuple(map(answer, row.references))) for row in rows]

        languages = systems.inputs.languages
        texts = {name: answers(rows) for name, rows in systems.inputs.texts.items()}
        statistics, signature = metric.statistics(texts, languages)
        controls = {}
        for label, control in {}.items() if metric.given else self.controls.by_label.items():
            own_languages = [languages[owner] for owner in control.owners]
            found, _ = metric.statistics({label: answers(control.rows)}, own_languages)
            controls[label] = replace(found, by_segment=control.by_segment(found.by_segment))
        return statistics, signature, controls

    def _pooling_cautions(self, systems: ScoredSystems) -> list[str]:
        if len(systems.languages) < 2:
            return []
        languages = np.array(systems.inputs.languages, object)
        subsets = self.segments.subsets.values()
        if subsets and languages.all() and all(len(set(languages[rows])) == 1 for rows in subsets):
            return [
                f"The rows 'all' and 'mean' pool {', '.join(systems.languages)}, although each "
                "language has a scale of its own. Do not compare scores across languages."
            ]
        return [pooling_caution(systems.languages)]


def _columns(measure: Measure, parts: Sequence[str], estimates: Sequence[Estimate]) -> Columns:
    return dict(zip(map(measure.column, parts), np.array(estimates).T.tolist(), strict=True))
