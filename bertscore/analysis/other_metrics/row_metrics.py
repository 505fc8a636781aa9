"""ROUGE from rouge-score, and METEOR from nltk. Their scores are means over the rows."""

import copy
import unicodedata
from dataclasses import dataclass
from typing import Any

import regex

from bertscore.analysis.other_metrics.languages import UNSPACED_LANGUAGES
from bertscore.analysis.other_metrics.metric import LibraryMetric, as_means
from bertscore.analysis.stats.statistics import Floats
from bertscore.errors import InputError, require
from bertscore.prose.sentences import sentences
from bertscore.version import installed

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"[{_UNSPACED}]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{_UNSPACED}]]+", regex.V1
)


class _UnicodeTokenizer:
    """rouge-score's own tokenizer drops every letter outside ASCII."""

    def tokenize(self, text: str) -> list[str]:
        return list(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


@dataclass(frozen=True, kw_only=True)
class Rouge(LibraryMetric):
    """One kind of ROUGE: by the user's `scorer` as it is, or else by one for the language."""

    kind: str
    scorer: Any = None
    stems: bool = False
    out_of: int | None = 1

    def in_language(
        self, lang: str, systems: list[list[str]], references: list[list[str]]
    ) -> tuple[Floats, str]:
        scorer = copy.copy(self.scorer) if self.scorer else self._scorer_for(lang)
        scorer.rouge_types = [self.kind]
        splits = self.kind == "rougeLsum" and self.scorer is None

        def laid_out(text: str) -> str:
            return "\n".join(sentences(text)) if splits else text

        values = []
        for group, *candidates in zip(references, *systems, strict=True):
            own = list(map(laid_out, group))
            values.append(
                [scorer.score_multi(own, laid_out(c))[self.kind].fmeasure for c in candidates]
            )
        tokenizer = type(scorer._tokenizer).__name__.strip("_").removesuffix("Tokenizer").lower()
        stems = "yes" if getattr(scorer._tokenizer, "_stemmer", None) else "no"
        parts = f"tok:{tokenizer}|stem:{stems}|refs:max" + "|sentences:split" * splits
        return as_means(values), f"{parts}|rouge-score:{installed('rouge-score')}"

    def _scorer_for(self, lang: str) -> Any:
        """Porter's stemmer is for English alone."""
        default = require("rouge_score.tokenizers", "metrics").DefaultTokenizer(self.stems)
        tokenizer = default if lang == "en" else _UnicodeTokenizer()
        return require("rouge_score.rouge_scorer", "metrics").RougeScorer([], tokenizer=tokenizer)


@dataclass(frozen=True, kw_only=True)
class Meteor(LibraryMetric):
    out_of: int | None = 1

    def __post_init__(self) -> None:
        try:
            require("nltk.corpus", "metrics").wordnet.ensure_loaded()
        except LookupError as error:
            raise InputError(
                "METEOR needs WordNet, which nltk does not find. Get it with `python -m "
                "nltk.downloader wordnet omw-1.4`, or name the folder that has it in NLTK_DATA."
            ) from error

    def in_language(
        self, lang: str, systems: list[list[str]], references: list[list[str]]
    ) -> tuple[Floats, str]:
        meteor = require("nltk.translate.meteor_score", "metrics").meteor_score
        tokenizer = require("nltk.tokenize", "metrics").NLTKWordTokenizer()

        def words(text: str) -> list[str]:
            """As nltk's `word_tokenize`, which would need a further download for the sentences."""
            if lang in ("zh", "yue", "ja", *UNSPACED_LANGUAGES):
                return _UnicodeTokenizer().tokenize(text)
            return [word for sentence in sentences(text) for word in tokenizer.tokenize(sentence)]

        values = []
        for group, *candidates in zip(references, *systems, strict=True):
            own = list(map(words, group))
            values.append([meteor(own, words(text)) for text in candidates])
        return as_means(values), f"refs:max|nltk:{installed('nltk')}"
