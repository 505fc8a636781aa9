"""Several systems' results on the same segments, from texts, numbers or verdicts."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bertscore.analysis import form, given
from bertscore.analysis.given import MEASURES, PASS_RATE, GivenScores
from bertscore.analysis.statistics import Floats
from bertscore.errors import InputError, InputTypeError, brief
from bertscore.metric.by_language import LanguageMetrics, joined
from bertscore.metric.fitting import evaluate, fitted
from bertscore.metric.metric import Metric
from bertscore.metric.note_warnings import NoteCounter
from bertscore.metric.result import Result
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, References, Row, Texts, renumbered
from bertscore.options.labels import is_per_row, row_languages
from bertscore.options.languages import language_code
from bertscore.prose.language import LanguageSample
from bertscore.scorer import BERTScorer, checked_scorer, metric_of
from bertscore.verdict_base import VerdictBase

_ROUNDING = 1e-5  # of float32 scores, which must not count as evidence


class Systems:
    """What the user gave, checked. `score` then scores those systems that are texts."""

    def __init__(
        self,
        systems: dict[Any, Any],
        refs: References | None,
        scorer: Any,
        lang: Any,
        questions: Texts | None,
        place: Place,
    ) -> None:
        groups = None if refs is None else list(inputs.in_order(refs, "refs"))
        self.names = list(systems)
        self.cautions = given.order_cautions(systems | {"refs": refs})
        self.verdicts = _verdicts(systems)
        ready = given.paired_by_key({n: s for n, s in systems.items() if given.holds_scores(s)})
        if scorer is not None:
            ready = {name: own for name, own in ready.items() if not _are_answers(own, groups)}
        self._given = {name: given.read_scores(ready[name], f"System {name!r}") for name in ready}
        texts = {name: system for name, system in systems.items() if name not in ready}
        if texts and (groups is None or (scorer is None and lang is None)):
            raise InputError(f"System {next(iter(texts))!r} is texts. Pass refs and a scorer too.")
        if questions is not None and not texts:
            raise InputError("The systems are scored already, so questions would be ignored.")
        asked = None if questions is None else inputs.each_question(questions)
        self.texts = {name: _rows(name, own, groups or [], asked) for name, own in texts.items()}
        self.count = _checked_count(self._given, groups)
        self._groups = groups
        if self.verdicts and place is ROW:
            place = next(iter(self.verdicts.values())).place
        self.place = place
        self.languages, self._scorers = _languages(scorer, lang, self.count, place, bool(texts))

    @property
    def rows(self) -> dict[Any, list[Row]]:
        """Those of the systems that came with their texts."""
        return self.texts | {name: list(own.rows) for name, own in self.verdicts.items()}

    @cached_property
    def references(self) -> list[tuple[str, ...]] | None:
        if rows := next(iter(self.rows.values()), None):
            return [row.references for row in rows]
        if self._groups is None:
            return None
        return [inputs.references(own, f"refs[{row}]") for row, own in enumerate(self._groups)]

    def scorer_of(self, row: int) -> BERTScorer | None:
        """With IDF weights from the references of that row's language."""
        if self._scorers is None or self.references is None:
            return None
        lang = self._scorers.languages[row]
        by_row = zip(self.references, self._scorers.languages, strict=True)
        groups = (references for references, own in by_row if own == lang)
        return BERTScorer.from_metric(fitted(self._scorers.metric(lang), groups))

    def score(self, measure: str, verbose: bool) -> "ScoredSystems":
        results, cautions = dict(self._given), list(self.cautions)
        if self._scorers:
            scored, noticed = self._score_texts(self._scorers, verbose)
            results |= scored
            cautions += noticed
        signed = {result.settings: name for name, result in results.items() if result.settings}
        if len(signed) > 1:
            cautions.append(
                f"The systems {list(signed.values())} were scored with different settings, so "
                "their scores are not comparable. Score them with one scorer."
            )
        if len({tuple(row.question for row in own.rows) for own in self.verdicts.values()}) > 1:
            cautions.append("The systems' rows differ in their questions. Check them in one order.")
        measure = PASS_RATE if self.verdicts else measure
        values = {}
        for name in self.names:
            series = results[name].values
            values[name] = dict(
                zip(MEASURES if len(series) == 3 else [measure], series, strict=True)
            )
        about = results[signed.popitem()[1]].about if signed else {}
        languages = {lang for own in results.values() for lang in own.languages}
        return ScoredSystems(
            inputs=self,
            values=values,
            measure=measure,
            about={"hash": "", "signature": ""} | about,
            cautions=cautions,
            languages=sorted(languages.union(filter(None, self.languages))),
        )

    def _score_texts(
        self, scorers: LanguageMetrics, verbose: bool
    ) -> tuple[dict[Any, GivenScores], list[str]]:
        count = len(self.texts)
        parts = {}
        cautions = []
        for lang, members in scorers.groups():
            rows = {name: [own[row] for row in members] for name, own in self.texts.items()}
            place = renumbered(self.place, members)
            result, noticed = _score(rows, scorers.metric(lang), verbose, place, lang or None)
            parts[lang] = [row * count + n for row in members for n in range(count)], result
            cautions += noticed if len(members) == self.count else [f"{lang}: {c}" for c in noticed]
        result = joined(parts)
        values = np.stack([measure.double().numpy() for measure in result.scores])
        scored = {
            name: GivenScores(values[:, number::count], given.about(result), result.signature)
            for number, name in enumerate(self.texts)
        }
        return scored, cautions


@dataclass(frozen=True, kw_only=True)
class ScoredSystems:
    inputs: Systems
    values: dict[Any, dict[str, Floats]]  # each system's measures, with a value for each segment
    measure: str
    about: dict[str, str]  # the hash, the signature and the method, which are empty if unknown
    cautions: list[str]
    languages: list[str]

    @property
    def is_bertscore(self) -> bool:
        return all(tuple(measures) == MEASURES for measures in self.values.values())

    def scores(self, name: Any) -> Floats:
        return self.values[name][self.measure]

    def change(self, old: Any, new: Any) -> Floats:
        change = self.scores(new) - self.scores(old)
        largest = max(np.abs(self.scores(name)).max() for name in (old, new))
        return np.where(np.abs(change) < _ROUNDING * min(largest, 1), 0.0, change)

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


def named(systems: Any) -> dict[Any, Any]:
    if not hasattr(systems, "items") or not (items := list(systems.items())):
        raise InputTypeError(f"systems is {brief(systems)}. Pass a dict of name to candidates.")
    name, count = Counter(name for name, _ in items).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} systems are named {name!r}. Rename all but one.")
    return dict(items)


def _languages(
    scorer: Any, lang: Any, count: int, place: Place, has_texts: bool
) -> tuple[list[str | None], LanguageMetrics | None]:
    """Each row's language, if it is known, and the scorers for the systems that are texts."""
    if isinstance(scorer, LanguageMetrics):
        return list(scorer.languages), scorer
    if lang is None:
        if isinstance(scorer, Mapping):
            raise InputError("scorer has one for each language. Give each row's language as lang.")
        if not has_texts:
            return [None] * count, None
        return [checked_scorer(scorer).lang] * count, LanguageMetrics(
            [""] * count, {"": metric_of(scorer)}
        )
    codes = row_languages(lang, count, place) if is_per_row(lang) else [language_code(lang)] * count
    if not has_texts:
        return list(codes), None
    if scorer is None:
        return list(codes), LanguageMetrics.from_options(codes, {})
    by_code = scorer if isinstance(scorer, Mapping) else dict.fromkeys(codes, scorer)
    metrics = {language_code(lang): metric_of(own) for lang, own in by_code.items()}
    return list(codes), LanguageMetrics(codes, metrics)


def _verdicts(systems: dict[Any, Any]) -> dict[Any, VerdictBase]:
    verdicts = {name: system for name, system in systems.items() if isinstance(system, VerdictBase)}
    if verdicts and (others := [name for name in systems if name not in verdicts]):
        raise InputError(
            f"System {next(iter(verdicts))!r} is verdicts, but {others[0]!r} is not. Check them "
            "all, or pass each one's `probability` or `passed`."
        )
    return verdicts


def _checked_count(results: dict[Any, GivenScores], groups: list[Any] | None) -> int:
    sizes = {} if groups is None else {"refs": len(groups)}
    sizes |= {f"system {name!r}": result.values.shape[1] for name, result in results.items()}
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{size} in {name}" for name, size in sizes.items())
        raise InputError(f"The numbers of segments differ: {counts}. Compare the same segments.")
    if not any(sizes.values()):
        raise InputError("There are no segments to compare the systems on.")
    return next(iter(sizes.values()))


def _score(
    rows: dict[Any, list[Row]], metric: Metric, verbose: bool, place: Place, lang: str | None
) -> tuple[Result, list[str]]:
    """The systems' results, one segment after another, and the cautions about their texts."""
    names = list(rows)
    metric = fitted(metric, (row.references for row in rows[names[0]]))

    def in_system(name: Any) -> Place:
        return lambda row: f"{place(row)} of {name!r}"

    def where(index: int) -> str:
        return in_system(names[index % len(names)])(index // len(names))

    def tells_apart(*spellings: str) -> bool:
        return len({tokens.ids.tobytes() for tokens in metric.tokenize(spellings)}) > 1

    # Segment by segment, so that each reference is encoded once however small the cache is.
    mixed = [row for segment in zip(*rows.values(), strict=True) for row in segment]
    result = evaluate(metric, mixed, verbose=verbose, place=where, quiet=True)
    cautions = []
    languages: dict[str, list[Any]] = {}
    for number, name in enumerate(names):
        part = slice(number, None, len(names))
        counter = NoteCounter(in_system(name), metric.embedder.tokenizer.max_length)
        counter.add(result.notes[part], result.measures["f1"][part].tolist())
        cautions += [f"System {name!r}: {message}" for message in counter.messages()]
        if problem := LanguageSample.of(rows[name]).problem(lang or metric.settings.lang):
            languages.setdefault(problem, []).append(name)
    for problem, own in languages.items():
        cautions.append(problem if own == names else f"Systems {own}: {problem}")
    candidates = {name: [row.candidate for row in rows[name]] for name in names}
    references = [row.references[0] for row in rows[names[0]]]
    cautions += form.cautions(candidates, references, tells_apart, metric.settings.clean)
    return result, cautions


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
