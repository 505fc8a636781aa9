"""What is known by name: default models, best layers and built-in baselines."""

import csv
import os
from functools import cache
from pathlib import Path

MULTILINGUAL_MODEL = "bert-base-multilingual-cased"
# bert-score's choices. languages.csv has the model of every other language.
LANGUAGE_MODELS = {
    "en": "roberta-large",
    "en-sci": "allenai/scibert_scivocab_uncased",
    "tr": "dbmdz/bert-base-turkish-cased",
    "zh": "bert-base-chinese",
}

# The hub moved its oldest models under these owners; their short names still work.
_OWNERS = "albert distilbert facebookai google-bert google-t5 openai-community xlnet".split()


def short_name(model: str) -> str:
    """The name under which the tables list a model."""
    owner, _, name = model.partition("/")
    return name if name and owner.lower() in _OWNERS else model


def copy_hint(name: str) -> str:
    """For a folder, the sentence of an error that says how to name the model that it holds."""
    if not os.path.isdir(name):
        return ""
    folder = Path(os.path.abspath(name))
    model = folder.name
    if folder.parent.name == "snapshots":  # of Hugging Face's cache
        model = folder.parents[1].name.removeprefix("models--").replace("--", "/")
    if (model := short_name(model)) in best_layers():
        return f"If it holds {model}, say so with copy_of={model!r} (--copy_of {model}). "
    return "If it is a copy of a known model, name that as copy_of. "


@cache
def best_layers() -> dict[str, int]:
    return {row["model"]: int(row["layer"]) for row in table("layers.csv")}


@cache
def built_in_baseline(lang: str, model: str) -> dict[int, tuple[float, float, float]]:
    """Precision, recall and F1 of unrelated sentences, by layer. Empty if there is none."""
    return {
        int(row["layer"]): (float(row["precision"]), float(row["recall"]), float(row["f1"]))
        for row in table(f"rescaling/{lang}.csv")
        if row["model"] == model
    }


def data_folder() -> Path:
    package = Path(__file__).resolve().parents[1]
    shipped = package / "_baselines"
    return shipped if shipped.is_dir() else package.parent / "baselines"  # an editable install


@cache
def table(name: str) -> list[dict[str, str]]:
    if not (path := data_folder() / name).is_file():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
