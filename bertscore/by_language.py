"""Score rows in several languages, each with that language's model and baseline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from bertscore.corpus.result import Result
from bertscore.errors import InputError
from bertscore.metric.variants import metric_class
from bertscore.model.model_cache import LAST_MODEL
from bertscore.options import inputs
from bertscore.options.inputs import ROW, Place, Row, Texts, renumbered
from bertscore.options.languages import language_code
from bertscore.options.settings import Settings
from bertscore.scorer import BERTScorer, checked_scorer


class LanguageScorers:
    """Each row's language, and a scorer for each language.

    Where it makes the scorers itself, it holds one model in memory at a time.
    """

    def __init__(
        self, languages: Sequence[str], scorers: Mapping[str, BERTScorer | Settings]
    ) -> None:
        self.languages = languages
        self._scorers = scorers

    @classmethod
    def from_options(
        cls, languages: Sequence[str], options: Mapping[str, Any]
    ) -> "LanguageScorers":
        """`options` are those of `BERTScorer`. Every language is checked before a model loads."""
        scorers = {lang: Settings(**{**options, "lang": lang}) for lang in dict.fromkeys(languages)}
        for settings in scorers.values():
            metric_class(settings).check(settings)
        return cls(languages, scorers)

    @classmethod
    def from_scorers(cls, languages: Sequence[str], scorers: Any) -> "LanguageScorers":
        """`scorers` is one `BERTScorer` for all the languages, or a dict with one for each."""
        if not isinstance(scorers, Mapping):
            return cls(languages, dict.fromkeys(languages, checked_scorer(scorers)))
        by_code = {language_code(lang): checked_scorer(own) for lang, own in scorers.items()}
        if absent := [lang for lang in dict.fromkeys(languages) if lang not in by_code]:
            raise InputError(
                f"Row {languages.index(absent[0])} is in {absent[0]!r}, but there are scorers only "
                f"for {list(by_code)}. Add one for {absent[0]!r}."
            )
        return cls(languages, by_code)

    def groups(self) -> Iterator[tuple[str, list[int]]]:
        """Each language with its rows. Those that share a model follow each other."""
        members: dict[str, list[int]] = {}
        for row, lang in enumerate(self.languages):
            members.setdefault(lang, []).append(row)
        for lang in sorted(members, key=self._model_of):
            yield lang, members[lang]

    def scorer(self, lang: str) -> BERTScorer:
        own = self._scorers[lang]
        if isinstance(own, BERTScorer):
            return own
        return BERTScorer.from_metric(metric_class(own).load(own, LAST_MODEL), own.idf_sents)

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
            own_rows = [rows[row] for row in members]
            result = self.scorer(lang).evaluate(
                own_rows, verbose=verbose, place=renumbered(place, members)
            )
            parts[lang] = members, result
        return joined(parts)

    def _model_of(self, lang: str) -> str:
        own = self._scorers[lang]
        return (
            own.model_type if isinstance(own, BERTScorer) else metric_class(own).complete(own).name
        )


def joined(parts: Mapping[str, tuple[Sequence[int], Result]]) -> Result:
    """One result from each language's rows and their result. Its hash names them all."""
    results = {lang: parts[lang][1] for lang in sorted(parts)}
    first, *others = results.values()
    if not others:
        return first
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
        languages=tuple(results),
    )
