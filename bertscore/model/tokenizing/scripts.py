"""Tell whether a vocabulary knows the script that a text is written in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

# English vocabularies have under 200 tokens of any other script, which they met by chance. One of
# bytes or characters has few in every script.
_FEW_TOKENS, _MANY_TOKENS = 250, 5000
# One of many scripts may have fewer of a script that it was trained on: mBERT has 186 for Burmese.
_MANY_SCRIPTS, _FEW_AMONG_MANY = 10, 100
_SAMPLE = 400  # characters of a text
_NOT_LATIN = re.compile("[^\0-\xb4\xb6-\u024f\u1e00-\u1eff\u2000-\u206f]")  # or punctuation
_FEW_TEXTS = 200  # They are read one by one sooner than a vocabulary's scripts are counted.


def main_script(text: str) -> str:
    """The script of most of the letters, as Unicode names it, or else "LATIN"."""
    if text.isascii():
        return "LATIN"
    letters = list(filter(str.isalpha, unicodedata.normalize("NFKC", text[:_SAMPLE])))
    others = Counter(script for script in map(_script, letters) if script != "LATIN")
    return others.most_common(1)[0][0] if 2 * others.total() > len(letters) > 2 else "LATIN"


class Scripts:
    def __init__(self, tokens: Iterable[str]) -> None:
        letters = (next(filter(str.isalpha, token), None) for token in tokens)
        self._counts = Counter(map(_script, filter(None, letters)))
        known = sum(count >= _FEW_TOKENS for count in self._counts.values())
        self._few = _FEW_AMONG_MANY if known >= _MANY_SCRIPTS else _FEW_TOKENS

    def lack(self, script: str) -> bool:
        return self._counts[script] < self._few and self._counts["LATIN"] > _MANY_TOKENS


def maybe_in_unknown_script(
    texts: Sequence[str], numbers: Iterable[int], scripts: Callable[[], Scripts]
) -> list[int]:
    """Those of the `numbers` whose text has a letter that is not Latin, and may be unknown."""
    suspects = [number for number in numbers if _NOT_LATIN.search(texts[number])]
    if len(suspects) <= _FEW_TEXTS:
        return suspects
    known = scripts()
    lacked = {
        character
        for character in set("".join(map(texts.__getitem__, suspects)))
        for letter in unicodedata.normalize("NFKC", character)
        if letter.isalpha() and known.lack(_script(letter))
    }
    return [number for number in suspects if lacked and not lacked.isdisjoint(texts[number])]


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "?").replace("-", " ").partition(" ")[0]
