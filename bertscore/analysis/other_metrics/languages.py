"""Which rows of a table share a tokenizer, for the metrics that count words."""

from collections.abc import Iterator, Sequence

import regex

from bertscore.tables.cells import group_members

UNSPACED_LANGUAGES = ("th", "lo", "km", "my", "bo", "dz")
_SCRIPTS = {
    "ja": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "zh": regex.compile(r"\p{Han}"),
    "th": regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"),
}
_KANA_SHARE = 20  # Japanese has a kana in so many letters, even in headlines.


def by_language(
    references: Sequence[Sequence[str]], languages: Sequence[str | None]
) -> Iterator[tuple[str, list[int]]]:
    """Each language with its rows. The references' script outranks a wrong `lang`.

    Rows without a language count as one, unless a minority of them is written without spaces.
    """

    def sample(rows: list[int]) -> str:
        return " ".join(references[row][0][:200] for row in rows[:: len(rows) // 200 + 1])

    for lang, members in group_members(languages, len(references)).items():
        if lang not in (None, "mul"):
            lang, text = lang.partition("-")[0], sample(members)
            is_known = lang in ("zh", "yue", "ja", *UNSPACED_LANGUAGES)
            is_wrong = lang == "en" and _ascii_share(text) < 0.5
            yield lang if is_known else _unspaced(text) or ("mul" if is_wrong else lang), members
            continue
        unspaced = [row for row in members if _unspaced(references[row][0])]
        if unspaced:
            is_all = 2 * len(unspaced) > len(members)
            yield _unspaced(sample(unspaced)) or "mul", members if is_all else unspaced
            members = [] if is_all else sorted(set(members) - set(unspaced))
        if members:
            yield "en" if _ascii_share(sample(members)) > 0.995 else "mul", members


def _unspaced(text: str) -> str | None:
    """A language of the text's script, if that is written without spaces."""
    if text.isascii():
        return None
    letters = sum(map(str.isalpha, text))
    counts = {lang: len(script.findall(text)) for lang, script in _SCRIPTS.items()}
    if 5 * sum(counts.values()) <= letters:
        return None
    return "ja" if _KANA_SHARE * counts["ja"] > letters else max(counts, key=counts.__getitem__)


def _ascii_share(text: str) -> float:
    letters = [letter for letter in text if letter.isalpha()]
    return sum(map(str.isascii, letters)) / len(letters) if letters else 1.0
