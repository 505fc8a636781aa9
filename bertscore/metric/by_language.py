"""Score rows in several languages, each with that language's model and baseline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from bertscore.errors import InputError
from bertscore.metric.factory import MetricFactory
from bertscore.metric.fitting import evaluate
from bertscore.metric.metric import Metric
from bertscore.metric.result import Result
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, Row, Texts, renumbered
from bertscore.options.labels import is_per_row, row_languages
from bertscore.options.settings import Settings
from bertscore.registry import questions_ignored


class LanguageMetrics:
    """Each row's language, and a metric for each language.

    Where it loads the metrics itself, it holds one model in memory at a time.
    """

    def __init__(
        self, languages: Sequence[str], metrics: Mapping[str, Metric | MetricFactory]
    ) -> None:
        if absent := [lang for lang in dict.fromkeys(languages) if lang not in metrics]:
            raise InputError(
                f"Row {languages.index(absent[0])} is in {absent[0]!r}, but there are scorers only "
                f"for {list(metrics)}. Add one for {absent[0]!r}."
            )
        self.languages = languages
        self._metrics = metrics

    @classmethod
    def from_options(
        cls, languages: Sequence[str], options: Mapping[str, Any]
    ) -> "LanguageMetrics":
        """`options` are those of `BERTScorer`. Every language is checked before a model loads."""
        settings = {
            lang: Settings(**{**options, "lang": lang or None}) for lang in dict.fromkeys(languages)
        }
        return cls(languages, {lang: MetricFactory(own) for lang, own in settings.items()})

    def groups(self) -> Iterator[tuple[str, list[int]]]:
        """Each language with its rows. Those that share a model follow each other."""
        members: dict[str, list[int]] = {}
        for row, lang in enumerate(self.languages):
            members.setdefault(lang, []).append(row)
        for lang in sorted(members, key=lambda lang: self._metrics[lang].settings.name):
            yield lang, members[lang]

    def metric(self, lang: str) -> Metric:
        own = self._metrics[lang]
        return own if isinstance(own, Metric) else own.cached()

    def evaluate(
        self,
        pairs: Iterable[Any],
        *,
        questions: Texts | None = None,
        verbose: bool = False,
        place: Place = ROW,
    ) -> Result:
        """As `BERTScorer.evaluate`. IDF weights come from each language's own references."""
        rows: list[Row] = inputs.with_questions(list(inputs.each_pair(pairs)), questions)
        parts = {}
        for lang, members in self.groups():
            own_rows, own_place = [rows[row] for row in members], renumbered(place, members)
            parts[lang] = members, evaluate(self.metric(lang), own_rows, False, verbose, own_place)
        return joined(parts)


def evaluate_with_options(
    options: Mapping[str, Any],
    rows: list[Row],
    questions: Texts | None,
    verbose: bool,
    place: Place = ROW,
) -> Result:
    """As `score`, whose `options` these are. Their `lang` may have a language for each row."""
    if questions is not None and options.get("preset") is None:  # said before a model loads
        raise InputError(questions_ignored())
    if is_per_row(lang := options.get("lang")) and rows:
        metrics = LanguageMetrics.from_options(row_languages(lang, len(rows), place), options)
        return metrics.evaluate(rows, questions=questions, verbose=verbose, place=place)
    rows = inputs.with_questions(rows, questions)
    metric = MetricFactory(Settings(**options)).cached()
    return evaluate(metric, rows, questions is not None, verbose, place)


def joined(parts: Mapping[str, tuple[Sequence[int], Result]]) -> Result:
    """One result from each language's rows and their result. Its hash names them all."""
    results = {lang: parts[lang][1] for lang in sorted(parts)}
    first, *others = results.values()
    if len({result.measures["f1"].shape[:-1] for result in results.values()}) > 1:
        raise InputError("The languages' models differ in depth. Leave out all_layers.")
    numbers = [row for lang in results for row in parts[lang][0]]
    order = sorted(range(len(numbers)), key=numbers.__getitem__)
    measures = {
        name: torch.cat([result.measures[name] for result in results.values()], -1)[..., order]
        for name in first.measures
    }
    notes = [row_notes for result in results.values() for row_notes in result.notes]

    def named(field: str, separator: str) -> str:
        languages: dict[str, list[str]] = {}
        for lang, result in results.items():
            languages.setdefault(getattr(result, field), []).append(lang)
        if len(languages) == 1:
            return next(iter(languages))
        return separator.join(f"{','.join(own)}: {name}" for name, own in languages.items())

    return replace(
        first,
        measures=measures,
        notes=[notes[index] for index in order],
        hash=named("hash", " + "),
        signature=named("signature", " + "),
        method=named("method", "; "),
        languages=tuple(results) if others else (),
    )
