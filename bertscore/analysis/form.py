"""Notice when systems differ in form so much that a comparison may not be about meaning."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean, median
from typing import Any

from bertscore.analysis.stats.segments import word_count
from bertscore.options.inputs import Row
from bertscore.prose.cleaning import cleaned
from bertscore.prose.reasoning import find_reasoning

_INNER_WORD = re.compile(r"(?<=[\w,] )[^\W\d_]")  # its first letter, if it opens no sentence
_FIRST_WORD = re.compile(r"^\W*([^\W\d_])")
_BEFORE_MARK = re.compile(r"(.)[,.](?!\S)")
_ACCENT = re.compile("[\u00c0-\u017f\u0300-\u036f\u1e00-\u1eff\u1100-\u1112\uac00-\ud7a3]")
_MOST_TEXTS = 2000  # of each system, evenly spaced
_MOST_PARSED = 300
_FEWEST_CASES = 5
_LONGEST_ANSWER = 4  # words
_LEAST_MARKUP = 0.002  # of the words
_MOST_SCORED_AGAIN, _LEAST_EFFECT = 40, 0.0005  # rows of each of two systems, and F1


TellsApart = Callable[[str, str], bool]  # whether a metric sees two spellings as different texts
SCORER = ""  # the name of BERTScore among the metrics


def cautions(
    systems: Mapping[Any, Sequence[Row]],
    metrics: Mapping[str, TellsApart],
    clean: str,
    gain_by_cleaning: Callable[[Any, list[int]], float],
) -> Iterator[str]:
    """`gain_by_cleaning` gives the mean change in F1 of a system's rows under clean="chat"."""

    def answer(text: str) -> str:
        return text if clean == "none" else text[find_reasoning(text).end :]

    def seen_by(*spellings: str) -> list[str]:
        return [name for name, tells_apart in metrics.items() if tells_apart(*spellings)]

    def effect(names: list[str], scorers_remedy: str, remedy: str) -> str:
        if names == [SCORER]:
            return f"That alone moves the scores. {scorers_remedy}"
        titles = " and ".join(name or "BERTScore" for name in names)
        return f"That alone moves {titles}. {remedy}, and compare them again."

    first = next(iter(systems.values()))
    step = len(first) // _MOST_TEXTS + 1
    references = [answer(row.references[0]) for row in first[::step]]
    answers = {
        name: [answer(row.candidate) for row in rows[::step]] for name, rows in systems.items()
    }
    texts = {name: [text for text in own if text.strip()] for name, own in answers.items()}
    texts = {name: written for name, written in texts.items() if written}
    if clean != "chat" and (markup_gap := _markup_gap(systems, clean, gain_by_cleaning)):
        yield (
            f"The systems differ in Markdown or typography: {markup_gap}. That alone moves the "
            'scores. Compare them again with clean="chat" (--clean chat).'
        )
    inner = _gap(texts, _INNER_WORD, str.isupper, 0.04, "words within a sentence")
    casing = inner or _gap(texts, _FIRST_WORD, str.isupper, 0.5, "texts")
    if casing and (names := seen_by("We met Anna", "we met anna")):
        own = "Compare them again with lowercase=True (--lowercase)."
        yield (
            f"The systems differ in casing: a capital begins {casing}. "
            + effect(names, own, "Put all the texts in lower case")
        )
    spaced = _gap(texts, _BEFORE_MARK, str.isspace, 0.3, "commas and full stops")
    if spaced and (names := seen_by("yes, we met.", "yes , we met .")):
        own = "Detokenize the texts, and compare them again."
        yield (
            f"The systems differ in spaces around punctuation: a space comes before {spaced}. "
            + effect(names, own, "Detokenize the texts")
        )
    forms = _gap(texts | {"the references": references}, _ACCENT, _is_decomposed, 0.3, "accents")
    if forms and (names := seen_by("un caf\u00e9 noir", "un cafe\u0301 noir")):
        yield (
            f"The texts differ in Unicode form: a separate character (NFD) writes {forms}. "
            + effect(names, 'Compare them again with clean="safe".', "Normalize them to NFC")
        )
    usual = fmean(len(text.strip()) for text in references) or 1
    lengths = {
        name: fmean(len(t.strip()) for t in written) / usual for name, written in texts.items()
    }
    if lengths:
        short, long = (pick(lengths, key=lengths.__getitem__) for pick in (min, max))
        if lengths[long] / lengths[short] > 1.5 + len(first) ** -0.5:
            yield (
                f"The systems differ in length: {long!r} writes {lengths[long]:.1f} times as much "
                f"as the references, and {short!r} {lengths[short]:.1f} times. F1 favours the "
                "references' length. Look at precision and recall too." + _for_answers(references)
            )


def _for_answers(references: Sequence[str]) -> str:
    """References of a few words are gold answers, which a fuller reply gives just as well."""
    if median(map(word_count, references[:_MOST_TEXTS])) > _LONGEST_ANSWER:
        return ""
    return (
        " If these are answers to questions, judge them with check_answers (`bertscore answers`)."
    )


def _markup_gap(
    systems: Mapping[Any, Sequence[Row]],
    clean: str,
    gain_by_cleaning: Callable[[Any, list[int]], float],
) -> str:
    """The two systems that "chat" changes most and least, in words, if that moves their gap."""

    def changed_share(text: str) -> float:
        before, after = (
            Counter(cleaned(text[:20_000], how).words.text.split()) for how in (clean, "chat")
        )
        return (before - after).total() / (before.total() or 1)

    count = len(next(iter(systems.values())))
    rows = range(0, count, count // _MOST_PARSED + 1)
    by_row = {
        name: [changed_share(own[r].candidate) for r in rows] for name, own in systems.items()
    }
    shares = {name: fmean(own) for name, own in by_row.items()}
    low, high = (pick(shares, key=shares.__getitem__) for pick in (min, max))
    if shares[high] < max(1.5 * shares[low], shares[low] + _LEAST_MARKUP):
        return ""
    touched = [row for row, *own in zip(rows, by_row[low], by_row[high], strict=True) if any(own)]
    sample = touched[:: len(touched) // _MOST_SCORED_AGAIN + 1]
    effect = gain_by_cleaning(high, sample) - gain_by_cleaning(low, sample)
    if abs(effect) * len(touched) / len(rows) < _LEAST_EFFECT:
        return ""
    return (
        f"they touch {shares[high]:.1%} of the words in {high!r}, but {shares[low]:.1%} in {low!r}"
    )


def _is_decomposed(character: str) -> bool:
    """A combining accent, or the first letter of a Korean syllable that is spelt out."""
    return "\u0300" <= character <= "\u036f" or "\u1100" <= character <= "\u1112"


def _gap(
    texts: Mapping[str, list[str]],
    pattern: re.Pattern[str],
    counts: Callable[[str], bool],
    least: float,
    what: str,
) -> str:
    """The two extreme shares in words, if one is four times the other and `least` above it."""
    matches = {
        name: [c for text in items for c in pattern.findall(text)] for name, items in texts.items()
    }
    shares = {
        n: fmean(map(counts, items)) for n, items in matches.items() if len(items) >= _FEWEST_CASES
    }
    if not shares:
        return ""
    low, high = (pick(shares, key=shares.__getitem__) for pick in (min, max))
    expected = shares[high] * min(len(matches[low]), len(matches[high]))
    if shares[high] < max(4 * shares[low], shares[low] + least) or expected < _FEWEST_CASES:
        return ""
    return f"{shares[high]:.0%} of the {what} in {high!r}, but {shares[low]:.0%} in {low!r}"
