"""From the systems' scores to the table of `compare`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bertscore.analysis import other_metrics, rates
from bertscore.analysis.given import MEASURES
from bertscore.analysis.sections import section_estimates
from bertscore.analysis.segments import Segments
from bertscore.analysis.statistics import Estimate, Floats, Resampling, Statistics, holm, trials_for
from bertscore.analysis.systems import ScoredSystems, Systems
from bertscore.errors import InputError
from bertscore.options.inputs import Row
from bertscore.options.labels import pooling_caution
from bertscore.options.validation import choice
from bertscore.prose.reasoning import find_reasoning

Columns = dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    frame: pd.DataFrame
    systems: ScoredSystems
    segments: Segments
    raw_p_values: Floats  # of the frame's rows, before Holm's correction. NaN for the baseline.


@dataclass(frozen=True)
class ComparisonPlan:
    """What to test against what, and on which segments. It is checked before anything is scored."""

    names: list[Any]
    pairs: list[tuple[Any, Any]]  # (old, new) for each row of a section. The baseline has itself.
    baseline: Any
    all_pairs: bool
    measure: str
    segments: Segments
    metrics: dict[str, Any]
    resampling: Resampling

    @classmethod
    def of(
        cls,
        systems: Systems,
        by: Any = None,
        documents: Any = None,
        metrics: Any = None,
        baseline: Any = None,
        measure: str = "f1",
        pairs: str = "baseline",
        **resampling: Any,
    ) -> "ComparisonPlan":
        names = systems.names
        if baseline is not None and baseline not in names:
            raise InputError(f"baseline={baseline!r} is not among the systems: {names}.")
        baseline = names[0] if baseline is None else baseline
        tested = [(baseline, name) for name in names]
        if all_pairs := choice("pairs", pairs, ("baseline", "all")) == "all":
            tested += combinations([name for name in names if name != baseline], 2)
        metrics = other_metrics.checked_metrics(metrics)
        if metrics and (absent := [name for name in names if name not in systems.texts]):
            raise InputError(f"metrics needs every system's texts, but {absent[0]!r} is scores.")
        references = systems.references if isinstance(by, str) else None
        return cls(
            names=names,
            pairs=tested,
            baseline=baseline,
            all_pairs=all_pairs,
            measure=choice("measure", measure, MEASURES),
            segments=Segments.of(systems.count, by, documents, references, systems.place),
            metrics=metrics,
            resampling=Resampling(**resampling),
        )

    @property
    def tests(self) -> int:
        """The number of p-values in one column of the table."""
        return (len(self.pairs) - 1) * len(self.segments.sections())

    def run(self, systems: ScoredSystems) -> Comparison:
        measure = systems.measure
        series = systems.without_rounding_noise()
        is_yes_or_no = not systems.is_bertscore and all(map(rates.is_yes_or_no, series))
        main, raw_p_values = self._tested(Statistics.of_means(series), is_yes_or_no)
        shown = [measure] if systems.inputs.verdicts else MEASURES
        scores = {
            name: main if name == measure else self._untested(systems, name) for name in shown
        }
        columns: Columns = {name: own[""] for name, own in scores.items()}
        for name in [measure] if systems.inputs.verdicts else dict.fromkeys(["f1", measure]):
            columns |= {name + end: scores[name][end] for end in ("_low", "_high")}
        columns |= {end[1:]: main[end] for end in main if end.startswith(("_delta", "_p"))}
        columns |= self._wins_and_losses(systems)
        sections = self.segments.sections()
        verdicts = systems.inputs.verdicts
        if any(own.no_claim.any() for own in verdicts.values()):
            columns["no_claim"] = [
                int(verdicts[new].no_claim[np.concatenate(groups)].sum())
                for groups in sections.values()
                for _, new in self.pairs
            ]
        if self.all_pairs:
            columns["against"] = _labels([old for old, _ in self.pairs] * len(sections))
        signatures = {}
        for name, metric in self.metrics.items():
            texts = _answers(systems.inputs.texts, "clean:none" not in systems.about["signature"])
            statistics, signatures[name] = other_metrics.compute(
                name, metric, texts, systems.inputs.languages
            )
            columns |= {name + end: own for end, own in self._tested(statistics)[0].items()}
        frame = pd.DataFrame(columns).set_axis(self._index())
        is_exact = is_yes_or_no and not self.segments.has_documents
        frame.attrs.update(
            baseline=self.baseline,
            count=systems.inputs.count,
            **vars(self.resampling),
            **systems.about,
            measure=measure,
            is_bertscore=systems.is_bertscore,
            is_yes_or_no=is_exact,
            p_floor=0.0 if is_exact else self.tests / (trials_for(self.tests) + 1),
            cautions=[*systems.cautions, *self._pooling_cautions(systems)],
            **self._about_new_options(signatures),
        )
        return Comparison(frame, systems, self.segments, raw_p_values)

    def _tested(self, statistics: Statistics, is_yes_or_no: bool = False) -> tuple[Columns, Floats]:
        """One metric's columns by the ends of their names, and its uncorrected p-values."""
        pairs = [(self.names.index(old), self.names.index(new)) for old, new in self.pairs]
        tested = [(old, new) for old, new in pairs if old != new]
        scores, deltas, p_values = [], [], []
        for groups in self.segments.sections().values():
            how = self.segments, self.resampling, tested, trials_for(self.tests), is_yes_or_no
            found = section_estimates(statistics, groups, *how)
            by_pair = dict(zip(tested, zip(found.deltas, found.p_values, strict=True), strict=True))
            for old, new in pairs:
                delta, p_value = by_pair.get((old, new), (Estimate(0.0, 0.0, 0.0), math.nan))
                scores.append(found.scores[new])
                deltas.append(delta)
                p_values.append(p_value)
        raw = np.array(p_values)
        corrected = raw.copy()
        corrected[~np.isnan(raw)] = holm(raw[~np.isnan(raw)])
        columns = _estimate_columns("", scores) | _estimate_columns("_delta", deltas)
        return columns | {"_p_value": corrected}, raw

    def _untested(self, systems: ScoredSystems, measure: str) -> Columns:
        """It is NaN for a system that came as another metric's numbers."""
        names = [name for name in self.names if measure in systems.values[name]]
        scores = []
        for groups in self.segments.sections().values():
            by_name = {}
            if names:
                statistics = Statistics.of_means([systems.values[n][measure] for n in names])
                found = section_estimates(statistics, groups, self.segments, self.resampling)
                by_name = dict(zip(names, found.scores, strict=True))
            scores += [by_name.get(new, Estimate(*[math.nan] * 3)) for _, new in self.pairs]
        return _estimate_columns("", scores)

    def _wins_and_losses(self, systems: ScoredSystems) -> Columns:
        signs = np.sign([systems.change(old, new) for old, new in self.pairs])
        parts = [signs[:, np.concatenate(groups)] for groups in self.segments.sections().values()]
        return {
            name: np.concatenate([(part == sign).sum(1) for part in parts])
            for name, sign in [("wins", 1), ("ties", 0), ("losses", -1)]
        }

    def _index(self) -> pd.Index:
        systems = [new for _, new in self.pairs]
        if not self.segments.subsets:
            return _labels(systems)
        sections = list(self.segments.sections())
        # With its levels in the table's order, pandas finds a subset without a warning.
        codes = [
            np.repeat(np.arange(len(sections)), len(systems)),
            [self.names.index(name) for name in systems] * len(sections),
        ]
        levels = [_labels(sections), _labels(self.names)]
        return pd.MultiIndex(levels, codes, names=["subset", "system"])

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

    def _about_new_options(self, signatures: dict[str, str]) -> dict[str, Any]:
        about: dict[str, Any] = {}
        if self.segments.subsets:
            about["subsets"] = {
                str(name): len(rows) for name, rows in self.segments.subsets.items()
            }
        if self.segments.has_documents:
            about["documents"] = int(self.segments.units.max()) + 1
        if signatures:
            about["metrics"] = signatures
        return about


def _answers(systems: dict[Any, list[Row]], drops_reasoning: bool) -> dict[Any, list[Row]]:
    """Other metrics see the texts as they are, except for reasoning that the scorer left out."""

    def answer(text: str) -> str:
        return text[find_reasoning(text).end :] if drops_reasoning else text

    return {
        name: [Row(answer(row.candidate), tuple(map(answer, row.references))) for row in rows]
        for name, rows in systems.items()
    }


def _estimate_columns(stem: str, estimates: Sequence[Estimate]) -> Columns:
    return dict(zip((stem, f"{stem}_low", f"{stem}_high"), np.array(estimates).T, strict=True))


def _labels(names: list[Any]) -> pd.Index:
    """pandas' own strings cannot hold a lone surrogate, which a file's name may have."""
    kind = object if any(isinstance(name, str) for name in names) else None
    return pd.Index(names, kind, name="system", tupleize_cols=False)
