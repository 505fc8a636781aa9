"""Tell a text's language, or that it is not the one that the user has named."""

import math
import unicodedata

from bertscore.prose.words import word_spans

_SAMPLE = 600  # characters
_FEWEST_WORDS = 4  # Fewer are often a bare name, which tells nothing.
_MARGIN = 12  # in log-likelihood. Lists of English names and figures stay under it.
_GRAMMAR = 0.2  # the share of English function words that other languages do not reach
# A plain difference in log-likelihood, in all and for each byte. Close relatives stay under it.
_PLAIN_MARGIN, _PLAIN_MARGIN_A_BYTE = 30, 0.7
_FEWEST_TELLING_WORDS = 5
_FEWEST_COMMON_WORDS = 3  # that are no names
_ENGLISH_TOKENS_A_WORD = 1.7  # An English vocabulary cuts another language's words up more.
_DETECTORS_CODES = {"nb": "no", "fil": "tl", "sr-Latn": "sr", "en-sci": "en"}
_FUNCTION_WORDS = frozenset(
    """a an the this that these those i me my we us our you your he him his she her it its they them
    their who whom whose which what when where why how is am are was were be been being has have had
    do does did will would can could may might should of to in on at by for from with as into about
    and or but if so then than also there here such some""".split()
)


def language_of(text: str) -> str:
    """Its ISO 639-1 code. English gets the benefit of the doubt."""
    text = _sample(text)
    is_latin = all(letter < "\u0250" for letter in text if letter.isalpha())
    if (is_latin and len(_spelt_words(text)) < _FEWEST_WORDS) or _has_english_grammar(text):
        return "en"
    likelihoods = _likelihoods(text)
    likelihoods["en"] += _MARGIN
    return max(likelihoods, key=likelihoods.__getitem__)


def is_plainly_not_in(lang: str, text: str, tokens: int) -> bool:
    """Never for a short text, for names, or for a `lang` that the detector does not know.

    The detector is not loaded for a text that reads as English by its grammar or its `tokens`.
    """
    lang = _DETECTORS_CODES.get(lang, lang)
    sample = _sample(text)
    if lang == "en" and (
        tokens < _ENGLISH_TOKENS_A_WORD * len(text.split()) or _has_english_grammar(sample)
    ):
        return False
    initials = [sample[start] for start, _ in word_spans(sample) if sample[start].isalpha()]
    common = sum(not initial.isupper() for initial in initials)
    if len(initials) < _FEWEST_TELLING_WORDS or common < _FEWEST_COMMON_WORDS:
        return False
    likelihoods = _likelihoods(sample)
    margin = max(_PLAIN_MARGIN, _PLAIN_MARGIN_A_BYTE * len(sample.encode()))
    likeliest = max(likelihoods, key=likelihoods.__getitem__)
    lead = likelihoods[likeliest] - likelihoods.get(lang, math.inf)
    return likeliest != "zxx" and lead > margin  # which is the code for no language at all


def _sample(text: str) -> str:
    return text.strip()[:_SAMPLE].encode(errors="ignore").decode()


def _spelt_words(text: str) -> list[str]:
    return [word for word in text.lower().split() if len(word) > 1]


def _has_english_grammar(text: str) -> bool:
    spelt = _spelt_words(text)
    return sum(word in _FUNCTION_WORDS for word in spelt) > _GRAMMAR * len(spelt)


def _likelihoods(text: str) -> dict[str, float]:
    import py3langid  # only here, since it takes a second to load

    return dict(py3langid.rank(" ".join(map(_without_accents_if_name, text.split()))))


def _without_accents_if_name(word: str) -> str:
    """English keeps the accents of a foreign name, so they are no sign of another language."""
    if not word[0].isupper() or max(word) >= "\u0250":
        return word
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
