"""A text or a source as one run of tokens, with each one's place in the user's string."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bertscore.checks.text.language import FUNCTION_WORDS, language_of
from bertscore.checks.text.numbers import find_numbers
from bertscore.checks.text.sentences import Sentence, split
from bertscore.checks.text.words import stems, words
from bertscore.model.ragged import Ids
from bertscore.model.tokenizing.tokenizer import Tokenizer
from bertscore.notes import Note, Notes
from bertscore.prose.citations import generated_citation_spans
from bertscore.prose.cleaning import cleaned
from bertscore.prose.rewriting import Span

_EVIDENCE = 4  # sentences of the source for each one of the text
_ALONE = 0.2  # the weight of what a sentence matches by itself, beside what it adds to the others


class Parsing(NamedTuple):
    clean: str
    lang: str | None  # whose rules end a sentence and spell a number. None detects it.

    def language(self, text: str) -> str:
        return (self.lang or language_of(text)).partition("-")[0]


class TokenSpan(NamedTuple):
    """The tokens of a sentence, or of a part of one that is too long for a pass."""

    sentence: int
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


class Tokenized:
    """Sentences as one run of ids, without special tokens."""

    def __init__(
        self, sentences: Sequence[Sentence], tokenizer: Tokenizer, longest: int, lang: str
    ) -> None:
        self.lang = lang
        # Many tokenizers take a line's end for a space, so a full stop has to stand for it.
        closed = [_with_full_stop(sentence.text) for sentence in sentences]
        self.sentences = sentences
        self.text = " ".join(closed)
        self._offsets = [0, *accumulate(len(text) + 1 for text in closed)]
        (tokens,) = tokenizer([self.text], truncate=False, spans=True)
        # A stray separator would move the border between the texts, as the model sees it.
        is_word = ~np.isin(tokens.ids, tokenizer.special_ids)
        kept = [(i, span) for i, span in enumerate(tokens.spans) if span and is_word[i]]
        self.ids: Ids = tokens.ids[[index for index, _ in kept]]
        self.spans: list[Span] = [span for _, span in kept]  # in `text`
        self.notes: Notes = tokens.notes
        borders = np.searchsorted([end for _, end in self.spans], self._offsets).tolist()
        self.token_spans = [
            TokenSpan(number, start, min(start + longest, borders[number + 1]))
            for number in range(len(sentences))
            for start in range(borders[number], borders[number + 1], longest)
        ]
        self._last_of = {span.sentence: n for n, span in enumerate(self.token_spans)}

    @cached_property
    def content(self) -> set[object]:
        """Its numbers, and the stems of its words but for those that any English text has."""
        own = " ".join(word for word in words(self.text) if word not in FUNCTION_WORDS)
        return {*stems(own), *(numeral.value for numeral in find_numbers(self.text, self.lang))}

    def ids_of(self, token_spans: Sequence[TokenSpan]) -> Ids:
        return np.concatenate([self.ids[:0], *(self.ids[s.start : s.end] for s in token_spans)])

    def span_of(self, span: TokenSpan) -> Span:
        return self.spans[span.start][0], self.spans[span.end - 1][1]

    def text_of(self, span: TokenSpan) -> str:
        return self.text[slice(*self.span_of(span))]

    def lead_ins(self, span: TokenSpan, max_tokens: int) -> list[int]:
        """The spans that introduce it, the outermost first, with at most so many tokens.

        An item of a list says nothing, or the opposite, without the lines above it.
        """
        numbers: list[int] = []
        above = self.sentences[span.sentence].lead_in
        while (
            above in self._last_of
            and (max_tokens := max_tokens - self.token_spans[self._last_of[above]].size) >= 0
        ):
            numbers.insert(0, self._last_of[above])
            above = self.sentences[above].lead_in
        return numbers

    def origin(self, sentence: int, start: int, end: int) -> Span:
        """Where `text[start:end]`, a part of that `sentence`, stands in the user's string."""
        words = self.sentences[sentence].words
        offset = self._offsets[sentence]
        return words.origin(*(min(max(at - offset, 0), len(words.text)) for at in (start, end)))

    def parts(self, max_tokens: int) -> Iterator[list[TokenSpan]]:
        """Neighbouring spans, with at most so many tokens together."""
        part: list[TokenSpan] = []
        for span in self.token_spans:
            if part and span.end - part[0].start > max_tokens:
                yield part
                part = []
            part.append(span)
        if part:
            yield part


class Source(Tokenized):
    """The sentences of all its passages, in an order that does not depend on theirs."""

    def __init__(
        self,
        passages: Mapping[int, Sequence[Sentence]],
        tokenizer: Tokenizer,
        longest: int,
        lang: str,
    ) -> None:
        """`passages` has each one's sentences, by its number in the user's list."""
        self.passages: list[int] = []  # of each sentence
        sentences: list[Sentence] = []
        for number in sorted(passages, key=lambda number: [s.text for s in passages[number]]):
            first = len(sentences)
            for sentence in passages[number]:
                lead_in = None if sentence.lead_in is None else first + sentence.lead_in
                sentences.append(sentence._replace(lead_in=lead_in))
                self.passages.append(number)
        super().__init__(sentences, tokenizer, longest, lang)
        self._holders: dict[int, list[int]] = defaultdict(list)  # the spans with each id
        for number, span in enumerate(self.token_spans):
            for token in set(self.ids[span.start : span.end].tolist()):
                self._holders[token].append(number)

    def source_chunks(self, claims: Sequence[Ids], max_tokens: int) -> Iterator[list[int]]:
        """The whole source as lists of spans with at most so many tokens, the likeliest first.

        The first list has the evidence for each of the `claims`, as far as it fits.
        """
        everything = range(len(self.token_spans))
        if len(self.ids) <= max_tokens:
            yield list(everything)
            return
        by_rank = zip_longest(*(self.evidence(claim, everything) for claim in claims))
        shared = self._matches(np.concatenate(claims)).sum(1).round(4)
        ranked = [*chain.from_iterable(by_rank), *np.argsort(-shared, kind="stable").tolist()]
        chosen: set[int] = set()
        for number in dict.fromkeys(number for number in ranked if number is not None):
            span = self.token_spans[number]
            wanted = {number, *self.lead_ins(span, max_tokens - span.size)}
            if self._size(chosen | wanted) > max_tokens:
                yield sorted(chosen)
                chosen = set()
            chosen |= wanted
        yield sorted(chosen)

    def evidence(self, claim: Ids, among: Sequence[int]) -> list[int]:
        """The spans that together cover the claim's tokens best, the most useful first."""
        matches = self._matches(claim)[list(among)]
        chosen: list[int] = []
        while len(chosen) < min(_EVIDENCE, len(matches)):
            gains = np.maximum(matches, matches[chosen].max(0, initial=0)).sum(1)
            gains += _ALONE * matches.sum(1)
            gains[chosen] = -np.inf
            chosen.append(int(gains.round(4).argmax()))  # so that rounding does not break a tie
        return [among[index] for index in chosen]

    def _matches(self, claim: Ids) -> NDArray[np.float32]:
        """(spans, the claim's ids): an id's IDF in the source, where a span has it."""
        tokens = sorted(self._holders.keys() & set(claim.tolist()))
        matches = np.zeros((len(self.token_spans), len(tokens)), np.float32)
        for column, token in enumerate(tokens):
            holders = self._holders[token]
            matches[holders, column] = math.log(1 + len(self.token_spans) / len(holders))
        return matches

    def _size(self, numbers: set[int]) -> int:
        return sum(self.token_spans[n].size for n in numbers)


def _with_full_stop(text: str) -> str:
    return text + "." if text[-1].isalnum() or text[-1] in "%)" else text


def sample_of(passages: Sequence[str]) -> str:
    """Enough of them to tell their language, whatever their order."""
    return " ".join(passage[:300] for passage in sorted(passages)[:5])


def source_of(
    passages: Sequence[str], tokenizer: Tokenizer, how: Parsing, max_tokens: int
) -> Source:
    """A table's header is left out, since each of its rows has the header's words.

    A pass has room for `max_tokens` of it.
    """
    by_passage = {}
    lang = how.language(sample_of(passages))
    for number, passage in enumerate(passages):
        sentences = split(cleaned(passage, how.clean, True, is_source=True).words, lang)
        kept = [n for n, sentence in enumerate(sentences) if not _heads_rows(sentences, n)]
        places: dict[int | None, int | None] = {old: new for new, old in enumerate(kept)}
        for old, sentence in enumerate(sentences):
            places.setdefault(old, places.get(sentence.lead_in))
        by_passage[number] = [
            sentences[n]._replace(lead_in=places.get(sentences[n].lead_in)) for n in kept
        ]
    return Source(by_passage, tokenizer, max(max_tokens // 4, 1), lang)


def _heads_rows(sentences: Sequence[Sentence], number: int) -> bool:
    return [s.kind for s in sentences[number : number + 2]] == ["header", "row"]


def text_of(text: str, tokenizer: Tokenizer, how: Parsing, max_tokens: int) -> Tokenized:
    """A generated text. A bracket that may be a citation or a fact stays."""
    words, notes = cleaned(text, how.clean, keeps_markdown=True)
    lang = how.language(words.text)
    sentences = split(words, lang, generated_citation_spans)
    tokenized = Tokenized(sentences, tokenizer, max(max_tokens // 2, 1), lang)
    tokenized.notes |= notes | ({Note.TOO_DEEP} if sentences.is_too_deep else set())
    return tokenized
