"""Several systems on the same segments, as the user gave them: texts, scores or yes/no results."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from bertscore.analysis import given
from bertscore.analysis.given import GivenScores
from bertscore.analysis.outcomes import Outcomes, outcomes_of
from bertscore.errors import InputError, InputTypeError, brief
from bertscore.metric.by_language import LanguageMetrics
from bertscore.metric.fitting import fitted
from bertscore.metric.metric import Metric
from bertscore.options import inputs, pairing
from bertscore.options.inputs import ROW, Place, References, Row, Texts
from bertscore.options.labels import is_per_row, row_languages
from bertscore.options.languages import MIXED, default_model, language_code
from bertscore.scorer import metric_of
from bertscore.tables.cells import Cells, is_frame


class Systems:
    """Checked, and paired row by row. Nothing is scored yet.

    Args:
        scorer: A `BERTScorer`, a dict with one for each language, `LanguageMetrics`, or None.
        options: Those of `BERTScorer`, in place of a `scorer`.
        beside: The call's other arguments that have a value for each row, by their names.
    """

    def __init__(
        self,
        systems: dict[Any, Any],
        refs: References | None,
        scorer: Any,
        lang: Any = None,
        questions: Texts | None = None,
        place: Place = ROW,
        options: Mapping[str, Any] | None = None,
        beside: Mapping[str, Any] | None = None,
    ) -> None:
        if scorer is not None and options:
            raise InputError(f"Give either a scorer or its options, such as {min(options)}.")
        self.names = list(systems)
        self.outcomes = _outcomes(systems)
        titles = {name: f"system {name!r}" for name in systems}
        ready = [name for name, system in systems.items() if given.holds_scores(system)]
        texts = {name: system for name, system in systems.items() if name not in ready}
        self._groups = None if refs is None else list(inputs.in_order(refs, "refs"))
        has_scorer = scorer is not None or bool(options)
        for name in ready if has_scorer else ():
            _refuse_plain_numbers(name, systems[name])
        if texts and (refs is None or not (has_scorer or lang is not None)):
            raise InputError(f"System {next(iter(texts))!r} is texts. Pass refs and a scorer too.")
        if questions is not None and not (texts or has_scorer):
            raise InputError("The systems are scored already, so questions would be ignored.")
        self._questions = None if questions is None else inputs.each_question(questions)
        self.texts = {name: self._rows(name, own) for name, own in texts.items()}
        others = {"refs": refs, "lang": lang, "questions": questions, **(beside or {})}
        series = {titles[name]: own for name, own in systems.items()} | others
        if refs is not None and ready:
            keys = pairing.reference_keys(self.references or ())
            series["refs"] = pairing.keys_of(refs)._replace(references=keys)
        series = given.paired(series)
        self.beside = {name: series[name] for name in beside or ()}
        self.given = {n: given.read_scores(series[titles[n]], f"System {n!r}") for n in ready}
        self.count = _checked_count(self.given, self._groups)
        if self.outcomes and place is ROW:
            place = next(iter(self.outcomes.values())).place
        self.place = place
        self.languages: list[str | None] = [None] * self.count
        if is_per_row(lang):
            self.languages = list(row_languages(lang, self.count, place))
        elif lang is not None:
            self.languages = [language_code(lang)] * self.count
        self.metrics = None
        if texts or (has_scorer and refs is not None):
            self.metrics = self._metrics(scorer, options or {})

    @property
    def rows(self) -> dict[Any, list[Row]]:
        """Those of the systems that came with their texts."""
        return self.texts | {name: list(own.rows) for name, own in self.outcomes.items()}

    @cached_property
    def references(self) -> list[tuple[str, ...]] | None:
        if self._groups is None or self.texts:
            rows = next(iter(self.rows.values()), None)
            return None if rows is None else [row.references for row in rows]
        return list(inputs.each_group(self._groups, "refs"))

    @property
    def segments(self) -> list[Row]:
        """Each one's references and question, with a blank candidate."""
        rows = [Row("", references) for references in self.references or ()]
        return inputs.with_questions(rows, self._questions)

    def metric_for(self, lang: str) -> Metric:
        """With IDF weights and a baseline from that language's references, if it needs those."""
        assert self.metrics is not None
        by_row = zip(self.references or (), self.metrics.languages, strict=True)
        return fitted(self.metrics.metric(lang), (own for own, code in by_row if code == lang))

    def _rows(self, name: str, candidates: Any) -> list[Row]:
        try:
            rows = inputs.rows(list(inputs.in_order(candidates, "cands")), self._groups or [])
            return inputs.with_questions(rows, self._questions)
        except InputError as error:
            raise type(error)(f"System {name!r}: {error}") from None

    def _metrics(self, scorer: Any, options: Mapping[str, Any]) -> LanguageMetrics:
        if isinstance(scorer, LanguageMetrics):
            self.languages = list(scorer.languages)
            return scorer
        codes = [lang or "" for lang in self.languages]
        if scorer is None:
            return LanguageMetrics.from_options(codes, options)
        if isinstance(scorer, Mapping):
            if not all(codes):
                raise InputError("scorer has one for each language. Give each row's as lang.")
            metrics = {language_code(lang): metric_of(own) for lang, own in scorer.items()}
        else:
            metrics = dict.fromkeys(codes, metric := metric_of(scorer))
            self.languages = [lang or metric.settings.lang for lang in self.languages]
        for lang in filter(None, metrics):
            _check_language(metrics[lang], lang)
        return LanguageMetrics(codes, metrics)


def named(systems: Any) -> dict[Any, Any]:
    """From a dict, or from a table with a column for each system."""
    if is_frame(systems) and not hasattr(systems, "iloc"):
        cells = Cells.of_frame(systems)
        systems = {name: cells.values_at(index) for index, name in enumerate(cells.header)}
    if not hasattr(systems, "items") or not (items := list(systems.items())):
        raise InputTypeError(f"systems is {brief(systems)}. Pass a dict of name to candidates.")
    name, count = Counter(name for name, _ in items).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} systems are named {name!r}. Rename all but one.")
    return dict(items)


def _check_language(metric: Metric, lang: str) -> None:
    """A scorer for one language serves another only if it is what that language would get."""
    settings = metric.settings
    if settings.lang in (None, MIXED) or settings.lang.partition("-")[0] == lang.partition("-")[0]:
        return
    has_own_scale = settings.rescale_with_baseline is True or settings.preset
    if has_own_scale or settings.name != default_model(lang):
        raise InputError(
            f"The scorer is for lang={settings.lang!r}, but the rows are in {lang!r}. Make one "
            f"with lang={lang!r}, or leave the scorer out."
        )


def _refuse_plain_numbers(name: Any, system: Any) -> None:
    if not given.is_ours(system):
        raise InputError(
            f"System {name!r} is plain numbers, {brief(system, 40)}, beside a scorer. If they are "
            "texts to score, convert them to strings. If they are scores, pass `Scores`, or "
            "compare them without a scorer."
        )


def _outcomes(systems: dict[Any, Any]) -> dict[Any, Outcomes]:
    found = {name: own for name, system in systems.items() if (own := outcomes_of(system))}
    if found and (others := [name for name in systems if name not in found]):
        raise InputError(
            f"System {next(iter(found))!r} is verdicts, but {others[0]!r} is not. Check them "
            "all, or pass each one's `probability` or `passed`."
        )
    return found


def _checked_count(results: dict[Any, GivenScores], groups: list[Any] | None) -> int:
    sizes = {} if groups is None else {"refs": len(groups)}
    sizes |= {f"system {name!r}": result.values.shape[1] for name, result in results.items()}
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{size} in {name}" for name, size in sizes.items())
        raise InputError(f"The numbers of segments differ: {counts}. Compare the same segments.")
    if not any(sizes.values()):
        raise InputError("There are no segments to compare the systems on.")
    return next(iter(sizes.values()))
