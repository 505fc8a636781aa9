"""Language codes as people write them, and the model that reads each language."""

from contextlib import suppress
from functools import cache
from typing import Any

from bertscore.errors import InputError, InputTypeError, brief
from bertscore.options import catalog

MIXED = "mul"  # ISO 639's code for texts in several languages
# Those that bert-score's users write for it, and Norwegian's usual written form.
_ALIASES = {**dict.fromkeys(["multi", "multilingual", "other", "others"], MIXED), "no": "nb"}
# ISO 15924 has further codes for styles and subsets of these scripts.
_SAME_SCRIPT = {"Hang": "Kore", "Hira": "Jpan", "Kana": "Jpan", "Hani": "Hans", "Aran": "Arab"}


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
    if language := _parsed(tag):
        code = _ALIASES.get(language.language, language.language)
        script = _script(language) if language.script or language.territory else None
        # Chinese has one model and one published baseline, which suit both its scripts.
        is_usual = script in (None, _usual_script(code)) or (code, script) == ("zh", "Hant")
        return code if is_usual else f"{code}-{script}"
    if is_used:
        raise InputError(
            f"lang={brief(lang)} names no language. Use a code such as 'en', 'ja' or 'sr-Latn', a "
            f"name such as 'Japanese', 'en-sci' for scientific English, or {MIXED!r} for a mix."
        )
    return tag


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
    import langcodes  # only here, since it takes a tenth of a second

    with suppress(ValueError, LookupError):
        code = tag if langcodes.tag_is_valid(tag) else langcodes.find(tag).to_tag()
        language = langcodes.get(code).prefer_macrolanguage()
        return language if (language.language or "").isalpha() else None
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
