"""Tell a text's language, where the user has named none."""

import unicodedata

_SAMPLE = 600  # characters
_FEWEST_WORDS = 4  # Fewer are often a bare name, which tells nothing.
_MARGIN = 12  # in log-likelihood. Lists of English names and figures stay under it.
_GRAMMAR = 0.2  # the share of English function words that other languages do not reach
_FUNCTION_WORDS = frozenset(
    """a an the this that these those i me my we us our you your he him his she her it its they them
    their who whom whose which what when where why how is am are was were be been being has have had
    do does did will would can could may might should of to in on at by for from with as into about
    and or but if so then than also there here such some""".split()
)


def language_of(text: str) -> str:
    """Its ISO 639-1 code. English gets the benefit of the doubt."""
    text = text.strip()[:_SAMPLE].encode(errors="ignore").decode()
    spelt = [word for word in text.lower().split() if len(word) > 1]
    is_latin = all(letter < "\u0250" for letter in text if letter.isalpha())
    if is_latin and len(spelt) < _FEWEST_WORDS:
        return "en"
    if sum(word in _FUNCTION_WORDS for word in spelt) > _GRAMMAR * len(spelt):
        return "en"
    import py3langid  # only here, since it takes a second to load

    likelihoods = dict(py3langid.rank(" ".join(map(_without_accents_if_name, text.split()))))
    likelihoods["en"] += _MARGIN
    return str(max(likelihoods, key=likelihoods.__getitem__))


def _without_accents_if_name(word: str) -> str:
    """English keeps the accents of a foreign name, so they are no sign of another language."""
    if not word[0].isupper() or max(word) >= "\u0250":
        return word
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
