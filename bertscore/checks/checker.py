"""`Checker`, which holds a check's options, and the two functions that are its clients."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bertscore.checks import answers as answer_check
from bertscore.checks import support
from bertscore.checks.answer_parsing import parse, parsers_signature
from bertscore.checks.models.classifiers import Classifier, classifier_for
from bertscore.checks.models.head import shipped_head
from bertscore.checks.row_scores import RowScore, from_records, to_records
from bertscore.checks.rows import answer_rows, support_rows
from bertscore.checks.settings import CheckSettings
from bertscore.checks.verdicts import THRESHOLD, Verdicts
from bertscore.errors import InputError
from bertscore.metric.chunks import blocks
from bertscore.metric.note_warnings import warn_about
from bertscore.metric.signature import Signature
from bertscore.metric.stored import StoredBlock
from bertscore.model.embedder import Embedder
from bertscore.model.inference import inference_context
from bertscore.model.model_cache import RECENT_MODELS
from bertscore.options import inputs, pairing, validation
from bertscore.options.inputs import ROW, Place, Row, Texts
from bertscore.options.settings import Settings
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
            `tolerance` is as in `check_answers`.
    """

    _own: Embedder | None = None

    def __init__(self, model_type: StrPath | None = None, **options: Any) -> None:
        self._settings = _checked({"model_type": model_type, **options})
        if self._settings.model_type is not None:  # Its folder, or the user's model, may change.
            self._own = _load(self._settings)
            classifier_for(self._own, [])  # refuses a model whose labels do not tell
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
        index = _index_of(answers, {"answers": answers, "gold": gold, "questions": questions})
        rows = answer_rows(answers, gold, questions)
        settings = self._settings
        parsed = {row: parse(row, settings) for row in dict.fromkeys(rows)}
        scores = {row: answer.settled for row, answer in parsed.items() if answer.settled}
        signatures = [parsers_signature(settings)]

        def score_chunk(chunk: Sequence[Row]) -> list[RowScore]:
            return check.score([parsed[row] for row in chunk])

        unsettled = [row for row in parsed if row not in scores]
        groups = self._by_model(
            unsettled, lambda row, lang: answer_check.is_english(parsed[row], lang)
        )
        for languages, own_rows in groups.items():
            classifier = self._classifier(languages, answer_check.HEADS)
            check = answer_check.AnswerCheck(settings, classifier)
            scores |= self._scored(own_rows, score_chunk, check.signature, verbose)
            signatures.append(check.signature)
        return _verdicts("answers", rows, scores, signatures, threshold, place, index)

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
        index = _index_of(texts, {"texts": texts, "sources": sources, "questions": questions})
        rows = support_rows(texts, sources, questions, place)
        if self._settings.tolerance is not None:
            raise InputError("tolerance is for checking answers. Leave it out to check support.")
        # Rows that share a source are taken together, so that it is tokenized once.
        distinct = sorted(dict.fromkeys(rows), key=lambda row: row.references)
        scores: dict[Row, RowScore] = {}
        signatures = []
        for languages, own_rows in self._by_model(distinct, support.is_english).items():
            settings = self._settings
            if languages == "english" and settings.lang is None:
                settings = settings.changed(lang="en")
            check = support.SupportCheck(settings, self._classifier(languages, support.HEADS))
            scores |= self._scored(own_rows, check.score, check.signature, verbose)
            signatures.append(check.signature)
        return _verdicts("support", rows, scores, signatures, threshold, place, index)

    def __repr__(self) -> str:
        return f"Checker(model_type={self._settings.model_type!r})"

    def __getstate__(self) -> dict[str, Any]:
        """Without the user's token, which the default models do not need."""
        return vars(self) | {"_settings": self._settings.without_user_objects()}

    def _by_model(
        self, rows: Sequence[Row], is_english: Callable[[Row, str | None], bool]
    ) -> dict[str, list[Row]]:
        """The rows of the "english" and the "multilingual" default, or of the user's own model."""
        if self._settings.model_type is not None:
            return {"own": list(rows)} if rows else {}
        groups: dict[str, list[Row]] = {"english": [], "multilingual": []}
        for row in rows:
            groups["english" if is_english(row, self._settings.lang) else "multilingual"].append(
                row
            )
        return {languages: own for languages, own in groups.items() if own}

    def _classifier(self, languages: str, heads: Mapping[str, str]) -> Classifier:
        settings = self._settings
        if settings.model_type is None:
            settings = settings.changed(model_type=shipped_head(heads[languages]).base.name)
        return classifier_for(self._own or _load(settings), list(heads.values()))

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
    tolerance: float | None = None,
    model_type: StrPath | None = None,
    verbose: bool = False,
    **options: Any,
) -> Verdicts:
    """The probability that each final answer is correct, as `Verdicts`. A blank answer gets 0.

    Args:
        answers: What the system said, at any length, with or without its reasoning.
        gold: For each, a short right answer or a list of them: strings, numbers or bools. An
            empty list means that the question has no answer.
        questions: The question of each. The check was trained and measured with them.
        threshold: The probability from which a row passes.
        tolerance: The relative tolerance for numbers, such as 0.01. By default, a number may be
            rounded to the digits that it is written with.
        model_type: An entailment model whose labels are named. The default suits the language.
        verbose: Show a progress bar.
        options: Those of `Checker`.
    """
    checker = Checker._loading_on_demand(
        {"model_type": model_type, "tolerance": tolerance, **options}
    )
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
        sources: For each text, a string, a dict such as a record or a search hit, a list of
            those, or a conversation.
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


def _load(settings: Settings) -> Embedder:
    """A default model is pinned to the commit that its heads were trained on."""
    commits = {
        head.base.name: head.base.commit for head in map(shipped_head, support.HEADS.values())
    }
    if settings.revision is None and settings.model is None and settings.name in commits:
        settings = settings.changed(revision=commits[settings.name])
    return RECENT_MODELS.get_or_load(settings, "classifier")


def _checked(options: dict[str, Any]) -> CheckSettings:
    settings = CheckSettings.of(options)
    if settings.store:
        Store(settings.store)
    return settings if settings.model is None else settings.changed(model_type=settings.name)


def _index_of(texts: Texts, given: Mapping[str, Any]) -> Any:
    index = pairing.check(given)
    return None if inputs.is_lone(texts) else index


def _verdicts(
    check: str,
    rows: Sequence[Row],
    scores: Mapping[Row, RowScore],
    signatures: Sequence[Signature],
    threshold: float,
    place: Place,
    index: Any,
) -> Verdicts:
    warn_about((scores[row].notes for row in rows), place)
    if threshold != THRESHOLD:
        signatures = [signature.with_parts(threshold=f"{threshold:g}") for signature in signatures]
    return Verdicts(
        check=check,
        rows=rows,
        threshold=threshold,
        place=place,
        index=index,
        _scores=[scores[row] for row in rows],
        _signatures=signatures,
    )
