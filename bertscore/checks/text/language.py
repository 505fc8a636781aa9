"""Tell the language of one text, for the rules that end its sentences and spell its numbers."""

from bertscore.prose.language import log_likelihoods

_SAMPLE = 600  # characters
_FEWEST_WORDS = 4  # Fewer are often a bare name, which tells nothing.
_MARGIN = 12  # in log-likelihood. Lists of English names and figures stay under it.
_GRAMMAR = 0.2  # the share of English function words that other languages do not reach
FUNCTION_WORDS = frozenset(
    """a an the this that these those i me my we us our you your he him his she her it its they them
    their who whom whose which what when where why how is am are was were be been being has have had
    do does did will would can could may might should of to in on at by for from with as into about
    and or but if so then than also there here such some""".split()
)


def language_of(text: str) -> str:
    """Its ISO 639-1 code. English gets the benefit of the doubt."""
    text = text.strip()[:_SAMPLE]
    words = [word for word in text.lower().split() if len(word) > 1]
    is_latin = all(letter < "\u0250" for letter in text if letter.isalpha())
    if is_latin and len(words) < _FEWEST_WORDS:
        return "en"
    if sum(word in FUNCTION_WORDS for word in words) > _GRAMMAR * len(words):
        return "en"
    likelihoods = log_likelihoods(text)
    likelihoods["en"] += _MARGIN
    return max(likelihoods, key=likelihoods.__getitem__)
