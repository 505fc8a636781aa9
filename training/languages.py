"""Choose each language's default model, make its baseline, and list both in the README.

A model knows a script if fewer than a tenth of its tokens for it are unknown. That is measured on
NTREX. For the scripts of other languages, it is measured on CLDR's names of countries.
"""

import csv
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import babel.localedata
import langcodes
import numpy as np
from transformers import AutoTokenizer

from bertscore.cli.main import main as bertscore_command
from bertscore.options import catalog
from bertscore.storage.baselines import read_baseline
from training import rated

MODELS = [catalog.MULTILINGUAL_MODEL, "xlm-roberta-base"]  # The first that knows a script counts.
MOST_UNKNOWN = 0.1
BASELINE_SENTENCES = 100  # The others are left to test it with.
PUBLISHED = "cs de en es et fi fr it lv pt zh zh-Hant".split()
# Which of the languages have people's ratings in the data of these benchmarks.
RATED = "cs de en es hi ja ru ta zh".split()
_IN_ARABIC_LETTERS = ("mey", "shi")  # in NTREX, which does not say so
_FEWEST_COUNTRIES = 100


class Language(NamedTuple):
    code: str
    name: str
    script: str
    model: str  # empty if none knows the script
    unknown: float  # the share of such tokens with the first of the models


def sentences_by_code(folder: Path) -> dict[str, list[str]]:
    """Of a language with several variants in one script, those of the first."""
    sentences: dict[str, list[str]] = {}
    for row in rated.read(folder, "sentences_by_language"):
        language = langcodes.get(row["language"]).prefer_macrolanguage()
        code, script = language.language, language.maximize().script
        is_usual = script == langcodes.get(code).maximize().script
        sentences.setdefault(code if is_usual else f"{code}-{script}", row["sentences"])
    return dict(sorted(sentences.items()))


def measured(sentences: dict[str, list[str]], models: list[str]) -> Iterator[Language]:
    """The languages, and then each script by the median of the languages that are written in it."""
    by_script = defaultdict(dict)
    for locale in map(babel.Locale.parse, babel.localedata.locale_identifiers()):
        if not locale.territory and len(locale.territories) >= _FEWEST_COUNTRIES:
            script = langcodes.get(str(locale)).maximize().script
            by_script[script][locale.language] = [" ".join(locale.territories.values())]
    for code, texts in sentences.items():
        language = langcodes.get(code)
        script = "Arab" if code in _IN_ARABIC_LETTERS else language.maximize().script
        by_script[script][language.language] = texts
        shares = [_unknown_share(model, texts) for model in models]
        model = catalog.LANGUAGE_MODELS.get(language.language) or _first_that_knows(models, shares)
        yield Language(code, language.display_name(), script, model, round(shares[0], 3))
    for script, by_language in sorted(by_script.items()):
        shares = [
            statistics.median(_unknown_share(model, texts) for texts in by_language.values())
            for model in models
        ]
        name = langcodes.Language.make(script=script).script_name()
        model = _first_that_knows(models, shares)
        yield Language(f"und-{script}", name, script, model, round(shares[0], 3))


def write_baseline(code: str, model: str, texts: list[str], saved: Path, output: Path) -> None:
    if not (made := saved / f"{code}.csv").exists():
        (corpus := saved / f"{code}.txt").write_text("\n".join(texts), "utf-8")
        if bertscore_command(["baseline", str(corpus), "-m", model, "-o", str(made)]):
            raise SystemExit(f"No baseline could be made for {code}.")
    rows = [
        [model, layer, *(f"{value:.4f}" for value in values)]
        for layer, values in read_baseline(made).items()
    ]
    _write_table(output / f"{code}.csv", ["model", "layer", "precision", "recall", "f1"], rows)


def as_markdown(languages: list[Language]) -> str:
    lines = [
        "| `lang` | Language | Model | Layer | Baseline | Ratings |",
        "|---|---|---|--:|---|---|",
    ]
    for code, name, _, model, _ in languages:
        baseline = "published" if code in PUBLISHED else "NTREX" if model else "none"
        if code == "tr":
            baseline = f"NTREX, for {MODELS[0]} only"
        layer = catalog.best_layers().get(model, "")
        ratings = "yes" if code in RATED else "no"
        lines.append(f"| {code} | {name} | {model or 'none'} | {layer} | {baseline} | {ratings} |")
    return "\n".join(lines) + "\n"


def _first_that_knows(models: list[str], shares: list[float]) -> str:
    known = (model for model, share in zip(models, shares, strict=True) if share < MOST_UNKNOWN)
    return next(known, "")


def _unknown_share(model: str, texts: list[str]) -> float:
    tokenizer = _tokenizer(model)
    ids = np.concatenate(tokenizer(texts, add_special_tokens=False, verbose=False).input_ids)
    return float(np.mean(ids == tokenizer.unk_token_id))


@cache
def _tokenizer(model: str) -> Any:
    return AutoTokenizer.from_pretrained(model)


def _write_table(path: Path, header: Any, rows: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main() -> None:
    parser = rated.training_parser(__doc__)
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--no-baselines", action="store_true", help="only choose the models")
    arguments = parser.parse_args()
    sentences = sentences_by_code(arguments.data)
    table = list(measured(sentences, arguments.models))
    _write_table(arguments.output / "languages.csv", Language._fields, table)
    languages = table[: len(sentences)]
    (saved := arguments.saved / "baselines").mkdir(parents=True, exist_ok=True)
    for code, _, _, model, _ in [] if arguments.no_baselines else languages:
        if model and code not in PUBLISHED:
            # The default model for Turkish was not available.
            model = arguments.models[0] if code == "tr" else model
            texts = sentences[code][:BASELINE_SENTENCES]
            write_baseline(code, model, texts, saved, arguments.output / "rescaling")
    readme = (catalog.data_folder() / "README.md").read_text("utf-8")
    before = re.split(r"^\| `lang` \|", readme, flags=re.MULTILINE)[0]
    (arguments.output / "README.md").write_text(before + as_markdown(languages), "utf-8")


if __name__ == "__main__":
    main()
