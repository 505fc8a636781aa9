"""`Checker`, which holds a check's options, and the two functions that are its clients."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bertscore.checks import answers as answer_check
from bertscore.checks import support
from bertscore.checks.readers import Reader, reader_for
from bertscore.checks.row_scores import RowScore, from_records, to_records
from bertscore.checks.rows import answer_rows, support_rows
from bertscore.checks.verdicts import THRESHOLD, Verdicts
from bertscore.corpus.chunks import blocks
from bertscore.corpus.note_warnings import warn_about
from bertscore.corpus.stored import StoredBlock
from bertscore.errors import InputTypeError
from bertscore.metric.signature import Signature
from bertscore.model.embedder import Embedder
from bertscore.model.inference import inference_context
from bertscore.model.model_cache import RECENT_MODELS
from bertscore.options import catalog, validation
from bertscore.options.inputs import ROW, Place, Row, Texts
from bertscore.options.settings import FOR_CHECKS, Settings
from bertscore.options.validation import StrPath
from bertscore.progress import Progress
from bertscore.storage.store import Store

_CHUNK_ROWS = 64


class Checker:
    """Checks answers and sources with one set of options. It can be shared between threads.

    Args:
        model_type: An entailment model whose labels are named, or a token classifier in
            LettuceDetect's format. By default, each check takes the model that suits it and the
            text's language, and loads it on first use.
        options: Those of `BERTScorer` that concern the model, such as `dtype`, `device` and
            `store`. `lang` names the texts' language. Without it, each row's is detected.
    """

    _own: Embedder | None = None

    def __init__(self, model_type: StrPath | None = None, **options: Any) -> None:
        self._settings = _checked({"model_type": model_type, **options})
        if self._settings.model_type is not None:  # Its folder, or the user's model, may change.
            self._own = RECENT_MODELS.get_or_load(self._settings, "classifier")
            self._reader(self._settings.name, [])  # refuses a model whose labels do not tell
            self._settings = self._settings.without_user_objects()

    @classmethod
    def _loading_on_demand(cls, options: dict[str, Any]) -> "Checker":
        """For one call. It loads no model before a row needs one."""
        checker = cls()
        checker._settings = _checked(options)
        return checker

    def answers(
        self,
        answers: Texts,
        gold: Any,
        questions: Texts | None = None,
        *,
        threshold: float = THRESHOLD,
        verbose: bool = False,
        place: Place = ROW,
    ) -> Verdicts:
        """As `check_answers`, with its `answers`, `gold`, `questions`, `threshold` and `verbose`.

        `place` names a row in warnings and pages, given its number.
        """
        threshold = validation.share("threshold", threshold)
        rows = answer_rows(answers, gold, questions)
        parsed = {row: answer_check.parse(row, self._settings) for row in dict.fromkeys(rows)}
        scores = {row: answer.settled for row, answer in parsed.items() if answer.settled}
        signatures = [answer_check.parsers_signature(self._settings)]
        if unsettled := [row for row in parsed if row not in scores]:
            reader = self._reader(catalog.ENTAILMENT_MODEL, [answer_check.HEAD])
            check = answer_check.Answers(self._settings, reader)

            def score_chunk(chunk: Sequence[Row]) -> list[RowScore]:
                return check.score([parsed[row] for row in chunk])

            scores |= self._scored(unsettled, score_chunk, check.signature, verbose)
            signatures.append(check.signature)
        return _verdicts("answers", rows, scores, signatures, threshold, place)

    def support(
        self,
        texts: Texts,
        sources: Any,
        *,
        questions: Texts | None = None,
        threshold: float = THRESHOLD,
        verbose: bool = False,
        place: Place = ROW,
    ) -> Verdicts:
        """As `check_support`, with its `texts`, `sources`, `questions`, `threshold` and `verbose`.

        `place` names a row in warnings and pages, given its number.
        """
        threshold = validation.share("threshold", threshold)
        rows = support_rows(texts, sources, questions, place)
        settings = self._settings
        by_model: dict[str, list[Row]] = {}
        # Rows that share a source are taken together, so that it is prepared once.
        for row in sorted(dict.fromkeys(rows), key=lambda row: row.references):
            model = settings.model_type or support.model_for(row, settings.lang)
            by_model.setdefault(model, []).append(row)
        scores: dict[Row, RowScore] = {}
        signatures = []
        for model in sorted(by_model, key=catalog.ENGLISH_ENTAILMENT_MODEL.__ne__):
            reader = self._reader(model, list(support.HEADS.values()))
            is_english = model == catalog.ENGLISH_ENTAILMENT_MODEL and settings.lang is None
            lang = "en" if is_english else settings.lang
            check = support.Support(replace(settings, lang=lang), reader)
            scores |= self._scored(by_model[model], check.score, check.signature, verbose)
            signatures.append(check.signature)
        return _verdicts("support", rows, scores, signatures, threshold, place)

    def __repr__(self) -> str:
        return f"Checker(model_type={self._settings.model_type!r})"

    def __getstate__(self) -> dict[str, Any]:
        """Without the user's token, which the default models do not need."""
        return vars(self) | {"_settings": self._settings.without_user_objects()}

    def _reader(self, default_model: str, heads: Sequence[str]) -> Reader:
        settings = replace(self._settings, model_type=self._settings.model_type or default_model)
        return reader_for(self._own or RECENT_MODELS.get_or_load(settings, "classifier"), heads)

    def _scored(
        self,
        rows: list[Row],
        score_chunk: Callable[[Sequence[Row]], list[RowScore]],
        signature: Signature,
        verbose: bool,
    ) -> dict[Row, RowScore]:
        store = Store(self._settings.store) if self._settings.store else None
        scores: list[RowScore] = []
        with Progress(verbose, len(rows)) as bar:
            for chunk in blocks(rows, Row.characters, _CHUNK_ROWS):
                with bar.step(len(chunk)), inference_context():
                    if store is None:
                        scores += score_chunk(chunk)
                        continue
                    stored = StoredBlock(store, signature, chunk)
                    if stored.missing:
                        stored.add(to_records(score_chunk([chunk[i] for i in stored.missing])))
                    scores += from_records(stored.records())
        return dict(zip(rows, scores, strict=True))


def check_answers(
    answers: Texts,
    gold: Any,
    questions: Texts | None = None,
    *,
    threshold: float = THRESHOLD,
    model_type: StrPath | None = None,
    verbose: bool = False,
    **options: Any,
) -> Verdicts:
    """The probability that each final answer is correct, as `Verdicts`. A blank answer gets 0.

    Args:
        answers: What the system said, at any length, with or without its reasoning.
        gold: For each, a short right answer or a list of them: strings, numbers or bools. An
            empty list means that the question has no answer.
        questions: The question of each. The check was fitted and measured with them.
        threshold: The probability from which a row passes.
        model_type: An entailment model whose labels are named. The default is mDeBERTa.
        verbose: Show a progress bar.
        options: Those of `Checker`.
    """
    checker = Checker._loading_on_demand({"model_type": model_type, **options})
    return checker.answers(answers, gold, questions, threshold=threshold, verbose=verbose)


def check_support(
    texts: Texts,
    sources: Any,
    *,
    questions: Texts | None = None,
    threshold: float = THRESHOLD,
    model_type: StrPath | None = None,
    verbose: bool = False,
    **options: Any,
) -> Verdicts:
    """The probability that each text is wholly supported by its source, as `Verdicts`.

    A text is as well supported as its weakest sentence. A blank text gets 0.

    Args:
        texts: Summaries, answers or other generated texts, in prose or Markdown.
        sources: For each text, a string, a dict such as a record, or a list of either.
        questions: The question that each text answers, as a string or a chat.
        threshold: The probability from which a sentence, and a row, passes.
        model_type: An entailment model whose labels are named. The default suits the language.
            A token classifier in LettuceDetect's format works too.
        verbose: Show a progress bar.
        options: Those of `Checker`.
    """
    checker = Checker._loading_on_demand({"model_type": model_type, **options})
    return checker.support(
        texts, sources, questions=questions, threshold=threshold, verbose=verbose
    )


def _checked(options: dict[str, Any]) -> Settings:
    if unknown := [name for name in options if name not in FOR_CHECKS]:
        raise InputTypeError(
            f"A check has no option {unknown[0]!r}. It takes {', '.join(FOR_CHECKS)}."
        )
    settings = Settings(**options)
    if settings.store:
        Store(settings.store)
    return settings if settings.model is None else replace(settings, model_type=settings.name)


def _verdicts(
    check: str,
    rows: Sequence[Row],
    scores: Mapping[Row, RowScore],
    signatures: Sequence[Signature],
    threshold: float,
    place: Place,
) -> Verdicts:
    warn_about((scores[row].notes for row in rows), place)
    if threshold != THRESHOLD:
        signatures = [signature.with_parts(threshold=f"{threshold:g}") for signature in signatures]
    return Verdicts(
        check=check,
        rows=rows,
        threshold=threshold,
        place=place,
        _scores=[scores[row] for row in rows],
        _signatures=signatures,
    )
