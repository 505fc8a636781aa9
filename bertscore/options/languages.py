"""Language codes as people write them, and the model that reads each language."""

import re
from functools import cache
from typing import Any

from bertscore.errors import InputError, InputTypeError, brief
from bertscore.options import catalog

MIXED = "mul"  # ISO 639's code for texts in several languages
# What bert-score's users write for a mix, Norwegian's usual written form, and two common names.
_ALIASES = {
    **dict.fromkeys(["multi", "multilingual", "other", "others"], MIXED),
    **{"no": "nb", "mandarin": "zh", "farsi": "fa"},
}
# ISO 15924 has further codes for styles and subsets of these scripts.
_SAME_SCRIPT = {"Hang": "Kore", "Hira": "Jpan", "Kana": "Jpan", "Hani": "Hans", "Aran": "Arab"}
# Each is the code of a small language, but is more often typed for a country.
_ALSO_COUNTRIES = {"kr": "kau", "se": "sme", "br": "bre", "tw": "twi", "ch": "cha"}
_TWO_CODES = re.compile(r"([a-z]{2,3})\s*(?:[-,/+> ]+|2|-to-)\s*([a-z]{2,3})")
_LOCALE = re.compile(r"[a-z]{2,3}[-_][A-Z]{2}")


def language_code(lang: object, is_used: bool = True) -> str:
    """`"jpn"`, `"ja-JP"` and `"Japanese"` all give `"ja"`. Any string passes if it is not used.

    The code names a script only if that is not the language's usual one, as in `"sr-Latn"`.
    """
    if not isinstance(lang, str):
        raise InputTypeError(f"lang={brief(lang)} is not a string. Use a code such as 'en'.")
    tag = lang.strip().lower().replace("_", "-")
    tag = _ALIASES.get(tag, tag)
    if tag in (MIXED, *catalog.LANGUAGE_MODELS) or tag in _measured():
        return tag
    problem = _ambiguity(lang.strip(), tag)
    if not problem and (language := _parsed(tag)):
        code = _ALIASES.get(language.language, language.language)
        script = _script(language) if language.script or language.territory else None
        # Chinese has one model and one published baseline, which suit both its scripts.
        is_usual = script in (None, _usual_script(code)) or (code, script) == ("zh", "Hant")
        return code if is_usual else f"{code}-{script}"
    if not is_used:
        return tag
    raise InputError(
        f"lang={brief(lang)} {problem or 'names no language.' + _country_hint(tag)} Use a code "
        "such as 'en', 'ja' or 'sr-Latn', a name such as 'Japanese', 'en-sci' for scientific "
        f"English, or {MIXED!r} for a mix."
    )


def _ambiguity(written: str, tag: str) -> str | None:
    """Why a code that could be valid probably does not mean what it says."""
    if tag in _ALSO_COUNTRIES:
        return (
            f"is ambiguous.{_country_hint(tag)} The language {tag!r} is {_ALSO_COUNTRIES[tag]!r}."
        )
    pair = _TWO_CODES.fullmatch(tag)
    if pair is None:
        return None
    source, target = (_parsed(part) for part in pair.groups())
    if not (source and target and target.language in _measured()) or source == target:
        return None
    if "-" in tag and _parsed(tag):
        from babel.languages import get_official_languages

        spoken = get_official_languages(pair[2], regional=True, de_facto=True)
        if _LOCALE.fullmatch(written) or source.language in (code[:2] for code in spoken):
            return None  # a language and its country, as in "en-DE" or "fr-ca"
    return (
        f"names two languages. For translations into {target.language!r}, the texts are in "
        f"lang={target.language!r}."
    )


def _country_hint(tag: str) -> str:
    from babel.core import get_global

    likeliest = get_global("likely_subtags").get(f"und_{tag.upper()}") if len(tag) == 2 else None
    if likeliest is None:
        return ""
    return f" It is a country's code: did you mean {likeliest.partition('_')[0]!r}?"


def default_model(code: str) -> str:
    """A language that was not measured gets the model that reads its script."""
    language, _, script = code.partition("-")
    if model := catalog.LANGUAGE_MODELS.get(code):
        return model
    rows = _measured()
    row = rows.get(code) or rows.get(f"und-{script or _usual_script(language)}")
    if not (row and row["model"]):
        raise InputError(
            f"No default model knows the script of lang={code!r}, so any two texts would score "
            "high. Pass a model that was trained on it as model_type, with num_layers, and without "
            "a preset. If there is none, use chrF, which compares characters."
        )
    return row["model"]


def _parsed(tag: str) -> Any:
    """The language that a code or a whole name stands for, or None."""
    import langcodes  # only here, since it takes a tenth of a second

    is_code = re.fullmatch(r"[a-z]{2,3}(-\w+)*", tag) and langcodes.tag_is_valid(tag)
    code = tag if is_code else _code_by_name(tag)
    if code is None:
        return None
    language = langcodes.get(code).prefer_macrolanguage()
    return language if (language.language or "").isalpha() else None


def _code_by_name(name: str) -> str | None:
    """By its name in English or, failing that, in the language itself."""
    from babel import Locale, localedata

    if len(name) < 2 or (name.isascii() and len(name) < 3):
        return None
    english = {title.lower(): code for code, title in Locale("en").languages.items()}
    listed = {code: row for code, row in _measured().items() if not code.startswith("und")}
    english |= {row["name"].lower(): code for code, row in listed.items()}
    if name in english:
        return str(english[name])
    for code in filter(localedata.exists, listed):
        if (Locale(code).get_language_name() or "").lower() == name:
            return code
    return None


def _script(language: Any) -> str:
    script: str = language.maximize().script
    return _SAME_SCRIPT.get(script, script)


def _usual_script(language: str) -> str:
    if language == MIXED:
        return "Latn"
    row = _measured().get(language)
    return row["script"] if row else _script(_parsed(language))


@cache
def _measured() -> dict[str, dict[str, str]]:
    """By a language's code, or by "und-" and a script's."""
    return {row["code"]: row for row in catalog.table("languages.csv")}
