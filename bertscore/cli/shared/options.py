"""The flags that commands share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from bertscore.errors import InputError
from bertscore.options.inputs import Place
from bertscore.options.labels import row_languages
from bertscore.options.settings import BY_REFERENCES, Settings

if TYPE_CHECKING:
    from bertscore.metric.by_language import LanguageMetrics
    from bertscore.scorer import BERTScorer
    from bertscore.tables.rows import FileRows

_OPTIONS = {
    setting.name: setting.metadata
    for setting in fields(Settings)
    if "cli" in setting.metadata and setting.metadata["cli"].get("name", setting.name)
}

NOT_PER_LAYER = ("num_layers", "preset", "rescale_with_baseline", "baseline_path")


def add_flag(parser: Any, name: str, short: str = "", **how: Any) -> None:
    """Spelt with underscores, as in bert-score and the API, or with hyphens."""
    spellings = dict.fromkeys(filter(None, [short, f"--{name}", f"--{name.replace('_', '-')}"]))
    parser.add_argument(*spellings, **how)


def add_scorer_flags(
    parser: ArgumentParser,
    without: Collection[str] = (),
    only: Collection[str] = tuple(_OPTIONS),
    about: Mapping[str, str] | None = None,
) -> None:
    """A flag for each of the settings. One that is left unset keeps the API's default."""
    group = parser.add_argument_group("model and scoring")
    for name, option in _OPTIONS.items():
        if name in only and name not in without:
            how = {"name": name, "help": (about or {}).get(name, option["about"]), **option["cli"]}
            add_flag(group, dest=name, default=None, **how)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="Show progress even when not in a terminal."
    )


def with_rescaling_value(words: list[str]) -> list[str]:
    """--rescale_with_baseline takes the next word only if that is "references", and no file."""
    flags = "--rescale_with_baseline", "--rescale-with-baseline"
    return [
        f"{word}="
        if len(word) > 4 and any(f.startswith(word) for f in flags) and after != BY_REFERENCES
        else word
        for word, after in zip(words, [*words[1:], ""], strict=False)
    ]


def add_json(parser: Any) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="The random seed. The default is 0.")


def given_options(arguments: Namespace) -> dict[str, Any]:
    return {n: value for n in _OPTIONS if (value := getattr(arguments, n, None)) is not None}


def load_scorer(arguments: Namespace, **fixed: Any) -> "BERTScorer":
    options = given_options(arguments) | fixed
    Settings(**options)  # a mistake should not wait seconds for torch to load
    from bertscore.scorer import BERTScorer

    return BERTScorer(**options)


def add_lang_column(parser: ArgumentParser) -> None:
    about = "The column of each row's language, which picks that row's model and baseline."
    add_flag(parser, "lang_column", metavar="COL", help=about)


def load_scorers(arguments: Namespace, rows: "FileRows") -> "BERTScorer | LanguageMetrics":
    """One scorer, or with --lang_column one for each language."""
    if not (column := arguments.lang_column):
        return load_scorer(arguments)
    if arguments.lang:
        raise InputError("Give either --lang or --lang_column, and not both.")
    languages = row_languages(rows.labels(column), len(rows), rows.place)
    from bertscore.metric.by_language import LanguageMetrics

    return LanguageMetrics.from_options(languages, given_options(arguments))


def shows_progress(arguments: Namespace) -> bool:
    return bool(arguments.verbose or sys.stderr.isatty())


def running(arguments: Namespace, place: Place) -> dict[str, Any]:
    """The arguments with which a call shows its progress, and names a row by its file and line."""
    return {"verbose": shows_progress(arguments), "place": place}
