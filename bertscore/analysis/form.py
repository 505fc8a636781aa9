"""Notice when systems differ in form so much that a comparison may not be about meaning."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean, median

from bertscore.analysis.segments import word_count
from bertscore.prose.cleaning import cleaned

_INNER_WORD = re.compile(r"(?<=[\w,] )[^\W\d_]")  # its first letter, if it opens no sentence
_FIRST_WORD = re.compile(r"^\W*([^\W\d_])")
_BEFORE_MARK = re.compile(r"(.)[,.](?!\S)")
_MOST_TEXTS = 2000  # of each system, evenly spaced
_MOST_PARSED = 300
_FEWEST_CASES = 5
_LONGEST_ANSWER = 4  # words
_LEAST_MARKUP = 0.002  # A curly quote in one text of twenty can decide between close systems.


def cautions(
    systems: Mapping[str, Sequence[str]],
    references: Sequence[str],
    tells_apart: Callable[[str, str], bool],
    clean: str,
) -> Iterator[str]:
    """`tells_apart` says whether the scorer sees two spellings as different texts."""
    step = len(references) // _MOST_TEXTS + 1
    texts = {name: [t for t in written[::step] if t.strip()] for name, written in systems.items()}
    texts = {name: written for name, written in texts.items() if written}
    if clean != "chat" and (markup_gap := _markup_gap(texts, clean)):
        yield (
            f"The systems differ in Markdown or typography: {markup_gap}. That alone moves the "
            'scores. Compare them again with clean="chat" (--clean chat).'
        )
    if tells_apart("We met Anna", "we met anna"):
        inner = _gap(texts, _INNER_WORD, str.isupper, 0.04, "words within a sentence")
        if casing_gap := inner or _gap(texts, _FIRST_WORD, str.isupper, 0.5, "texts"):
            yield (
                "The systems differ in casing: a capital begins "
                f"{casing_gap}. That alone moves the "
                "scores. Compare them again with lowercase=True (--lowercase)."
            )
    spaced = _gap(texts, _BEFORE_MARK, str.isspace, 0.3, "commas and full stops")
    if spaced and tells_apart("yes, we met.", "yes , we met ."):
        yield (
            f"The systems differ in spaces around punctuation: a space comes before {spaced}. "
            "That alone moves the scores. Detokenize the texts, and compare them again."
        )
    usual = fmean(len(text.strip()) for text in references[::step]) or 1
    lengths = {
        name: fmean(len(t.strip()) for t in written) / usual for name, written in texts.items()
    }
    if lengths:
        short, long = (pick(lengths, key=lengths.__getitem__) for pick in (min, max))
        if lengths[long] / lengths[short] > 1.5 + len(references) ** -0.5:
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


def _markup_gap(texts: Mapping[str, list[str]], clean: str) -> str:
    """The two systems that "chat" changes most and least, in words, if they are far apart."""

    def changed_share(text: str) -> float:
        before, after = (
            Counter(cleaned(text[:2000], how).words.text.split()) for how in (clean, "chat")
        )
        return (before - after).total() / (before.total() or 1)

    step = max(map(len, texts.values()), default=0) // _MOST_PARSED + 1
    shares = {name: fmean(map(changed_share, written[::step])) for name, written in texts.items()}
    if not shares:
        return ""
    low, high = (pick(shares, key=shares.__getitem__) for pick in (min, max))
    if shares[high] < max(1.5 * shares[low], shares[low] + _LEAST_MARKUP):
        return ""
    return (
        f"they touch {shares[high]:.1%} of the words in {high!r}, but {shares[low]:.1%} in {low!r}"
    )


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
