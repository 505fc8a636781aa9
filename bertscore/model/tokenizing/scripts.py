"""Tell whether a vocabulary knows the script that a text is written in."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

# English vocabularies have under 200 tokens of any other script, which they met by chance. One of
# bytes or characters has few in every script.
_FEW_TOKENS, _MANY_TOKENS = 250, 5000
# One of many scripts may have fewer of a script that it was trained on: mBERT has 186 for Burmese.
_MANY_SCRIPTS, _FEW_AMONG_MANY = 10, 100
_SAMPLE = 400  # characters of a text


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


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "?").replace("-", " ").partition(" ")[0]
